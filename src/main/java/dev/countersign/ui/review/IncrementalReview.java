package dev.countersign.ui.review;

import dev.countersign.action.FileChange;
import dev.countersign.action.TaskEvent;
import dev.countersign.app.review.ReviewedVersion;
import dev.countersign.ui.kit.BackgroundTask;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import javafx.beans.property.BooleanProperty;
import javafx.beans.property.ObjectProperty;
import javafx.beans.property.SimpleBooleanProperty;
import javafx.beans.property.SimpleObjectProperty;
import javafx.beans.value.ObservableValue;
import org.jspecify.annotations.Nullable;

/** The filter "since my last review": what changed after the user last sent feedback. */
final class IncrementalReview {
  final BooleanProperty enabled = new SimpleBooleanProperty();
  final BackgroundTask compareTask = new BackgroundTask();

  /** The files that changed, each with its incremental diff; null if there is no earlier review. */
  final ObjectProperty<@Nullable List<ReviewFile>> files = new SimpleObjectProperty<>();

  IncrementalReview(
      ObservableValue<TaskEvent.Staged> staged,
      ObservableValue<Map<String, ReviewedVersion>> reviewedVersions) {
    staged.subscribe((_, _) -> updateFiles(staged.getValue(), reviewedVersions.getValue()));
    reviewedVersions.subscribe(
        (_, _) -> updateFiles(staged.getValue(), reviewedVersions.getValue()));
  }

  void toggleFilter() {
    enabled.set(!enabled.get() && files.get() != null);
  }

  private void updateFiles(TaskEvent.Staged staged, Map<String, ReviewedVersion> reviewed) {
    Path directory = staged.stageDirectory();
    if (reviewed.isEmpty() || directory == null) {
      compareTask.run(List::of, _ -> {});
      enabled.set(false);
      files.set(null);
    } else {
      compareTask.run(() -> compareFiles(directory, staged, reviewed), files::set);
    }
  }

  private static List<ReviewFile> compareFiles(
      Path directory, TaskEvent.Staged staged, Map<String, ReviewedVersion> reviewed)
      throws IOException {
    Map<String, ReviewedVersion> unstaged = new TreeMap<>(reviewed);
    Set<String> unchangedPaths = new HashSet<>();
    for (FileChange file : staged.files()) {
      if (ReviewedVersion.of(directory, file).equals(unstaged.remove(file.path()))) {
        unchangedPaths.add(file.path());
      }
    }
    List<ReviewFile> changed = new ArrayList<>();
    for (ReviewFile entry : ReviewFile.listStaged(staged).toList()) {
      ReviewedVersion version = reviewed.get(entry.file().path());
      boolean sourceChanged =
          entry.renameSource() != null && !unchangedPaths.contains(entry.renameSource().path());
      if (version == null || sourceChanged) {
        changed.add(entry);
      } else if (!unchangedPaths.contains(entry.file().path())) {
        changed.add(
            version.compareWith(directory, entry.file()).map(entry::withIncrement).orElse(entry));
      }
    }
    for (Map.Entry<String, ReviewedVersion> version : unstaged.entrySet()) {
      version
          .getValue()
          .compareWithOriginal(directory, version.getKey())
          .ifPresent(change -> changed.add(new ReviewFile(ReviewFile.Group.REVERTED, change)));
    }
    return changed;
  }
}
