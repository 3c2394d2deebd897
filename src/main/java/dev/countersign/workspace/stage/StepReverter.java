package dev.countersign.workspace.stage;

import static java.util.stream.Collectors.toSet;

import dev.countersign.workspace.file.FileVersion;
import dev.countersign.workspace.file.PathChange;
import dev.countersign.workspace.file.RelativePaths;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Merges the inverse of one step's file changes with the present stage. */
public record StepReverter(Stage stage) {

  /** Returns the changes that revert {@code step}, without staging them. */
  public List<PathChange> computeInverse(int step) throws IOException, CheckpointException {
    stage.getCheckpoints().requireRestorable(step);
    Checkpoint checkpoint = stage.getCheckpoints().getStep(step);
    if (checkpoint.kind() == Checkpoint.Kind.MERGE) {
      throw new CheckpointException(
          "Step " + step + " merged your own saves. Edit those files in the workspace instead.");
    }
    List<PathChange> inverse = new ArrayList<>();
    List<String> conflicts = new ArrayList<>();
    for (PathChange change : checkpoint.changes()) {
      FileVersion current = stage.captureCurrentVersion(change.path());
      Optional<FileVersion> reverted =
          current.equals(change.after()) || current.equals(change.before())
              ? Optional.of(change.before())
              : new StageRebaser(stage, change.reverse(), current).computeCleanMerge();
      if (reverted.isEmpty()) {
        conflicts.add(change.path());
      } else if (!reverted.get().equals(current)) {
        inverse.add(new PathChange(change.path(), current, reverted.get()));
      }
    }
    Set<String> deletedPaths =
        inverse.stream()
            .filter(change -> !change.after().exists())
            .map(PathChange::path)
            .collect(toSet());
    for (PathChange change : inverse) {
      if (change.after().exists() && isObstructed(change.path(), deletedPaths)) {
        conflicts.add(change.path());
      }
    }
    if (!conflicts.isEmpty()) {
      throw new CheckpointException(
          "Reverting step "
              + step
              + " conflicts with later changes to "
              + String.join(", ", conflicts)
              + ". Nothing was changed.");
    }
    if (inverse.isEmpty()) {
      throw new CheckpointException("Step " + step + " has no staged file change left to revert.");
    }
    return inverse;
  }

  /** Whether a file that remains is an ancestor or a descendant of {@code path}. */
  private boolean isObstructed(String path, Set<String> deletedPaths) throws IOException {
    Path root = stage.getWorkspace().getRoot();
    for (String ancestor : RelativePaths.getAncestors(path)) {
      if (stage.captureCurrentVersion(ancestor).exists()) {
        return !deletedPaths.contains(ancestor);
      }
    }
    return stage.getView().isDirectory(root.resolve(path))
        && stage.getView().listFiles(root.resolve(path), _ -> true, Integer.MAX_VALUE).stream()
            .map(file -> stage.getWorkspace().relativize(file).orElseThrow())
            .anyMatch(file -> !deletedPaths.contains(file));
  }
}
