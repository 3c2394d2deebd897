package dev.countersign.model;

import static dev.countersign.model.ClientFixture.createError;
import static dev.countersign.model.ClientFixture.parseJson;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.countersign.action.ImageAttachment;
import dev.countersign.action.Json;
import dev.countersign.testing.ModelServer;
import java.io.IOException;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class ImageRequestTest {
  private static final List<ImageAttachment> IMAGES =
      List.of(new ImageAttachment("image/png", "AAAA"));
  private static final ChatMessage.ModelToolCall FIRST_CALL =
      new ChatMessage.ModelToolCall("a", "shot", "{}");
  private static final ChatMessage.ModelToolCall SECOND_CALL =
      new ChatMessage.ModelToolCall("b", "shot", "{}");
  private static final ChatRequest PROMPT =
      ClientFixture.PROMPT.withMessages(
          List.of(
              new ChatMessage.User("task", IMAGES),
              new ChatMessage.Assistant("", List.of(), List.of(FIRST_CALL, SECOND_CALL)),
              new ChatMessage.ToolOutput(FIRST_CALL, "first", false, IMAGES),
              new ChatMessage.ToolOutput(SECOND_CALL, "second", false)));

  /** Returns the last request after the server has answered with {@code errorMessages}. */
  private static JsonNode captureRequest(
      ModelProvider provider, String model, String... errorMessages) throws IOException {
    try (var client =
        new ClientFixture(
            provider,
            model,
            Stream.concat(Stream.of(errorMessages), Stream.of("end"))
                .map(message -> createError(400, message))
                .toArray(ModelServer.ResponseWriter[]::new))) {
      assertThatThrownBy(() -> client.sendPrompt(PROMPT)).hasMessageContaining("end");
      return client.getLastRequest();
    }
  }

  @Test
  void anthropicGetsImageBlocks() throws Exception {
    JsonNode request = captureRequest(ModelProvider.ANTHROPIC, "claude");
    JsonNode expected =
        parseJson(
            "{'type':'image','source':{'type':'base64','media_type':'image/png','data':'AAAA'}}");
    assertThat(request.at("/messages/0/content/0")).isEqualTo(expected);
    assertThat(request.at("/messages/2/content/0/content/1")).isEqualTo(expected);
  }

  @Test
  void responsesGetsInputImages() throws Exception {
    JsonNode request = captureRequest(ModelProvider.OPENAI, "gpt-5.4");
    JsonNode expected =
        parseJson(
            "{'type':'input_image','image_url':'data:image/png;base64,AAAA','detail':'auto'}");
    assertThat(request.at("/input/0/content/1")).isEqualTo(expected);
    assertThat(request.at("/input/3/output/1")).isEqualTo(expected);
  }

  @Test
  void chatCompletionsGetsToolImagesAfterAllResults() throws Exception {
    JsonNode request = captureRequest(ModelProvider.OPENAI, "local");
    JsonNode expected =
        parseJson("{'type':'image_url','image_url':{'url':'data:image/png;base64,AAAA'}}");
    assertThat(request.path("messages").findValuesAsString("role"))
        .containsExactly("system", "user", "assistant", "tool", "tool", "user");
    assertThat(request.at("/messages/1/content/1")).isEqualTo(expected);
    assertThat(request.at("/messages/3/content").asString("")).isEqualTo("first");
    assertThat(request.at("/messages/5/content/1")).isEqualTo(expected);
  }

  @Test
  void mistralGetsAReplyBeforeToolImages() throws Exception {
    JsonNode request =
        captureRequest(ModelProvider.OPENAI, "local", "Unexpected role 'user' after role 'tool'");
    assertThat(request.path("messages").findValuesAsString("role"))
        .endsWith("tool", "assistant", "user");
  }

  @Test
  void ollamaGetsBase64Lists() throws Exception {
    JsonNode request = captureRequest(ModelProvider.OLLAMA, "gemma");
    assertThat(request.findValues("images"))
        .containsExactly(parseJson("['AAAA']"), parseJson("['AAAA']"));
  }

  @Test
  void rejectedImagesAreOmittedFromThenOn() throws Exception {
    JsonNode request =
        captureRequest(
            ModelProvider.OPENAI, "local", "unknown variant `image_url`, expected `text`");
    assertThat(request.toString()).doesNotContain("AAAA").contains("accepts only text");
  }

  @Test
  void retainsOnlyTheLatestImages() {
    List<ChatMessage> messages =
        ImageLimits.omitExcessImages(
                PROMPT.withMessages(
                    Collections.nCopies(
                        ImageAttachment.MAX_COUNT + 1, new ChatMessage.User("text", IMAGES))),
                true)
            .messages();
    assertThat(messages.getFirst().images()).isEmpty();
    assertThat(messages.getFirst().text()).contains("1 image(s) omitted");
    assertThat(messages.get(1).images()).isEqualTo(IMAGES);
  }

  @Test
  void imagesAreAnOptionalKeyOfAStoredMessage() {
    for (ChatMessage message : PROMPT.messages()) {
      String json = Json.MAPPER.writeValueAsString(message);
      assertThat(json.contains("images")).isEqualTo(!message.images().isEmpty());
      assertThat(Json.MAPPER.readValue(json, ChatMessage.class)).isEqualTo(message);
    }
  }

  @Test
  void textOnlyModelOfThePriceTableGetsNoImage() throws Exception {
    assertThat(captureRequest(ModelProvider.OPENAI, "o3-mini").toString())
        .doesNotContain("AAAA")
        .contains("accepts only text");
  }
}
