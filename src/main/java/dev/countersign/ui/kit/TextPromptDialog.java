package dev.countersign.ui.kit;

import java.util.function.Consumer;
import javafx.fxml.FXML;
import javafx.scene.Parent;
import javafx.scene.control.Button;
import javafx.scene.control.Label;
import javafx.scene.control.TextField;

/**
 * Prompts for one line of text. If the handler throws, the dialog stays open and shows the error.
 */
public final class TextPromptDialog {
  /** Processes the entered text off the UI thread. */
  public interface InputHandler<T> {
    T handleInput(String text) throws Exception;
  }

  @FXML private Label titleLabel;
  @FXML private Label messageLabel;
  @FXML private TextField inputField;
  @FXML private Label errorLabel;
  @FXML private Button cancelButton;
  @FXML private Button confirmButton;

  private TextPromptDialog() {}

  /**
   * Shows the dialog.
   *
   * @param keyPrefix the prefix of the message keys {@code .title}, {@code .text} and {@code
   *     .action}
   */
  public static <T> void show(
      DialogHost dialogHost,
      String keyPrefix,
      String initialText,
      InputHandler<T> inputHandler,
      Consumer<T> callback) {
    var dialog = new TextPromptDialog();
    Parent view = FxmlViews.load("text-prompt-dialog.fxml", dialog);
    var backgroundTask = new BackgroundTask();
    dialog.titleLabel.setText(UiMessages.get(keyPrefix + ".title"));
    dialog.messageLabel.setText(UiMessages.get(keyPrefix + ".text"));
    dialog.inputField.setText(initialText);
    dialog.inputField.setAccessibleText(dialog.titleLabel.getText());
    dialog.inputField.setOnAction(_ -> dialog.confirmButton.fire());
    FxmlViews.bindOptionalText(dialog.errorLabel, backgroundTask.errorMessageProperty());
    dialog.cancelButton.setOnAction(_ -> dialogHost.close());
    dialog.confirmButton.setText(UiMessages.get(keyPrefix + ".action"));
    dialog
        .confirmButton
        .disableProperty()
        .bind(backgroundTask.busyProperty().or(dialog.inputField.textProperty().isEmpty()));
    dialog.confirmButton.setOnAction(_ -> {
      String enteredText = dialog.inputField.getText();
      backgroundTask.run(
          () -> inputHandler.handleInput(enteredText),
          result -> {
            dialogHost.close();
            callback.accept(result);
          });
    });
    dialogHost.show(view);
    dialog.inputField.requestFocus();
  }
}
