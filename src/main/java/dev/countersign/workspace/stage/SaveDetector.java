package dev.countersign.workspace.stage;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.util.Objects.requireNonNull;

import dev.countersign.workspace.DirectoryWatcher;
import dev.countersign.workspace.Workspace;
import dev.countersign.workspace.file.FileStat;
import dev.countersign.workspace.file.FileTrees;
import dev.countersign.workspace.file.FileVersion;
import dev.countersign.workspace.file.PathChange;
import dev.countersign.workspace.file.RelativePaths;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Detects the developer's saves to real files that the agent has read or staged. */
public final class SaveDetector {
  /**
   * Up to this number of staged files, reading their attributes is as cheap as polling a watcher.
   */
  private static final int MAX_UNWATCHED_FILE_COUNT = 32;

  private final Stage stage;
  private final Workspace workspace;

  /** The real version of each file when the agent last read it. */
  private final Map<String, FileVersion> lastReadVersions = new HashMap<>();

  /** The ctime of each real file when it last matched its base version. */
  private final Map<String, FileTime> verifiedChangeTimes = new HashMap<>();

  /** The staged paths that were merged with a save after the agent last read them. */
  private final Set<String> mergedPaths = new HashSet<>();

  /** The staged paths that are not known to match their base version. */
  private final Set<String> unverifiedPaths = new TreeSet<>();

  private Optional<DirectoryWatcher> watcher = Optional.empty();
  private boolean watcherRequested;

  /**
   * The attributes of the workspace root when the parents of all staged files were last watched.
   */
  private @Nullable FileStat watchedRootStat;

  SaveDetector(Stage stage, Workspace workspace) {
    this.stage = stage;
    this.workspace = workspace;
  }

  void markMerged(String path) {
    mergedPaths.add(path);
  }

  void recordRead(String path) throws IOException {
    mergedPaths.remove(path);
    if (!stage.containsPath(path)) {
      lastReadVersions.put(path, FileVersion.of(workspace.getRoot().resolve(path)));
    }
  }

  boolean isModifiedSinceRead(String path) throws IOException {
    if (mergedPaths.contains(path)) {
      return true;
    }
    FileVersion lastRead = lastReadVersions.get(path);
    return lastRead != null
        && !stage.containsPath(path)
        && !lastRead.hash().equals(FileVersion.of(workspace.getRoot().resolve(path)).hash());
  }

  List<String> detectConflicts() throws IOException {
    return verifyPaths(stage.getManifestEntries().keySet());
  }

  /**
   * Like {@link Stage#detectConflicts}, but examines only the newly staged files unless a watched
   * directory has reported an event. A write through another hard link or a memory mapping causes
   * no event, so a review or a publish must not rely on this method.
   */
  public List<String> pollConflicts() throws IOException {
    Path root = workspace.getRoot();
    if (!watcherRequested && stage.getManifestEntries().size() > MAX_UNWATCHED_FILE_COUNT) {
      watcherRequested = true;
      watcher =
          DirectoryWatcher.open(
              root, stage.getDirectory().resolve("save-watch"), /* reportsWrites= */ true);
    }
    if (watcher.isEmpty() || !Files.isDirectory(root)) {
      return detectConflicts();
    }
    boolean unchanged = watcher.get().pollUnchanged();
    FileStat rootStat = FileStat.of(root);
    if (!unchanged || !rootStat.equals(watchedRootStat)) {
      unverifiedPaths.addAll(stage.getManifestEntries().keySet());
      watchedRootStat = rootStat;
    }
    return verifyPaths(List.copyOf(unverifiedPaths));
  }

  void stopWatching() throws IOException {
    if (watcher.isPresent()) {
      watcher.get().close();
    }
  }

  /**
   * Watches the existing ancestors of {@code path}, outermost first, so that no change is missed.
   */
  private void watchAncestors(String path, Set<String> watchedDirectories) throws IOException {
    if (watcher.isEmpty() || watchedDirectories.contains(RelativePaths.getParent(path))) {
      return;
    }
    for (String ancestor :
        Stream.concat(Stream.of(""), RelativePaths.getAncestors(path).stream()).toList()) {
      Path directory = workspace.getRoot().resolve(ancestor);
      if (!FileTrees.isDirectory(directory)) {
        break;
      }
      watcher.get().watchDirectory(directory);
    }
    watchedDirectories.add(RelativePaths.getParent(path));
  }

  private List<String> verifyPaths(Collection<String> paths) throws IOException {
    if (!Files.isDirectory(workspace.getRoot())) {
      // Otherwise every staged deletion would be unstaged as already done.
      return List.of();
    }
    List<String> conflicts = new ArrayList<>();
    List<PathChange> obsolete = new ArrayList<>();
    Set<String> watchedDirectories = new HashSet<>();
    for (String path : paths) {
      PathChange change = requireNonNull(stage.getManifestEntries().get(path));
      watchAncestors(path, watchedDirectories);
      Path realPath = workspace.getRoot().resolve(change.path());
      FileTime changedAt =
          Files.exists(realPath, NOFOLLOW_LINKS)
              ? FileStat.of(realPath).changeTime()
              : FileTime.fromMillis(0);
      if (changedAt.equals(verifiedChangeTimes.get(change.path()))) {
        unverifiedPaths.remove(path);
        continue;
      }
      unverifiedPaths.add(path);
      FileVersion currentVersion =
          workspace.hasSymlinkAncestor(change.path())
              ? FileVersion.ABSENT
              : FileVersion.of(realPath);
      if (currentVersion.equals(change.before())) {
        verifiedChangeTimes.put(change.path(), changedAt);
        unverifiedPaths.remove(path);
      } else if (change.isNoOp() || currentVersion.equals(change.after())) {
        obsolete.add(change);
      } else {
        conflicts.add(change.path());
      }
    }
    stage.unstageChanges(obsolete);
    return List.copyOf(conflicts);
  }

  /** Makes {@link #detectConflicts} compare {@code path} with its base version again. */
  void invalidateVerification(String path) {
    if (stage.containsPath(path)) {
      unverifiedPaths.add(path);
    } else {
      unverifiedPaths.remove(path);
    }
    verifiedChangeTimes.remove(path);
  }

  /** Removes the recorded version of the unstaged {@code path}. */
  void removePath(String path) {
    lastReadVersions.remove(path);
  }
}
