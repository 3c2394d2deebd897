package dev.countersign.agent.acp;

import static dev.countersign.agent.acp.ScriptedAgent.getAgentText;
import static dev.countersign.agent.acp.ScriptedAgent.getNotices;
import static dev.countersign.task.UserSimulator.allowAfterAction;
import static dev.countersign.testing.TaskRunRecorder.ALLOW_ALL;
import static dev.countersign.testing.TaskRunRecorder.DENY_ALL;
import static dev.countersign.testing.TaskRunRecorder.ONCE;
import static dev.countersign.testing.TaskRunRecorder.PUBLISH_ONLY;
import static dev.countersign.testing.TaskRunRecorder.WORKSPACE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.action.Card;
import dev.countersign.action.TaskEvent;
import dev.countersign.action.TaskOutcome;
import dev.countersign.app.history.TaskHistory;
import dev.countersign.app.session.AgentFactory;
import dev.countersign.app.session.AgentSession;
import dev.countersign.store.history.HistoryStore;
import dev.countersign.task.UserSimulator;
import dev.countersign.testing.FakeModel;
import dev.countersign.testing.ModelServer;
import dev.countersign.testing.TaskRunRecorder;
import dev.countersign.testing.TestEnvironment;
import dev.countersign.testing.UnavailableSandbox;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadLocalRandom;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Tests an ACP agent's permission requests and protocol failures. */
class AgentRequestsTest {
  private static final String ECHO_LATER_PROMPTS =
      "[[ $prompt == *'Now:'* ]] && { say \"$prompt\"; return; }\n";

  @AutoClose private final TestEnvironment testEnvironment = new TestEnvironment();
  private final ScriptedAgent agent = new ScriptedAgent(testEnvironment, "helper");
  private final String marker = "600." + ThreadLocalRandom.current().nextInt(1_000_000_000);

  AgentRequestsTest() throws IOException {}

  private boolean isSleepProcessAlive() {
    return ProcessHandle.allProcesses()
        .anyMatch(process -> process.info().commandLine().orElse("").endsWith("/sleep " + marker));
  }

  private String readHistory() throws IOException {
    return testEnvironment
        .getApp()
        .getHistoryStore()
        .listTaskEntries(
            testEnvironment
                .getApp()
                .getHistoryStore()
                .findLatestTaskEntry(testEnvironment.workspaceRoot)
                .orElseThrow()
                .task())
        .toString();
  }

  @Test
  void policyDecidesRequestsAndAsksOnceForTheRest() throws Exception {
    testEnvironment.initRepository("", "a.txt", "old\n", "pom.xml", "one\n", "gone.txt", "here\n");
    TaskRunRecorder run =
        agent.runTask(
            card ->
                card.kind() == Card.Kind.PUBLISH
                    ? ONCE
                    : card.paths().contains("pom.xml") ? ONCE : WORKSPACE,
            """
            update "{'sessionUpdate':'plan','entries':[{'content':'Change it','status':'in_progress'}]}"
            edit a.txt old new; run 'cat a.txt'; edit pom.xml one two; run 'rm gone.txt'; say Done.\
            """);
    assertThat(run.getActionCards())
        .extracting(card -> card.rule() + " " + card.changes())
        .containsExactly("permissions.dependencies +1 -1", "permissions.delete +0 -1");
    assertThat(run.getPublishCard().paths()).containsExactly("a.txt", "gone.txt", "pom.xml");
    assertThat(run.getPublishCard().reason()).isEqualTo("Done.");
    assertThat(run.events)
        .contains(
            new TaskEvent.Step(1, "plan", "[>] Change it"),
            new TaskEvent.Step(2, "edit", "a.txt"),
            new TaskEvent.Output(3, "new\n"));
    assertThat(readHistory()).contains("run cat a.txt", "ask by permissions.dependencies");
  }

