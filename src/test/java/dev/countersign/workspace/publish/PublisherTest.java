package dev.countersign.workspace.publish;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.countersign.task.UserSimulator;
import dev.countersign.workspace.Workspace;
import dev.countersign.workspace.file.BlobStore;
import dev.countersign.workspace.file.DirectoryLock;
import dev.countersign.workspace.file.FileTrees;
import dev.countersign.workspace.file.FileVersion;
import dev.countersign.workspace.file.PathChange;
import dev.countersign.workspace.publish.FaultInjectingFileOperations.Fault;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A publish, undo or recovery is atomic, whichever step fails. */
class PublisherTest {
  /**
   * Covers edits, a mode change, a link, a deletion, directory changes and file-directory swaps.
   */
  private static final Map<String, String> OLD =
      Map.of(
          "edited",
          "644 old",
          "script",
          "644 same",
          "gone/",
          "",
          "gone/a",
          "600 a",
          "file",
          "644 f",
          "folder/",
          "",
          "folder/b",
          "644 b",
          "untouched",
          "644 u");

  private static final Map<String, String> NEW =
      Map.of(
          "edited",
          "644 new",
          "script",
          "755 same",
          "link",
          "link edited",
          "new/",
          "",
          "new/c",
          "644 c",
          "file/",
          "",
          "file/d",
          "644 d",
          "folder",
          "644 flat",
          "untouched",
          "644 u");

  @TempDir private Path temporaryDirectory;
  private int rounds;

  /** A workspace in its old state, and the publish that leads to the new one. */
  private record PublishFixture(Path directory) {
    static PublishFixture create(Path directory) throws IOException {
      var fixture = new PublishFixture(directory);
      writeTree(fixture.getRoot(), OLD);
      writeTree(directory.resolve("new"), NEW);
      return fixture;
    }

    private static void writeTree(Path root, Map<String, String> tree) throws IOException {
      Files.createDirectories(root);
      for (Map.Entry<String, String> entry : new TreeMap<>(tree).entrySet()) {
        Path path = root.resolve(entry.getKey());
        String[] fields = entry.getValue().split(" ", 2);
        switch (fields[0]) {
          case "" -> Files.createDirectory(path);
          case "link" -> Files.createSymbolicLink(path, Path.of(fields[1]));
          default ->
              FileTrees.setMode(Files.writeString(path, fields[1]), Integer.parseInt(fields[0], 8));
        }
      }
    }

    Path getRoot() {
      return directory.resolve("shop");
    }

    Publisher createPublisher(PublishFileOperations disk) {
      return new Publisher(directory.resolve("journals"), getRoot(), disk);
    }

    Publisher createFaultFreePublisher() {
      return createPublisher(new FaultInjectingFileOperations(Integer.MAX_VALUE, Fault.ONCE));
    }

    void publish(PublishFileOperations disk) throws IOException {
      var blobs = new BlobStore(directory.resolve("blobs"));
      List<PathChange> changes = new ArrayList<>();
      for (String path :
          List.of(
              "edited",
              "file",
              "file/d",
              "folder",
              "folder/b",
              "gone/a",
              "link",
              "new/c",
              "script")) {
        changes.add(
            new PathChange(
                path,
                blobs.capture(getRoot().resolve(path)),
                blobs.capture(directory.resolve("new").resolve(path))));
      }
      createPublisher(disk)
          .publish(changes, List.of("gone", "folder"), blobs, PublishJournal.Purpose.REVIEWED);
    }

    Map<String, String> readTree() throws IOException {
      Map<String, String> tree = new TreeMap<>();
      try (Stream<Path> paths = Files.walk(getRoot())) {
        for (Path path : paths.skip(1).toList()) {
          String name = getRoot().relativize(path).toString();
          if (Files.isSymbolicLink(path)) {
            tree.put(name, "link " + Files.readSymbolicLink(path));
          } else if (Files.isDirectory(path)) {
            tree.put(name + "/", "");
          } else {
            tree.put(name, "%o %s".formatted(FileTrees.getMode(path), Files.readString(path)));
          }
        }
      }
      return tree;
    }

