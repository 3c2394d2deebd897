package dev.countersign;

import static dev.countersign.testing.FakeModel.callDeleteFile;
import static dev.countersign.testing.FakeModel.callEditFile;
import static dev.countersign.testing.FakeModel.callReadFile;
import static dev.countersign.testing.FakeModel.callRunCommand;
import static dev.countersign.testing.FakeModel.callWriteFile;
import static dev.countersign.testing.TaskRunRecorder.ALLOW_ALL;
import static dev.countersign.testing.TaskRunRecorder.DENY_ALL;
import static dev.countersign.testing.TaskRunRecorder.ONCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.jna.platform.win32.Kernel32;
import com.sun.jna.platform.win32.WinNT;
import dev.countersign.action.Card;
import dev.countersign.action.TaskOutcome;
import dev.countersign.app.session.AgentConfig;
import dev.countersign.platform.PortablePaths;
import dev.countersign.testing.TaskRunRecorder;
import dev.countersign.testing.TestEnvironment;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A task on Windows, from the model to the disk. It needs Git for Windows on the PATH. */
@EnabledOnOs(OS.WINDOWS)
class WindowsTest {
  @AutoClose private final TestEnvironment world = new TestEnvironment();

  WindowsTest() throws IOException {}

  @Test
  void editsAndCommandsAreCheckedPublishedAndUndone() throws Exception {
    world.initRepository(
        "acceptance: {required_check: t}\nchecks: {t: grep -q new src/a.txt && test ! -e src/b.txt}",
        "src/a.txt",
        "old\r\n",
        "src/b.txt",
        "b",
        "old/deep/c.txt",
        "c");
    TaskRunRecorder run =
        world.runTask(
            card -> {
              assertThat(world.readFile("src/a.txt")).isEqualTo("old\r\n");
              return ONCE;
            },
            callEditFile("SRC\\A.TXT", "old", "new"),
            callDeleteFile("src/b.txt"),
            callRunCommand("rm -r old && mkdir -p made/here && echo \"x  'y'\" > made/here/d.txt"),
            callRunCommand("ls src made/here; cat src/a.txt 2>/dev/null; echo *.none a:b"));
    assertThat(run.getOutcome()).as(run.endEvent.reason()).isEqualTo(TaskOutcome.PUBLISHED);
    assertThat(run.getToolResults().getLast())
        .contains("a.txt", "d.txt", "new", "*.none a:b")
        .doesNotContain("b.txt");
    assertThat(run.getPublishCard().paths())
        .containsExactly("made/here/d.txt", "old/deep/c.txt", "src/a.txt", "src/b.txt");
    assertThat(run.getPublishCard().verification()).isEqualTo("passed");
    assertThat(world.readFile("src/a.txt")).isEqualTo("new\r\n");
    assertThat(world.readFile("made/here/d.txt")).isEqualTo("x  'y'\n");
    assertThat(world.workspaceRoot.resolve("old")).doesNotExist();
    world
        .getWorkspaceService()
        .undoPublish(world.getWorkspaceService().findLastPublish().orElseThrow());
    assertThat(world.runGit("status", "--short")).isEmpty();
    assertThat(world.getSessionService().listRetainedStages()).isEmpty();
  }

