package dev.countersign.gateway;

import static dev.countersign.task.UserSimulator.allowAfterAction;
import static dev.countersign.task.UserSimulator.resumeTask;
import static dev.countersign.testing.FakeModel.callDeleteFile;
import static dev.countersign.testing.FakeModel.callEditFile;
import static dev.countersign.testing.FakeModel.callReadFile;
import static dev.countersign.testing.FakeModel.callRunCommand;
import static dev.countersign.testing.FakeModel.callTool;
import static dev.countersign.testing.FakeModel.callWriteFile;
import static dev.countersign.testing.FakeModel.replyText;
import static dev.countersign.testing.TaskRunRecorder.ALLOW_ALL;
import static dev.countersign.testing.TaskRunRecorder.DENY_ALL;
import static dev.countersign.testing.TaskRunRecorder.ONCE;
import static dev.countersign.testing.TaskRunRecorder.PUBLISH_ONLY;
import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.action.Card;
import dev.countersign.action.CardAnswer;
import dev.countersign.action.FileChange;
import dev.countersign.action.TaskEvent;
import dev.countersign.action.TaskOutcome;
import dev.countersign.store.history.HistoryEntry;
import dev.countersign.task.UserSimulator;
import dev.countersign.testing.FakeModel;
import dev.countersign.testing.TaskRunRecorder;
import dev.countersign.testing.TestEnvironment;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.Statement;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Tests each step from a proposal to its effect, and each way in which that sequence ends early.
 */
class GatewayTest {
  @AutoClose private final TestEnvironment environment = new TestEnvironment();

  GatewayTest() throws IOException {}

  @Test
  void recordsDecisionAndAnswerBeforeResult() throws Exception {
    environment.initRepository("", "a", "a").runTask(ALLOW_ALL, callDeleteFile("a"));
    assertThat(
            environment
                .getApp()
                .getHistoryStore()
                .streamEntries(Optional.empty())
                .map(HistoryEntry::kind))
        .containsSubsequence(
            "proposal",
            "decision",
            "card",
            "answer",
            "result",
            "card",
            "answer",
            "publish",
            "result",
            "end");
  }

  @Test
  void invalidatesApprovalWhenPathResolvesDifferently() throws Exception {
    environment.initRepository("profile: careful").writeFile("../other/keep", "");
    TaskRunRecorder run =
        environment.runTask(
            allowAfterAction(() ->
                Files.createSymbolicLink(
                    environment.workspaceRoot.resolve("docs"), Path.of("../other"))),
            callWriteFile("docs/a", "x"));
    assertThat(run.getToolResults().getFirst()).contains("approval is void");
    assertThat(environment.readFile("../other/a")).isNull();
  }

  @Test
  void invalidatesApprovalWhenGlobMatchesMoreFiles() throws Exception {
    TaskRunRecorder run =
        environment
            .initRepository("", "a.txt", "a")
            .runTask(
                allowAfterAction(() -> environment.writeFile("mine.txt", "mine")),
                callRunCommand("rm *.txt"));
    assertThat(run.getToolResults().getFirst()).contains("approval is void");
    assertThat(run.getOutcome()).isEqualTo(TaskOutcome.UNCHANGED);
  }

  @Test
  void invalidatesApprovalWhenFileIsModified() throws Exception {
    TaskRunRecorder run =
        environment
            .initRepository("", "pom.xml", "1")
            .runTask(
                allowAfterAction(() -> environment.writeFile("pom.xml", "1 mine")),
                callEditFile("pom.xml", "1", "2"));
    assertThat(run.getToolResults().getFirst()).contains("changed while the card waited");
    assertThat(environment.readFile("pom.xml")).isEqualTo("1 mine");
  }

