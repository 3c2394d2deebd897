package dev.countersign.ui.kit;

import dev.countersign.action.TextSanitizer;
import java.util.function.Function;
import javafx.scene.control.ListCell;
import javafx.scene.layout.Region;
import org.jspecify.annotations.Nullable;

/** A list cell that fits the list's width and takes the height of its wrapped content. */
public final class WrapCell<T> extends ListCell<T> {
  private final Function<T, Region> contentFactory;
  private final Function<T, String> accessibleTextFactory;

  public WrapCell(Function<T, Region> contentFactory, Function<T, String> accessibleTextFactory) {
    this.contentFactory = contentFactory;
    this.accessibleTextFactory = accessibleTextFactory;
    getStyleClass().add("wrap-cell");
  }

  @Override
  protected void updateItem(@Nullable T item, boolean empty) {
    super.updateItem(item, empty);
    setGraphic(item == null || empty ? null : contentFactory.apply(item));
    setAccessibleText(
        item == null || empty
            ? null
            : TextSanitizer.sanitizeText(accessibleTextFactory.apply(item)));
  }

  @Override
  protected double computePrefWidth(double height) {
    return 0;
  }

  @Override
  protected double computePrefHeight(double width) {
    return getGraphic() == null
        ? 24
        : snapSizeY(getGraphic().prefHeight(width > 0 ? width : getListView().getWidth()));
  }

  @Override
  protected void layoutChildren() {
    if (getGraphic() != null) {
      getGraphic().resizeRelocate(0, 0, getWidth(), getHeight());
    }
  }
}
