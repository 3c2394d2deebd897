package dev.countersign.sandbox;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.countersign.platform.HostEnvironment;
import dev.countersign.sandbox.bubblewrap.BubblewrapBackend;
import dev.countersign.testing.TestEnvironment;
import dev.countersign.workspace.Workspace;
import dev.countersign.workspace.stage.CommandLayer;
import dev.countersign.workspace.stage.Stage;
import dev.countersign.workspace.stage.StageStore;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** A sandbox that was started ahead of its command behaves like a new one. */
@EnabledOnOs(OS.LINUX)
@Timeout(60)
class SpareSandboxTest {
  @AutoClose
  private final TestEnvironment environment =
      new TestEnvironment().initRepository("", "a.txt", "a\n", "config/key.txt", "private\n");

  private final Path root = environment.workspaceRoot;
  private final StageStore.LockedStage lockedStage =
      new StageStore(
              environment.getApp().getHost().getDataDirectory().getStagesDirectory(),
              new Workspace(root, environment.homeDirectory),
              List.of())
          .createStage("");
  private final Stage stage = lockedStage.stage();
  private final BubblewrapBackend backend =
      new BubblewrapBackend(
          new HostEnvironment(
              environment.homeDirectory,
              environment.getApp().getHost().data(),
              Map.of("PATH", "/usr/bin:/bin")),
          stage);

  SpareSandboxTest() throws Exception {}

  @BeforeEach
  void requireOverlays() throws IOException {
    assumeTrue(backend.findCopyReason().isEmpty());
  }

  @AfterEach
  void closeBackend() throws IOException {
    backend.close();
    lockedStage.lock().close();
  }

  @Test
  void theNextCommandUsesTheSpareAndClosingEndsIt() throws Exception {
    runReadOnly("true");
    ProcessHandle spare = awaitSpare();

    assertThat(runReadOnly("cat a.txt")).isEqualTo("a\n");
    assertThat(spare.isAlive()).isFalse();
    awaitSpare();
    backend.close();
    assertThat(streamSandboxes()).isEmpty();
  }

  @Test
  void aCommandSeesWhatWasSavedOrStagedAfterItsSandboxStarted() throws Exception {
    runReadOnly("cat a.txt b.txt c.txt");
    awaitSpare();
    replaceFile(root.resolve("a.txt"), "saved\n");
    Files.writeString(root.resolve("b.txt"), "new\n");
    stageWrites("echo staged > c.txt");

    assertThat(runReadOnly("cat a.txt b.txt c.txt")).isEqualTo("saved\nnew\nstaged\n");
  }

  @Test
  void aFileThatBecomesHiddenIsHiddenFromTheNextCommand() throws Exception {
    runReadOnly("true");
    awaitSpare();

    assertThat(runReadOnly("cat config/key.txt", root.resolve("config/key.txt")))
        .doesNotContain("private");
  }

  @Test
  void theDirectoryOfAHiddenFileIsNeverStale() throws Exception {
    Path hidden = root.resolve("config/key.txt");
    runReadOnly("true", hidden);
    awaitSpare();
    stageWrites("echo staged > config/new.txt");
    assertThat(runReadOnly("cat config/new.txt", hidden)).isEqualTo("staged\n");

    awaitSpare();
    Files.move(root.resolve("config"), root.resolve("old"));
    Files.writeString(Files.createDirectory(root.resolve("config")).resolve("b.txt"), "saved\n");
    Files.writeString(hidden, "private again\n");
    assertThat(runReadOnly("cat config/b.txt config/key.txt", hidden))
        .startsWith("saved\n")
        .doesNotContain("private");
  }

  @Test
  void aCommandReachesBashUnchangedAndItsInputIsNotAPipe() throws Exception {
    String text = "it's \"$HOME\" `id` \\n\n\u0081\u0088 é 日本 " + "x".repeat(100_000);

    assertThat(runReadOnly("cat <<'END'\n" + text + "\nEND")).isEqualTo(text + "\n");
    assertThat(runReadOnly("test -p /dev/stdin || echo terminal")).isEqualTo("terminal\n");
    assertThatThrownBy(() -> runReadOnly("ec\0ho a")).hasMessageContaining("NUL");
  }

  private String runReadOnly(String command, Path... hiddenPaths) throws Exception {
    try (CommandLayer layer = stage.createCommandLayer()) {
      layer.forbidWrites();
      return runCommand(command, layer, hiddenPaths);
    }
  }

  private void stageWrites(String command) throws Exception {
    try (CommandLayer layer = stage.createCommandLayer()) {
      runCommand(command, layer);
      layer.mergeIntoStage(layer.collectChanges(Set.of(), 1024, 10));
    }
  }

  private String runCommand(String command, CommandLayer layer, Path... hiddenPaths)
      throws Exception {
    return backend
        .run(
            SandboxRequest.createInternal(command, layer, List.of(hiddenPaths), Optional.empty()),
            new CommandWatchdog(Duration.ofSeconds(30), _ -> {}))
        .output();
  }

  private static void replaceFile(Path file, String content) throws IOException {
    Files.move(
        Files.writeString(file.resolveSibling("temporary"), content),
        file,
        StandardCopyOption.ATOMIC_MOVE);
  }

  /** Waits until the spare's shell runs, which is after its mounts are complete. */
  private ProcessHandle awaitSpare() throws InterruptedException {
    while (true) {
      Optional<ProcessHandle> spare =
          streamSandboxes()
              .filter(sandbox -> sandbox.children().anyMatch(child -> !isBubblewrap(child)))
              .findFirst();
      if (spare.isPresent()) {
        return spare.get();
      }
      Thread.sleep(5);
    }
  }

  private Stream<ProcessHandle> streamSandboxes() {
    return ProcessHandle.current()
        .children()
        .filter(process ->
            process.info().commandLine().orElse("").contains(stage.getDirectory().toString()));
  }

  private static boolean isBubblewrap(ProcessHandle process) {
    return process.info().command().orElse("bwrap").endsWith("bwrap");
  }
}