  @ParameterizedTest
  @CsvSource({
    "proposal,../out",
    "decision,../out",
    "card,../out",
    "answer,../out",
    "answer,a",
    "publish,a",
    "state,.countersign/state/a"
  })
  void appliesNoEffectWhenHistoryWriteFails(String kind, String path) throws Exception {
    environment.initRepository("");
    try (Connection database =
            DriverManager.getConnection(
                "jdbc:sqlite:" + environment.dataDirectory.resolve("database/countersign.db"));
        Statement statement = database.createStatement()) {
      statement.execute(
          "CREATE TRIGGER broken BEFORE INSERT ON history WHEN NEW.kind = '"
              + kind
              + "' BEGIN SELECT RAISE(FAIL, 'full'); END");
    }
    assertThat(environment.runTask(ALLOW_ALL, callWriteFile(path, "x")).getOutcome())
        .isEqualTo(TaskOutcome.FAILED);
    assertThat(environment.readFile(path)).isNull();
  }

  @Test
  void stopsTaskAfterThreeConsecutiveRefusals() throws Exception {
    TaskRunRecorder run =
        environment
            .initRepository("scope: {deny: [infra]}", "a", "a")
            .runTask(
                ALLOW_ALL,
                callWriteFile("infra/1", ""),
                callReadFile("a"),
                callWriteFile("infra/2", ""),
                callWriteFile("infra/3", ""),
                callRunCommand("date > infra/4"),
                callWriteFile("b", ""));
    assertThat(run.endEvent.reason()).contains("Three requests in a row");
    assertThat(run.model.requests).hasSize(5);
  }

  @Test
  void endsTaskWithoutCardOnProductionAccess() throws Exception {
    TaskRunRecorder run =
        environment
            .initRepository("")
            .runTask(ALLOW_ALL, callReadFile(".env.production"), callWriteFile("b", ""));
    assertThat(run.getOutcome()).isEqualTo(TaskOutcome.DENIED);
    assertThat(run.cards).isEmpty();
    assertThat(run.model.requests).hasSize(1);
  }

  @Test
  void endsTaskOnDenialWithoutNote() throws Exception {
    assertThat(
            environment
                .initRepository("", "a", "a")
                .runTask(DENY_ALL, callDeleteFile("a"))
                .model
                .requests)
        .hasSize(1);
    TaskRunRecorder runWithNote =
        environment.runTask(
            _ -> new CardAnswer(CardAnswer.Choice.DENY, "Keep it."), callDeleteFile("a"));
    assertThat(runWithNote.getToolResults().getFirst()).contains("Keep it.");
    assertThat(runWithNote.getOutcome()).isEqualTo(TaskOutcome.UNCHANGED);
  }

  @Test
  void sendsReviewNoteToAgent() throws Exception {
    TaskRunRecorder run =
        environment
            .initRepository("")
            .runTask(
                card ->
                    card.paths().contains("b")
                        ? ONCE
                        : new CardAnswer(CardAnswer.Choice.DENY, "Add b."),
                callWriteFile("a", "a"),
                replyText("Done."),
                callWriteFile("b", "b"));
    assertThat(run.getModelInput()).contains("Add b.");
    assertThat(environment.readFile("a") + environment.readFile("b")).isEqualTo("ab");
  }

  @Test
  void withdrawsPendingCardOnCancellation() throws Exception {
    var runReference = new AtomicReference<TaskRunRecorder>();
    runReference.set(
        new TaskRunRecorder(
            new FakeModel(callWriteFile("../out", "x")),
            allowAfterAction(() -> {
              runReference.get().cancellationToken.cancel();
              new CountDownLatch(1).await();
            })));
    UserSimulator.runTask(environment.initRepository(""), runReference.get());
    assertThat(runReference.get().getOutcome()).isEqualTo(TaskOutcome.STOPPED);
    assertThat(environment.readFile("../out")).isNull();
  }

  @Test
  void stopsTaskWhenAgentAsksQuestion() throws Exception {
    assertThat(
            environment
                .initRepository("")
                .runTask(ALLOW_ALL, callTool("ask_developer", "question", "Which?"))
                .endEvent)
        .isEqualTo(new TaskEvent.End(TaskOutcome.STOPPED, "The agent asks: Which?"));
  }

