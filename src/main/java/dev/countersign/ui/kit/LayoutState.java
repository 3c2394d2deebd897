package dev.countersign.ui.kit;

import java.util.function.DoubleConsumer;
import java.util.function.DoubleSupplier;
import javafx.application.Platform;
import javafx.collections.FXCollections;
import javafx.collections.ObservableMap;
import javafx.scene.Node;
import javafx.scene.control.SplitPane;
import javafx.scene.input.MouseEvent;

/** The pane widths and collapsed states that all tasks share, by key. */
public final class LayoutState {
  private final ObservableMap<String, Double> values = FXCollections.observableHashMap();

  public ObservableMap<String, Double> getValues() {
    return values;
  }

  /** Keeps the first item of {@code pane} at the width that the user last dragged it to. */
  public void bindDivider(SplitPane pane, String key, double defaultWidth) {
    bindPosition(
        pane,
        () ->
            values.getOrDefault(key, Math.min(defaultWidth, pane.getWidth() / 3)) / pane.getWidth(),
        position -> values.put(key, position * pane.getWidth()));
  }

  /** Like {@link #bindDivider}, but keeps the first item's fraction of the width. */
  public void bindDividerRatio(SplitPane pane, String key, double defaultRatio) {
    bindPosition(
        pane, () -> values.getOrDefault(key, defaultRatio), position -> values.put(key, position));
  }

  private static void bindPosition(
      SplitPane pane, DoubleSupplier position, DoubleConsumer onDragged) {
    Runnable applyWidth =
        () -> {
          if (pane.getWidth() > 0 && !pane.getDividers().isEmpty()) {
            pane.setDividerPosition(0, position.getAsDouble());
          }
        };
    // The skin moves the divider during the layout pass that follows each of these changes.
    Runnable applyTwice =
        () -> {
          applyWidth.run();
          Platform.runLater(applyWidth);
        };
    pane.widthProperty().subscribe(_ -> applyTwice.run());
    pane.sceneProperty().subscribe(_ -> applyTwice.run());
    pane.getItems().subscribe(applyTwice);
    pane.addEventFilter(
        MouseEvent.MOUSE_RELEASED,
        event -> {
          Node node = event.getTarget() instanceof Node target ? target : null;
          while (node != null && !node.getStyleClass().contains("split-pane-divider")) {
            node = node.getParent();
          }
          if (node != null && pane.equals(node.getParent())) {
            onDragged.accept(pane.getDividerPositions()[0]);
          }
        });
  }
}
