package dev.countersign.ui.review;

import dev.countersign.action.EnumNames;
import dev.countersign.action.TextSanitizer;
import dev.countersign.app.publish.PostPublishStatus;
import dev.countersign.app.workspace.WorkspaceService;
import dev.countersign.ui.kit.BackgroundTask;
import dev.countersign.ui.kit.ButtonActivationDelay;
import dev.countersign.ui.kit.DialogHost;
import dev.countersign.ui.kit.FxmlViews;
import dev.countersign.ui.kit.UiMessages;
import javafx.beans.property.SimpleStringProperty;
import javafx.fxml.FXML;
import javafx.scene.Parent;
import javafx.scene.control.Button;
import javafx.scene.control.Label;
import javafx.scene.control.ListView;
import javafx.scene.control.OverrunStyle;
import javafx.scene.control.cell.TextFieldListCell;

/** Previews the effect of an undo on each file and performs it. */
final class UndoDialog {
  @FXML private ListView<String> fileList;
  @FXML private Label conflictLabel;
  @FXML private Label errorLabel;
  @FXML private Button cancelButton;
  @FXML private Button confirmButton;

  private UndoDialog() {}

  static void show(
      DialogHost dialogHost,
      WorkspaceService workspace,
      PostPublishStatus publishStatus,
      Runnable callback) {
    var dialog = new UndoDialog();
    Parent view = FxmlViews.load("undo-dialog.fxml", dialog);
    var backgroundTask = new BackgroundTask();
    publishStatus.published().stream()
        .map(PostPublishStatus.FileStatus::file)
        .map(file ->
            TextSanitizer.sanitizeLine(
                UiMessages.get(
                    "undo." + EnumNames.of(file.status()),
                    file.path(),
                    file.removed(),
                    file.added())))
        .forEach(dialog.fileList.getItems()::add);
    dialog.fileList.setCellFactory(_ -> {
      var cell = new TextFieldListCell<String>();
      cell.setPrefWidth(0);
      cell.setTextOverrun(OverrunStyle.CENTER_ELLIPSIS);
      return cell;
    });
    dialog.fileList.setPrefHeight(
        Math.min(publishStatus.published().size(), 15) * dialog.fileList.getFixedCellSize() + 4);
    FxmlViews.bindOptionalText(
        dialog.conflictLabel,
        new SimpleStringProperty(
            publishStatus.modifiedSincePublish().isEmpty()
                ? ""
                : TextSanitizer.sanitizeLine(
                    UiMessages.get(
                        "undo.blocked", String.join(", ", publishStatus.modifiedSincePublish())))));
    FxmlViews.bindOptionalText(dialog.errorLabel, backgroundTask.errorMessageProperty());
    dialog.cancelButton.setOnAction(_ -> dialogHost.close());
    dialog
        .confirmButton
        .disableProperty()
        .bind(
            backgroundTask
                .busyProperty()
                .or(new ButtonActivationDelay(dialog.confirmButton).elapsedProperty().not()));
    dialog.confirmButton.setOnAction(_ ->
        backgroundTask.run(
            () -> {
              workspace.undoPublish(publishStatus.publish());
              return publishStatus;
            },
            _ -> {
              dialogHost.close();
              callback.run();
            }));
    dialogHost.show(view);
  }
}
