package dev.countersign.ui.kit;

import javafx.fxml.FXML;
import javafx.scene.Parent;
import javafx.scene.control.Button;
import javafx.scene.control.Label;

/** Asks for confirmation of a destructive action. */
public final class ConfirmDialog {
  @FXML private Label titleLabel;
  @FXML private Label messageLabel;
  @FXML private Button cancelButton;
  @FXML private Button confirmButton;

  private ConfirmDialog() {}

  public static void show(
      DialogHost dialogHost, String title, String text, String confirmText, Runnable onConfirm) {
    var dialog = new ConfirmDialog();
    Parent view = FxmlViews.load("confirm-dialog.fxml", dialog);
    dialog.titleLabel.setText(title);
    dialog.messageLabel.setText(text);
    dialog.confirmButton.setText(confirmText);
    dialog.cancelButton.setOnAction(_ -> dialogHost.close());
    dialog.confirmButton.setOnAction(_ -> {
      dialogHost.close();
      onConfirm.run();
    });
    dialogHost.show(view);
  }
}
