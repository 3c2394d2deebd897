package dev.countersign.workspace.publish;

import static dev.countersign.task.UserSimulator.runBeforeStep;
import static dev.countersign.testing.FakeModel.callDeleteFile;
import static dev.countersign.testing.FakeModel.callEditFile;
import static dev.countersign.testing.FakeModel.callRunCommand;
import static dev.countersign.testing.FakeModel.callWriteFile;
import static dev.countersign.testing.TaskRunRecorder.ALLOW_ALL;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.action.Card;
import dev.countersign.task.UserSimulator;
import dev.countersign.testing.TaskRunRecorder;
import dev.countersign.testing.TestEnvironment;
import dev.countersign.workspace.file.BlobStore;
import dev.countersign.workspace.file.FileTrees;
import dev.countersign.workspace.file.FileVersion;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/**
 * A publish and its undo keep what a file has besides its bytes, or the review reports the loss.
 */
class FileAttributesTest {
  @AutoClose private final TestEnvironment environment = new TestEnvironment();

  FileAttributesTest() throws IOException {}

  private Path resolvePath(String path) {
    return environment.workspaceRoot.resolve(path);
  }

  private void undoPublish() throws IOException {
    environment
        .getWorkspaceService()
        .undoPublish(environment.getWorkspaceService().findLastPublish().orElseThrow());
  }

  @Test
  void editAndUndoneDeletionKeepOwnerGroupAndExtendedAttributes() throws Exception {
    environment.initRepository("profile: balanced", "edited", "one\n", "deleted", "two\n");
    Map<String, Map<String, Object>> expected = new HashMap<>();
    for (String path : List.of("edited", "deleted")) {
      // An access list is an extended attribute too, but Java cannot write one.
      Files.setAttribute(resolvePath(path), "user:origin", path.getBytes(UTF_8));
      if (Files.getAttribute(resolvePath(path), "unix:uid").equals(0)) {
        Files.setAttribute(resolvePath(path), "unix:uid", 1234);
        Files.setAttribute(resolvePath(path), "unix:gid", 33);
      }
      expected.put(path, Files.readAttributes(resolvePath(path), "unix:uid,gid,mode"));
    }
    environment.runTask(
        ALLOW_ALL, callEditFile("edited", "one", "three"), callDeleteFile("deleted"));
    assertThat(environment.readFile("edited")).isEqualTo("three\n");
    assertThat(environment.readFile("deleted")).isNull();
    undoPublish();
    for (String path : expected.keySet()) {
      assertThat(Files.readAttributes(resolvePath(path), "unix:uid,gid,mode"))
          .isEqualTo(expected.get(path));
      assertThat(Files.getAttribute(resolvePath(path), "user:origin"))
          .isEqualTo(path.getBytes(UTF_8));
    }
  }

  @Test
  void privateDirectoriesKeepTheirMode() throws Exception {
    environment.initRepository("profile: balanced", "private/notes", "one\n", "old/a", "a\n");
    FileTrees.setMode(resolvePath("private"), 0700);
    TaskRunRecorder run =
        environment.runTask(
            ALLOW_ALL,
            callEditFile("private/notes", "one", "two"),
            callRunCommand("mv private personal"),
            callWriteFile("new/a", "b\n"),
            callRunCommand("chmod 710 new old"));
    assertThat(FileTrees.getMode(resolvePath("personal"))).isEqualTo(0700);
    assertThat(FileTrees.getMode(resolvePath("new"))).isEqualTo(0710);
    assertThat(run.getPublishCard().toString()).contains("old/ from 755 to 710");
    assertThat(FileTrees.getMode(resolvePath("old"))).isEqualTo(0710);
    undoPublish();
    assertThat(FileTrees.getMode(resolvePath("private"))).isEqualTo(0700);
    assertThat(FileTrees.getMode(resolvePath("old"))).isEqualTo(0755);
  }

