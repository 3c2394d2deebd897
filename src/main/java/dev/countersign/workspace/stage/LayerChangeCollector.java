package dev.countersign.workspace.stage;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.countersign.platform.PortablePaths;
import dev.countersign.workspace.OutputDirectories;
import dev.countersign.workspace.Workspace;
import dev.countersign.workspace.file.FileStat;
import dev.countersign.workspace.file.FileTrees;
import dev.countersign.workspace.file.FileVersion;
import dev.countersign.workspace.file.PathChange;
import dev.countersign.workspace.file.RelativePaths;
import dev.countersign.workspace.stage.CommandLayer.UnstageableWriteException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;

/** Scans the upper directory of a {@link CommandLayer} for changes relative to the stage. */
final class LayerChangeCollector {
  private final Stage stage;
  private final Workspace workspace;
  private final OverlayLayer upper;
  private final Set<String> nestedWorkTrees = new TreeSet<>();
  private final List<String> writtenPaths = new ArrayList<>();
  private final List<String> installedDirectories = new ArrayList<>();
  private final List<String> directoryModeChanges = new ArrayList<>();
  private final Map<String, String> unstageableReasons = new LinkedHashMap<>();

  LayerChangeCollector(Stage stage, Workspace workspace, OverlayLayer upper) {
    this.stage = stage;
    this.workspace = workspace;
    this.upper = upper;
  }

  Set<String> getNestedWorkTrees() {
    return nestedWorkTrees;
  }

  List<String> getInstalledDirectories() {
    return installedDirectories;
  }

  List<String> getDirectoryModeChanges() {
    return directoryModeChanges;
  }

  Map<String, String> getUnstageableReasons() {
    return unstageableReasons;
  }

  /**
   * Returns the changes that can be staged, and records why the other paths cannot.
   *
   * @param creationTime the layer's creation time by the file system's clock
   * @param initialFileFilter tests whether a real file existed when the process started
   */
  List<PathChange> collectChanges(
      Set<String> explicitPaths,
      long maxFileBytes,
      int maxFiles,
      FileTime creationTime,
      Predicate<String> initialFileFilter)
      throws IOException, UnstageableWriteException {
    scanDirectory("", false, explicitPaths);
    for (String path : List.copyOf(directoryModeChanges)) {
      // The difference may be the developer's own change during the command.
      if (FileStat.of(workspace.getRoot().resolve(path)).changeTime().compareTo(creationTime)
          >= 0) {
        directoryModeChanges.remove(path);
      }
    }
    if (writtenPaths.size() > maxFiles) {
      throw new UnstageableWriteException(
          "it wrote "
              + writtenPaths.size()
              + " files that are not ignored, and limits.max_files_changed is "
              + maxFiles
              + ". Put output in an ignored directory or in /tmp");
    }
    List<PathChange> steps = new ArrayList<>();
    for (String path : writtenPaths) {
      Path realFile = workspace.getRoot().resolve(path);
      Path file = upper.getDirectory().resolve(path);
      boolean present = upper.lookUpPath(path) == OverlayLayer.LookupResult.PRESENT;
      if (present && Files.isRegularFile(file, NOFOLLOW_LINKS)) {
        if (Files.size(file) > maxFileBytes) {
          unstageableReasons.put(
              path, path + " is larger than limits.max_file_kb (" + maxFileBytes / 1024 + ")");
          continue;
        }
        FileTrees.setMode(file, FileTrees.getMode(file) | 0400);
      }
      FileVersion before = stage.captureCurrentVersion(path);
      FileVersion after = present ? stage.getBlobStore().capture(file) : FileVersion.ABSENT;
      if (!stage.containsPath(path)
          && FileTrees.stat(realFile).filter(entry -> !entry.isDirectory()).isPresent()
          && FileStat.of(realFile).changeTime().compareTo(creationTime) >= 0) {
        unstageableReasons.put(
            path, "the developer saved " + path + " while it ran. Read the file again");
        continue;
      }
      if (after.exists()
          && !stage.containsPath(path)
          && FileTrees.stat(realFile).isEmpty()
          && initialFileFilter.test(path)) {
        unstageableReasons.put(
            path,
            "the developer renamed or deleted " + path + " while it ran. List the files again");
        continue;
      }
      if (before.kind() == FileVersion.Kind.FILE
          && after.kind() == FileVersion.Kind.FILE
          && !before.hash().equals(after.hash())
          && before.isExecutable() == after.isExecutable()) {
        // Programs that replace a file apply their umask, so the previous mode is restored.
        after = after.withMode(before.mode());
        FileTrees.setMode(file, before.mode());
      }
      if (before.kind() != FileVersion.Kind.SPECIAL && (before.exists() || after.exists())) {
        steps.add(new PathChange(path, before, after));
      }
    }
    return steps;
  }

