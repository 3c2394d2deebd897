package dev.countersign.model;

import static dev.countersign.testing.ModelServer.respondWithEvents;
import static dev.countersign.testing.ModelServer.respondWithJsonLines;
import static dev.countersign.testing.ModelServer.respondWithStatus;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.countersign.action.Json;
import dev.countersign.testing.ModelServer;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import tools.jackson.databind.JsonNode;

class ModelProviderTest {
  private static final String SHOW_RESPONSE =
      "{'capabilities':['tools'],'model_info':{'general.architecture':'llama','llama.context_length':8192}}";
  private final List<String> receivedText = new ArrayList<>();

  private static ChatRequest createRequest(ChatMessage... messages) {
    return new ChatRequest(
            "system",
            List.of(new ChatRequest.ToolSpec("read_file", "Reads.", Json.createObject())),
            null)
        .withMessages(List.of(messages));
  }

  private static ChatModel createModel(ModelProvider provider, ModelServer server) {
    return provider.createModel(
        URI.create(server.getUrl()), provider == ModelProvider.OLLAMA ? "" : "key", "m", 32_768);
  }

  private ChatResponse sendMessages(ChatModel model, ChatMessage... messages) throws Exception {
    return model.sendChat(createRequest(messages), receivedText::add);
  }

  @Test
  void openAiJoinsInterleavedFragmentsByIndex() throws Exception {
    try (var server =
        new ModelServer(
            respondWithEvents(
                "{'choices':[{'delta':{'content':'Lo'}}]}",
                "{'choices':[{'delta':{'content':'ök','tool_calls':[{'index':0,'id':'a','function':{'name':'one','arguments':'{'}}]}}]}",
                "{'choices':[{'delta':{'content':null,'tool_calls':[{'index':1,'function':{'name':'two','arguments':''}}]}}]}",
                "{'choices':[{'delta':{'tool_calls':[{'index':0,'function':{'arguments':'}'}}]},'finish_reason':'tool_calls'}]}",
                "{'choices':[],'usage':{'prompt_tokens':7,'completion_tokens':3}}",
                "[DONE]"))) {
      ChatResponse reply =
          sendMessages(createModel(ModelProvider.OPENAI, server), new ChatMessage.User("hi"));
      assertThat(receivedText).containsExactly("Lo", "ök");
      assertThat(reply.message().calls())
          .extracting(ChatMessage.ModelToolCall::name)
          .containsExactly("one", "two");
      assertThat(reply.message().calls().getFirst())
          .isEqualTo(new ChatMessage.ModelToolCall("a", "one", "{}"));
      assertThat(reply.message().calls().getLast().id()).matches("[a-z0-9]{9}");
      assertThat(reply.usage()).contains(new ChatResponse.Usage(7, 3));
      assertThat(server.requests.getFirst().headers().getFirst("Authorization"))
          .isEqualTo("Bearer key");
      assertThat(server.requests.getFirst().headers().getFirst("Upgrade")).isNull();
    }
  }

  @Test
  void invalidArgumentsAreNeverReplayed() throws Exception {
    try (var server = new ModelServer()) {
      var call = new ChatMessage.ModelToolCall("a", "read_file", "{\"path\": \"cu");
      sendMessages(
          createModel(ModelProvider.OPENAI, server),
          new ChatMessage.Assistant("", List.of(), List.of(call)),
          new ChatMessage.ToolOutput(call, "no", true));
      assertThat(
              server
                  .requests
                  .getFirst()
                  .body()
                  .at("/messages/1/tool_calls/0/function/arguments")
                  .asString(""))
          .isEqualTo("{}");
    }
  }