  @Test
  void authorizesScriptWritesLikeEdits() throws Exception {
    environment.initRepository(
        "scope: {deny: [infra]}",
        "denied.sh",
        "mkdir infra; touch a infra/x",
        "asked.sh",
        "touch b pom.xml");
    TaskRunRecorder run =
        environment.runTask(
            ALLOW_ALL, callRunCommand("bash denied.sh"), callRunCommand("bash asked.sh"));
    assertThat(run.getToolResults().getFirst()).contains("was dropped", "scope.deny");
    assertThat(run.getActionCards())
        .flatExtracting(Card::files)
        .extracting(FileChange::path)
        .containsExactly("pom.xml");
    assertThat(run.getPublishCard().paths()).containsExactly("b", "pom.xml");
  }

  @Test
  void stopsTaskAtMaxSteps() throws Exception {
    TaskRunRecorder run =
        environment
            .initRepository("limits: {max_steps: 2}")
            .runTask(
                ALLOW_ALL, callWriteFile("a", ""), callWriteFile("b", ""), callWriteFile("c", ""));
    assertThat(run.endEvent.reason()).contains("limits.max_steps");
    assertThat(resumeTask(environment, Optional.empty(), ALLOW_ALL).getPublishCard().paths())
        .containsExactly("a", "b");
  }

  @Test
  void enforcesMaxFileKbOnReadsWritesAndCommands() throws Exception {
    TaskRunRecorder run =
        environment
            .initRepository("limits: {max_file_kb: 1}", "big", "x".repeat(1025))
            .runTask(
                ALLOW_ALL,
                callReadFile("big"),
                callWriteFile("a", "x".repeat(1025)),
                callRunCommand("seq 1000 > b"),
                callRunCommand("seq 1000 > ../c"));
    assertThat(run.getToolResults())
        .hasSize(4)
        .allMatch(result -> result.contains("limits.max_file_kb"));
    assertThat(run.getOutcome()).isEqualTo(TaskOutcome.UNCHANGED);
  }

  @Test
  void enforcesMaxFilesChangedAcrossTask() throws Exception {
    TaskRunRecorder run =
        environment
            .initRepository("limits: {max_files_changed: 2}")
            .runTask(
                ALLOW_ALL,
                callRunCommand("touch x y z"),
                callRunCommand("touch a b"),
                callWriteFile("c", ""),
                callRunCommand("touch d"),
                callWriteFile("a", "again"));
    assertThat(run.getToolResults())
        .map(result -> result.contains("limits.max_files_changed"))
        .containsExactly(true, false, true, true, false);
    assertThat(run.getPublishCard().paths()).containsExactly("a", "b");
  }

  @ParameterizedTest
  @ValueSource(strings = {"--no-split-index", "--split-index"})
  void publishesOnlyPlainUntrackedStateWithoutReview(String index) throws Exception {
    environment
        .initRepository("zones: {state: ['notes/**']}", "notes/tracked", "old")
        .runGit("update-index", index);
    TaskRunRecorder run =
        environment.runTask(
            card -> card.kind() == Card.Kind.PUBLISH ? CardAnswer.DENY : ONCE,
            callWriteFile("notes/plain", "x"),
            callWriteFile("notes/tracked", "new"),
            callWriteFile("notes/pom.xml", "x"),
            callRunCommand("touch notes/run; chmod +x notes/run; ln -s plain notes/link"));
    assertThat(run.getPublishCard().paths())
        .containsExactly("notes/link", "notes/pom.xml", "notes/run", "notes/tracked");
    assertThat(environment.runGit("status", "--porcelain")).isEqualTo("?? notes/plain\n");
  }

  @Test
  void validatesOverrideAndAppliesItFromNextTask() throws Exception {
    String path = ".countersign/overrides/docs.yaml";
    TaskRunRecorder first =
        environment
            .initRepository("scope: {allow: ['src/**']}")
            .runTask(
                ALLOW_ALL,
                callWriteFile(path, "profile: careful"),
                callWriteFile(path, "scope: {allow: ['docs/**']}\nbecause: Docs."),
                callWriteFile("docs/a", "a"));
    assertThat(first.getActionCards())
        .extracting(Card::rule)
        .containsExactly("overrides", "scope.allow");
    assertThat(environment.runTask(PUBLISH_ONLY, callWriteFile("docs/b", "b")).getOutcome())
        .isEqualTo(TaskOutcome.PUBLISHED);
  }
}
