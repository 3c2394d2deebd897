package dev.countersign.ui.kit;

import javafx.animation.PauseTransition;
import javafx.beans.binding.Bindings;
import javafx.beans.property.SimpleBooleanProperty;
import javafx.scene.Node;
import javafx.scene.control.Button;
import javafx.scene.control.Label;
import javafx.scene.control.ProgressBar;
import javafx.scene.layout.HBox;
import javafx.scene.layout.VBox;
import javafx.util.Duration;

/**
 * Shows the progress, Cancel button and error of a task. Progress appears only after {@code
 * DISPLAY_DELAY}.
 */
public final class ProgressPane extends VBox {
  private static final Duration DISPLAY_DELAY = Duration.millis(250);

  public void addTask(CancellableTask task, String description) {
    var progressBar = new ProgressBar();

    progressBar.setAccessibleText(description);
    var cancelButton = new Button(UiMessages.get("cancel"));
    cancelButton.getStyleClass().addAll("small", "cancel-task");
    cancelButton.setOnAction(_ -> task.cancel());
    var row = new HBox(new Label(description), progressBar, cancelButton);
    row.getStyleClass().add("status-row");
    var delayElapsed = new SimpleBooleanProperty();
    var pause = new PauseTransition(DISPLAY_DELAY);
    pause.setOnFinished(_ -> delayElapsed.set(task.busyProperty().get()));
    task.busyProperty()
        .subscribe(_ -> {
          delayElapsed.set(false);
          pause.playFromStart();
        });
    // An indeterminate bar animates even when hidden, so its progress is 0 until it is displayed.
    progressBar
        .progressProperty()
        .bind(Bindings.when(delayElapsed).then(task.progressProperty()).otherwise(0));
    FxmlViews.bindVisibility(row, delayElapsed);
    Label errorLabel = FxmlViews.createLabel("", "error-message");
    errorLabel.setMaxWidth(Double.MAX_VALUE);
    FxmlViews.bindOptionalText(errorLabel, task.errorMessageProperty());
    getChildren().addAll(row, errorLabel);
    FxmlViews.bindVisibility(
        this,
        Bindings.createBooleanBinding(
            () -> getChildren().stream().anyMatch(Node::isVisible),
            getChildren().stream()
                .map(Node::visibleProperty)
                .toArray(javafx.beans.Observable[]::new)));
  }
}