  @Test
  void ollamaSetsTheContextAndReplaysThinking() throws Exception {
    ModelServer.ResponseWriter response =
        respondWithJsonLines(
            "{'message':{'thinking':'hm','content':''}}",
            "{'message':{'content':'','tool_calls':[{'function':{'name':'read_file','arguments':{'path':'a'}}}]}}",
            "{'done':true,'done_reason':'stop','prompt_eval_count':5,'eval_count':2}");
    try (var server =
        new ModelServer(
            respondWithJsonLines(SHOW_RESPONSE),
            respondWithJsonLines("{'models':[{'name':'m:latest','context_length':4096}]}"),
            response,
            response)) {
      ChatModel model = createModel(ModelProvider.OLLAMA, server);
      assertThat(model.fetchInfo())
          .isEqualTo(new ChatModel.ModelInfo(OptionalInt.of(8192), Optional.empty(), false, true));
      ChatMessage.Assistant first = sendMessages(model, new ChatMessage.User("hi")).message();
      sendMessages(
          model, first, new ChatMessage.ToolOutput(first.calls().getFirst(), "text", false));
      JsonNode requestBody = server.requests.getLast().body();
      assertThat(
              Stream.of(
                      "/options/num_ctx",
                      "/options/num_predict",
                      "/truncate",
                      "/shift",
                      "/messages/1/thinking",
                      "/messages/1/tool_calls/0/function/arguments/path",
                      "/messages/2/tool_name")
                  .map(path -> requestBody.at(path).asString("")))
          .containsExactly("8192", "4096", "false", "false", "hm", "a", "read_file");
    }
  }

  @Test
  void detectsOllamaCloudModelByMetadataOrTag() throws Exception {
    try (var server =
        new ModelServer(respondWithJsonLines("{'remote_host':'https://models.example.com:443'}"))) {
      assertThat(createModel(ModelProvider.OLLAMA, server).fetchInfo().forwardedTo())
          .contains(URI.create("https://models.example.com:443"));
      assertThat(
              ModelProvider.OLLAMA
                  .createModel(URI.create(server.getUrl()), "", "big:120b-CLOUD", 4096)
                  .fetchInfo()
                  .forwardedTo())
          .isPresent();
      assertThat(
              ModelProvider.OPENAI
                  .createModel(URI.create(server.getUrl()), "", "big:cloud", 4096)
                  .fetchInfo()
                  .forwardedTo())
          .isPresent();
    }
  }

  @Test
  void anthropicKeepsSignedThinkingAndGroupsToolResults() throws Exception {
    ModelServer.ResponseWriter response =
        respondWithEvents(
            "{'type':'message_start','message':{'usage':{'input_tokens':1,'cache_read_input_tokens':40,'output_tokens':1}}}",
            "{'type':'content_block_start','index':0,'content_block':{'type':'thinking','thinking':''}}",
            "{'type':'content_block_delta','index':0,'delta':{'type':'signature_delta','signature':'sig'}}",
            "{'type':'content_block_start','index':1,'content_block':{'type':'tool_use','id':'a','name':'one','input':{}}}",
            "{'type':'content_block_start','index':2,'content_block':{'type':'tool_use','id':'b','name':'two','input':{}}}",
            "{'type':'something_new'}",
            "{'type':'message_delta','delta':{'stop_reason':'tool_use'},'usage':{'output_tokens':9}}",
            "{'type':'message_stop'}");
    try (var server = new ModelServer(response, response)) {
      ChatModel model = createModel(ModelProvider.ANTHROPIC, server);
      ChatResponse reply = sendMessages(model, new ChatMessage.User("hi"));
      List<ChatMessage.ModelToolCall> calls = reply.message().calls();
      sendMessages(
          model,
          new ChatMessage.User("hi"),
          reply.message(),
          new ChatMessage.ToolOutput(calls.get(0), "1", false),
          new ChatMessage.ToolOutput(calls.get(1), "2", true),
          new ChatMessage.User("more"));
      JsonNode requestBody = server.requests.getLast().body();
      assertThat(reply.usage())
          .contains(new ChatResponse.Usage(41, 9, 40, 0, 0, OptionalDouble.empty()));
      assertThat(requestBody.at("/messages/1/content/0").toString())
          .isEqualTo("{\"type\":\"thinking\",\"thinking\":\"\",\"signature\":\"sig\"}");
      assertThat(requestBody.at("/messages/2/content").findValuesAsString("type"))
          .containsExactly("tool_result", "tool_result", "text");
      assertThat(server.requests.getLast().headers().getFirst("x-api-key")).isEqualTo("key");
    }
  }