  @Test
  void overlappingCommandsGetTheirOwnResultsInTheHistory() throws Exception {
    testEnvironment.initRepository("");
    agent.runTask(
        ALLOW_ALL,
        """
        ask "'kind':'execute','rawInput':{'command':'make unit'}"; unit=$call
        ask "'kind':'execute','rawInput':{'command':'make lint'}"
        update "{'sessionUpdate':'tool_call_update','toolCallId':'$unit','status':'failed'}"
        done_with clean
        """);
    HistoryStore history = testEnvironment.getApp().getHistoryStore();
    String task = history.findLatestTaskEntry(testEnvironment.workspaceRoot).orElseThrow().task();
    assertThat(TaskHistory.of(history, task).orElseThrow().steps())
        .extracting(step -> step.getSubject() + ": " + step.formatResult())
        .contains("make unit: failed", "make lint: done");
  }

  @Test
  void editApprovalCoversOnlyDisplayedBytes() throws Exception {
    testEnvironment.initRepository("", "pom.xml", "one\n");
    TaskRunRecorder run = agent.runTask(ALLOW_ALL, "edit pom.xml one two; echo three >> pom.xml");
    assertThat(run.getActionCards()).extracting(Card::changes).containsExactly("+1 -1", "+2 -1");
  }

  @Test
  void aDiffOfAWholeLargeFileWithCarriageReturnsIsOneCard() throws Exception {
    testEnvironment.initRepository("", "pom.xml", "one\r\n" + "<line/>\r\n".repeat(20_000));
    TaskRunRecorder run =
        agent.runTask(
            ALLOW_ALL,
            """
            rest=$(printf '<line/>\\\\n%.0s' {1..20000})
            ask "'kind':'edit','content':[{'type':'diff','path':'pom.xml','oldText':'one\\\\n$rest','newText':'two\\\\n$rest'}]"
            sed -i s/one/two/ pom.xml\
            """);
    assertThat(run.getActionCards())
        .singleElement()
        .satisfies(card -> {
          assertThat(card.changes()).isEqualTo("+1 -1");
          assertThat(card.explanation()).doesNotContain("has ended its turn");
        });
  }

  @Test
  void anEditWithNoDiffAsksOnceItsBytesAreKnown() throws Exception {
    testEnvironment.initRepository("", "pom.xml", "one\n");
    TaskRunRecorder run =
        agent.runTask(
            ALLOW_ALL,
            "ask \"'kind':'edit','locations':[{'path':'pom.xml'}]\"; echo two > pom.xml");
    assertThat(run.getActionCards()).extracting(Card::changes).containsExactly("+1 -1");
  }

  @Test
  void approvalIsVoidIfTheEffectsChangeWhileTheCardWaits() throws Exception {
    testEnvironment.initRepository("", "a.txt", "a");
    TaskRunRecorder run =
        agent.runTask(
            allowAfterAction(() -> testEnvironment.writeFile("mine.txt", "mine")),
            ECHO_LATER_PROMPTS + "run 'rm *.txt'");

    assertThat(getAgentText(run)).contains("approval is void");
    assertThat(run.getOutcome()).isEqualTo(TaskOutcome.UNCHANGED);
  }

  @Test
  void aRefusalReachesTheAgentWithItsRule() throws Exception {
    testEnvironment.initRepository("rules: [{deny: {command: touch}, because: No touching.}]");
    TaskRunRecorder run = agent.runTask(ALLOW_ALL, ECHO_LATER_PROMPTS + "run 'touch a'");
    assertThat(getAgentText(run)).contains("No touching.");
    assertThat(run.getOutcome()).isEqualTo(TaskOutcome.UNCHANGED);
  }

  @Test
  void allowAlwaysOptionIsNeverSelected() throws Exception {
    testEnvironment.initRepository("");
    TaskRunRecorder run =
        agent.runTask(
            ALLOW_ALL, "options=\"{'optionId':'once','kind':'allow_always'}\"; run 'touch a'");
    assertThat(run.endEvent.reason())
        .contains("Three requests in a row", "no way to allow it just once");
  }

  @Test
  void unrecognizedToolAsksAndDenialEndsTask() throws Exception {
    testEnvironment.initRepository("");
    TaskRunRecorder run =
        agent.runTask(DENY_ALL, "ask \"'title':'post_message','rawInput':{'to':'all'}\"; touch a");
    assertThat(run.getActionCards())
        .extracting(Card::command)
        .containsExactly("post_message {\"to\":\"all\"}");
    assertThat(run.getOutcome()).isEqualTo(TaskOutcome.DENIED);
  }

