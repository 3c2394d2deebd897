package dev.countersign.workspace.stage;

import dev.countersign.workspace.diff.ThreeWayMerge;
import dev.countersign.workspace.file.BlobStore;
import dev.countersign.workspace.file.FileVersion;
import dev.countersign.workspace.file.PathChange;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Rebases a staged change onto the version that the user has saved since. */
public record StageRebaser(Stage stage, PathChange change, FileVersion saved) {
  /** Captures the current version of the real file. */
  public static StageRebaser of(Stage stage, PathChange change) throws IOException {
    return new StageRebaser(
        stage,
        change,
        stage.getWorkspace().hasSymlinkAncestor(change.path())
            ? FileVersion.ABSENT
            : stage.getBlobStore().capture(stage.getWorkspace().getRoot().resolve(change.path())));
  }

  /** Whether all three versions are regular files. */
  public boolean isLineMergeable() {
    return Stream.of(change.before(), saved, change.after())
        .allMatch(side -> side.kind() == FileVersion.Kind.FILE);
  }

  /** Returns the merged version without staging it, or empty if there is a conflict. */
  public Optional<FileVersion> computeCleanMerge() throws IOException {
    Optional<byte[]> merged = mergeLines().flatMap(ThreeWayMerge::getCleanResult);
    return merged.isPresent() ? Optional.of(storeMerged(merged.get())) : Optional.empty();
  }

  /** Returns whether the merge was clean. Otherwise the stage is unchanged. */
  public boolean tryMerge() throws IOException {
    Optional<FileVersion> merged = computeCleanMerge();
    if (merged.isPresent()) {
      stageMerged(merged.get());
    }
    return merged.isPresent();
  }

  /**
   * Retains each side in the conflicts with the given indexes. A file that cannot be merged by
   * lines is one conflict.
   */
  public void resolveConflicts(Set<Integer> keepSaved, Set<Integer> keepStaged) throws IOException {
    Optional<ThreeWayMerge> lineMerge = mergeLines();
    if (lineMerge.isPresent()) {
      stageMerged(storeMerged(lineMerge.get().resolveConflicts(keepSaved, keepStaged)));
    } else if (keepStaged.isEmpty()) {
      stage.unstageChanges(List.of(change));
    } else {
      stage.putChange(new PathChange(change.path(), saved, change.after()));
    }
  }

  private Optional<ThreeWayMerge> mergeLines() throws IOException {
    BlobStore blobs = stage.getBlobStore();
    return isLineMergeable()
        ? ThreeWayMerge.of(
            blobs.read(change.before()), blobs.read(saved), blobs.read(change.after()))
        : Optional.empty();
  }

  private FileVersion storeMerged(byte[] merged) throws IOException {
    int mode =
        change.before().mode() == change.after().mode() ? saved.mode() : change.after().mode();
    return stage.getBlobStore().put(merged, mode);
  }

  private void stageMerged(FileVersion merged) throws IOException {
    stage.putChange(new PathChange(change.path(), saved, merged));
    stage.getSaveDetector().markMerged(change.path());
  }
}
