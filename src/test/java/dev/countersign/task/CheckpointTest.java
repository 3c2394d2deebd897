package dev.countersign.task;

import static dev.countersign.task.UserSimulator.resumeTask;
import static dev.countersign.testing.FakeModel.callDeleteFile;
import static dev.countersign.testing.FakeModel.callEditFile;
import static dev.countersign.testing.FakeModel.callRunCommand;
import static dev.countersign.testing.FakeModel.callWriteFile;
import static dev.countersign.testing.TaskRunRecorder.ALLOW_ALL;
import static dev.countersign.testing.TaskRunRecorder.DENY_ALL;
import static dev.countersign.testing.TaskRunRecorder.ONCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.countersign.action.Card;
import dev.countersign.action.CardAnswer;
import dev.countersign.app.session.AgentFactory;
import dev.countersign.app.session.AgentSession;
import dev.countersign.app.session.StepService;
import dev.countersign.model.ChatMessage;
import dev.countersign.testing.CliResult;
import dev.countersign.testing.FakeModel;
import dev.countersign.testing.TaskRunRecorder;
import dev.countersign.testing.TestEnvironment;
import dev.countersign.workspace.file.FileTrees;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Steps, rewinds, reverts and stored conversations. */
class CheckpointTest {
  private static final String LINES = "1\n2\n3\n4\n5\n6\n7\n8\n9\n";
  private static final Optional<String> CONTINUE_MESSAGE = Optional.of("Go on.");
  private static final TaskRunRecorder.CardResponder DENY_PUBLISH =
      card -> card.kind() == Card.Kind.PUBLISH ? CardAnswer.DENY : ONCE;

  @AutoClose private final TestEnvironment environment = new TestEnvironment();

  CheckpointTest() throws Exception {
    environment.initRepository("", "a", LINES, "b", "b\n");
  }

  private CliResult runCli(String... arguments) {
    environment.restartApp();
    return CliResult.runCli(
        environment,
        "",
        Stream.concat(Stream.of(arguments), Stream.of("-C", environment.workspaceRoot.toString()))
            .toArray(String[]::new));
  }

  private String findLatestTaskId() throws Exception {
    return environment
        .getSessionService()
        .history()
        .findLatestTaskEntry(environment.workspaceRoot)
        .orElseThrow()
        .task();
  }

  private TaskRunRecorder continueTask(String taskId, String message) throws Exception {
    environment.restartApp();
    var model = new FakeModel();
    try (AgentSession session =
        environment.getSessionService().continueSession(AgentFactory.of(model), taskId, message)) {
      return new TaskRunRecorder(model, ALLOW_ALL).runTask(session, Optional.of(message));
    }
  }

  @Test
  void rewindRestoresFilesScratchGitStateAndConversation() throws Exception {
    environment.writeFile(
        "first.sh", "echo first > b; mkdir target; echo old > target/o; git add b");
    environment.writeFile(
        "second.sh", "echo second > b; echo new >> target/o; git add b; echo LATER$?");
    environment.runTask(
        DENY_PUBLISH, callRunCommand("bash first.sh"), callRunCommand("bash second.sh"));
    assertThat(runCli("steps", "--json").getFieldValues("summary"))
        .containsExactly("Before: Make the change.", "run bash first.sh", "run bash second.sh");
    assertThat(runCli("steps", "--diff", "2").stdout()).contains("-first\n+second");
    assertThat(runCli("rewind", "1").exitCode()).isZero();
    TaskRunRecorder run =
        resumeTask(
            environment,
            CONTINUE_MESSAGE,
            DENY_PUBLISH,
            callRunCommand("cat b target/o; git show :b; stat -c %h target/o"));
    assertThat(run.getToolResults().getLast()).isEqualTo("first\nold\nfirst\n1\n[exit code 0]");
    assertThat(run.getModelInput())
        .contains("bash first.sh", "rewound the task")
        .doesNotContain("LATER0");
    assertThat(environment.readFile("b")).isEqualTo("b\n");
  }

  @Test
  void rewindRestoresADirectoryMode() throws Exception {
    Path directory = environment.writeFile("data/a", "a\n").getParent();
    environment.runTask(
        DENY_PUBLISH, callRunCommand("chmod 750 data"), callRunCommand("chmod 777 data"));
    assertThat(runCli("rewind", "1").exitCode()).isZero();
    resumeTask(environment, CONTINUE_MESSAGE, ALLOW_ALL);
    assertThat(FileTrees.getMode(directory)).isEqualTo(0750);
  }

  @Test
  void rewindToTheEmptyStageCanBeReverted() throws Exception {
    environment.runTask(DENY_ALL, callEditFile("b", "b", "B"));
    assertThat(runCli("rewind", "0").stdout()).contains("countersign rewind 2");
    assertThat(runCli("rewind", "2").exitCode()).isZero();
    assertThat(runCli("rewind", "99").stderr()).contains("There is no step 99");
    assertThat(resumeTask(environment, CONTINUE_MESSAGE, ALLOW_ALL).getModelInput())
        .contains("Make the change.", "Done.");
    assertThat(environment.readFile("b")).isEqualTo("B\n");
  }

