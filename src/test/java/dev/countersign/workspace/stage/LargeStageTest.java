package dev.countersign.workspace.stage;

import static dev.countersign.testing.ResourceUsage.measureOperation;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.countersign.testing.ResourceUsage;
import dev.countersign.workspace.Workspace;
import dev.countersign.workspace.file.DamagedFileException;
import dev.countersign.workspace.file.FileVersion;
import dev.countersign.workspace.file.PathChange;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.TreeMap;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The manifest, save detection and checkpoints of a stage with many files. */
class LargeStageTest {
  @TempDir private Path directory;
  private Path root;
  private StageStore store;
  private StageStore.LockedStage lockedStage;
  private Stage stage;

  @BeforeEach
  void createStage() throws IOException {
    root = Files.createDirectory(directory.resolve("shop"));
    store = new StageStore(directory.resolve("stages"), new Workspace(root, directory), List.of());
    lockedStage = store.createStage("task");
    stage = lockedStage.stage();
  }

  @AfterEach
  void closeStage() throws IOException {
    store.closeStage(lockedStage);
  }

  private PathChange createStep(String path, String content) throws IOException {
    return new PathChange(
        path,
        stage.captureCurrentVersion(path),
        stage.getBlobStore().put(content.getBytes(UTF_8), 0644));
  }

  private void stageFiles(String prefix, int count) throws IOException {
    List<PathChange> steps = new ArrayList<>();
    for (int index = 0; index < count; index++) {
      steps.add(createStep(prefix + index, "same"));
    }
    stage.applySteps(steps);
    writeFile(prefix + "last");
  }

  /** Does the stage's part of one tool call. */
  private void writeFile(String path) throws IOException {
    assertThat(stage.getSaveDetector().pollConflicts()).isEmpty();
    PathChange step = createStep(path, path);
    stage.computeNetChange(List.of(step));
    stage.applyStep(step);
    stage.getCheckpoints().recordStep(Checkpoint.Kind.AGENT, "write");
  }

  private void reopenStage() throws IOException {
    closeStage();
    lockedStage = store.resumeLatestStage().orElseThrow();
    stage = lockedStage.stage();
  }

  @Test
  void aWriteDoesNotRepeatWorkForEachStagedFile() throws Exception {
    Files.writeString(root.resolve("deleted"), "a possible source of a rename");
    stage.applyStep(
        new PathChange("deleted", stage.captureCurrentVersion("deleted"), FileVersion.ABSENT));
    stageFiles("few/", 50);
    ResourceUsage few = measureOperation(() -> writeFile("few/next"));
    stageFiles("many/", 500);
    ResourceUsage many = measureOperation(() -> writeFile("many/next"));
    assertThat(many.writtenBytes()).isLessThan(2 * few.writtenBytes());
    assertThat((many.allocatedBytes() - few.allocatedBytes()) / 500)
        .as("bytes for each staged file")
        .isLessThan(200);
  }

  @ParameterizedTest
  @ValueSource(strings = {"write", "create", "move"})
  void pollingReportsASaveAmongManyStagedFiles(String operation) throws IOException {
    Files.writeString(Files.createDirectories(root.resolve("src/main")).resolve("a"), "base");
    stageFiles("new/deep/", 50);
    writeFile("src/main/a");
    assertThat(stage.getSaveDetector().pollConflicts()).isEmpty();
    switch (operation) {
      case "write" -> Files.writeString(root.resolve("src/main/a"), "saved");
      case "create" ->
          Files.writeString(
              Files.createDirectories(root.resolve("new/deep")).resolve("7"), "saved");
      default -> Files.move(root.resolve("src/main"), root.resolve("src/other"));
    }
    for (int poll = 0; poll < 2; poll++) {
      assertThat(stage.getSaveDetector().pollConflicts())
          .containsExactly(operation.equals("create") ? "new/deep/7" : "src/main/a");
    }
  }

  @Test
  void theFullScanReportsASaveThroughAnotherHardLink() throws IOException {
    Path link =
        Files.createLink(directory.resolve("link"), Files.writeString(root.resolve("a"), "base"));
    stageFiles("new/", 50);
    writeFile("a");
    assertThat(stage.getSaveDetector().pollConflicts()).isEmpty();
    Files.writeString(link, "saved");
    assertThat(stage.detectConflicts()).containsExactly("a");
  }

  @Test
  void aManifestCutAtAnyByteHasEveryAcknowledgedWrite() throws IOException {
    Path file = stage.getDirectory().resolve("stage.json");
    var changesByLength = new TreeMap<Long, List<PathChange>>();
    for (String path : List.of("", "a", "b", "größe")) {
      if (!path.isEmpty()) {
        writeFile(path);
      }
      changesByLength.put(Files.size(file), stage.getChanges());
    }
    stage.unstageChanges(List.of(stage.getChanges().getFirst()));
    changesByLength.put(Files.size(file), stage.getChanges());
    byte[] complete = Files.readAllBytes(file);
    for (long length = changesByLength.firstKey(); length <= complete.length; length++) {
      Files.write(directory.resolve("stage.json"), Arrays.copyOf(complete, (int) length));
      assertThat(StageManifest.read(directory).orElseThrow().changes())
          .isEqualTo(changesByLength.floorEntry(length).getValue());
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"{\"changes\":[{\"pa", "\0\0\0\0[]}\n"})
  void aStageContinuesAfterAnInterruptedAppend(String tail) throws IOException {
    writeFile("a");
    Files.writeString(stage.getDirectory().resolve("stage.json"), tail, StandardOpenOption.APPEND);
    reopenStage();
    writeFile("b");
    writeFile("c");
    reopenStage();
    assertThat(stage.getChanges()).extracting(PathChange::path).containsExactly("a", "b", "c");
  }

  @Test
  void aDamagedUpdateIsReportedInsteadOfSkipped() throws IOException {
    writeFile("a");
    Files.writeString(stage.getDirectory().resolve("stage.json"), "{\n", StandardOpenOption.APPEND);
    assertThatThrownBy(() -> StageManifest.read(stage.getDirectory()))
        .isInstanceOf(DamagedFileException.class);
  }
}