  @Test
  void everyCommandAsks() throws Exception {
    assertThat(world.initRepository("").runTask(DENY_ALL, callRunCommand("ls")).getOutcome())
        .isEqualTo(TaskOutcome.DENIED);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "infra\\a",
        "INFRA/new/a",
        "infra./a",
        "src/../infra/a",
        "AGENTS.md.",
        "agents.MD",
        ".GIT\\hooks\\x",
        "AGENTS.md::$DATA",
        "NUL",
        "src/con.txt",
        "\\\\127.0.0.1\\share\\a",
        "//?/ROOT/infra/a",
        "ROOT/infra/a",
        "/BASH/infra/a",
        "../data/policy.yaml"
      })
  void noOtherSpellingReachesWhatIsDenied(String spelled) throws Exception {
    String root = PortablePaths.of(world.workspaceRoot);
    TaskRunRecorder run =
        world
            .initRepository("scope: {deny: ['infra/**']}", "infra/a", "a")
            .runTask(
                ALLOW_ALL,
                callWriteFile(
                    spelled.replace("ROOT", root).replace("BASH", root.replace(":", "")), "x"));
    assertThat(run.cards).isEmpty();
    assertThat(run.getOutcome()).isEqualTo(TaskOutcome.UNCHANGED);
    assertThat(run.getToolResults())
        .singleElement()
        .asString()
        .containsAnyOf("Refused by", "Invalid path");
  }

  @Test
  void aSecretAsksUnderAnyNameAndIsNotInTheCopy() throws Exception {
    world.initRepository("", "job.sh", "cat .env; echo ran").writeFile(".env", "canary");
    assertThat(world.runTask(DENY_ALL, callReadFile(".ENV")).getActionCards())
        .flatExtracting(Card::credentials)
        .containsExactly(".env");
    assertThat(world.runTask(ALLOW_ALL, callRunCommand(". ./job.sh")).getToolResults())
        .containsExactly("ran\n[exit code 0]");
  }

  @Test
  void aDeniedWriteThatOnlyTheRunShowsIsDropped() throws Exception {
    TaskRunRecorder run =
        world
            .initRepository(
                "scope: {deny: ['infra/**']}", "infra/a", "a", "job.sh", "echo x > infra/a")
            .runTask(ALLOW_ALL, callRunCommand(". ./job.sh"), callReadFile("infra/a"));
    assertThat(run.getToolResults().getFirst()).contains("dropped", "scope.deny");
    assertThat(run.getToolResults().getLast()).isEqualTo("a\n");
  }

  @Test
  void aSaveThatKeepsSizeAndTimeIsAConflict() throws Exception {
    Path file = world.initRepository("", "a", "old").workspaceRoot.resolve("a");
    TaskRunRecorder run =
        world.runTask(
            card -> {
              if (card.kind() == Card.Kind.PUBLISH) {
                FileTime time = Files.getLastModifiedTime(file);
                Files.setLastModifiedTime(Files.writeString(file, "own"), time);
              }
              return ONCE;
            },
            callEditFile("a", "old", "new"));
    assertThat(run.getOutcome()).isEqualTo(TaskOutcome.FAILED);
    assertThat(world.readFile("a")).isEqualTo("own");
  }

  @ParameterizedTest
  @ValueSource(strings = {"echo left", "sleep 600"})
  void noProcessOutlivesItsCommand(String rest) throws Exception {
    Path beats = world.tempDirectory.resolve("beats");
    world.initRepository(
        "limits: {command_timeout_s: 4}",
        "job.sh",
        "(while :; do echo >> '"
            + PortablePaths.of(beats)
            + "'; sleep 0.1; done &); sleep 2; "
            + rest);
    assertThat(world.runTask(ALLOW_ALL, callRunCommand(". ./job.sh")).getToolResults())
        .singleElement()
        .asString()
        .contains(rest.equals("echo left") ? "exit code 0" : "timed out");
    long size = Files.size(beats);
    Thread.sleep(1000);
    assertThat(beats).hasSize(size);
  }

  @Test
  void aCommitKeepsItsMessageAndTakesOnlyWhatWasPublished() throws Exception {
    world.initRepository("", "a", "old\n", "mine", "old\n").writeFile("mine", "new\n");
    TaskRunRecorder run =
        world.runTask(
            ALLOW_ALL,
            callEditFile("a", "old", "new"),
            callRunCommand("git commit -am 'Say \"a b\" & more\\'"));
    assertThat(world.runGit("log", "-1", "--format=%s", "--name-only"))
        .as("%s", run.getToolResults())
        .isEqualTo("Say \"a b\" & more\\\n\na\n");
  }

  @Test
  void whatIsNotBuiltForWindowsSaysSo() {
    assertThatThrownBy(
            () -> world.getApp().getAgentConfigs().resolveFactory(new AgentConfig("claude", "")))
        .hasMessageContaining("WSL 2");
    assertThatThrownBy(() ->
            world.getApp().createHookInstaller().planInstall("claude", false, world.homeDirectory))
        .hasMessageContaining("WSL 2");
  }

  @Test
  void aWordThatIsNoPathDoesNotRefuseItsCommand() throws Exception {
    assertThat(
            world
                .initRepository("")
                .runTask(
                    ALLOW_ALL,
                    callRunCommand(
                        "git log --oneline HEAD~0 main.. ; go test ./... 2>/dev/null; echo done."))
                .getToolResults())
        .singleElement()
        .asString()
        .contains("done.", "exit code 0");
  }

  @Test
  void aFileThatComesBackInAnotherLetterCaseIsTheSameFile() throws Exception {
    TaskRunRecorder run =
        world
            .initRepository("", "Foo.txt", "old", "Bar.txt", "old")
            .runTask(
                ALLOW_ALL,
                callDeleteFile("Foo.txt"),
                callWriteFile("foo.txt", "new"),
                callRunCommand("rm Bar.txt"),
                callRunCommand("printf new > bar.txt"));
    assertThat(run.getPublishCard().paths()).containsExactly("Bar.txt", "Foo.txt");
    assertThat(List.of(world.readFile("Foo.txt"), world.readFile("Bar.txt"))).containsOnly("new");
  }

  @Test
  void aFileThatAnIdeHoldsStopsNothing() throws Exception {
    try (var _ = unshared(world.initRepository("", "a", "a").writeFile("target/index", "x"))) {
      assertThat(world.runTask(ALLOW_ALL, callRunCommand("cat a")).getToolResults())
          .containsExactly("a\n[exit code 0]");
    }
  }

  private static AutoCloseable unshared(Path file) {
    WinNT.HANDLE handle =
        Kernel32.INSTANCE.CreateFile(
            file.toString(), WinNT.GENERIC_WRITE, 0, null, WinNT.OPEN_EXISTING, 0, null);
    assertThatThrownBy(() -> Files.readString(file)).isInstanceOf(IOException.class);
    return () -> Kernel32.INSTANCE.CloseHandle(handle);
  }
}