  @Test
  void revertRetainsLaterStepsAndTellsTheModel() throws Exception {
    environment.runTask(
        DENY_ALL,
        callEditFile("a", "1", "one"),
        callEditFile("a", "5", "five"),
        callEditFile("a", "9", "nine"));
    assertThat(runCli("rewind", "--only", "2").exitCode()).isZero();
    assertThat(resumeTask(environment, CONTINUE_MESSAGE, ALLOW_ALL).getModelInput())
        .contains("reverted one step");
    assertThat(environment.readFile("a")).isEqualTo(LINES.replace("1", "one").replace("9", "nine"));
  }

  @Test
  void conflictingRevertChangesNothing() throws Exception {
    environment.runTask(
        DENY_PUBLISH,
        callRunCommand("sed -i s/1/one/ a; echo c > c"),
        callEditFile("a", "one", "ONE"),
        callDeleteFile("b"),
        callWriteFile("b/inner", "inner"));
    assertThat(List.of("1", "3"))
        .allSatisfy(step -> {
          CliResult result = runCli("rewind", "--only", step);
          assertThat(result.exitCode()).isOne();
          assertThat(result.stderr()).contains("conflicts with later changes");
        });
    assertThat(resumeTask(environment, Optional.empty(), DENY_ALL).getPublishCard().paths())
        .containsExactly("a", "b", "b/inner", "c");
  }

  @Test
  void eachHunkNamesItsStepAcrossRewinds() throws Exception {
    var model =
        new FakeModel(
            callEditFile("a", "9", "nine"),
            callEditFile("a", "5\n", ""),
            callEditFile("a", "1", "one\nmore"),
            callEditFile("a", "nine", "NINE"));
    try (AgentSession session =
        environment.getSessionService().startSession(AgentFactory.of(model), "Go.")) {
      new TaskRunRecorder(model, DENY_ALL).runTask(session, CONTINUE_MESSAGE);
      StepService steps = session.getStepService();
      assertThat(steps.findHunkSteps(session.listStagedChanges().getFirst()))
          .containsExactly(3, 2, 4);
      steps.rewindToStep(3);
      assertThat(steps.findHunkSteps(session.listStagedChanges().getFirst()))
          .containsExactly(3, 2, 1);
      new TaskRunRecorder(model, ALLOW_ALL).runTask(session, CONTINUE_MESSAGE);
      assertThat(model.requests.getLast().toString()).doesNotContain("NINE");
      assertThatThrownBy(() -> steps.rewindToStep(1)).hasMessageContaining("use undo");
    }
  }

  @Test
  void rewindWithinABatchAnswersTheRemainingCalls() throws Exception {
    var calls =
        List.of(
            callWriteFile("c", "c").createReply().calls().getFirst(),
            callWriteFile("d", "d").createReply().calls().getFirst());
    environment.runTask(DENY_ALL, () -> new ChatMessage.Assistant("", List.of(), calls));
    assertThat(runCli("rewind", "1").exitCode()).isZero();
    TaskRunRecorder run = resumeTask(environment, CONTINUE_MESSAGE, DENY_ALL);
    assertThat(run.getAllToolResults()).hasSize(2).last().isEqualTo("Not finished.");
    assertThat(run.getPublishCard().paths()).containsExactly("c");
  }

  @Test
  void publishedConversationContinuesFromItsLatestMessage() throws Exception {
    environment.runTask(
        ALLOW_ALL, callRunCommand("echo MARKER$((6*7))"), callEditFile("b", "b", "B"));
    String taskId = findLatestTaskId();
    assertThat(continueTask(taskId, "Second.").getAllToolResults().getFirst()).contains("MARKER42");
    assertThat(continueTask(taskId, "Third.").getModelInput())
        .containsSubsequence("Make the change.", "Second.", "Third.");
    assertThatThrownBy(() -> continueTask("../other", "Go."))
        .hasMessageContaining("There is no task");
  }

  @Test
  void unpublishedConversationContinuesOnItsStage() throws Exception {
    environment.runTask(DENY_ALL, callEditFile("b", "b", "B"));
    String taskId = findLatestTaskId();
    environment.runTask(DENY_ALL, callWriteFile("c", "c"));
    assertThat(continueTask(taskId, "Go on.").getPublishCard().paths()).containsExactly("b");
  }

  @Test
  void storedConversationAndStepsAreMasked() throws Exception {
    String secret = "kq83hdn20dk4mzp1";
    environment.writeFile(".env", "API_KEY=" + secret + "\n");
    environment.runTask(DENY_PUBLISH, callRunCommand("echo c > c # " + secret));
    assertThat(runCli("steps").stdout()).contains("echo c").doesNotContain(secret);
    Path log = FileTrees.listEntries(environment.dataDirectory.resolve("conversations")).getFirst();
    assertThat(Files.readString(log)).contains("echo c").doesNotContain(secret);
  }
}
