package dev.countersign.task;

import static dev.countersign.task.UserSimulator.allowAfterAction;
import static dev.countersign.task.UserSimulator.resumeTask;
import static dev.countersign.task.UserSimulator.runBeforeStep;
import static dev.countersign.testing.FakeModel.callDeleteFile;
import static dev.countersign.testing.FakeModel.callEditFile;
import static dev.countersign.testing.FakeModel.callReadFile;
import static dev.countersign.testing.FakeModel.callRunCommand;
import static dev.countersign.testing.FakeModel.callWriteFile;
import static dev.countersign.testing.TaskRunRecorder.ALLOW_ALL;
import static dev.countersign.testing.TaskRunRecorder.DENY_ALL;
import static dev.countersign.testing.TaskRunRecorder.ONCE;
import static dev.countersign.testing.TaskRunRecorder.PUBLISH_ONLY;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.countersign.action.Card;
import dev.countersign.action.CardAnswer;
import dev.countersign.action.TaskOutcome;
import dev.countersign.sandbox.proxy.LoopbackWebServer;
import dev.countersign.testing.TaskRunRecorder;
import dev.countersign.testing.TestEnvironment;
import dev.countersign.workspace.file.BlobStore;
import dev.countersign.workspace.file.FileTrees;
import dev.countersign.workspace.file.PathChange;
import dev.countersign.workspace.publish.PublishFileOperations;
import dev.countersign.workspace.publish.PublishJournal;
import dev.countersign.workspace.publish.Publisher;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** The user's concurrent edits to the real workspace are never lost. */
class ConcurrentEditTest {
  private static final String LINES = "1\r\n2\r\n3\r\n4\r\n5";
  private static final Optional<String> CONTINUE_MESSAGE = Optional.of("Go on.");

  @AutoClose private final TestEnvironment environment = new TestEnvironment();

  ConcurrentEditTest() throws Exception {
    environment.initRepository("", "a", LINES, "b", "b\n");
  }

  @Test
  void aSaveWithTheSameSizeAndTimeIsAConflictAndNothingIsPublished() throws Exception {
    FileTime time = Files.getLastModifiedTime(environment.workspaceRoot.resolve("b"));
    TaskRunRecorder run =
        environment.runTask(
            allowAfterAction(
                () -> Files.setLastModifiedTime(environment.writeFile("b", "m\n"), time)),
            callEditFile("a", "1", "one"),
            callEditFile("b", "b", "B"));
    assertThat(run.getOutcome()).isEqualTo(TaskOutcome.FAILED);
    assertThat(environment.readFile("a") + environment.readFile("b")).isEqualTo(LINES + "m\n");
  }

  @Test
  void aSaveToAStagedFileStopsTheTask() throws Exception {
    TaskRunRecorder run =
        environment.runTask(
            ALLOW_ALL,
            callEditFile("b", "b", "B"),
            runBeforeStep(() -> environment.writeFile("b", "mine\n"), callReadFile("a")));
    assertThat(run.getOutcome()).isEqualTo(TaskOutcome.STOPPED);
    assertThat(environment.readFile("b")).isEqualTo("mine\n");
  }

  @Test
  void aCleanSaveIsMergedAndNotOverwrittenByAStaleWrite() throws Exception {
    TaskRunRecorder run =
        environment.runTask(
            ALLOW_ALL,
            callReadFile("a"),
            callEditFile("a", "1", "one"),
            runBeforeStep(
                () -> environment.writeFile("a", LINES.replace("5", "five")),
                callWriteFile("a", LINES)),
            callEditFile("a", "3", "three"));
    assertThat(run.getToolResults().get(2)).contains("Read it again", "was merged");
    assertThat(environment.readFile("a")).isEqualTo("one\r\n2\r\nthree\r\n4\r\nfive");
  }

  @Test
  void aCleanSaveDuringTheReviewIsMergedAndReviewedAgain() throws Exception {
    TaskRunRecorder run =
        environment.runTask(
            allowAfterAction(() -> environment.writeFile("a", LINES.replace("5", "five"))),
            callEditFile("a", "1", "one"));
    assertThat(run.cards).hasSize(2);
    assertThat(environment.readFile("a")).isEqualTo("one\r\n2\r\n3\r\n4\r\nfive");
  }

  @Test
  void aSaveAfterTheReadIsNotOverwritten() throws Exception {
    TaskRunRecorder run =
        environment.runTask(
            ALLOW_ALL,
            callReadFile("b"),
            runBeforeStep(() -> environment.writeFile("b", "mine\n"), callWriteFile("b", "B\n")),
            callRunCommand("echo B > b"));
    assertThat(run.getToolResults().subList(1, 3))
        .allMatch(result -> result.contains("The developer saved b"));
    assertThat(run.getOutcome()).isEqualTo(TaskOutcome.UNCHANGED);
  }

  @Test
  void aSaveWhileACommandWritesTheFileSurvives() throws Exception {
    try (var server = new LoopbackWebServer()) {
      environment.writeFile(
          "job.sh", "echo agent >> b; curl -s --noproxy '' " + server.getUrl("/") + "\n");
      TaskRunRecorder run =
          environment.runTask(
              allowAfterAction(() -> environment.writeFile("b", "mine\n")),
              callRunCommand("bash job.sh"));
      assertThat(run.getToolResults().getLast()).contains("the developer saved b while it ran");
      assertThat(environment.readFile("b")).isEqualTo("mine\n");
    }
  }