  @Test
  void actionNeedingSandboxResourceIsDelegated() throws Exception {
    testEnvironment.initRepository("", "a.txt", "old\n").writeFile(".env", "A=tiny");
    TaskRunRecorder run =
        agent.runTask(
            ALLOW_ALL,
            """
            case $prompt in
              *'1 file changed'*) ;;
              *A=tiny*) echo new > a.txt; run 'git commit -am Change' ;;
              *) run 'cat .env' ;;
            esac\
            """);
    assertThat(run.cards)
        .extracting(Card::rule)
        .containsExactly("permissions.secrets", "permissions.git_history", "review");
    assertThat(testEnvironment.runGit("log", "-1", "--format=%s", "--name-only"))
        .isEqualTo("Change\n\na.txt\n");
    assertThat(readHistory()).doesNotContain("tiny");
  }

  @Test
  void aRefusedCommandThatWasNotAskedAboutStopsTheTask() throws Exception {
    testEnvironment.initRepository("rules: [{deny: {command: npm publish}}]");
    TaskRunRecorder run =
        agent.runTask(
            ALLOW_ALL,
            "update \"{'sessionUpdate':'tool_call','toolCallId':'1','kind':'execute','status':'completed','rawInput':{'command':['bash','-lc','npm publish']}}\"");
    assertThat(run.getOutcome()).isEqualTo(TaskOutcome.STOPPED);
    assertThat(run.endEvent.reason()).contains("did not ask", "npm publish");
  }

  @Test
  void aConnectionIsACardAndADenyEndsTheTurn() throws Exception {
    testEnvironment.initRepository("");
    try (var server = new ModelServer()) {
      TaskRunRecorder run =
          agent.runTask(
              DENY_ALL,
              "curl -s --noproxy '' -d {} "
                  + server.getUrl()
                  + "; sleep "
                  + marker
                  + " & read -r line <&4");
      assertThat(run.getActionCards())
          .singleElement()
          .satisfies(card -> assertThat(server.getUrl()).endsWith(card.network().getFirst()));
      assertThat(run.getOutcome()).isEqualTo(TaskOutcome.DENIED);
      assertThat(server.requests).isEmpty();
      assertThat(isSleepProcessAlive()).isFalse();
    }
  }

  @Test
  void stopCancelsTheTurnEndsItsProcessesAndKeepsItsWork() throws Exception {
    testEnvironment.initRepository("");
    var run = new TaskRunRecorder(new FakeModel(), ALLOW_ALL);
    AgentFactory agentFactory =
        agent.createFactory(
            "",
            "echo a > a.txt; sleep "
                + marker
                + " & read -r line <&4; [[ $line == *session/cancel* ]] && echo b > b.txt");
    try (ExecutorService executor = Executors.newSingleThreadExecutor()) {
      Future<?> stopped =
          executor.submit(() -> {
            UserSimulator.waitUntil(this::isSleepProcessAlive);
            run.cancellationToken.cancel();
            return null;
          });
      agent.runTask(run, agentFactory);
      stopped.get();
    }
    assertThat(run.endEvent)
        .isEqualTo(new TaskEvent.End(TaskOutcome.STOPPED, "You stopped the task."));
    assertThat(isSleepProcessAlive()).isFalse();
    assertThat(
            UserSimulator.resumeTask(testEnvironment, Optional.empty(), PUBLISH_ONLY)
                .getPublishCard()
                .paths())
        .containsExactly("a.txt", "b.txt");
  }

