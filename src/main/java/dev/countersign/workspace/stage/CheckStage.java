package dev.countersign.workspace.stage;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.countersign.workspace.OutputDirectories;
import dev.countersign.workspace.file.DirectoryModeChange;
import dev.countersign.workspace.file.FileTrees;
import dev.countersign.workspace.file.PathChange;
import dev.countersign.workspace.file.RelativePaths;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** The required check's view of a stage: the changes to publish and the approved installs. */
public record CheckStage(Stage stage) {
  private static final Path REPORT_DIRECTORY = WorkspaceView.TMP.resolve("check-output");

  /**
   * Creates the layer for one run of the check.
   *
   * @param staged the visible changes; empty for the unmodified workspace
   * @param emptyDirectories the build output directories, which start empty
   */
  public CommandLayer createCommandLayer(List<PathChange> staged, List<String> emptyDirectories)
      throws IOException {
    Path checkDirectory = stage.getDirectory().resolve("check");
    FileTrees.deleteRecursively(checkDirectory);
    var published =
        new OverlayLayer(
            Files.createDirectories(checkDirectory.resolve("layer")),
            stage.getWorkspace().getRoot());
    for (String output : emptyDirectories) {
      published.hidePath(output);
    }
    Set<String> paths = staged.stream().map(PathChange::path).collect(Collectors.toSet());
    for (String removed : stage.getView().findRemovedDirectories(staged)) {
      if (!survivesPublish(removed, paths)) {
        published.hidePath(removed);
      }
    }
    published.applyChanges(staged, stage.getBlobStore());
    for (DirectoryModeChange change : new StagedDirectoryModes(stage).listChanges()) {
      if (published.lookUpPath(change.path()) == OverlayLayer.LookupResult.INHERITED) {
        Files.createDirectory(published.prepareEntry(change.path()));
      }
      Path directory = published.getDirectory().resolve(change.path());
      if (published.lookUpPath(change.path()) == OverlayLayer.LookupResult.PRESENT
          && FileTrees.isDirectory(directory)) {
        FileTrees.setMode(directory, change.after());
      }
    }
    return new CommandLayer(stage, List.of(new InstallLayer(stage).getLayer(), published));
  }

  /** Whether the directory {@code removed} contains a real file that is not in {@code staged}. */
  private boolean survivesPublish(String removed, Set<String> staged) throws IOException {
    return WorkspaceView.ofRealFileSystem(stage.getWorkspace())
        .listFiles(stage.getWorkspace().getRoot().resolve(removed), _ -> true, Integer.MAX_VALUE)
        .stream()
        .map(file -> stage.getWorkspace().relativize(file).orElseThrow())
        .anyMatch(path -> !staged.contains(path) && !stage.getWorkspace().isScratch(path, false));
  }

  /**
   * Keeps what a failed check wrote to {@code layer}, so that the agent reads its reports and not
   * older ones. Ignored output becomes scratch.
   *
   * @return the paths in the private {@code /tmp} of the other written files, which cannot be
   *     scratch
   */
  public List<Path> retainOutput(CommandLayer layer) throws IOException {
    Path reportDirectory = stage.getView().findBackingPath(REPORT_DIRECTORY).orElseThrow();
    FileTrees.deleteRecursively(reportDirectory);
    List<Path> relocated = new ArrayList<>();
    retainEntries(layer.getUpperDirectory(), "", reportDirectory, relocated);
    return relocated;
  }

  private void retainEntries(
      Path upper, String directory, Path reportDirectory, List<Path> relocated) throws IOException {
    FileTrees.grantOwnerAccess(upper.resolve(directory));
    for (Path entry : FileTrees.listEntries(upper.resolve(directory))) {
      String name = entry.getFileName().toString();
      String path = RelativePaths.join(directory, name);
      boolean isDirectory = FileTrees.isDirectory(entry);
      if (name.equals(".git")
          || OutputDirectories.isDependencyDirectory(name)
          || !upper.resolve(path).equals(entry)) {
        continue;
      }
      // A build directory started empty, so it replaces the older one together with its reports.
      boolean movable =
          isDirectory
              ? OutputDirectories.isBuildDirectory(name)
              : Files.isRegularFile(entry, NOFOLLOW_LINKS);
      if (movable && canBeScratch(path, isDirectory)) {
        if (isDirectory) {
          FileTrees.grantOwnerAccess(entry);
        }
        stage.getLayer().moveEntry(Path.of(path), entry);
      } else if (isDirectory) {
        retainEntries(upper, path, reportDirectory, relocated);
      } else if (movable) {
        Files.createDirectories(reportDirectory.resolve(directory));
        FileTrees.moveAtomically(entry, reportDirectory.resolve(path));
        relocated.add(REPORT_DIRECTORY.resolve(path));
      }
    }
  }

  private boolean canBeScratch(String path, boolean isDirectory) {
    return stage.getWorkspace().isScratch(path, isDirectory)
        && !stage.containsDescendant(path)
        && RelativePaths.getAncestors(path + "/").stream().noneMatch(stage::containsPath)
        && !stage.getWorkspace().hasSymlinkAncestor(path);
  }
}