  @Test
  void savingIdenticalContentIsNoConflict() throws Exception {
    TaskRunRecorder run =
        environment.runTask(
            allowAfterAction(() -> environment.writeFile("b", "B\n")),
            callEditFile("b", "b", "B"),
            callWriteFile("c", "c"));
    assertThat(run.getOutcome()).isEqualTo(TaskOutcome.PUBLISHED);
    assertThat(environment.readFile("c")).isEqualTo("c");
  }

  @Test
  void branchSwitchStopsTheTaskUntilItIsReverted() throws Exception {
    TaskRunRecorder run =
        environment.runTask(
            ALLOW_ALL,
            callEditFile("b", "b", "B"),
            runBeforeStep(
                () -> {
                  environment.runGit("switch", "-qc", "other");
                  environment.runGit("commit", "-q", "--allow-empty", "-m", "other");
                },
                callReadFile("a")));
    assertThat(run.endEvent.reason()).contains("from main to other");
    assertThat(resumeTask(environment, Optional.empty(), ALLOW_ALL).cards).isEmpty();
    environment.runGit("switch", "-q", "main");
    assertThat(resumeTask(environment, Optional.empty(), ALLOW_ALL).getOutcome())
        .isEqualTo(TaskOutcome.PUBLISHED);
  }

  @Test
  void aResumedStageShowsCommandsAllThatWasStaged() throws Exception {
    environment.runTask(
        card -> card.kind() == Card.Kind.PUBLISH ? CardAnswer.DENY : ONCE,
        callDeleteFile("a"),
        callWriteFile("a/in", "in\n"),
        callRunCommand("mkdir target; echo o > target/o; mv b c"));
    TaskRunRecorder run =
        resumeTask(
            environment,
            CONTINUE_MESSAGE,
            PUBLISH_ONLY,
            callRunCommand("cat a/in c target/o; test ! -e b"));
    assertThat(run.getToolResults()).containsExactly("in\nb\no\n[exit code 0]");
    assertThat(run.getPublishCard().paths()).containsExactly("a", "a/in", "b", "c");
    assertThat(run.getOutcome()).isEqualTo(TaskOutcome.PUBLISHED);
  }

  @Test
  void resumeMergesNonConflictingEditsAndReviewsThem() throws Exception {
    environment.runTask(DENY_ALL, callEditFile("a", "1", "one"));
    environment.writeFile("a", LINES.replace("5", "five"));
    assertThat(resumeTask(environment, Optional.empty(), ALLOW_ALL).getPublishCard().changes())
        .isEqualTo("+1 -1");
    assertThat(environment.readFile("a")).isEqualTo("one\r\n2\r\n3\r\n4\r\nfive");
  }

  @Test
  void resumeReturnsAConflictingEditToTheAgentAndRetainsOthers() throws Exception {
    environment.runTask(DENY_ALL, callEditFile("b", "b", "agent's"), callWriteFile("c", "c"));
    environment.writeFile("b", "mine\n");
    assertThat(resumeTask(environment, Optional.empty(), ALLOW_ALL).getOutcome())
        .isEqualTo(TaskOutcome.FAILED);
    TaskRunRecorder run = resumeTask(environment, CONTINUE_MESSAGE, ALLOW_ALL, callReadFile("b"));
    assertThat(run.getModelInput()).contains("+agent's");
    assertThat(run.getToolResults()).containsExactly("mine\n");
    assertThat(run.getPublishCard().paths()).containsExactly("c");
    assertThat(environment.readFile("b")).isEqualTo("mine\n");
  }

  @Test
  void newPolicyDeniesPublishingAnOlderStage() throws Exception {
    environment.runTask(DENY_ALL, callEditFile("b", "b", "B"));
    environment.writeFile("constraints.yaml", "scope: {deny: [b]}");
    environment.trustWorkspace();
    assertThat(resumeTask(environment, Optional.empty(), ALLOW_ALL).endEvent.reason())
        .contains("scope.deny");
    assertThat(environment.readFile("b")).isEqualTo("b\n");
  }

  @Test
  void interruptedPublishOfAnotherProcessIsRolledBack() throws Exception {
    var blobs = new BlobStore(environment.tempDirectory.resolve("blobs"));
    var change =
        new PathChange(
            "b",
            blobs.capture(environment.workspaceRoot.resolve("b")),
            blobs.put(
                "B\n".getBytes(UTF_8), FileTrees.getMode(environment.workspaceRoot.resolve("b"))));
    var crashingOperations =
        new PublishFileOperations() {
          @Override
          public void move(Path from, Path to) throws IOException {
            super.move(from, to);
            if (to.endsWith("b")) {
              throw new IllegalStateException("killed");
            }
          }
        };
    var other =
        new Publisher(
            environment.dataDirectory.resolve("journals"),
            environment.workspaceRoot,
            crashingOperations);
    TaskRunRecorder run =
        environment.runTask(
            ALLOW_ALL,
            callEditFile("b", "b", "B"),
            runBeforeStep(
                () ->
                    assertThatThrownBy(() ->
                            other.publish(
                                List.of(change), List.of(), blobs, PublishJournal.Purpose.REVIEWED))
                        .hasMessage("killed"),
                callWriteFile("c", "c")));
    assertThat(run.getPublishCard().paths()).containsExactly("b", "c");
    assertThat(environment.readFile("b")).isEqualTo("B\n");
  }

  @Test
  void revokingTrustDuringTheReviewPublishesNothing() throws Exception {
    TaskRunRecorder run =
        environment.runTask(
            allowAfterAction(() -> environment.getWorkspaceService().revokeTrust()),
            callEditFile("b", "b", "B"));
    assertThat(run.getOutcome()).isEqualTo(TaskOutcome.STOPPED);
    assertThat(environment.readFile("b")).isEqualTo("b\n");
  }
}
