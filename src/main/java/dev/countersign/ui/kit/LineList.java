package dev.countersign.ui.kit;

import dev.countersign.action.EnumNames;
import dev.countersign.app.history.DetailLine;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javafx.scene.control.ListView;
import javafx.scene.control.SelectionMode;
import javafx.scene.layout.HBox;
import javafx.scene.layout.Region;

/**
 * A virtualized list of wrapped lines, for details, output and patches. Ctrl+C copies the
 * selection.
 */
public final class LineList extends ListView<DetailLine> {
  /** Long lines are split into chunks, because laying out one would block the UI thread. */
  private static final Pattern CHUNK_PATTERN = Pattern.compile("(?s).{1,1000}");

  public LineList() {
    getStyleClass().addAll("lines", "edge-to-edge");
    getSelectionModel().setSelectionMode(SelectionMode.MULTIPLE);
    setCellFactory(_ -> new WrapCell<>(LineList::createRow, DetailLine::toPlainText));
    ControlFactory.enableCopy(this, DetailLine::toPlainText);
  }

  public void setLines(List<DetailLine> lines) {
    getSelectionModel().clearSelection();
    getItems().setAll(splitLongLines(lines));
    scrollTo(0);
    requestLayout();
  }

  /** Approximates the height of up to 9 lines, so that a short patch leaves no empty area. */
  @Override
  protected double computePrefHeight(double width) {
    return Math.min(getItems().size(), 9) * 20 + 22;
  }

  public static List<DetailLine> splitLongLines(List<DetailLine> lines) {
    return lines.stream()
        .flatMap(line ->
            line.text().isEmpty()
                ? Stream.of(line)
                : CHUNK_PATTERN
                    .matcher(line.text())
                    .results()
                    .map(chunk ->
                        new DetailLine(
                            line.style(), chunk.start() == 0 ? line.label() : "", chunk.group())))
        .toList();
  }

  public static Region createRow(DetailLine line) {
    var row = new HBox();
    row.getStyleClass().addAll("line", "line-" + EnumNames.of(line.style()));
    switch (line.style()) {
      case FACT -> row.getChildren().add(FxmlViews.createLabel(line.label(), "line-name"));
      case SAME, ADDED, REMOVED ->
          row.getChildren()
              .addAll(
                  FxmlViews.createLabel(line.label(), "line-number"),
                  FxmlViews.createLabel(line.toPlainText().substring(0, 1), "line-sign"));
      default -> {}
    }
    row.getChildren().add(FxmlViews.createLabel(line.text(), "line-text"));
    return row;
  }
}