    /**
     * Asserts that recovery yields one complete state, and that undo is available only for the new
     * one.
     */
    Map<String, String> recoverAndReadTree() throws IOException {
      assertThat(createFaultFreePublisher().recoverInterruptedPublish().orElse(List.of()))
          .isEmpty();
      assertThat(readTree())
          .isEqualTo(createFaultFreePublisher().findLastPublish().isPresent() ? NEW : OLD);
      return readTree();
    }
  }

  private interface IoAction {
    void run() throws IOException;
  }

  private PublishFixture createFixture() throws IOException {
    return PublishFixture.create(temporaryDirectory.resolve("round-" + rounds++));
  }

  private static boolean tryRun(IoAction action) {
    try {
      action.run();
      return true;
    } catch (IOException | FaultInjectingFileOperations.SimulatedCrash e) {
      return false;
    }
  }

  private int countPublishSteps() throws IOException {
    for (int step = 0; ; step++) {
      var disk = new FaultInjectingFileOperations(step, Fault.CRASH);
      PublishFixture fixture = createFixture();
      if (tryRun(() -> fixture.publish(disk))) {
        return step;
      }
    }
  }

  private static void reportFaultCount(String scenario, int count) {
    assertThat(count).isGreaterThan(10);
    System.out.println("Injected faults, " + scenario + ": " + count);
  }

  @ParameterizedTest
  @EnumSource
  void aPublishThatFailsAtAnyStepIsAllOrNothing(Fault fault) throws IOException {
    int steps = countPublishSteps();
    for (int step = 0; step < steps; step++) {
      PublishFixture fixture = createFixture();
      var disk = new FaultInjectingFileOperations(step, fault);
      boolean done = tryRun(() -> fixture.publish(disk));
      if (fault == Fault.ONCE) {
        assertThat(fixture.readTree())
            .as("at once, after step %d", step)
            .isEqualTo(done ? NEW : OLD);
      }
      assertThat(fixture.recoverAndReadTree())
          .isIn(done ? List.of(NEW) : fault == Fault.CRASH ? List.of(OLD, NEW) : List.of(OLD));
    }
    reportFaultCount("publish, " + fault, steps);
  }

  @Test
  void fullDiskDuringWritesNeedsNoRollback() throws IOException {
    int writes = 0;
    for (boolean done = false; !done; writes++) {
      PublishFixture fixture = createFixture();
      int maxWriteCount = writes;
      done =
          tryRun(() ->
              fixture.publish(
                  new PublishFileOperations() {
                    private int used;

                    @Override
                    public void createFile(BlobStore blobs, FileVersion version, Path target)
                        throws IOException {
                      if (used++ >= maxWriteCount) {
                        throw new IOException("No space left on device");
                      }
                      super.createFile(blobs, version, target);
                    }
                  }));
      assertThat(fixture.readTree()).isEqualTo(done ? NEW : OLD);
    }
    reportFaultCount("publish, disk full", writes - 1);
  }

  @ParameterizedTest
  @EnumSource
  void anUndoThatFailsAtAnyStepIsAllOrNothing(Fault fault) throws IOException {
    for (int step = 0; ; step++) {
      PublishFixture fixture = createFixture();
      fixture.publish(new FaultInjectingFileOperations(Integer.MAX_VALUE, fault));
      var disk = new FaultInjectingFileOperations(step, fault);
      boolean done =
          tryRun(() ->
              fixture
                  .createPublisher(disk)
                  .undoPublish(
                      fixture.createFaultFreePublisher().findLastPublish().orElseThrow(),
                      new Workspace(fixture.getRoot(), temporaryDirectory).getGitProgram()));
      assertThat(fixture.recoverAndReadTree()).isIn(done ? List.of(OLD) : List.of(OLD, NEW));
      if (!disk.hasFailed()) {
        reportFaultCount("undo, " + fault, step);
        return;
      }
    }
  }

