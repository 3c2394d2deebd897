package dev.countersign.ui.review;

import static java.util.stream.Collectors.toMap;

import dev.countersign.action.FileChange;
import dev.countersign.action.TaskEvent;
import dev.countersign.app.review.ChangeFingerprints;
import dev.countersign.app.review.ReviewProgress;
import dev.countersign.app.review.ReviewedVersion;
import dev.countersign.ui.diff.ReviewAnnotations;
import dev.countersign.ui.kit.BackgroundTask;
import dev.countersign.ui.kit.UiMessages;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import javafx.beans.property.ObjectProperty;
import javafx.beans.property.SimpleObjectProperty;
import javafx.beans.property.SimpleStringProperty;
import javafx.beans.property.StringProperty;
import org.jspecify.annotations.Nullable;

/** Stores the review's marks, rejections and comments with the stage, and restores them. */
final class ReviewProgressTracker {
  /** The staged files, by path, at the time when the user last sent feedback. */
  final ObjectProperty<Map<String, ReviewedVersion>> reviewedVersions =
      new SimpleObjectProperty<>(Map.of());

  final StringProperty errorMessage = new SimpleStringProperty("");

  private final ReviewAnnotations annotations;

  /** Null while no stage is attached, so that nothing is saved. */
  private @Nullable Path stageDirectory;

  ReviewProgressTracker(ReviewAnnotations annotations) {
    this.annotations = annotations;
    annotations.rejectedProperty().subscribe((_, _) -> saveProgress());
    annotations.getViewedMarks().fingerprintsProperty().subscribe((_, _) -> saveProgress());
    annotations.getComments().subscribe(this::saveProgress);
    reviewedVersions.subscribe((_, _) -> saveProgress());
  }

  /** Loads the progress of a different stage, and resets it when no file is staged. */
  void attachStage(TaskEvent.Staged staged) {
    Path directory = staged.stageDirectory();
    if (!Objects.equals(directory, stageDirectory)) {
      stageDirectory = null;
      errorMessage.set("");
      try {
        applyProgress(
            directory == null ? ReviewProgress.EMPTY : ReviewProgress.load(directory), staged);
      } catch (IOException e) {
        applyProgress(ReviewProgress.EMPTY, staged);
        errorMessage.set(UiMessages.get("review.progressNotLoaded", BackgroundTask.formatError(e)));
      }
      stageDirectory = directory;
    }
    if (staged.files().isEmpty()) {
      applyProgress(ReviewProgress.EMPTY, staged);
    }
  }

  /** Records {@code staged} as the baseline of "since my last review". */
  void markReviewed(TaskEvent.Staged staged) {
    Path directory = staged.stageDirectory();
    if (directory != null) {
      reviewedVersions.set(
          staged.files().stream()
              .collect(toMap(FileChange::path, file -> ReviewedVersion.of(directory, file))));
    }
  }

  private void applyProgress(ReviewProgress progress, TaskEvent.Staged staged) {
    Map<FileChange, Set<Integer>> rejections = new HashMap<>();
    for (FileChange file : ReviewFile.listStaged(staged).map(ReviewFile::file).toList()) {
      ReviewProgress.Rejection rejection = progress.rejections().get(file.path());
      if (rejection != null) {
        // The hunk indexes of another version are invalid, so the whole file is rejected.
        boolean unchanged = rejection.fingerprint().equals(ChangeFingerprints.computeForFile(file));
        rejections.put(file, unchanged ? rejection.hunks() : Set.of());
      }
    }
    annotations.restoreRejections(rejections);
    annotations.getViewedMarks().fingerprintsProperty().set(progress.viewed());
    annotations
        .getComments()
        .setAll(
            progress.comments().stream()
                .map(stored ->
                    new ReviewAnnotations.Comment(
                        stored.path(), stored.line(), stored.old(), stored.code(), stored.text()))
                .toList());
    reviewedVersions.set(progress.reviewed());
  }

  private void saveProgress() {
    if (stageDirectory == null) {
      return;
    }
    Map<String, ReviewProgress.Rejection> rejections = new HashMap<>();
    annotations
        .rejectedProperty()
        .get()
        .forEach((file, hunks) ->
            rejections.put(
                file.path(),
                new ReviewProgress.Rejection(ChangeFingerprints.computeForFile(file), hunks)));
    try {
      new ReviewProgress(
              ReviewProgress.FORMAT,
              annotations.getViewedMarks().fingerprintsProperty().get(),
              reviewedVersions.get(),
              rejections,
              annotations.getComments().stream()
                  .map(comment ->
                      new ReviewProgress.LineComment(
                          comment.path(),
                          comment.line(),
                          comment.old(),
                          comment.code(),
                          comment.text()))
                  .toList())
          .save(stageDirectory);
      errorMessage.set("");
    } catch (NoSuchFileException stageDeleted) {
      stageDirectory = null;
    } catch (IOException e) {
      errorMessage.set(UiMessages.get("review.progressNotSaved", BackgroundTask.formatError(e)));
    }
  }
}
