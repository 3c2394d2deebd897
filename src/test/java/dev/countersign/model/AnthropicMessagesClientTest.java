package dev.countersign.model;

import static dev.countersign.model.ClientFixture.PROMPT;
import static dev.countersign.model.ClientFixture.TASK;
import static dev.countersign.model.ClientFixture.createError;
import static dev.countersign.model.ClientFixture.parseJson;
import static dev.countersign.testing.ModelServer.respondWithEvents;
import static dev.countersign.testing.ModelServer.respondWithJsonLines;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.countersign.model.ModelException.Kind;
import dev.countersign.testing.ModelServer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class AnthropicMessagesClientTest {
  private static final List<String> BLOCKS =
      List.of(
          "{'type':'thinking','thinking':'','signature':'s1'}",
          "{'type':'tool_use','id':'a','name':'read_file','input':{'path':'a'}}",
          "{'type':'redacted_thinking','data':'d'}",
          "{'type':'text','text':'Next.'}",
          "{'type':'tool_use','id':'b','name':'read_file','input':{}}");
  private static final ModelServer.ResponseWriter RESPONSE =
      createStream("'stop_reason':'tool_use'");

  private static ModelServer.ResponseWriter createStream(String stopFields) {
    List<String> streamEvents =
        new ArrayList<>(List.of("{'type':'message_start','message':{'usage':{'input_tokens':9}}}"));
    for (int index = 0; index < BLOCKS.size(); index++) {
      streamEvents.add(
          "{'type':'content_block_start','index':%d,'content_block':%s}"
              .formatted(index, BLOCKS.get(index)));
    }
    streamEvents.add("{'type':'message_delta','delta':{" + stopFields + "}}");
    streamEvents.add("{'type':'message_stop'}");
    return respondWithEvents(streamEvents.toArray(String[]::new));
  }

  private static List<String> listReplayedTypes(ClientFixture client) {
    return client.getLastRequest().at("/messages/1/content").findValuesAsString("type");
  }

  @Test
  void replaysBlocksInOrderAndRequestsCaching() throws Exception {
    try (var client = new ClientFixture(ModelProvider.ANTHROPIC, "m", RESPONSE, RESPONSE)) {
      client.sendMessages(TASK, client.sendPrompt(PROMPT).message());
      assertThat(client.getLastRequest().at("/messages/1/content"))
          .isEqualTo(parseJson(BLOCKS.toString()));
      assertThat(client.listSentValues("/cache_control/type")).containsOnly("ephemeral");
    }
  }

  @Test
  void omitsThinkingAfterAnyPartOfItsPrefixChanged() throws Exception {
    try (var client =
        new ClientFixture(ModelProvider.ANTHROPIC, "m", RESPONSE, RESPONSE, RESPONSE, RESPONSE)) {
      ChatMessage.Assistant reply = client.sendPrompt(PROMPT).message();
      for (ChatRequest edited :
          List.of(
              PROMPT.withMessages(List.of(new ChatMessage.User("edited"), reply)),
              new ChatRequest("edited", PROMPT.tools(), null).withMessages(List.of(TASK, reply)),
              new ChatRequest(PROMPT.system(), List.of(), null)
                  .withMessages(List.of(TASK, reply)))) {
        client.sendPrompt(edited);
        assertThat(listReplayedTypes(client)).containsExactly("tool_use", "text", "tool_use");
      }
    }
  }

  @Test
  void resendsWithoutThinkingThatTheServerRejects() throws Exception {
    try (var client =
        new ClientFixture(
            ModelProvider.ANTHROPIC,
            "m",
            RESPONSE,
            createError(400, "Invalid `signature` in `thinking` block"),
            RESPONSE)) {
      client.sendMessages(TASK, client.sendPrompt(PROMPT).message());
      assertThat(listReplayedTypes(client)).containsExactly("text", "tool_use", "tool_use");
      assertThat(client.notices).singleElement().asString().contains("reasoning");
    }
  }

  @Test
  void takesTheLimitsFromTheModelsEndpoint() throws Exception {
    try (var client =
        new ClientFixture(
            ModelProvider.ANTHROPIC,
            "m",
            respondWithJsonLines("{'max_input_tokens':200000,'max_tokens':64000}"),
            RESPONSE)) {
      assertThat(client.model.fetchInfo().contextTokens()).hasValue(200_000);
      client.sendPrompt(PROMPT);
      assertThat(client.server.requests.getFirst().path()).isEqualTo("/v1/models/m");
      assertThat(client.getLastRequest().path("max_tokens").asInt(0)).isEqualTo(64_000);
    }
  }

  @Test
  void marksTheLastBlockWhereAutomaticCachingIsRejected() throws Exception {
    try (var client =
        new ClientFixture(
            ModelProvider.ANTHROPIC,
            "m",
            createError(400, "cache_control: Extra inputs are not permitted"),
            RESPONSE)) {
      client.sendPrompt(PROMPT);
      assertThat(client.listSentValues("/cache_control/type")).containsExactly("ephemeral", "");
      assertThat(client.listSentValues("/messages/0/content/0/cache_control/type"))
          .containsExactly("", "ephemeral");
    }
  }

  @ParameterizedTest
  @CsvSource({
    "refusal, REFUSED",
    "model_context_window_exceeded, TOO_LONG",
    "schema_enforcement_failed, BROKEN",
    "pause_turn, BROKEN"
  })
  void reportsAnAbnormalStopReasonWithItsDetails(String reason, Kind expectedKind)
      throws Exception {
    try (var client =
        new ClientFixture(
            ModelProvider.ANTHROPIC,
            "m",
            createStream(
                "'stop_reason':'"
                    + reason
                    + "','stop_details':{'category':'cyber','explanation':'Why.'}"))) {
      assertThat(client.catchFailure())
          .hasMessageContaining(reason + ": cyber: Why")
          .extracting(ModelException::getKind)
          .isEqualTo(expectedKind);
    }
  }

  @Test
  void readsHeadersFromTheEnvironment() {
    assertThat(
            ModelProvider.ANTHROPIC.buildHeaders(
                "key",
                Map.of(
                    "ANTHROPIC_WORKSPACE_ID", "w", "ANTHROPIC_CUSTOM_HEADERS", "a: 1\r\nb:2:3\n")))
        .containsAllEntriesOf(
            Map.of("anthropic-workspace-id", "w", "a", "1", "b", "2:3", "x-api-key", "key"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"canary", "Host: canary", "a b: canary"})
  void rejectsAnInvalidHeaderWithoutQuotingIt(String line) {
    assertThatThrownBy(() ->
            ModelProvider.ANTHROPIC.buildHeaders("", Map.of("ANTHROPIC_CUSTOM_HEADERS", line)))
        .hasMessageContaining("ANTHROPIC_CUSTOM_HEADERS")
        .hasMessageNotContaining("canary");
  }
}
