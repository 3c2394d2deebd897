package dev.countersign.ui.text;

import dev.countersign.ui.kit.FxmlViews;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import javafx.scene.Node;
import javafx.scene.layout.ColumnConstraints;
import javafx.scene.layout.GridPane;
import javafx.scene.layout.Region;
import javafx.scene.layout.StackPane;
import javafx.scene.text.TextFlow;

/**
 * Lays out the rows of a table with common column widths. A row is copied as tab-separated text.
 */
final class TableRows {
  private TableRows() {}

  static List<RichLine> createLines(List<List<List<RichSpan>>> rows) {
    double[] weights = new double[rows.stream().mapToInt(List::size).max().orElse(0)];
    for (List<List<RichSpan>> row : rows) {
      for (int column = 0; column < row.size(); column++) {
        weights[column] = Math.max(weights[column], computeWeight(getCellText(row.get(column))));
      }
    }
    return IntStream.range(0, rows.size())
        .mapToObj(index ->
            new RichLine(
                "table-line",
                0,
                "",
                null,
                List.of(
                    new RichSpan(
                        rows.get(index).stream()
                            .map(TableRows::getCellText)
                            .collect(Collectors.joining("\t")),
                        "",
                        null,
                        () -> createRow(rows.get(index), weights, index == 0)))))
        .toList();
  }

  /** A word counts double, because a line break inside it is worse than one between words. */
  private static int computeWeight(String text) {
    int maxWordLength = Arrays.stream(text.split(" ")).mapToInt(String::length).max().orElse(0);
    return Math.clamp(Math.max(text.length(), 2 * maxWordLength) + 6, 12, 40);
  }

  private static String getCellText(List<RichSpan> cell) {
    return RichLine.of("", cell).getText();
  }

  private static Region createRow(List<List<RichSpan>> cells, double[] weights, boolean isHeader) {
    var grid = new GridPane();
    grid.getStyleClass().add("markdown-row");
    FxmlViews.setPseudoClass(grid, "header", isHeader);
    double totalWeight = Arrays.stream(weights).sum();
    for (int column = 0; column < cells.size(); column++) {
      var constraints = new ColumnConstraints();
      constraints.setPercentWidth(100 * weights[column] / totalWeight);
      grid.getColumnConstraints().add(constraints);
      grid.add(
          new TextFlow(
              cells.get(column).stream()
                  .map(span -> RichTextView.createText(span.text(), span))
                  .toArray(Node[]::new)),
          column,
          0);
    }
    // The enclosing text flow asks for the height without a width.
    return new StackPane(grid) {
      @Override
      protected double computePrefHeight(double width) {
        return grid.prefHeight(getPrefWidth());
      }

      @Override
      public double getBaselineOffset() {
        return computePrefHeight(-1);
      }
    };
  }
}