  @ParameterizedTest
  @EnumSource
  void truncatedStreamOrErrorEventFails(ModelProvider provider) throws Exception {
    Function<String, ModelServer.ResponseWriter> stream =
        provider == ModelProvider.OLLAMA
            ? ModelServer::respondWithJsonLines
            : ModelServer::respondWithEvents;
    try (var server =
        new ModelServer(
            stream.apply("{}"),
            stream.apply("{'error':{'message':'overloaded'}}"),
            stream.apply("{'cut"))) {
      ChatModel model = createModel(provider, server);
      for (String expectedMessage : List.of("was truncated", "overloaded", "could not be read")) {
        assertThatThrownBy(() -> sendMessages(model))
            .hasMessageContaining(expectedMessage)
            .isInstanceOfSatisfying(
                ModelException.class,
                e ->
                    assertThat(e.getKind())
                        .isEqualTo(
                            expectedMessage.equals("overloaded")
                                ? ModelException.Kind.BUSY
                                : ModelException.Kind.BROKEN));
      }
    }
  }

  /** The messages of llama.cpp and Ollama 0.24. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          TOO_LONG | {"error":{"code":400,"message":"request (9031 tokens) exceeds the available context size (2048 tokens)"}}
          TOO_LONG | {"error":"the input length exceeds the context length"}
          NO_TOOLS | {"error":{"message":"smol:latest does not support tools","type":"invalid_request_error"}}
          REJECTED | <html>Bad Request</html>
          """)
  void classifiesRecoverableErrors(ModelException.Kind kind, String body) throws Exception {
    try (var server = new ModelServer(respondWithStatus(400, body))) {
      assertThatThrownBy(() -> sendMessages(createModel(ModelProvider.OPENAI, server)))
          .isInstanceOfSatisfying(
              ModelException.class, e -> assertThat(e.getKind()).isEqualTo(kind));
    }
  }

  @Test
  void httpStatusDeterminesRetryDelayAndMessage() throws Exception {
    try (var server =
        new ModelServer(
            respondWithStatus(429, "{}", "Retry-After", "7"),
            respondWithStatus(401, "{\"error\":\"bad key\"}"),
            respondWithStatus(307, "", "Location", "/elsewhere"))) {
      ChatModel model = createModel(ModelProvider.OPENAI, server);
      assertThatThrownBy(() -> sendMessages(model))
          .isInstanceOfSatisfying(
              ModelException.class, e -> assertThat(e.getRetryAfter()).hasSeconds(7));
      assertThatThrownBy(() -> sendMessages(model))
          .hasMessageContaining("bad key. Check the API key");
      assertThatThrownBy(() -> sendMessages(model)).hasMessageContaining("307");
      assertThat(server.requests).hasSize(3);
    }
  }

  @ParameterizedTest
  @CsvSource({
    "'', http://127.0.0.1:11434",
    "box, http://box:11434",
    ":9000, http://127.0.0.1:9000",
    "0.0.0.0, http://127.0.0.1:11434",
    "::1, http://[::1]:11434",
    "https://box, https://box",
    "box:1/ai, http://box:1/ai",
    "ollama.com, https://ollama.com"
  })
  void ollamaHostIsReadAsOllamaReadsIt(String variable, String address) {
    assertThat(ModelProvider.OLLAMA.getDefaultAddress(Map.of("OLLAMA_HOST", variable)))
        .isEqualTo(address);
  }

  @ParameterizedTest
  @CsvSource({"-5000", "9233720368547758073"})
  void ignoresOutOfRangeTokenCount(String count) throws Exception {
    try (var server =
        new ModelServer(
            ModelServer.respondWithJsonLines(
                "{'done':true,'prompt_eval_count':2,'eval_count':" + count + "}"))) {
      assertThat(
              createModel(ModelProvider.OLLAMA, server).sendChat(createRequest(), _ -> {}).usage())
          .isEmpty();
    }
  }
}
