package dev.countersign.model;

import static dev.countersign.model.ClientFixture.PROMPT;
import static dev.countersign.model.ClientFixture.createError;
import static dev.countersign.model.ClientFixture.parseJson;
import static dev.countersign.testing.ModelServer.respondWithEvents;
import static dev.countersign.testing.ModelServer.respondWithStatus;
import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.action.Json;
import dev.countersign.model.ModelException.Billing;
import dev.countersign.model.ModelException.Kind;
import dev.countersign.testing.ModelServer;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class OpenAiChatTest {
  private static final ChatMessage.ModelToolCall FOREIGN_CALL =
      new ChatMessage.ModelToolCall("toolu_01_long_id", "read_file", "{}");

  private static ModelServer.ResponseWriter createStream(String finishReason, String... deltas) {
    List<String> chunks = new ArrayList<>();
    for (String delta : deltas) {
      chunks.add("{'choices':[{'delta':" + delta + "}]}");
    }
    chunks.add(
        "{'choices':[{'finish_reason':'"
            + finishReason
            + "'}],'usage':{'prompt_tokens':9,'completion_tokens':1}}");
    return respondWithEvents(chunks.toArray(String[]::new));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          {'reasoning_content':'a'} | {'reasoning_content':'b'} | /reasoning_content | 'ab'
          {'reasoning_content':''}  | {'content':'x'}           | /reasoning_content | ''
          {'reasoning':'a'}         | {'reasoning':'b'}         | /reasoning         | 'ab'
          {'tool_calls':[{'index':0,'id':'a','function':{'name':'f'}}]} | {'tool_calls':[{'index':0,'extra_content':{'google':{'thought_signature':'s'}}}]} | /tool_calls/0/extra_content | {'google':{'thought_signature':'s'}}
          {'reasoning_details':[{'type':'reasoning.text','index':0,'text':'a'}]} | {'reasoning_details':[{'type':'reasoning.text','index':0,'text':'b','signature':'s'}]} | /reasoning_details | [{'type':'reasoning.text','index':0,'text':'ab','signature':'s'}]
          {'content':[{'type':'thinking','thinking':[{'type':'text','text':'a'}]}]} | {'content':[{'type':'text','text':'b'}]} | /content | [{'type':'thinking','thinking':[{'type':'text','text':'a'}]},{'type':'text','text':'b'}]
          """)
  void replaysEachProvidersReasoning(
      String firstDelta, String secondDelta, String pointer, String expected) throws Exception {
    try (var client =
        new ClientFixture(
            ModelProvider.OPENAI, "m", createStream("stop", firstDelta, secondDelta))) {
      client.sendMessages(client.sendPrompt(PROMPT).message());
      assertThat(client.getLastRequest().at("/messages/1" + pointer))
          .isEqualTo(parseJson(expected));
    }
  }

  @ParameterizedTest
  @CsvSource({"a, b", "'', ''", "a, a"})
  void separatesCallsThatShareAnIndex(String firstId, String secondId) throws Exception {
    String delta =
        "{'tool_calls':[{'index':0,'id':'%s','function':{'name':'f','arguments':'{}'}}]}";
    try (var client =
        new ClientFixture(
            ModelProvider.OPENAI,
            "m",
            createStream("stop", delta.formatted(firstId), delta.formatted(secondId)))) {
      List<ChatMessage.ModelToolCall> calls = client.sendPrompt(PROMPT).message().calls();
      assertThat(calls)
          .extracting(ChatMessage.ModelToolCall::arguments)
          .containsExactly("{}", "{}");
      assertThat(calls).extracting(ChatMessage.ModelToolCall::id).doesNotHaveDuplicates();
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead. | /max_completion_tokens | 32000
          max_tokens is too large: 32000. This model supports at most 16384 completion tokens | /max_tokens | 16384
          Invalid max_tokens value, the valid range of max_tokens is [1, 8192] | /max_tokens | 8192
          maximum context length is 16384 tokens. You requested 32100 (100 in the messages, 32000 in the completion) | /max_tokens | 8000
          Unsupported value: 'temperature' does not support 0 with this model | /temperature | ``
          Extra inputs are not permitted: stream_options | /stream_options/include_usage | ``
          This response_format type is unavailable now | /response_format/type | ``
          Function call is missing a thought_signature | /messages/1/tool_calls/0/extra_content/google/thought_signature | skip_thought_signature_validator
          Tool call id was toolu_01_long_id but must be a-z, A-Z, 0-9, with a length of 9 | /messages/2/tool_call_id | c[0-9a-f]{8}
          """)
  void adaptsARejectedParameterForAllLaterRequests(
      String error, String pointer, String expectedRegex) throws Exception {
    ChatRequest prompt =
        new ChatRequest("system", List.of(), Json.createObject())
            .withTemperature(0)
            .withMessages(
                List.of(
                    new ChatMessage.Assistant("", List.of(), List.of(FOREIGN_CALL)),
                    new ChatMessage.ToolOutput(FOREIGN_CALL, "", false)));
    try (var client = new ClientFixture(ModelProvider.OPENAI, "m", createError(400, error))) {
      client.sendPrompt(prompt);
      client.sendPrompt(prompt);
      assertThat(client.listSentValues(pointer))
          .map(value -> value.matches(expectedRegex))
          .containsExactly(false, true, true);
    }
  }

  @ParameterizedTest
  @CsvSource({
    "The reasoning_content in the thinking mode must be passed back, true",
    "property reasoning_content is unsupported, false"
  })
  void sendsReasoningContentAsTheServerRequires(String error, boolean expected) throws Exception {
    try (var client =
        new ClientFixture(
            ModelProvider.OPENAI,
            "m",
            createStream("stop", "{'reasoning_content':'a'}"),
            createError(400, error))) {
      client.sendMessages(
          client.sendPrompt(PROMPT).message(),
          new ChatMessage.Assistant("synthesized", List.of(), List.of()));
      assertThat(client.getLastRequest().path("messages").findValues("reasoning_content"))
          .hasSize(expected ? 2 : 0);
    }
  }

  @ParameterizedTest
  @CsvSource({
    "content_filter, REFUSED",
    "insufficient_system_resource, BROKEN",
    "error, BROKEN",
    "model_length, TOO_LONG"
  })
  void treatsAnAbnormalFinishReasonAsABilledFailure(String finishReason, Kind expectedKind)
      throws Exception {
    try (var client =
        new ClientFixture(
            ModelProvider.OPENAI, "m", createStream(finishReason, "{'content':'Half'}"))) {
      assertThat(client.catchFailure())
          .hasMessageContaining(finishReason)
          .extracting(ModelException::getKind, ModelException::getBilling)
          .containsExactly(expectedKind, Billing.COMPLETE);
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          TOO_LONG     | 400 | [{'error':{'message':'The input token count (9) exceeds the maximum number of tokens allowed (8).'}}]
          TOO_LONG     | 400 | {'object':'error','message':'Prompt contains 9 tokens, too large for model with 8 maximum context length'}
          TOO_LONG     | 413 | Payload Too Large
          NO_TOOLS     | 404 | {'error':{'message':'No endpoints found that support tool use.'}}
          NO_TOOLS     | 400 | {'error':{'message':'Function calling is not enabled for this model'}}
          REFUSED      | 400 | {'error':{'code':'content_filter','message':'The response was filtered'}}
          REJECTED     | 429 | {'error':{'code':'insufficient_quota'}}
          BUSY         | 429 | [{'error':{'message':'You exceeded your current quota','status':'RESOURCE_EXHAUSTED'}}]
          SERVER_ERROR | 429 | {'type':'error','error':{'type':'rate_limit_error'}}
          BUSY         | 529 | {'type':'error','error':{'type':'overloaded_error'}}
          BUSY         | 200 | data: {'type':'error','error':{'type':'overloaded_error'}}
          REJECTED     | 200 | data: {'error':{'code':402,'message':'No credit'}}
          """)
  void classifiesErrorsAndDoesNotBillThem(Kind expectedKind, int httpStatus, String body)
      throws Exception {
    try (var client =
        new ClientFixture(
            ModelProvider.OPENAI, "m", respondWithStatus(httpStatus, body.replace('\'', '"')))) {
      assertThat(client.catchFailure())
          .extracting(ModelException::getKind, ModelException::getBilling)
          .containsExactly(expectedKind, Billing.NONE);
    }
  }

  @Test
  void disablesOpenRoutersCompressionAndRequestsCachingForClaude() throws Exception {
    try (var server = new ModelServer()) {
      // The host name only selects the request's options; the HTTP client connects to loopback.
      var httpClient =
          new ModelHttpClient(URI.create(server.getUrl()), Map.of(), StreamLimits.CHAT);
      new OpenAiChatClient(
              URI.create("https://openrouter.ai/api/v1"), "anthropic/claude", httpClient)
          .sendChat(PROMPT, _ -> {});
      assertThat(server.requests.getFirst().body().path("plugins"))
          .containsExactly(parseJson("{'id':'context-compression','enabled':false}"));
      assertThat(server.requests.getFirst().body().at("/cache_control/type").asString(""))
          .isEqualTo("ephemeral");
    }
  }
}
