package dev.countersign.agent.loop;

import static dev.countersign.testing.FakeModel.callEditFile;
import static dev.countersign.testing.FakeModel.callReadFile;
import static dev.countersign.testing.FakeModel.callTool;
import static dev.countersign.testing.FakeModel.replyText;
import static dev.countersign.testing.ModelServer.respondWithJsonLines;
import static dev.countersign.testing.ModelServer.respondWithOpenAiToolCall;
import static dev.countersign.testing.ModelServer.respondWithStatus;
import static dev.countersign.testing.TaskRunRecorder.ALLOW_ALL;
import static dev.countersign.testing.TaskRunRecorder.DENY_ALL;
import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.action.CardAnswer;
import dev.countersign.action.TaskEvent;
import dev.countersign.action.TaskOutcome;
import dev.countersign.app.session.AgentFactory;
import dev.countersign.app.session.AgentSession;
import dev.countersign.model.ChatMessage;
import dev.countersign.model.ChatModel;
import dev.countersign.model.ModelProvider;
import dev.countersign.testing.FakeModel;
import dev.countersign.testing.ModelServer;
import dev.countersign.testing.TaskRunRecorder;
import dev.countersign.testing.TestEnvironment;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

class ToolLoopTest {
  @AutoClose private final TestEnvironment testEnvironment = new TestEnvironment();

  ToolLoopTest() throws IOException {}

  private TaskRunRecorder runTask(ChatModel model, TaskRunRecorder recorder) throws Exception {
    try (AgentSession session =
        testEnvironment.getSessionService().startSession(AgentFactory.of(model), "Go.")) {
      return recorder.runTask(session, Optional.of("Go."));
    }
  }

  private TaskRunRecorder runTask(
      ModelProvider provider, ModelServer server, TaskRunRecorder.CardResponder responder)
      throws Exception {
    return runTask(
        provider.createModel(URI.create(server.getUrl()), "", "m", 2048),
        new TaskRunRecorder(new FakeModel(), responder));
  }