  @Test
  void directoryModeAloneIsCheckedAndPublishedUnlessARuleDeniesIt() throws Exception {
    environment.initRepository(
        "scope: {deny: [infra/**]}\nacceptance: {required_check: t}\nchecks: {t: stat -c %a data | grep 700}",
        "data/a", "a\n", "infra/a", "a\n", "job.sh", "chmod 777 infra");
    TaskRunRecorder run =
        environment.runTask(
            ALLOW_ALL, callRunCommand("bash job.sh"), callRunCommand("chmod 700 data"));
    assertThat(run.endEvent.reason()).isEqualTo("Published one directory mode.");
    assertThat(run.getToolResults().getFirst()).contains("mode change of infra is refused");
    assertThat(FileTrees.getMode(resolvePath("data"))).isEqualTo(0700);
    assertThat(FileTrees.getMode(resolvePath("infra"))).isEqualTo(0755);
  }

  @Test
  void recreatedDirectoryKeepsItsMode() throws Exception {
    environment.initRepository("", "data/a", "a\n");
    FileTrees.setMode(resolvePath("data"), 0700);
    environment.runTask(ALLOW_ALL, callRunCommand("rm -r data; mkdir data; echo b > data/a"));
    assertThat(environment.readFile("data/a")).isEqualTo("b\n");
    assertThat(FileTrees.getMode(resolvePath("data"))).isEqualTo(0700);
  }

  @Test
  void developersDirectoryModeIsNotOverwritten() throws Exception {
    environment.initRepository("", "data/a", "a\n");
    environment.runTask(
        ALLOW_ALL,
        callRunCommand("chmod 775 data"),
        runBeforeStep(
            () -> FileTrees.setMode(resolvePath("data"), 0700), callEditFile("data/a", "a", "b")),
        callRunCommand("touch data/b"));
    assertThat(environment.readFile("data/a")).isEqualTo("b\n");
    assertThat(FileTrees.getMode(resolvePath("data"))).isEqualTo(0700);
  }

  @Test
  void newFileModeFollowsTheUmask() throws Exception {
    Process process =
        new ProcessBuilder(
                Stream.concat(
                        Stream.of("/bin/sh", "-c", "umask 027; exec \"$@\"", "sh"),
                        UserSimulator.createJavaProcess(
                            DefaultModePrinter.class, environment.tempDirectory)
                            .command()
                            .stream())
                    .toList())
            .start();
    assertThat(process.inputReader(UTF_8).readLine()).isEqualTo("640");
  }

  static final class DefaultModePrinter {
    static void main(String[] arguments) throws IOException {
      System.out.println(
          Integer.toOctalString(
              new BlobStore(Path.of(arguments[0])).selectFileMode(FileVersion.ABSENT)));
    }
  }

  @Test
  void reviewFlagsAHardLink() throws Exception {
    environment.initRepository("profile: balanced", "a", "one\n");
    Files.createLink(environment.homeDirectory.resolve("deployed"), resolvePath("a"));
    assertThat(
            environment
                .runTask(ALLOW_ALL, callEditFile("a", "one", "two"))
                .getPublishCard()
                .files()
                .getFirst()
                .notes())
        .containsExactly("Has 2 hard links; the others keep the old content");
  }

  @Test
  void readOnlyFileAsksOnceAndStaysReadOnly() throws Exception {
    environment.initRepository("profile: balanced", "a", "one\n");
    FileTrees.setMode(resolvePath("a"), 0444);
    TaskRunRecorder run =
        environment.runTask(
            ALLOW_ALL, callEditFile("a", "one", "two"), callEditFile("a", "two", "three"));
    assertThat(run.getActionCards()).extracting(Card::rule).containsExactly("write_protected");
    assertThat(environment.readFile("a")).isEqualTo("three\n");
    assertThat(FileTrees.getMode(resolvePath("a"))).isEqualTo(0444);
  }
}
