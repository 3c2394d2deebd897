package dev.countersign.ui.diff;

import dev.countersign.action.FileChange;
import dev.countersign.app.review.ChangeFingerprints;
import dev.countersign.ui.kit.BackgroundTask;
import dev.countersign.workspace.diff.LineDiff;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import javafx.beans.property.ObjectProperty;
import javafx.beans.property.SimpleObjectProperty;

/** The files and hunks that the user has viewed. A mark is a fingerprint, so a change voids it. */
public final class ViewedMarks {
  /** The fingerprints of each path's viewed version and viewed hunks. */
  private final ObjectProperty<Map<String, Set<String>>> fingerprints =
      new SimpleObjectProperty<>(Map.of());

  public ObjectProperty<Map<String, Set<String>>> fingerprintsProperty() {
    return fingerprints;
  }

  Set<String> getFingerprints(FileChange file) {
    return fingerprints.get().getOrDefault(file.path(), Set.of());
  }

  public boolean isViewed(FileChange file) {
    return getFingerprints(file).contains(ChangeFingerprints.computeForFile(file));
  }

  /** Marks or unmarks {@code file} with all of its hunks. */
  public void setViewed(FileChange file, boolean viewed) {
    putFingerprints(file, viewed ? Set.of(ChangeFingerprints.computeForFile(file)) : Set.of());
    if (viewed) {
      new BackgroundTask()
          .run(
              () -> ChangeFingerprints.computeForHunks(LineDiff.of(file.before(), file.after())),
              hunks -> {
                if (isViewed(file)) {
                  putHunks(file, hunks, new HashSet<>(hunks));
                }
              });
    }
  }

  /** Toggles one of {@code hunks}, which are the fingerprints of all hunks of {@code file}. */
  void toggleHunk(FileChange file, List<String> hunks, int hunkIndex) {
    Set<String> viewedHunks = new HashSet<>(hunks);
    if (!isViewed(file)) {
      viewedHunks.retainAll(getFingerprints(file));
    }
    if (!viewedHunks.remove(hunks.get(hunkIndex))) {
      viewedHunks.add(hunks.get(hunkIndex));
    }
    putHunks(file, hunks, viewedHunks);
  }

  private void putHunks(FileChange file, List<String> hunks, Set<String> viewedHunks) {
    if (viewedHunks.containsAll(hunks)) {
      viewedHunks.add(ChangeFingerprints.computeForFile(file));
    }
    putFingerprints(file, viewedHunks);
  }

  private void putFingerprints(FileChange file, Set<String> fileFingerprints) {
    Map<String, Set<String>> updated = new HashMap<>(fingerprints.get());
    updated.compute(file.path(), (_, _) -> fileFingerprints.isEmpty() ? null : fileFingerprints);
    fingerprints.set(updated);
  }
}
