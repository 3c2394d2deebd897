package dev.countersign.ui.review;

import dev.countersign.ui.kit.FxmlViews;
import dev.countersign.ui.kit.UiMessages;
import java.util.List;
import javafx.beans.binding.Bindings;
import javafx.fxml.FXML;
import javafx.scene.Parent;
import javafx.scene.control.CheckBox;
import javafx.scene.control.Label;
import javafx.scene.layout.Priority;
import javafx.scene.layout.VBox;

/** Binds the left side of the review: the viewed count, the filter and the file tree. */
final class FilesController {
  private final ReviewViewModel review;
  private final FileTree fileTree;

  @FXML private VBox root;
  @FXML private Label progressLabel;
  @FXML private CheckBox sinceReviewCheckBox;

  private FilesController(ReviewViewModel review, FileTree fileTree) {
    this.review = review;
    this.fileTree = fileTree;
  }

  static Parent load(ReviewViewModel review, FileTree fileTree) {
    return FxmlViews.load("files.fxml", new FilesController(review, fileTree));
  }

  @FXML
  void initialize() {
    VBox.setVgrow(fileTree, Priority.ALWAYS);
    root.getChildren().add(fileTree);
    progressLabel
        .textProperty()
        .bind(
            Bindings.createStringBinding(
                this::formatProgress,
                review.entries,
                review.annotations.getViewedMarks().fingerprintsProperty()));
    IncrementalReview incremental = review.incremental;
    FxmlViews.bindVisibility(sinceReviewCheckBox, incremental.files.isNotNull());
    sinceReviewCheckBox.selectedProperty().bindBidirectional(incremental.enabled);
    incremental.files.subscribe(files ->
        sinceReviewCheckBox.setText(
            UiMessages.get("review.sinceReview", files == null ? 0 : files.size())));
  }

  private String formatProgress() {
    List<ReviewFile> staged =
        review.entries.get().stream()
            .filter(entry -> entry.group() == ReviewFile.Group.STAGED)
            .toList();
    return staged.isEmpty()
        ? UiMessages.get("review.files")
        : UiMessages.get(
            "review.viewedCount",
            staged.stream().filter(review.fileList::isViewed).count(),
            staged.size());
  }
}
