package dev.countersign.workspace.stage;

import dev.countersign.workspace.Workspace;
import dev.countersign.workspace.WorkspaceOrigin;
import dev.countersign.workspace.file.DirectoryLock;
import dev.countersign.workspace.file.FileTrees;
import dev.countersign.workspace.file.PathChange;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Predicate;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The stages of one workspace. A stage is open in one task at a time, across processes. */
public final class StageStore {
  private static final Logger LOGGER = LoggerFactory.getLogger(StageStore.class);
  private static final Duration DISCARDED_RETENTION = Duration.ofDays(7);
  private static final Duration SCRATCH_RETENTION = Duration.ofDays(30);
  static final String DISCARDED_MARKER = "discarded";
  static final String QUARANTINED = "quarantined";

  /**
   * Held while a stage is locked only to inspect it, so that another thread does not take that
   * stage for one that a task has open.
   */
  private static final Object INSPECTION_LOCK = new Object();

  /** A stage that has changes and is not open in any task. */
  public record StageSummary(String id, String task, int files, Instant changed, State state) {}

  /** A stage is quarantined when its required check failed. */
  public enum State {
    WAITING,
    QUARANTINED,
    DISCARDED
  }

  /** A stage together with the lock on it. */
  public record LockedStage(Stage stage, DirectoryLock lock) {}

  private final Path directory;
  private final Workspace workspace;
  private final List<Path> sharedPaths;

  /**
   * @param sharedPaths paths that are not redirected to the private {@code /tmp}
   */
  public StageStore(Path stagesRoot, Workspace workspace, List<Path> sharedPaths) {
    this.directory = stagesRoot.resolve(Workspace.computeId(workspace.getRoot()));
    this.workspace = workspace;
    this.sharedPaths = sharedPaths;
  }

  public LockedStage createStage(String task) throws IOException {
    // Names sort by age.
    String id =
        "%011x-%04x"
            .formatted(System.currentTimeMillis(), ThreadLocalRandom.current().nextInt(0x10000));
    Path stageDirectory = Files.createDirectories(directory.resolve(id));
    DirectoryLock lock = DirectoryLock.tryAcquire(stageDirectory).orElseThrow();
    var stage =
        new Stage(
            stageDirectory,
            workspace,
            new StageManifest(
                StageManifest.FORMAT,
                task,
                workspace.getRepository().getCheckoutState(),
                List.of()),
            sharedPaths);
    stage.saveManifest();
    WorkspaceOrigin.of(workspace.getRoot()).write(stageDirectory);
    return new LockedStage(stage, lock);
  }

  /** Opens the newest stage with unpublished changes that no task has open. */
  public Optional<LockedStage> resumeLatestStage() throws IOException {
    return openStage(stageDirectory -> !Files.exists(stageDirectory.resolve(DISCARDED_MARKER)));
  }

  /** Opens the newest discarded stage that has not been pruned, and clears its discard marker. */
  public Optional<LockedStage> restoreDiscardedStage() throws IOException {
    return openStage(stageDirectory -> Files.exists(stageDirectory.resolve(DISCARDED_MARKER)));
  }

  /**
   * Opens stage {@code id} and clears its discard marker. Returns empty if it is missing or locked.
   */
  public Optional<LockedStage> openStageById(String id) throws IOException {
    return openStage(stageDirectory -> stageDirectory.endsWith(id));
  }

  /** Whether a task has stage {@code id} open. */
  public boolean isLocked(String id) throws IOException {
    if (!Files.isDirectory(directory.resolve(id))) {
      return false;
    }
    synchronized (INSPECTION_LOCK) {
      try (DirectoryLock lock = DirectoryLock.tryAcquire(directory.resolve(id)).orElse(null)) {
        return lock == null;
      }
    }
  }

  /** Newest first. A stage whose manifest cannot be read is omitted, and left untouched. */
  public List<StageSummary> listStages() throws IOException {
    WorkspaceOrigin.of(workspace.getRoot()).adoptStages(directory);
    List<StageSummary> summaries = new ArrayList<>();
    for (Path stageDirectory : listNewestFirst(directory)) {
      synchronized (INSPECTION_LOCK) {
        try (DirectoryLock lock = DirectoryLock.tryAcquire(stageDirectory).orElse(null)) {
          StageManifest manifest =
              lock == null
                  ? null
                  : StageManifest.read(stageDirectory)
                      .filter(stored -> isRetained(stageDirectory, stored))
                      .orElse(null);
          if (manifest != null) {
            State state =
                Files.exists(stageDirectory.resolve(DISCARDED_MARKER))
                    ? State.DISCARDED
                    : Files.exists(stageDirectory.resolve(QUARANTINED))
                        ? State.QUARANTINED
                        : State.WAITING;
            summaries.add(
                new StageSummary(
                    stageDirectory.getFileName().toString(),
                    manifest.task(),
                    (int) manifest.changes().stream().filter(change -> !change.isNoOp()).count(),
                    StageManifest.getModificationTime(stageDirectory),
                    state));
          }
        } catch (IOException e) {
          LOGGER.warn("Reading stage {} failed", stageDirectory, e);
        }
      }
    }
    return summaries;
  }

