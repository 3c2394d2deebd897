package dev.countersign.workspace.stage;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.testing.TestEnvironment;
import dev.countersign.workspace.file.FileTrees;
import dev.countersign.workspace.file.FileVersion;
import dev.countersign.workspace.file.PathChange;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * After any sequence of edits, command writes, restarts, rewinds and interrupted rewinds, the stage
 * equals the tree recorded at the target step.
 */
class RewindPropertyTest {
  private static final List<String> PATHS =
      List.of(
          "a",
          "a/x",
          "a/x/p",
          "b",
          "c/z",
          "target",
          "target/o",
          "target/o/p",
          "target/q",
          ".git/refs/heads/new");
  private static final List<Integer> MODES = List.of(0644, 0755, 0600);

  private record StageState(Map<String, String> tree, List<PathChange> changes) {}

  @AutoClose private final TestEnvironment environment = new TestEnvironment();
  private StageStore store;
  private StageStore.LockedStage lockedStage;

  RewindPropertyTest() throws Exception {
    environment.initRepository("", "a/x/p", "0", "b", "0", "target/q", "0");
    store =
        environment
            .getWorkspaceService()
            .createStageStore(environment.getWorkspaceService().loadWorkspace());
    lockedStage = store.createStage("task");
  }

  /** Set {@code -Dseeds=N} for a longer run. */
  static IntStream seeds() {
    return IntStream.range(0, Integer.getInteger("seeds", 12));
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void rewindRestoresTheRecordedTree(int seed) throws Exception {
    var random = new Random(seed);
    Map<String, String> realTree = readTree(environment.workspaceRoot);
    Map<Integer, StageState> expectedStates = new HashMap<>();
    // This change retains the stage across restarts.
    editFile("retained", random);
    for (int iteration = 0; iteration < 60; iteration++) {
      CheckpointLog log = lockedStage.stage().getCheckpoints();
      log.recordStep(Checkpoint.Kind.AGENT, "step");
      int lastStep = log.listSteps().size() - 1;
      expectedStates.putIfAbsent(lastStep, readState());
      int target = random.nextInt(lastStep + 1);
      switch (random.nextInt(9)) {
        case 0 -> editFile("edited/" + random.nextInt(2), random);
        case 1 -> restartStage();
        case 2 -> {
          log.rewindTo(target, -1);
          assertThat(readState()).isEqualTo(expectedStates.get(target));
        }
        case 3 -> {
          interruptRewind(target, random);
          assertThat(readState()).isEqualTo(expectedStates.get(target));
        }
        case 4 -> {
          // The layer over a linked work tree's repository is written in place.
          Path upper =
              Files.createDirectories(lockedStage.stage().getDirectory().resolve("git/upper"));
          Files.writeString(upper.resolve("log"), "x".repeat(iteration));
        }
        default -> mergeCommandWrites(random);
      }
    }
    store.closeStage(lockedStage);
    assertThat(readTree(environment.workspaceRoot)).isEqualTo(realTree);
  }

  /** Makes one blob unreadable, so that the rewind fails where it needs that blob. */
  private void interruptRewind(int target, Random random) throws Exception {
    List<Path> blobs = FileTrees.listEntries(lockedStage.stage().getBlobStore().directory());
    Path blob = blobs.get(random.nextInt(blobs.size()));
    Path movedBlob = Files.move(blob, environment.tempDirectory.resolve("blob"));
    try {
      lockedStage.stage().getCheckpoints().rewindTo(target, -1);
    } catch (IOException interrupted) {
      assertThat(interrupted).hasMessageContaining(blob.toString());
    }
    Files.move(movedBlob, blob);
    restartStage();
  }

  private void restartStage() throws IOException {
    store.closeStage(lockedStage);
    lockedStage = store.resumeLatestStage().orElseThrow();
  }

  private void editFile(String path, Random random) throws IOException {
    Stage stage = lockedStage.stage();
    FileVersion version =
        stage.getBlobStore().put(("edit " + random.nextInt(3)).getBytes(UTF_8), 0644);
    stage.applyStep(new PathChange(path, stage.captureCurrentVersion(path), version));
  }

  private void mergeCommandWrites(Random random) throws Exception {
    try (CommandLayer layer = lockedStage.stage().createCommandLayer()) {
      var upper = new OverlayLayer(layer.getUpperDirectory(), environment.workspaceRoot);
      String path = PATHS.get(random.nextInt(PATHS.size()));
      switch (random.nextInt(6)) {
        case 0 -> upper.createWhiteout(path);
        case 1 -> OverlayMarkers.setOpaque(Files.createDirectory(upper.prepareEntry(path)), true);
        case 2 ->
            Files.createSymbolicLink(
                upper.prepareEntry(path), environment.workspaceRoot.resolve("a"));
        default ->
            FileTrees.setMode(
                Files.writeString(upper.prepareEntry(path), "command " + random.nextInt(1000)),
                MODES.get(random.nextInt(MODES.size())));
      }
      layer.mergeIntoStage(layer.collectChanges(Set.of(), 1000, 1000));
    }
  }

  private StageState readState() throws IOException {
    Map<String, String> tree = readTree(lockedStage.stage().getDirectory().resolve("layer"));
    Path gitLog = lockedStage.stage().getDirectory().resolve("git/upper/log");
    tree.put("git state", FileVersion.of(gitLog).toString());
    return new StageState(tree, lockedStage.stage().getChanges());
  }

  private static Map<String, String> readTree(Path root) throws IOException {
    Map<String, String> tree = new TreeMap<>();
    List<Path> entries = new ArrayList<>();
    try (Stream<Path> stream = Files.walk(root)) {
      stream.forEach(entries::add);
    }
    for (Path entry : entries) {
      tree.put(
          root.relativize(entry).toString(),
          FileTrees.isDirectory(entry)
              ? FileTrees.getMode(entry) + " opaque=" + OverlayMarkers.isOpaque(entry)
              : FileVersion.of(entry).toString());
    }
    return tree;
  }
}
