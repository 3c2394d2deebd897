package dev.countersign.workspace;

import dev.countersign.workspace.file.FileStat;
import dev.countersign.workspace.file.FileTrees;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The metadata of every real file that the required check can depend on. Two fingerprints are equal
 * if none of those files changed in between.
 */
public record WorkspaceFingerprint(Map<String, FileStat> statsByPath) {
  private static final Logger LOGGER = LoggerFactory.getLogger(WorkspaceFingerprint.class);

  /** Omits scratch files, and untracked logs, which a running server appends to continuously. */
  public static WorkspaceFingerprint of(Workspace workspace) throws IOException {
    Map<String, FileStat> statsByPath = new HashMap<>();
    ParallelTreeWalker.<Path, Map<String, FileStat>>walkTree(
        workspace.getRoot(),
        (directory, pendingDirectories) -> scanDirectory(workspace, directory, pendingDirectories),
        stats -> {
          statsByPath.putAll(stats);
          return true;
        });
    return new WorkspaceFingerprint(statsByPath);
  }

  private static Map<String, FileStat> scanDirectory(
      Workspace workspace, Path directory, List<Path> pendingDirectories) throws IOException {
    Map<String, FileStat> stats = new HashMap<>();
    for (Path entry : FileTrees.listEntriesOrEmpty(directory)) {
      String path = workspace.relativize(entry).orElseThrow();
      try {
        FileStat stat = FileStat.of(entry);
        if (entry.endsWith(".git") || workspace.isScratch(path, stat.isDirectory())) {
          continue;
        }
        if (stat.isDirectory()) {
          pendingDirectories.add(entry);
        } else if (!(path.endsWith(".log") || entry.endsWith("nohup.out"))
            || workspace.getIgnoreRules().isTracked(path)) {
          stats.put(path, stat);
        }
      } catch (FileSystemException e) {
        // The file is being replaced, or is unreadable.
        LOGGER.debug("Scanning a workspace entry failed", e);
      }
    }
    return stats;
  }

  /**
   * Returns the sorted paths that were added, modified or deleted between this fingerprint and
   * {@code other}.
   */
  public List<String> listChangedPaths(WorkspaceFingerprint other) {
    return Stream.concat(statsByPath.keySet().stream(), other.statsByPath.keySet().stream())
        .filter(path -> !Objects.equals(statsByPath.get(path), other.statsByPath.get(path)))
        .distinct()
        .sorted()
        .toList();
  }
}