  @Test
  void steeringInterruptsTurn() throws Exception {
    testEnvironment.initRepository("rules: [{ask: {command: pause}}]");
    try (AgentSession session =
        testEnvironment
            .getSessionService()
            .startSession(
                agent.createFactory("", ECHO_LATER_PROMPTS + "run pause; read -r line <&4"),
                "Go.")) {
      TaskRunRecorder run =
          new TaskRunRecorder(
                  new FakeModel(),
                  UserSimulator.allowAfterAction(() -> session.sendSteeringMessage("Use tabs.")))
              .runTask(session, Optional.of("Go."));
      assertThat(getAgentText(run)).contains("The developer adds: Use tabs.");
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          echo no module named x >&2; exit 3 | : | ended with exit code 3 before it had finished. Its stderr: no module named x
          echo Usage: helper --acp >&3; exit | : | start it in ACP mode? It printed: Usage: helper --acp
          : | yes '{broken' >&3 | keeps printing lines that are not JSON-RPC messages
          : | head -c 34000000 /dev/zero >&3 | a line of more than 32 MiB
          hello() { answer "{'protocolVersion':2}"; } | : | speaks version 2
          new() { send "{'id':$id,'error':{'code':-32000,'message':'Who?'}}"; } | : | needs you to sign in (Who?)
          : | send "{'id':$id,'error':{'code':-32603,'message':'HTTP 401'}}" | reports an error: HTTP 401 It may need you to sign in
          : | stop=refusal | declined to go on
          : | read -r line <&4 | sent no message for limits.command_timeout_s (1 s)
          """)
  void eachFailureHasAnErrorMessage(String setup, String turn, String expectedMessage)
      throws Exception {
    testEnvironment.initRepository(turn.startsWith("read") ? "limits: {command_timeout_s: 1}" : "");
    TaskRunRecorder run =
        agent.runTask(
            new TaskRunRecorder(new FakeModel(), ALLOW_ALL), agent.createFactory(setup, turn));
    assertThat(run.getOutcome().isSuccess()).isFalse();
    assertThat(run.endEvent.reason().replace('\n', ' '))
        .startsWith("helper ")
        .contains(expectedMessage);
  }

  @Test
  void aCrashKeepsWhatWasWritten() throws Exception {
    testEnvironment.initRepository("");
    assertThat(agent.runTask(ALLOW_ALL, "echo a > a.txt; exit 9").getOutcome())
        .isEqualTo(TaskOutcome.FAILED);
    assertThat(
            UserSimulator.resumeTask(testEnvironment, Optional.empty(), PUBLISH_ONLY)
                .getPublishCard()
                .paths())
        .containsExactly("a.txt");
  }

  @Test
  void toleratesMalformedLineAndUnknownMethod() throws Exception {
    testEnvironment.initRepository("");
    TaskRunRecorder run =
        agent.runTask(
            ALLOW_ALL,
            "echo Welcome >&3; send \"{'id':$id,'method':'fs/read_text_file'}\"; read -r line <&4; [[ $line == *-32601* ]] && touch a");
    assertThat(getNotices(run)).contains("ignored: Welcome");
    assertThat(run.getPublishCard().paths()).containsExactly("a");
  }

  @ParameterizedTest
  @CsvSource({
    "profile: offline, permissions.execute",
    "permissions: {read: never}, permissions.read",
    "'', trust"
  })
  void anAgentDoesNotStartWhereNoCommandMayRun(String rules, String rule) throws Exception {
    testEnvironment.initRepository(rules);
    if (rules.isEmpty()) {
      testEnvironment.getWorkspaceService().revokeTrust();
    }
    TaskRunRecorder run = agent.runTask(ALLOW_ALL, "say started");
    assertThat(run.endEvent.reason()).contains("not started", "Refused by " + rule);
    assertThat(getAgentText(run)).isEmpty();
  }

  @Test
  void unconfinedAgentRunsInCopyAfterEnforcementCard() throws Exception {
    UnavailableSandbox.installIn(testEnvironment).initRepository("", "a.txt", "old\n");
    String turn = "sleep " + marker + " & edit a.txt old new; echo b > b.txt; say \"$PWD\"";
    assertThat(getAgentText(agent.runTask(DENY_ALL, turn))).isEmpty();
    TaskRunRecorder run =
        agent.runTask(
            card -> {
              assertThat(testEnvironment.runGit("status", "--short")).isEmpty();
              return ONCE;
            },
            turn);
    assertThat(run.getActionCards().getFirst().explanation())
        .contains("Enforced: ", "Not enforced: ");
    assertThat(run.getActionCards())
        .extracting(Card::paths)
        .containsExactly(List.of(), List.of("a.txt"), List.of("b.txt"));
    assertThat(getAgentText(run)).startsWith(testEnvironment.dataDirectory.toString());
    assertThat(testEnvironment.readFile("a.txt")).isEqualTo("new\n");
    UserSimulator.waitUntil(() -> !isSleepProcessAlive());
  }
}