  @Test
  void interruptedRecoveryIsCompletedByTheNext() throws IOException {
    int faults = 0;
    for (int step = countPublishSteps() - 1; step >= 0; step--) {
      for (int recoveryStep = 0; ; recoveryStep++, faults++) {
        PublishFixture fixture = createFixture();
        var first = new FaultInjectingFileOperations(step, Fault.CRASH);
        assertThat(tryRun(() -> fixture.publish(first))).isFalse();
        var second = new FaultInjectingFileOperations(recoveryStep, Fault.CRASH);
        if (tryRun(() -> fixture.createPublisher(second).recoverInterruptedPublish())) {
          fixture.recoverAndReadTree();
          break;
        }
        second.simulatePowerFailure(
            path -> (rounds % 2 == 0) && path.startsWith(fixture.getRoot()));
        fixture.recoverAndReadTree();
        FileTrees.deleteRecursively(fixture.directory());
      }
    }
    reportFaultCount("recovery", faults);
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "shop", "journals"})
  void publishIsAtomicUnderPowerFailure(String unsyncedDirectory) throws IOException {
    int steps = countPublishSteps();
    for (int step = 0; step <= steps; step++) {
      PublishFixture fixture = createFixture();
      var disk = new FaultInjectingFileOperations(step, Fault.CRASH);
      boolean done = tryRun(() -> fixture.publish(disk));
      disk.simulatePowerFailure(
          path -> path.startsWith(fixture.directory().resolve(unsyncedDirectory)));
      assertThat(fixture.recoverAndReadTree()).isIn(done ? List.of(NEW) : List.of(OLD, NEW));
    }
    reportFaultCount("power cut, losing /" + unsyncedDirectory, steps + 1);
  }

  /**
   * Publishes to the real disk, and blocks after the given number of renames until it is killed.
   */
  static final class BlockingPublisher extends PublishFileOperations {
    private int moves;

    static void main(String[] arguments) throws IOException {
      var disk = new BlockingPublisher();
      disk.moves = Integer.parseInt(arguments[1]);
      new PublishFixture(Path.of(arguments[0])).publish(disk);
    }

    @Override
    public void move(Path from, Path to) throws IOException {
      super.move(from, to);
      if (--moves == 0) {
        System.out.println("waiting");
        System.in.read();
      }
    }
  }

  @Test
  void aKilledProcessHoldsTheLockUntilThenAndLeavesAllOrNothing() throws Exception {
    List<Map<String, String>> outcomes = new ArrayList<>();
    while (!outcomes.contains(NEW)) {
      PublishFixture fixture = createFixture();
      Process process =
          UserSimulator.createJavaProcess(
                  BlockingPublisher.class, fixture.directory(), outcomes.size() + 1)
              .start();
      try {
        assertThat(process.inputReader(UTF_8).readLine()).isEqualTo("waiting");
        assertThat(
                DirectoryLock.tryAcquire(
                    fixture
                        .directory()
                        .resolve("journals")
                        .resolve(Workspace.computeId(fixture.getRoot()))))
            .isEmpty();
      } finally {
        process.toHandle().destroyForcibly();
        process.waitFor();
      }
      outcomes.add(fixture.recoverAndReadTree());
    }
    assertThat(outcomes).hasSize(8);
  }

  @Test
  void aSaveBetweenACrashAndTheNextStartIsKeptAndReported() throws IOException {
    int beforeTheLastRename = countPublishSteps() - 2;
    PublishFixture fixture = createFixture();
    assertThat(
            tryRun(() ->
                fixture.publish(
                    new FaultInjectingFileOperations(beforeTheLastRename, Fault.CRASH))))
        .isFalse();
    Files.writeString(fixture.getRoot().resolve("edited"), "mine");
    assertThat(
            InterruptedPublishes.findWorkspaces(fixture.directory().resolve("journals"), _ -> {}))
        .containsExactly(fixture.getRoot());
    assertThat(fixture.createFaultFreePublisher().recoverInterruptedPublish())
        .contains(List.of("edited"));
    var expected = new TreeMap<>(OLD);
    expected.put("edited", "644 mine");
    assertThat(fixture.readTree()).isEqualTo(expected);
  }

  @Test
  void aSaveInTheMiddleOfAPublishIsKept() throws IOException {
    PublishFixture fixture = createFixture();
    var disk =
        new PublishFileOperations() {
          @Override
          public void move(Path from, Path to) throws IOException {
            super.move(from, to);
            if (to.endsWith("link")) {
              Files.writeString(fixture.getRoot().resolve("script"), "mine");
            }
          }
        };
    assertThatThrownBy(() -> fixture.publish(disk)).isInstanceOf(PublishConflictException.class);
    var expected = new TreeMap<>(OLD);
    expected.put("script", "644 mine");
    assertThat(fixture.readTree()).isEqualTo(expected);
  }
}
