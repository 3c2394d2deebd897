package dev.countersign.ui.review;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.countersign.action.FileChange;
import dev.countersign.action.ReviewAction;
import dev.countersign.action.TextSanitizer;
import dev.countersign.app.error.UsageException;
import dev.countersign.ui.kit.BackgroundTask;
import dev.countersign.ui.kit.ControlFactory;
import dev.countersign.ui.kit.DialogHost;
import dev.countersign.ui.kit.FxmlViews;
import dev.countersign.ui.kit.UiMessages;
import dev.countersign.workspace.diff.LineDiff;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.Consumer;
import javafx.fxml.FXML;
import javafx.scene.Parent;
import javafx.scene.control.Button;
import javafx.scene.control.Label;
import javafx.scene.control.TextArea;
import javafx.scene.text.Text;
import org.apache.commons.lang3.StringUtils;

/** Edits the staged version of a file. */
final class EditDialog {
  /** A TextArea lays out its entire content, so the file size is limited. */
  private static final long MAX_BYTES = 300_000;

  private static final int CONTEXT_LINE_COUNT = 10;

  @FXML private Label titleLabel;
  @FXML private TextArea editorArea;
  @FXML private Label errorLabel;
  @FXML private Button cancelButton;
  @FXML private Button saveButton;

  private EditDialog() {}

  static void show(
      DialogHost dialogHost, FileChange file, int lineNumber, Consumer<ReviewAction> callback) {
    var dialog = new EditDialog();
    Parent view = FxmlViews.load("edit-dialog.fxml", dialog);
    var loadTask = new BackgroundTask();
    dialog.titleLabel.setText(
        UiMessages.get("edit.title", TextSanitizer.sanitizeLine(file.path())));
    FxmlViews.bindOptionalText(dialog.errorLabel, loadTask.errorMessageProperty());
    dialog.cancelButton.setOnAction(_ -> dialogHost.close());
    loadTask.run(
        () -> readStagedText(file),
        text -> {
          dialog.editorArea.setText(text);
          // TextArea strips carriage returns and other control characters, so the edit is computed
          // against its text.
          String initialText = dialog.editorArea.getText();
          dialog.editorArea.setDisable(false);
          dialog.editorArea.requestFocus();
          view.applyCss();
          view.layout();
          dialog.editorArea.positionCaret(
              StringUtils.ordinalIndexOf(initialText, "\n", lineNumber - 1) + 1);
          // TextArea scrolls to the caret in the next layout pass, and leaves it at the edge.
          view.layout();
          dialog.scrollToLine(lineNumber);
          dialog
              .saveButton
              .disableProperty()
              .bind(dialog.editorArea.textProperty().isEqualTo(initialText));
          // Escape would close the dialog and discard the edit.
          ControlFactory.addKeyHandler(view, "Esc", dialog.cancelButton::requestFocus);
          dialog.saveButton.setOnAction(_ -> {
            dialogHost.close();
            callback.accept(
                new ReviewAction.EditStagedFile(file, initialText, dialog.editorArea.getText()));
          });
        });
    ControlFactory.addKeyHandler(view, "Shortcut+S", dialog.saveButton::fire);
    dialogHost.show(view);
  }

  private void scrollToLine(int lineNumber) {
    var sample = new Text("0\n".repeat(Math.max(0, lineNumber - CONTEXT_LINE_COUNT)));
    sample.setFont(editorArea.getFont());
    editorArea.setScrollTop(
        lineNumber <= CONTEXT_LINE_COUNT ? 0 : sample.getLayoutBounds().getHeight());
  }

  private static String readStagedText(FileChange file) throws IOException {
    Path staged = requireNonNull(file.after());
    if (Files.size(staged) > MAX_BYTES
        || !file.endsAsRegularFile()
        || LineDiff.isBinary(Files.readAllBytes(staged))) {
      throw new UsageException(UiMessages.get("edit.unsupportedFile", MAX_BYTES / 1000));
    }
    return new String(Files.readAllBytes(staged), UTF_8);
  }
}
