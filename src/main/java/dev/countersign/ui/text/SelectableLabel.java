package dev.countersign.ui.text;

import dev.countersign.action.TextSanitizer;
import dev.countersign.ui.kit.ControlFactory;
import dev.countersign.ui.kit.FxmlViews;
import java.util.regex.Pattern;
import javafx.geometry.Point2D;
import javafx.scene.control.ContextMenu;
import javafx.scene.control.Label;
import javafx.scene.input.MouseEvent;
import javafx.scene.shape.Path;
import javafx.scene.text.Text;

/**
 * A label whose text can be selected with the mouse, and copied. With no selection, all of it is
 * copied.
 */
public final class SelectableLabel extends Label {
  private final Path highlight = new Path();
  private int anchorIndex;
  private int caretIndex;

  public SelectableLabel() {
    getStyleClass().add("selectable");
    highlight.getStyleClass().add("selection");
    highlight.setManaged(false);
    addEventHandler(
        MouseEvent.MOUSE_PRESSED,
        mouse -> {
          if (mouse.isPrimaryButtonDown()) {
            requestFocus();
            selectByClick(findIndex(mouse), mouse.getClickCount());
            // An enclosing scroll pane would take the focus.
            mouse.consume();
          }
        });
    addEventHandler(MouseEvent.MOUSE_DRAGGED, mouse -> selectRange(anchorIndex, findIndex(mouse)));
    setOnContextMenuRequested(request ->
        new ContextMenu(FxmlViews.createMenuItem("text.copy", this::copySelection))
            .show(getScene().getWindow(), request.getScreenX(), request.getScreenY()));
    ControlFactory.addKeyHandler(this, "Shortcut+C", this::copySelection);
    ControlFactory.addKeyHandler(this, "Shortcut+A", () -> selectByClick(0, 3));
    textProperty().subscribe((_, _) -> selectRange(0, 0));
    focusWithinProperty()
        .subscribe((_, _) -> {
          if (getScene() != null && !equals(getScene().getFocusOwner())) {
            selectRange(0, 0);
          }
        });
  }

  /** Creates a wrapping label with the sanitized {@code text}. */
  public static SelectableLabel of(String text, String... styleClasses) {
    var label = new SelectableLabel();
    label.setText(TextSanitizer.sanitizeText(text));
    label.setWrapText(true);
    label.setMinHeight(USE_PREF_SIZE);
    label.getStyleClass().addAll(styleClasses);
    return label;
  }

  /** Returns the skin's text node, whose text ends in an ellipsis if the label is truncated. */
  private Text getTextNode() {
    return (Text)
        getChildren().filtered(child -> child.getStyleClass().contains("text")).getFirst();
  }

  private int findIndex(MouseEvent mouse) {
    Point2D point = getTextNode().sceneToLocal(mouse.getSceneX(), mouse.getSceneY());
    return Math.min(getTextNode().hitTest(point).getInsertionIndex(), getText().length());
  }

  private void selectByClick(int index, int clickCount) {
    String text = getText();
    switch (clickCount) {
      case 1 -> selectRange(index, index);
      case 2 ->
          Pattern.compile("\\S+")
              .matcher(text)
              .results()
              .filter(word -> word.end() >= index)
              .findFirst()
              .ifPresent(word -> selectRange(word.start(), word.end()));
      default -> selectRange(0, text.length());
    }
  }

  private void selectRange(int anchor, int caret) {
    anchorIndex = anchor;
    caretIndex = caret;
    requestLayout();
  }

  private void copySelection() {
    ControlFactory.copyToClipboard(
        anchorIndex == caretIndex
            ? getText()
            : getText()
                .substring(Math.min(anchorIndex, caretIndex), Math.max(anchorIndex, caretIndex)));
  }

  @Override
  protected void layoutChildren() {
    super.layoutChildren();
    if (anchorIndex == caretIndex) {
      highlight.getElements().clear();
      return;
    }
    // The skin replaces all children when the graphic changes.
    if (highlight.getParent() == null) {
      getChildren().addFirst(highlight);
    }
    Text textNode = getTextNode();
    highlight
        .getElements()
        .setAll(
            textNode.rangeShape(
                Math.min(anchorIndex, caretIndex), Math.max(anchorIndex, caretIndex)));
    highlight.setLayoutX(textNode.getLayoutX());
    highlight.setLayoutY(textNode.getLayoutY());
  }
}
