package dev.countersign.ui.kit;

import static java.util.stream.Collectors.joining;

import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Stream;
import javafx.beans.binding.Bindings;
import javafx.beans.value.ObservableValue;
import javafx.geometry.Insets;
import javafx.scene.Node;
import javafx.scene.Parent;
import javafx.scene.input.KeyCombination;
import javafx.scene.layout.StackPane;
import javafx.stage.Stage;
import org.jspecify.annotations.Nullable;

/**
 * Displays one modal dialog at a time over the window content. Escape closes it without a result.
 */
public final class DialogHost {
  private static final double MARGIN = 16;

  private final StackPane overlay =
      new StackPane() {
        // Limits a dialog to the window, even if its maximum size is its preferred size.
        @Override
        protected void layoutChildren() {
          super.layoutChildren();
          for (Node dialog : getChildren()) {
            if (dialog.getLayoutBounds().getHeight() > getHeight() - 2 * MARGIN) {
              dialog.resizeRelocate(
                  dialog.getLayoutX(),
                  MARGIN,
                  dialog.getLayoutBounds().getWidth(),
                  getHeight() - 2 * MARGIN);
            }
          }
        }
      };
  private final NoticeBar noticeBar = new NoticeBar();
  private @Nullable Node previousFocusOwner;
  private final Map<String, ObservableValue<Boolean>> closeWarnings = new TreeMap<>();

  /**
   * While {@code condition} is true, closing the window requires confirmation with the message
   * {@code key}.
   */
  public void addCloseWarning(ObservableValue<Boolean> condition, String key) {
    closeWarnings.put(key, condition);
  }

  public void installCloseHandler(Stage stage) {
    stage.setOnCloseRequest(request -> {
      String message =
          closeWarnings.entrySet().stream()
              .filter(warning -> warning.getValue().getValue())
              .map(warning -> UiMessages.get(warning.getKey()))
              .collect(joining(" "));
      if (!message.isEmpty()) {
        request.consume();
        ConfirmDialog.show(
            this,
            UiMessages.get("closing.title"),
            message,
            UiMessages.get("closing.action"),
            stage::hide);
      }
    });
  }

  public Parent wrapContent(Parent content) {
    overlay.getStyleClass().add("dialog-overlay");
    overlay.setPadding(new Insets(MARGIN));
    overlay.setMinSize(0, 0);
    overlay.visibleProperty().bind(Bindings.isNotEmpty(overlay.getChildren()));
    overlay.setOnKeyPressed(key -> {
      if (KeyCombination.valueOf(Command.CLOSE_DIALOG.getKeys().getFirst()).match(key)) {
        close();
      }
    });
    content.disableProperty().bind(overlay.visibleProperty());
    return new StackPane(content, overlay);
  }

  /**
   * Focuses {@code dialog} itself, so that a key press intended for another control activates no
   * button.
   */
  public void show(Parent dialog) {
    if (!isShowing()) {
      previousFocusOwner = overlay.getScene() == null ? null : overlay.getScene().getFocusOwner();
    }
    overlay.setOnMouseClicked(null);
    overlay.getChildren().setAll(dialog);
    dialog.requestFocus();
  }

  /** Like {@link #show}, for a dialog without input to lose. A click outside it closes it. */
  public void showDismissible(Parent dialog) {
    show(dialog);
    overlay.setOnMouseClicked(click -> {
      if (click.getTarget().equals(overlay)) {
        close();
      }
    });
  }

  public boolean isShowing() {
    return overlay.isVisible();
  }

  /** Returns the bar for messages that need no dialog. */
  public NoticeBar getNoticeBar() {
    return noticeBar;
  }

  /** Closes the dialog, and returns the focus to the control that had it before. */
  public void close() {
    Node focusTarget = previousFocusOwner;
    previousFocusOwner = null;
    overlay.getChildren().clear();
    // A button in a card is excluded, because the card may have been replaced meanwhile.
    if (focusTarget != null
        && focusTarget.getScene() != null
        && Stream.iterate(focusTarget, Objects::nonNull, Node::getParent)
            .noneMatch(node -> node.getStyleClass().contains("approval"))) {
      focusTarget.requestFocus();
    } else if (overlay.getScene() != null) {
      KeyBindings.runCommand(overlay.getScene(), Command.FOCUS_DRAFT);
    }
  }
}
