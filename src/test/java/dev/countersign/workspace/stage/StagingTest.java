package dev.countersign.workspace.stage;

import static dev.countersign.testing.FakeModel.callDeleteFile;
import static dev.countersign.testing.FakeModel.callEditFile;
import static dev.countersign.testing.FakeModel.callReadFile;
import static dev.countersign.testing.FakeModel.callRunCommand;
import static dev.countersign.testing.FakeModel.callTool;
import static dev.countersign.testing.FakeModel.callWriteFile;
import static dev.countersign.testing.TaskRunRecorder.ALLOW_ALL;
import static dev.countersign.testing.TaskRunRecorder.DENY_ALL;
import static dev.countersign.testing.TaskRunRecorder.PUBLISH_ONLY;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.countersign.action.TaskOutcome;
import dev.countersign.approval.FileChangeFactory;
import dev.countersign.testing.TaskRunRecorder;
import dev.countersign.testing.TestEnvironment;
import dev.countersign.workspace.Workspace;
import dev.countersign.workspace.file.FileTrees;
import dev.countersign.workspace.file.FileVersion;
import dev.countersign.workspace.file.PathChange;
import dev.countersign.workspace.publish.PublishConflictException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Staging by commands and file tools, followed by publish and undo. */
class StagingTest {
  @AutoClose private final TestEnvironment environment = new TestEnvironment();

  StagingTest() throws IOException {}

