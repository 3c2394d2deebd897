package dev.countersign.model;

import static dev.countersign.model.ClientFixture.PROMPT;
import static dev.countersign.model.ClientFixture.TASK;
import static dev.countersign.model.ClientFixture.createError;
import static dev.countersign.model.ClientFixture.parseJson;
import static dev.countersign.testing.ModelServer.respondWithEvents;
import static dev.countersign.testing.ModelServer.respondWithStatus;
import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.model.ModelException.Kind;
import dev.countersign.testing.ModelServer;
import java.util.List;
import java.util.OptionalDouble;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class OpenAiResponsesTest {
  private static final String REASONING =
      "{'type':'reasoning','id':'rs_1','summary':[],'encrypted_content':'e'}";
  private static final String COMMENTARY =
      "{'type':'message','id':'m','role':'assistant','phase':'commentary','content':[{'type':'output_text','text':'Hi'}]}";
  private static final String CALL =
      "{'type':'function_call','id':'fc_1','call_id':'c1','name':'read_file','arguments':'{}'}";
  private static final ModelServer.ResponseWriter RESPONSE =
      respondWithEvents(
          createDoneEvent(REASONING),
          "{'type':'response.output_text.delta','delta':'Hi'}",
          createDoneEvent(COMMENTARY),
          createDoneEvent(CALL),
          "{'type':'response.completed','response':{'error':null,'usage':{'input_tokens':100,'output_tokens':5,"
              + "'input_tokens_details':{'cached_tokens':60,'cache_write_tokens':30}}}}");

  private static String createDoneEvent(String item) {
    return "{'type':'response.output_item.done','item':" + item + "}";
  }

  @Test
  void replaysOutputItemsUnchangedAndStoresNothing() throws Exception {
    try (var client = new ClientFixture(ModelProvider.OPENAI, "gpt-6.2-sol", RESPONSE, RESPONSE)) {
      client.model.fetchInfo();
      ChatResponse reply = client.sendPrompt(PROMPT);
      assertThat(reply.message().text()).isEqualTo("Hi");
      assertThat(reply.usage())
          .contains(new ChatResponse.Usage(100, 5, 60, 30, 0, OptionalDouble.empty()));
      client.sendMessages(
          TASK,
          reply.message(),
          new ChatMessage.ToolOutput(reply.message().calls().getFirst(), "out", false));
      assertThat(client.getLastRequest().path("input"))
          .containsExactly(
              parseJson("{'role':'user','content':'task'}"),
              parseJson(REASONING),
              parseJson(COMMENTARY),
              parseJson(CALL),
              parseJson("{'type':'function_call_output','call_id':'c1','output':'out'}"));
      assertThat(client.listSentValues("/store")).containsOnly("false");
      assertThat(client.listSentValues("/tools/0/strict")).containsOnly("false");
      assertThat(client.listSentValues("/max_output_tokens")).containsOnly("128000");
    }
  }

  @Test
  void omitsReasoningWhoseFollowingItemsWereReplaced() throws Exception {
    try (var client = new ClientFixture(ModelProvider.OPENAI, "gpt-5-codex", RESPONSE, RESPONSE)) {
      client.sendMessages(client.sendPrompt(PROMPT).message().withContent("new", List.of()));
      assertThat(client.getLastRequest().path("input"))
          .containsExactly(parseJson("{'role':'assistant','content':'new'}"));
    }
  }

  @Test
  void switchesToResponsesWhenChatRejectsTheDeployment() throws Exception {
    try (var client =
        new ClientFixture(
            ModelProvider.OPENAI,
            "deployment",
            createError(400, "To use function tools, use /v1/responses."),
            RESPONSE,
            RESPONSE)) {
      client.sendPrompt(PROMPT);
      client.sendPrompt(PROMPT);
      assertThat(client.server.requests)
          .extracting(ModelServer.RecordedRequest::path)
          .containsExactly("/chat/completions", "/responses", "/responses");
    }
  }

  @Test
  void switchesToChatOnceWhenResponsesIsMissing() throws Exception {
    try (var client =
        new ClientFixture(
            ModelProvider.OPENAI,
            "gpt-5.6",
            respondWithStatus(404, "{}"),
            createError(400, "use /v1/responses"))) {
      assertThat(client.catchFailure().getKind()).isEqualTo(Kind.REJECTED);
      assertThat(client.server.requests)
          .extracting(ModelServer.RecordedRequest::path)
          .containsExactly("/responses", "/chat/completions");
    }
  }

  @Test
  void reportsTheOutputLimitAsCutOff() throws Exception {
    try (var client =
        new ClientFixture(
            ModelProvider.OPENAI,
            "gpt-5.6",
            respondWithEvents(
                "{'type':'response.incomplete','response':{'incomplete_details':{'reason':'max_output_tokens'}}}"))) {
      assertThat(client.sendPrompt(PROMPT).truncated()).isTrue();
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          REFUSED      | content_filter | {'type':'response.incomplete','response':{'incomplete_details':{'reason':'content_filter'}}}
          REFUSED      | I cannot       | {'type':'response.completed','response':{'output':[{'type':'message','content':[{'type':'refusal','refusal':'I cannot'}]}]}}
          BROKEN       | max_messages   | {'type':'response.incomplete','response':{'incomplete_details':{'reason':'max_messages'}}}
          SERVER_ERROR | Oops           | {'type':'response.failed','response':{'instructions':'context window','error':{'code':'server_error','message':'Oops'}}}
          TOO_LONG     | Too big        | {'type':'error','code':'context_length_exceeded','message':'Too big'}
          """)
  void classifiesFailedResponses(Kind expectedKind, String expectedText, String event)
      throws Exception {
    try (var client =
        new ClientFixture(ModelProvider.OPENAI, "gpt-5.6", respondWithEvents(event))) {
      assertThat(client.catchFailure())
          .hasMessageContaining(expectedText)
          .extracting(ModelException::getKind)
          .isEqualTo(expectedKind);
    }
  }
}