  private void scanDirectory(String parent, boolean replaced, Set<String> explicitPaths)
      throws IOException, UnstageableWriteException {
    Path directory = upper.getDirectory().resolve(parent);
    FileTrees.grantOwnerAccess(directory);
    boolean opaque = replaced || OverlayMarkers.isOpaque(directory);
    if (opaque) {
      for (Path previousEntry :
          stage.getView().listDirectory(workspace.getRoot().resolve(parent))) {
        if (!Files.exists(directory.resolve(previousEntry.getFileName()), NOFOLLOW_LINKS)) {
          collectRemoved(previousEntry);
        }
      }
    }
    for (Path entry : FileTrees.listEntries(directory)) {
      String name = entry.getFileName().toString();
      String writtenPath = RelativePaths.join(parent, name);
      if (!upper.getDirectory().resolve(writtenPath).equals(entry)) {
        throw new UnstageableWriteException("the name of " + writtenPath + " is not UTF-8");
      }
      Path before = stage.getView().canonicalizeCase(workspace.getRoot().resolve(writtenPath));
      String path = workspace.relativize(before).orElseThrow();
      if (!path.equals(writtenPath)
          && Files.notExists(upper.getDirectory().resolve(path), NOFOLLOW_LINKS)) {
        throw new UnstageableWriteException(
            "this disk takes " + writtenPath + " for " + path + ". Use that spelling");
      }
      if (PortablePaths.isAmbiguous(name) && isStageable(before, false)) {
        throw new UnstageableWriteException("Windows would take " + path + " for another file");
      }
      if (!FileTrees.isDirectory(entry)) {
        if (stage.getView().isDirectory(before)) {
          collectRemoved(before);
        }
        if (explicitPaths.contains(path) || isStageable(before, false)) {
          writtenPaths.add(path);
        }
        continue;
      }
      if (!stage.getView().isDirectory(before) && stage.getView().stat(before).isPresent()) {
        collectRemoved(before);
      }
      if (name.equals(".git")) {
        nestedWorkTrees.add(parent);
      }
      if (isStageable(before, true)
          || explicitPaths.stream().anyMatch(file -> RelativePaths.isWithin(file, path))) {
        scanDirectory(path, opaque, explicitPaths);
        // A directory that was deleted and recreated, as by git stash, keeps its real mode.
        if (FileTrees.isDirectory(before)
            && stage.getView().isDirectory(before)
            && (FileTrees.getMode(stage.getView().findBackingPath(before).orElseThrow()) | 0700)
                != FileTrees.getMode(entry)
            && !opaque
            && !OverlayMarkers.isOpaque(entry)) {
          directoryModeChanges.add(path);
        }
      } else if (OutputDirectories.isDependencyDirectory(name)) {
        installedDirectories.add(path);
      }
    }
  }

  private void collectRemoved(Path path) throws IOException {
    for (Path file :
        stage
            .getView()
            .listFiles(path, directory -> isStageable(directory, true), Integer.MAX_VALUE)) {
      if (isStageable(file, false)) {
        writtenPaths.add(workspace.relativize(file).orElseThrow());
      }
    }
  }

  private boolean isStageable(Path absolute, boolean isDirectory) {
    String path = workspace.relativize(absolute).orElseThrow();
    return stage.containsPath(path)
        || stage.containsDescendant(path)
        || !workspace.isScratch(path, isDirectory);
  }
}