  private void undoLastPublish() throws IOException {
    environment
        .getWorkspaceService()
        .undoPublish(environment.getWorkspaceService().findLastPublish().orElseThrow());
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "n=1\r\nx\r\n",
        "\u00ef\u00bb\u00bfn=1\nx\n",
        "n=1\nx\nK\u00f6ln\n",
        "n=1\nx",
        "a\nn=1\r\nx\n"
      })
  void anEditKeepsEveryOtherByteAndTheMode(String bytes) throws Exception {
    Path file = Files.writeString(environment.writeFile("a", ""), bytes, ISO_8859_1);
    FileTrees.setMode(file, 0755);
    environment.initRepository("").runTask(ALLOW_ALL, callEditFile("a", "n=1\nx", "n=2\nx"));
    assertThat(Files.readString(file, ISO_8859_1)).isEqualTo(bytes.replace("n=1", "n=2"));
    assertThat(FileTrees.getMode(file)).isEqualTo(0755);
  }

  @Test
  void aWholeFileWriteAfterAPartialReadIsRefused() throws Exception {
    TaskRunRecorder run =
        environment
            .initRepository("", "a", "1\n2\n3\n")
            .runTask(
                ALLOW_ALL,
                callTool("read_file", "path", "a", "to_line", "1"),
                callWriteFile("a", "one\n"));
    assertThat(run.getToolResults().getLast()).contains("2 lines that you have not read");
    assertThat(run.getOutcome()).isEqualTo(TaskOutcome.UNCHANGED);
  }

  @Test
  void everyKindOfChangeIsPublishedAndUndone() throws Exception {
    environment.initRepository(
        "",
        "old/deep/a",
        "a\n",
        "gone/b",
        "b\n",
        "file",
        "f\n",
        "folder/c",
        "c\n",
        "run.sh",
        "r\n",
        "job.sh",
        """
        mv old new; rm -r gone
        rm file; mkdir file; echo in > file/in
        rm -r folder; echo flat > folder
        chmod 755 run.sh; ln -s run.sh link; printf 'x\\0y' > 'bin [1] é'
        """);
    TaskRunRecorder run = environment.runTask(ALLOW_ALL, callRunCommand("bash job.sh"));
    assertThat(run.getPublishCard().paths())
        .containsExactlyInAnyOrder(
            "old/deep/a",
            "new/deep/a",
            "gone/b",
            "file",
            "file/in",
            "folder",
            "folder/c",
            "run.sh",
            "link",
            "bin [1] é");
    assertThat(environment.workspaceRoot.resolve("old")).doesNotExist();
    assertThat(environment.workspaceRoot.resolve("gone")).doesNotExist();
    assertThat(environment.workspaceRoot.resolve("link")).isSymbolicLink();
    assertThat(FileTrees.getMode(environment.workspaceRoot.resolve("run.sh"))).isEqualTo(0755);
    assertThat(
            List.of(
                environment.readFile("new/deep/a"),
                environment.readFile("file/in"),
                environment.readFile("folder"),
                environment.readFile("bin [1] é")))
        .containsExactly("a\n", "in\n", "flat\n", "x\0y");
    undoLastPublish();
    assertThat(environment.runGit("status", "--porcelain", "--ignored")).isEmpty();
    assertThat(environment.workspaceRoot.resolve("new")).doesNotExist();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void supportsADirectoryWithoutCommitsOrRepository(boolean repository) throws Exception {
    environment.writeFile("a", "a\n");
    if (repository) {
      environment.runGit("init", "-q");
    }
    environment.trustWorkspace();
    TaskRunRecorder run =
        environment.runTask(ALLOW_ALL, callEditFile("a", "a", "A"), callRunCommand("mv a b"));
    assertThat(run.getPublishCard().paths()).containsExactly("a", "b");
    assertThat(environment.readFile("b")).isEqualTo("A\n");
  }

  @Test
  void directoryCanReplaceALink() throws Exception {
    Files.createSymbolicLink(environment.workspaceRoot.resolve("docs"), Path.of("real"));
    environment
        .initRepository("", "real/a", "real\n", "job.sh", "rm docs; mkdir docs; echo own > docs/a")
        .runTask(ALLOW_ALL, callRunCommand("bash job.sh"));
    assertThat(environment.readFile("docs/a") + environment.readFile("real/a"))
        .isEqualTo("own\nreal\n");
  }

  @Test
  void directoryRenameNeedsNoCard() throws Exception {
    TaskRunRecorder run =
        environment
            .initRepository("", "old/a", "a\n", "old/b", "b\n")
            .runTask(
                PUBLISH_ONLY,
                callRunCommand("mv old new"),
                callRunCommand("ls -R . | tr '\\n' ' '"));
    assertThat(run.getToolResults().getLast()).contains("./new: a b").doesNotContain("old");
    assertThat(run.getOutcome()).isEqualTo(TaskOutcome.PUBLISHED);
  }

  @Test
  void createdAndDeletedFileIsNotStaged() throws Exception {
    TaskRunRecorder run =
        environment
            .initRepository("")
            .runTask(
                PUBLISH_ONLY,
                callWriteFile("new/a", "a"),
                callWriteFile("new/b", "b"),
                callWriteFile("new/c", "c"),
                callDeleteFile("new/a"),
                callRunCommand("rm new/b"),
                callRunCommand("ls -1 new && find new -type f"));
    assertThat(run.getToolResults().getLast()).isEqualTo("c\nnew/c\n[exit code 0]");
    assertThat(run.getPublishCard().paths()).containsExactly("new/c");
  }

  @Test
  void replacedDirectoryHidesItsOldFiles() throws Exception {
    TaskRunRecorder run =
        environment
            .initRepository("", "d/a", "a\n", "d/b", "b\n")
            .runTask(
                ALLOW_ALL,
                callRunCommand("rm -r d; mkdir d; echo x > d/b; echo y > d/c"),
                callRunCommand("rm d/c"),
                callRunCommand("ls d"),
                callTool("list_files", "path", "d"));
    assertThat(run.getToolResults().subList(2, 4)).containsExactly("b\n[exit code 0]", "d/b");
    assertThat(environment.runGit("status", "--porcelain")).isEqualTo(" D d/a\n M d/b\n");
  }

  @Test
  void stagesFilesWithoutPermissionBits() throws Exception {
    TaskRunRecorder run =
        environment
            .initRepository(
                "",
                "job.sh",
                "mkdir -p d/e target/t; echo x > d/e/f; mkfifo d/pipe; chmod 0 d/e/f d/e d target/t target\n")
            .runTask(ALLOW_ALL, callRunCommand("bash job.sh"), callReadFile("d/e/f"));
    assertThat(run.getPublishCard().paths()).containsExactly("d/e/f");
    assertThat(environment.readFile("d/e/f")).isEqualTo("x\n");
  }

  @Test
  void invalidFileNameLeavesTheStageUsable() throws Exception {
    TaskRunRecorder run =
        environment
            .initRepository("")
            .runTask(PUBLISH_ONLY, callWriteFile("x".repeat(300), "x"), callWriteFile("a", "a"));
    assertThat(run.getPublishCard().paths()).containsExactly("a");
  }

  @Test
  void theOutputOfAModuleThatTheTaskMadeIsScratch() throws Exception {
    TaskRunRecorder run =
        environment
            .initRepository("", "job.sh", "mkdir -p lib/build; echo o > lib/build/o\n")
            .runTask(
                ALLOW_ALL, callWriteFile("lib/build.gradle", "\n"), callRunCommand("bash job.sh"));
    assertThat(run.getPublishCard().paths()).containsExactly("lib/build.gradle");
    assertThat(run.getPublishCard().explanation()).contains("Scratch, not published: lib/build/");
  }

  @Test
  void stashAndPopLoseNothingAndAStashAloneIsFlagged() throws Exception {
    environment.initRepository("", "a", "a\n").writeFile("a", "mine\n");
    TaskRunRecorder both =
        environment.runTask(
            ALLOW_ALL,
            callRunCommand("git stash"),
            callReadFile("a"),
            callRunCommand("git stash pop"));
    assertThat(both.getToolResults().get(1)).isEqualTo("a\n");
    assertThat(both.getOutcome()).isEqualTo(TaskOutcome.UNCHANGED);
    TaskRunRecorder alone = environment.runTask(DENY_ALL, callRunCommand("git stash"));
    assertThat(alone.getPublishCard().destructive()).isTrue();
    assertThat(alone.getPublishCard().files().getFirst().notes())
        .contains(FileChangeFactory.DISCARDS_WORK);
    assertThat(environment.readFile("a")).isEqualTo("mine\n");
    assertThat(environment.runGit("stash", "list")).isEmpty();
  }

  @Test
  void undoTouchesOnlyItsPublish() throws Exception {
    environment
        .initRepository("", "a", "a\n", "b", "b\n")
        .runTask(ALLOW_ALL, callEditFile("a", "a", "A"), callWriteFile("new/c", "c\n"));
    environment.writeFile("new/mine", "mine\n");
    environment.writeFile("b", "committed\n");
    environment.runGit("commit", "-qm", "mine", "b");
    environment.writeFile("b", "added\n");
    environment.runGit("add", "b");
    String head = environment.runGit("rev-parse", "HEAD");
    undoLastPublish();
    assertThat(environment.runGit("status", "--porcelain", "-uall"))
        .isEqualTo("M  b\n?? new/mine\n");
    assertThat(environment.runGit("rev-parse", "HEAD")).isEqualTo(head);
    assertThat(environment.getWorkspaceService().findLastPublish()).isEmpty();
  }

  @Test
  void undoAfterALaterEditIsAConflict() throws Exception {
    environment
        .initRepository("", "a", "a\n")
        .runTask(ALLOW_ALL, callEditFile("a", "a", "A"), callWriteFile("c", "c\n"));
    environment.writeFile("c", "mine\n");
    assertThatThrownBy(this::undoLastPublish).isInstanceOf(PublishConflictException.class);
    assertThat(environment.readFile("a") + environment.readFile("c")).isEqualTo("A\nmine\n");
  }

  @Test
  void aDiscardedStageIsRestoredForAWeekAndWorkIsNeverPruned() throws Exception {
    environment.initRepository("");
    var stages =
        new StageStore(
            environment.tempDirectory.resolve("stages"),
            new Workspace(environment.workspaceRoot, environment.homeDirectory),
            List.of());
    StageStore.LockedStage retained = createStageWithFile(stages);
    stages.closeStage(retained);
    StageStore.LockedStage discarded = createStageWithFile(stages);
    stages.discardStage(discarded);
    stages.closeStage(discarded);
    StageStore.LockedStage restored = stages.restoreDiscardedStage().orElseThrow();
    assertThat(restored.stage().getChanges()).isEqualTo(discarded.stage().getChanges());
    stages.discardStage(restored);
    stages.closeStage(restored);
    Files.setLastModifiedTime(
        restored.stage().getDirectory().resolve("discarded"), FileTime.fromMillis(0));
    StageStore.LockedStage crashed = stages.createStage("empty");
    crashed.lock().close();
    StageStore.pruneStages(retained.stage().getDirectory().getParent());
    assertThat(FileTrees.listEntries(retained.stage().getDirectory().getParent()))
        .containsExactly(retained.stage().getDirectory());
  }

  private static StageStore.LockedStage createStageWithFile(StageStore stages) throws IOException {
    StageStore.LockedStage lockedStage = stages.createStage("task");
    lockedStage
        .stage()
        .applyStep(
            new PathChange(
                "a",
                FileVersion.ABSENT,
                lockedStage.stage().getBlobStore().put(new byte[1], FileVersion.DEFAULT_MODE)));
    return lockedStage;
  }
}