  /** Throws for an unreadable stage only if no other stage matches {@code filter}. */
  private Optional<LockedStage> openStage(Predicate<Path> filter) throws IOException {
    WorkspaceOrigin.of(workspace.getRoot()).adoptStages(directory);
    IOException failure = null;
    for (Path stageDirectory : listNewestFirst(directory)) {
      DirectoryLock lock;
      synchronized (INSPECTION_LOCK) {
        lock =
            filter.test(stageDirectory)
                ? DirectoryLock.tryAcquire(stageDirectory).orElse(null)
                : null;
      }
      if (lock == null) {
        continue;
      }
      LockedStage lockedStage = null;
      try {
        Optional<StageManifest> manifest =
            StageManifest.read(stageDirectory).filter(stored -> isRetained(stageDirectory, stored));
        if (manifest.isPresent()) {
          var stage = new Stage(stageDirectory, workspace, manifest.get(), sharedPaths);
          Files.deleteIfExists(stageDirectory.resolve(DISCARDED_MARKER));
          lockedStage = new LockedStage(stage, lock);
          return Optional.of(lockedStage);
        }
      } catch (IOException e) {
        failure = e;
      } finally {
        if (lockedStage == null) {
          lock.close();
        }
      }
    }
    if (failure != null) {
      throw failure;
    }
    return Optional.empty();
  }

  /** Marks the stage as discarded. Its files are retained for a week. */
  public void discardStage(LockedStage lockedStage) throws IOException {
    Files.writeString(lockedStage.stage().getDirectory().resolve(DISCARDED_MARKER), "");
  }

  /** Unlocks the stage, and deletes it if it has no changes. */
  public void closeStage(LockedStage lockedStage) throws IOException {
    try (var _ = lockedStage.lock()) {
      lockedStage.stage().getSaveDetector().stopWatching();
      if (!lockedStage.stage().hasChanges() && !lockedStage.stage().getCheckpoints().isRewound()) {
        lockedStage.lock().deleteDirectory();
      }
    }
  }

  /**
   * Deletes empty stages, stages discarded over a week ago, and the scratch of stages unused for a
   * month. Changes that were not discarded are never deleted.
   */
  public static void pruneStages(Path directory) throws IOException {
    for (Path stageDirectory : listNewestFirst(directory)) {
      if (isExpired(stageDirectory) || hasExpiredScratch(stageDirectory)) {
        try (DirectoryLock lock = DirectoryLock.tryAcquire(stageDirectory).orElse(null)) {
          if (lock != null && isExpired(stageDirectory)) {
            lock.deleteDirectory();
          } else if (lock != null) {
            deleteScratch(stageDirectory);
          }
        }
      }
    }
  }

  private static boolean isExpired(Path stage) throws IOException {
    Path marker = stage.resolve(DISCARDED_MARKER);
    return Files.exists(marker)
        ? Files.getLastModifiedTime(marker)
            .toInstant()
            .isBefore(Instant.now().minus(DISCARDED_RETENTION))
        : isEmpty(stage);
  }

  private static boolean hasExpiredScratch(Path stage) {
    try {
      return Files.exists(stage.resolve("tmp"))
          && !StagedGit.hasChanges(stage)
          && !StagedDirectoryModes.isStored(stage)
          && StageManifest.getModificationTime(stage)
              .isBefore(Instant.now().minus(SCRATCH_RETENTION))
          && StageManifest.read(stage).isPresent();
    } catch (IOException unreadable) {
      return false;
    }
  }

  /**
   * Staged files are restored from blobs when the stage is opened. {@code .git} is retained,
   * because it may contain a stash.
   */
  private static void deleteScratch(Path stage) throws IOException {
    for (Path entry : FileTrees.listEntries(stage.resolve("layer"))) {
      if (!entry.endsWith(".git")) {
        FileTrees.deleteRecursively(entry);
      }
    }
    for (String name :
        List.of("check", "fetched", "installs", "tmp", CheckpointLog.DIRECTORY_NAME)) {
      FileTrees.deleteRecursively(stage.resolve(name));
    }
  }

  /** A crash can leave an empty stage with its scratch. */
  private static boolean isEmpty(Path stage) {
    try {
      return StageManifest.read(stage).filter(manifest -> !isRetained(stage, manifest)).isPresent();
    } catch (IOException unreadable) {
      return false;
    }
  }

  private static boolean isRetained(Path stage, StageManifest manifest) {
    return hasChanges(manifest)
        || StagedGit.hasChanges(stage)
        || StagedDirectoryModes.isStored(stage)
        || CheckpointLog.isRewound(stage);
  }

  private static boolean hasChanges(StageManifest manifest) {
    return !manifest.changes().stream().allMatch(PathChange::isNoOp);
  }

  private static List<Path> listNewestFirst(Path directory) throws IOException {
    return Files.isDirectory(directory)
        ? FileTrees.listEntries(directory).stream()
            .filter(Files::isDirectory)
            .sorted(Comparator.reverseOrder())
            .toList()
        : List.of();
  }
}