  @Test
  void theProjectsRulesReachTheModelUnlessTheyLinkToASecret() throws Exception {
    testEnvironment.initRepository("", "AGENTS.md", "Keep it short.\n");
    assertThat(testEnvironment.runTask(DENY_ALL).getModelInput()).contains("Keep it short.");
    testEnvironment.writeFile(".env", "canary\n");
    Files.delete(testEnvironment.workspaceRoot.resolve("AGENTS.md"));
    Files.createSymbolicLink(testEnvironment.workspaceRoot.resolve("AGENTS.md"), Path.of(".env"));
    assertThat(testEnvironment.runTask(DENY_ALL).getModelInput())
        .contains("Make the change.")
        .doesNotContain("canary");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "{\"name\": \"read_file\", \"arguments\": {\"pa",
        "<tool_call><function=read_file>",
        "<tool_call>{\"name\":  \"read_file\",  \"arguments\": [1,2] } </tool_call>",
        "<tool_call>{\"name\": \"read_file\",  \"arguments\": ['filename'] }}</tool_call>",
        "[TOOL_CALLS]read_file[ARGS]{}",
        "[read_file(path=\"a\")]",
        " "
      })
  void malformedInlineCallOrEmptyReplyDoesNotEndTask(String text) throws Exception {
    testEnvironment.initRepository("");
    assertThat(testEnvironment.runTask(DENY_ALL, replyText(text)).model.requests).hasSize(2);
    assertThat(
            testEnvironment
                .runTask(
                    DENY_ALL, replyText(text), replyText(text), replyText(text), replyText(text))
                .getOutcome())
        .isEqualTo(TaskOutcome.STOPPED);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "Let me look.\n```json\n{\"name\": \"read_file\", \"arguments\": {\"path\": \"a.txt\"}}\n```",
        "<tool_call>\n<function=read_file>\n<parameter=path>\na.txt\n</function>",
        "[TOOL_CALLS]read_file[ARGS]{\"path\": \"a.txt\"}",
        "[TOOL_REQUEST]{\"name\": \"read_file\", \"parameters\": \"{\\\"path\\\": \\\"a.txt\\\"}\"}[END_TOOL_REQUEST]"
      })
  void completeInlineCallIsSubmitted(String text) throws Exception {
    assertThat(
            testEnvironment
                .initRepository("", "a.txt", "inside\n")
                .runTask(DENY_ALL, replyText(text))
                .getToolResults())
        .containsExactly("inside\n");
  }

  @Test
  void aServerThatFindsThePromptTooLongGetsAShorterOne() throws Exception {
    testEnvironment.initRepository("", "big.txt", "a line of text\n".repeat(2000));
    try (var server =
        new ModelServer(
            respondWithOpenAiToolCall("read_file", "{'path': 'big.txt'}", "tool_calls"),
            respondWithStatus(400, "{\"error\":{\"type\":\"exceed_context_size_error\"}}"))) {
      assertThat(runTask(ModelProvider.OPENAI, server, DENY_ALL).getOutcome())
          .isEqualTo(TaskOutcome.UNCHANGED);
      assertThat(server.requests)
          .extracting(request -> request.body().toString().contains("a line of text"))
          .containsExactly(false, true, false);
    }
  }

  @Test
  void aLongTaskDropsWholeStepsAndKeepsTheTaskAndTheRules() throws Exception {
    testEnvironment.initRepository("", "AGENTS.md", "Keep it short.\n");
    Stream<ModelServer.ResponseWriter> writes =
        IntStream.range(0, 12)
            .mapToObj(number ->
                respondWithJsonLines(
                    "{'message':{'tool_calls':[{'function':{'name':'write_file','arguments':{'path':'f"
                        + number
                        + "','content':'"
                        + "x".repeat(500)
                        + "'}}}]},'done':true}"));
    try (var server =
        new ModelServer(
            Stream.of(
                    Stream.of(respondWithJsonLines("{}"), respondWithJsonLines("{}")),
                    writes,
                    Stream.of(respondWithJsonLines("{'message':{'content':'Done.'},'done':true}")))
                .flatMap(answers -> answers)
                .toArray(ModelServer.ResponseWriter[]::new))) {
      assertThat(runTask(ModelProvider.OLLAMA, server, DENY_ALL).getPublishCard().paths())
          .hasSize(12);
      JsonNode last = server.requests.getLast().body().path("messages");
      assertThat(last.toString())
          .contains("Go.", "Keep it short.", "Wrote f11 ")
          .doesNotContain("Wrote f0 ", "\"f0\"");
      assertThat(last.findValuesAsString("role")).startsWith("system", "user", "assistant", "tool");
    }
  }

  @Test
  void steeringReachesModelAndLateSteeringDefersPublish() throws Exception {
    testEnvironment.initRepository("acceptance: {required_check: t}\nchecks: {t: 'true'}");
    var sessionFuture = new CompletableFuture<AgentSession>();
    var model =
        new FakeModel(() -> {
          sessionFuture.join().sendSteeringMessage("Early.");
          return FakeModel.callWriteFile("a.txt", "a").createReply();
        });
    try (AgentSession session =
        testEnvironment.getSessionService().startSession(AgentFactory.of(model), "Go.")) {
      sessionFuture.complete(session);
      var recorder = new TaskRunRecorder(model, DENY_ALL);
      var once = new AtomicBoolean(true);
      session.runTask(
          Optional.of("Go."),
          recorder,
          event -> {
            if (event instanceof TaskEvent.Verified && once.getAndSet(false)) {
              session.sendSteeringMessage("Late.");
            }
          },
          recorder.cancellationToken);
      assertThat(model.requests)
          .extracting(prompt -> prompt.messages().getLast().text())
          .satisfiesExactly(
              first -> assertThat(first).isEqualTo("Go."),
              second -> assertThat(second).isEqualTo("Early."),
              third -> assertThat(third).endsWith("Late."));
      assertThat(recorder.cards).hasSize(1);
    }
  }

  @Test
  void resumedTaskSendsTheStoredConversation() throws Exception {
    testEnvironment
        .initRepository("")
        .runTask(
            DENY_ALL,
            callReadFile("absent.txt"),
            callTool("ask_developer", "question", "Which one?"));
    testEnvironment.restartApp();
    var model = new FakeModel();
    try (AgentSession session =
        testEnvironment
            .getSessionService()
            .resumeUnfinishedSession(AgentFactory.of(model), /* hasReply= */ false)
            .orElseThrow()) {
      assertThat(
              new TaskRunRecorder(model, DENY_ALL)
                  .runTask(session, Optional.of("The first."))
                  .getModelInput())
          .containsSubsequence("Make the change.", "absent.txt", "Which one?", "The first.");
    }
    assertThat(
            testEnvironment
                .getSessionService()
                .resumeUnfinishedSession(AgentFactory.of(model), /* hasReply= */ false))
        .isEmpty();
  }

  @Test
  void aModelThatOnlyPrintsTheNewCodeIsRemindedOnce() throws Exception {
    FakeModel.ResponseStep printed =
        replyText("Here is the updated file:\n\n==== greetings.py, lines 1-1 ====\nprint('helo')");
    TaskRunRecorder run =
        testEnvironment.initRepository("").runTask(DENY_ALL, printed, printed, printed);
    assertThat(run.model.requests).hasSize(2);
    assertThat(run.getModelInput()).contains("changes no file");
    assertThat(run.getOutcome()).isEqualTo(TaskOutcome.UNCHANGED);
  }

  @Test
  void aMalformedCallIsAnsweredByItsResultAlone() throws Exception {
    TaskRunRecorder run =
        testEnvironment.initRepository("").runTask(DENY_ALL, callTool("write_file", "path", "a"));
    assertThat(run.model.requests.getLast().messages())
        .hasExactlyElementsOfTypes(
            ChatMessage.User.class, ChatMessage.Assistant.class, ChatMessage.ToolOutput.class);
  }

  @Test
  void reasoningDoesNotEndTheTaskAndAnExampleInTheSummaryDoesNotRun() throws Exception {
    String deletion = "{\"name\": \"delete_file\", \"arguments\": {\"path\": \"b.txt\"}}";
    TaskRunRecorder run =
        testEnvironment
            .initRepository("", "b.txt", "b\n")
            .runTask(
                DENY_ALL,
                replyText("<think>" + deletion + "</think>"),
                FakeModel.callWriteFile("a.txt", "a"),
                replyText("Done. The request format:\n```json\n" + deletion + "\n```"));
    assertThat(run.getPublishCard().paths()).containsExactly("a.txt");
    assertThat(run.model.requests).hasSize(3);
  }

  @Test
  void unknownToolsAndMissingArgumentsAreExplained() throws Exception {
    TaskRunRecorder run =
        testEnvironment
            .initRepository("")
            .runTask(DENY_ALL, callTool("teleport"), callTool("write_file", "path", "a"));
    assertThat(run.getToolResults())
        .satisfiesExactly(
            first -> assertThat(first).contains("no tool", "read_file"),
            second -> assertThat(second).contains("\"content\""));
  }

  @Test
  void nothingRunsFromABrokenOrCutOffCall() throws Exception {
    testEnvironment.initRepository("");
    try (var server =
        new ModelServer(
            respondWithStatus(500, "busy"),
            respondWithOpenAiToolCall("write_file", "{'path': 'a', 'content': 'cu", "tool_calls"),
            respondWithOpenAiToolCall("write_file", "{'path': 'b', 'content': ''}", "length"))) {
      assertThat(runTask(ModelProvider.OPENAI, server, ALLOW_ALL).getOutcome())
          .isEqualTo(TaskOutcome.UNCHANGED);
      assertThat(server.requests).hasSize(4);
    }
  }

  @Test
  void retriesAreBounded() throws Exception {
    testEnvironment.initRepository("");
    try (var server =
        new ModelServer(
            Collections.nCopies(9, respondWithStatus(503, "full", "retry-after-ms", "1"))
                .toArray(ModelServer.ResponseWriter[]::new))) {
      assertThat(runTask(ModelProvider.OPENAI, server, ALLOW_ALL).endEvent)
          .satisfies(
              end -> assertThat(end.reason()).contains("503"),
              end -> assertThat(end.outcome()).isEqualTo(TaskOutcome.FAILED));
      assertThat(server.requests).hasSize(7);
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void stopWorksBeforeTheFirstTokenAndInTheMiddleOfAReply(boolean streamStarted) throws Exception {
    testEnvironment.initRepository("");
    var recorder = new TaskRunRecorder(new FakeModel(), ALLOW_ALL);
    try (var server =
        new ModelServer(exchange -> {
          if (streamStarted) {
            respondWithStatus(200, "data: {\"choices\":[{\"delta\":{\"content\":\"Well \"}}]}\n\n")
                .writeResponse(exchange);
            exchange.getResponseBody().flush();
            while (recorder.events.stream().noneMatch(TaskEvent.Text.class::isInstance)) {
              Thread.sleep(5);
            }
          }
          recorder.cancellationToken.cancel();
          new CountDownLatch(1).await();
        })) {
      assertThat(
              runTask(
                      ModelProvider.OPENAI.createModel(URI.create(server.getUrl()), "", "m", 2048),
                      recorder)
                  .getOutcome())
          .isEqualTo(TaskOutcome.STOPPED);
      assertThat(server.requests).hasSize(1);
    }
  }

  @Test
  void twoFailingCallsInTurnStopTheTask() throws Exception {
    FakeModel.ResponseStep[] steps =
        IntStream.range(0, 40)
            .mapToObj(turn -> callEditFile("a.txt", "absent" + turn % 2, "x"))
            .toArray(FakeModel.ResponseStep[]::new);
    TaskRunRecorder run =
        testEnvironment.initRepository("", "a.txt", "a\n").runTask(DENY_ALL, steps);
    assertThat(run.endEvent.reason()).contains("stuck in a loop", "edit a.txt");
    assertThat(run.model.requests).hasSize(5);
  }

  @Test
  void aQuestionReturnsControlAndTheReplyContinuesTheConversation() throws Exception {
    testEnvironment.initRepository("");
    var model = new FakeModel(callTool("ask_developer", "question", "Which one?"));
    try (AgentSession session =
        testEnvironment.getSessionService().startSession(AgentFactory.of(model), "Go.")) {
      assertThat(
              new TaskRunRecorder(model, DENY_ALL)
                  .runTask(session, Optional.of("Go."))
                  .endEvent
                  .reason())
          .contains("Which one?");
      new TaskRunRecorder(model, DENY_ALL).runTask(session, Optional.of("The first."));
    }
    assertThat(model.requests.getLast().messages())
        .hasExactlyElementsOfTypes(
            ChatMessage.User.class,
            ChatMessage.Assistant.class,
            ChatMessage.ToolOutput.class,
            ChatMessage.User.class);
  }

  @Test
  void oversizedResultIsDroppedWithNoticeAndTaskIsRetained() throws Exception {
    testEnvironment.initRepository("", "big.txt", "a line of text\n".repeat(2000));
    try (var server =
        new ModelServer(
            respondWithJsonLines("{}"),
            respondWithJsonLines("{}"),
            respondWithJsonLines(
                "{'message':{'tool_calls':[{'function':{'name':'read_file','arguments':{'path':'big.txt'}}}]},'done':true}"),
            respondWithJsonLines("{'message':{'content':'Done.'},'done':true}"))) {
      TaskRunRecorder run = runTask(ModelProvider.OLLAMA, server, DENY_ALL);
      assertThat(server.requests.getLast().body().toString())
          .contains("Go.", "too long for your context")
          .doesNotContain("a line of text");
      assertThat(run.events)
          .anyMatch(
              event -> event instanceof TaskEvent.Notice(String text) && text.contains("dropped"));
      assertThat(run.events)
          .contains(new TaskEvent.Started("m (local), context 2,048 tokens", 2048));
    }
  }

  @ParameterizedTest
  @CsvSource({
    "'', 1, DENIED",
    "'profile: offline', 0, DENIED",
    "'budget: {daily_eur_cap: 5}', 0, STOPPED"
  })
  void nothingGoesToACloudModelWithoutACardAndAPrice(String rules, int cards, TaskOutcome outcome)
      throws Exception {
    testEnvironment.initRepository(rules);
    // A reserved documentation address, which is evaluated and never contacted.
    try (var server =
        new ModelServer(respondWithJsonLines("{'remote_host':'https://192.0.2.1'}"))) {
      TaskRunRecorder run = runTask(ModelProvider.OLLAMA, server, DENY_ALL);
      assertThat(run.getOutcome()).isEqualTo(outcome);
      assertThat(run.getActionCards())
          .hasSize(cards)
          .allSatisfy(card -> assertThat(card.network()).containsExactly("192.0.2.1:443"));
      assertThat(server.requests)
          .extracting(ModelServer.RecordedRequest::path)
          .containsExactly("/api/show");
    }
  }

  /** Each of the fake model's calls costs one euro at this price. */
  private static String formatBudgetRules(String cap) {
    return "budget:\n  prices: {fake: {input: 1000, output: 0}}\n  " + cap + "\n";
  }

  private TaskRunRecorder runRepeatedReads(TaskRunRecorder.CardResponder responder)
      throws Exception {
    return testEnvironment.runTask(
        responder,
        IntStream.range(0, 12)
            .mapToObj(number -> callReadFile("absent" + number))
            .toArray(FakeModel.ResponseStep[]::new));
  }

  @Test
  void dailyCapPersistsAcrossTasksAndRestarts() throws Exception {
    testEnvironment.initRepository(formatBudgetRules("daily_eur_cap: 6"));
    TaskRunRecorder first = runRepeatedReads(ALLOW_ALL);
    testEnvironment.restartApp();
    TaskRunRecorder second = runRepeatedReads(ALLOW_ALL);
    assertThat(List.of(first.getOutcome(), second.getOutcome())).containsOnly(TaskOutcome.STOPPED);
    assertThat(first.model.requests).hasSize(5);
    assertThat(second.model.requests).isEmpty();
    assertThat(testEnvironment.getWorkspaceService().getSpendLedger().getSpendToday(false))
        .isEqualTo(5);
  }

  @Test
  void zeroCapBlocksOnlyPricedModels() throws Exception {
    assertThat(
            testEnvironment
                .initRepository(formatBudgetRules("daily_eur_cap: 0"))
                .runTask(ALLOW_ALL)
                .model
                .requests)
        .isEmpty();
    testEnvironment.writeFile("constraints.yaml", "budget: {daily_eur_cap: 0}");
    testEnvironment.trustWorkspace();
    assertThat(testEnvironment.runTask(ALLOW_ALL).getOutcome()).isEqualTo(TaskOutcome.UNCHANGED);
  }

  @Test
  void approvalRaisesCapByItsConfiguredAmount() throws Exception {
    testEnvironment.initRepository(formatBudgetRules("daily_eur_cap: 4\n  on_exceeded: ask"));
    Iterator<CardAnswer> answers = List.of(TaskRunRecorder.ONCE, CardAnswer.DENY).iterator();
    TaskRunRecorder run = runRepeatedReads(_ -> answers.next());
    assertThat(run.getActionCards())
        .hasSize(2)
        .allMatch(
            card -> card.rule().equals("budget.daily_eur_cap") && card.describeGrants() == null);
    assertThat(run.getOutcome()).isEqualTo(TaskOutcome.STOPPED);
    assertThat(run.model.requests).hasSize(6);
  }

  @Test
  void basePolicyCapCoversAllWorkspacesWithoutApprovalCard() throws Exception {
    testEnvironment.initRepository(formatBudgetRules("daily_eur_cap: 1\n  on_exceeded: ask"));
    Files.writeString(
        testEnvironment.dataDirectory.resolve("policy.yaml"), "budget: {daily_eur_cap: 10}");
    testEnvironment
        .getApp()
        .openWorkspace(Files.createDirectory(testEnvironment.tempDirectory.resolve("other")))
        .getSpendLedger()
        .reserveCost("task", "fake", 9.5, List.of());
    TaskRunRecorder run = testEnvironment.runTask(ALLOW_ALL);
    assertThat(run.endEvent.reason()).contains("all workspaces");
    assertThat(run.cards).isEmpty();
    assertThat(run.model.requests).isEmpty();
  }

  @Test
  void aCallWithNoReportedUsageIsEstimated() throws Exception {
    testEnvironment.initRepository(
        "budget: {daily_eur_cap: 500, prices: {m: {input: 1000, output: 1}}}");
    try (var server = new ModelServer()) {
      runTask(ModelProvider.OPENAI, server, ALLOW_ALL);
      assertThat(server.requests.getFirst().body().path("max_tokens").asInt(0)).isPositive();
    }
    assertThat(testEnvironment.getWorkspaceService().getSpendLedger().getSpendToday(false))
        .isGreaterThan(0.5);
  }
}
