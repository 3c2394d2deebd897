package dev.countersign.workspace.stage;

import dev.countersign.platform.PortablePaths;
import dev.countersign.workspace.Workspace;
import dev.countersign.workspace.file.FileTrees;
import dev.countersign.workspace.file.PathChange;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.stream.Stream;

/** Files that a stage retains for later commands and never publishes. */
public final class ScratchFiles {
  private ScratchFiles() {}

  /** Returns the outermost scratch paths. */
  public static List<String> listScratchPaths(Stage stage) throws IOException {
    OverlayLayer layer = stage.getLayer();
    Workspace workspace = stage.getWorkspace();
    SortedSet<String> scratchPaths = new TreeSet<>();
    Deque<Path> pending = new ArrayDeque<>(FileTrees.listEntries(layer.getDirectory()));
    while (!pending.isEmpty()) {
      Path entry = pending.pop();
      String path = PortablePaths.of(layer.getDirectory().relativize(entry));
      boolean isDirectory = FileTrees.isDirectory(entry);
      if (isDirectory && (stage.containsDescendant(path) || !workspace.isScratch(path, true))) {
        FileTrees.grantOwnerAccess(entry);
        pending.addAll(FileTrees.listEntries(entry));
      } else if (!stage.containsPath(path)
          && !entry.endsWith(".git")
          && layer.lookUpPath(path) == OverlayLayer.LookupResult.PRESENT
          && workspace.isScratch(path, isDirectory)) {
        scratchPaths.add(isDirectory ? path + "/" : path);
      }
    }
    return List.copyOf(scratchPaths);
  }

  /**
   * Stages the files and links under the scratch {@code path}. Stages nothing if {@code maxFiles}
   * or {@code maxBytes} is exceeded.
   */
  public static List<PathChange> promoteFiles(Stage stage, String path, int maxFiles, long maxBytes)
      throws IOException {
    if (!listScratchPaths(stage).contains(path)) {
      return List.of();
    }
    List<Path> files;
    try (Stream<Path> entries =
        Files.find(
            stage.getLayer().getDirectory().resolve(path),
            Integer.MAX_VALUE,
            (_, entry) -> entry.isRegularFile() || entry.isSymbolicLink())) {
      files = entries.limit(Math.max(0, maxFiles) + 1L).toList();
    }
    List<PathChange> changes = new ArrayList<>();
    for (Path file : files) {
      String name = PortablePaths.of(stage.getLayer().getDirectory().relativize(file));
      if (files.size() <= maxFiles
          && stage.getLayer().lookUpPath(name) != OverlayLayer.LookupResult.PRESENT) {
        continue;
      }
      if (files.size() > maxFiles
          || FileTrees.stat(file).orElseThrow().size() > maxBytes
          || stage.getWorkspace().hasSymlinkAncestor(name)) {
        return List.of();
      }
      changes.add(
          new PathChange(
              name,
              stage.getBlobStore().capture(stage.getWorkspace().getRoot().resolve(name)),
              stage.getBlobStore().capture(file)));
    }
    changes.removeIf(PathChange::isNoOp);
    stage.recordChanges(changes);
    return List.copyOf(changes);
  }

  /** Reverts a promotion. */
  public static void demoteFiles(Stage stage, List<PathChange> promoted) throws IOException {
    stage.removeFromManifest(promoted);
  }
}
