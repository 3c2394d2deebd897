package dev.countersign.workspace.stage;

import dev.countersign.workspace.diff.LineDiff;
import dev.countersign.workspace.file.BlobStore;
import dev.countersign.workspace.file.FileVersion;
import dev.countersign.workspace.file.PathChange;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.eclipse.jgit.diff.Edit;
import org.jspecify.annotations.Nullable;

/** Finds the step that wrote each hunk of a staged file. Thread-safe. */
public record HunkAttribution(Stage stage) {

  /**
   * Returns, for each hunk of {@code diff}, the last step that wrote into it. The list is empty if
   * no step changed {@code path}.
   *
   * @param diff the comparison of the base version with the staged version
   */
  public List<Integer> findHunkSteps(String path, LineDiff diff) throws IOException {
    // Key 2n is the gap before line n, where a step deleted lines; key 2n+1 is line n.
    NavigableMap<Integer, Integer> stepsByOffset = new TreeMap<>();
    int lastStep = -1;
    for (Checkpoint checkpoint : listAncestry()) {
      for (PathChange change : checkpoint.changes()) {
        if (change.path().equals(path)) {
          List<Edit> edits =
              LineDiff.of(findBlob(change.before()), findBlob(change.after())).listEdits();
          stepsByOffset = shiftOffsets(stepsByOffset, edits);
          if (checkpoint.kind() != Checkpoint.Kind.MERGE) {
            lastStep = checkpoint.step();
            markEdits(stepsByOffset, edits, lastStep);
          }
        }
      }
    }
    List<Integer> hunkSteps = new ArrayList<>();
    for (Edit hunk : lastStep < 0 ? List.<Edit>of() : diff.listEdits()) {
      hunkSteps.add(
          stepsByOffset
              .subMap(2 * hunk.getBeginB(), true, 2 * hunk.getEndB(), true)
              .values()
              .stream()
              .max(Integer::compare)
              .orElse(lastStep));
    }
    return hunkSteps;
  }

  /** Returns the steps that lead to the present state, oldest first, without the rewinds. */
  private List<Checkpoint> listAncestry() {
    List<Checkpoint> steps = stage.getCheckpoints().listSteps();
    List<Checkpoint> ancestry = new ArrayList<>();
    for (int step = steps.size() - 1; step >= 0; step = steps.get(step).parentStep()) {
      if (steps.get(step).kind() != Checkpoint.Kind.REWIND) {
        ancestry.add(steps.get(step));
      }
    }
    return ancestry.reversed();
  }

  /** Maps the offsets to the new version, and drops those that {@code edits} replace. */
  private static NavigableMap<Integer, Integer> shiftOffsets(
      NavigableMap<Integer, Integer> stepsByOffset, List<Edit> edits) {
    NavigableMap<Integer, Integer> shifted = new TreeMap<>();
    int start = 0;
    for (Edit edit : edits) {
      int shift = 2 * (edit.getBeginB() - edit.getBeginA());
      stepsByOffset
          .subMap(start, true, 2 * edit.getBeginA(), true)
          .forEach((offset, step) -> shifted.put(offset + shift, step));
      start = 2 * edit.getEndA();
    }
    int shift = edits.isEmpty() ? 0 : 2 * (edits.getLast().getEndB() - edits.getLast().getEndA());
    stepsByOffset.tailMap(start).forEach((offset, step) -> shifted.put(offset + shift, step));
    return shifted;
  }

  private static void markEdits(
      NavigableMap<Integer, Integer> stepsByOffset, List<Edit> edits, int step) {
    for (Edit edit : edits) {
      if (edit.getLengthB() == 0) {
        stepsByOffset.put(2 * edit.getBeginB(), step);
      }
      for (int line = edit.getBeginB(); line < edit.getEndB(); line++) {
        stepsByOffset.put(2 * line + 1, step);
      }
    }
  }

  private @Nullable Path findBlob(FileVersion version) {
    BlobStore blobs = stage.getBlobStore();
    return version.hash().isEmpty() ? null : blobs.getBlobPath(version);
  }
}
