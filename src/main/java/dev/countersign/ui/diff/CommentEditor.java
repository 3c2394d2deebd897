package dev.countersign.ui.diff;

import dev.countersign.ui.kit.ControlFactory;
import dev.countersign.ui.kit.FxmlViews;
import dev.countersign.ui.kit.UiMessages;
import java.util.OptionalInt;
import javafx.scene.control.ListView;
import javafx.scene.control.TextArea;
import javafx.scene.control.skin.VirtualFlow;
import javafx.scene.layout.Pane;
import javafx.scene.shape.Rectangle;
import org.jspecify.annotations.Nullable;

/**
 * The text area beneath a commented line. It is a layer over the list, because a cell would lose
 * the focus when the list reuses it.
 */
final class CommentEditor extends Pane {
  private static final double MARGIN = 4;

  private final DiffViewModel diff;
  private final DiffNavigator navigator;
  private final ListView<DisplayRow> rowList;
  private final TextArea textArea = new TextArea();
  private OptionalInt rowIndex = OptionalInt.empty();

  CommentEditor(DiffViewModel diff, DiffNavigator navigator, ListView<DisplayRow> rowList) {
    this.diff = diff;
    this.navigator = navigator;
    this.rowList = rowList;
    textArea.setId("commentText");
    textArea.getStyleClass().add("comment-editor");
    textArea.setWrapText(true);
    textArea.setPromptText(UiMessages.get("diff.commentPrompt"));
    textArea.setAccessibleText(textArea.getPromptText());
    textArea.setManaged(false);
    FxmlViews.enableTabTraversal(textArea);
    ControlFactory.addKeyHandler(textArea, "Enter", () -> closeEditor(textArea.getText()));
    ControlFactory.addKeyHandler(textArea, "Shift+Enter", () -> textArea.replaceSelection("\n"));
    ControlFactory.addKeyHandler(textArea, "Esc", this::cancelEdit);
    // Text is retained when the user moves on to another control or file, without pressing Enter.
    textArea
        .focusedProperty()
        .subscribe((_, focused) -> {
          if (!focused && (getScene() == null || !textArea.equals(getScene().getFocusOwner()))) {
            diff.finishComment(textArea.getText());
          }
        });
    diff.input.subscribe((_, _) -> diff.finishComment(textArea.getText()));
    getChildren().add(textArea);
    setPickOnBounds(false);
    layoutBoundsProperty()
        .subscribe(bounds -> setClip(new Rectangle(bounds.getWidth(), bounds.getHeight())));
    VirtualFlow<?> flow = navigator.findFlow();
    if (flow != null) {
      flow.positionProperty().subscribe(_ -> requestLayout());
    }
    diff.rows.subscribe(_ -> updateRowIndex());
    diff.editedComment.subscribe(this::showComment);
  }

  private void updateRowIndex() {
    rowIndex =
        diff.editedComment.get() == null
            ? OptionalInt.empty()
            : navigator.findRow(
                -1, 1, index -> navigator.getRow(index) instanceof DisplayRow.EditorRow);
    requestLayout();
  }

  private void showComment(ReviewAnnotations.@Nullable Comment comment) {
    setVisible(comment != null);
    if (comment != null) {
      updateRowIndex();
      rowIndex.ifPresent(
          index -> navigator.revealRow(index + DisplayRowBuilder.EDITOR_ROW_COUNT - 1));
      textArea.setText(comment.text());
      focusText();
    }
  }

  void focusText() {
    textArea.requestFocus();
    textArea.end();
  }

  private void cancelEdit() {
    diff.editedComment.set(null);
    rowList.requestFocus();
  }

  private void closeEditor(String text) {
    diff.finishComment(text);
    rowList.requestFocus();
  }

  @Override
  protected void layoutChildren() {
    VirtualFlow<?> flow = navigator.findFlow();
    DiffGeometry geometry = diff.geometry.get();
    if (rowIndex.isPresent() && flow != null && geometry != null) {
      double scrollOffset =
          flow.getPosition()
              * Math.max(0, flow.getCellCount() * CodeLine.HEIGHT - flow.getHeight());
      double left = geometry.getGutterWidth() + MARGIN;
      textArea.resizeRelocate(
          left,
          Math.round(rowIndex.getAsInt() * CodeLine.HEIGHT - scrollOffset) + MARGIN,
          getWidth() - left - DiffGeometry.SCROLL_BAR_WIDTH - MARGIN,
          DisplayRowBuilder.EDITOR_ROW_COUNT * CodeLine.HEIGHT - 2 * MARGIN);
    }
  }
}
