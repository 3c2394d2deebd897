package dev.countersign.ui.diff;

import static java.util.stream.Collectors.joining;

import dev.countersign.ui.kit.ControlFactory;
import dev.countersign.workspace.diff.DiffRow;
import java.util.List;
import java.util.stream.Stream;
import javafx.scene.Node;
import javafx.scene.control.ListView;
import javafx.scene.control.SelectionMode;
import javafx.scene.input.MouseEvent;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/** Selects diff text by dragging, characters within one line and otherwise lines, and copies it. */
@SuppressWarnings("BadInstanceof") // A pattern reads a property once and checks it for null.
final class DiffSelection {
  /** The character under the pointer. */
  private record TextPosition(int rowIndex, DiffRow.SourceLine line, boolean old, int offset) {}

  private final DiffViewModel diff;
  private final ListView<DisplayRow> rowList;
  private @Nullable TextPosition anchor;

  DiffSelection(DiffViewModel diff, ListView<DisplayRow> rowList) {
    this.diff = diff;
    this.rowList = rowList;
    rowList.getSelectionModel().setSelectionMode(SelectionMode.MULTIPLE);
    rowList
        .getSelectionModel()
        .selectedIndexProperty()
        .subscribe(_ -> diff.textSelection.set(null));
    diff.rows.subscribe(_ -> anchor = null);
    rowList.addEventFilter(
        MouseEvent.MOUSE_PRESSED,
        event -> {
          if (event.isPrimaryButtonDown()) {
            anchor = findPosition(event);
            diff.textSelection.set(null);
          }
        });
    rowList.addEventFilter(MouseEvent.MOUSE_DRAGGED, this::extendSelection);
  }

  private static @Nullable TextPosition findPosition(MouseEvent event) {
    Node node = event.getPickResult().getIntersectedNode();
    while (node != null && !(node instanceof CodeLine)) {
      node = node.getParent();
    }
    if (node instanceof CodeLine view
        && view.getParent() instanceof DiffCell cell
        && cell.getItem() instanceof DisplayRow.CodeRow row) {
      boolean old = cell.displaysOldSide(view);
      DiffRow.SourceLine line = row.lines().getLine(old);
      return line == null
          ? null
          : new TextPosition(
              cell.getIndex(),
              line,
              old,
              view.findOffset(view.sceneToLocal(event.getSceneX(), event.getSceneY()).getX()));
    }
    return null;
  }

  private void extendSelection(MouseEvent event) {
    if (anchor instanceof TextPosition start && findPosition(event) instanceof TextPosition end) {
      rowList.getSelectionModel().clearAndSelect(start.rowIndex());
      if (start.line().equals(end.line())) {
        diff.textSelection.set(
            start.offset() == end.offset()
                ? null
                : new DiffViewModel.TextSelection(
                    start.line(),
                    Math.min(start.offset(), end.offset()),
                    Math.max(start.offset(), end.offset())));
      } else {
        rowList
            .getSelectionModel()
            .selectRange(
                Math.min(start.rowIndex(), end.rowIndex()),
                Math.max(start.rowIndex(), end.rowIndex()) + 1);
      }
    }
  }

  /** Copies the selected characters, or else the selected lines of the side that was clicked. */
  void copySelection() {
    if (diff.textSelection.get() instanceof DiffViewModel.TextSelection selection) {
      ControlFactory.copyToClipboard(
          StringUtils.substring(
              FileDiffModel.toDisplayText(selection.line().getText()),
              selection.start(),
              selection.end()));
    } else {
      copyLines(
          anchor != null
              && anchor.old()
              && rowList.getSelectionModel().isSelected(anchor.rowIndex()));
    }
  }

  /** Copies the old or new side of the selected rows, or the other side if that one is empty. */
  void copyLines(boolean old) {
    List<DiffRow.LinePair> selectedLines =
        rowList.getSelectionModel().getSelectedItems().stream()
            .flatMap(row ->
                row instanceof DisplayRow.FoldRow(DiffRow.CollapsedRows fold)
                    ? fold.getRows().stream().map(DiffRow.LinePair.class::cast)
                    : Stream.of(row.lines()))
            .distinct()
            .toList();
    boolean copyOldSide =
        selectedLines.stream().anyMatch(lines -> lines.getLine(old) != null) ? old : !old;
    if (!selectedLines.isEmpty()) {
      ControlFactory.copyToClipboard(
          selectedLines.stream()
              .flatMap(lines -> Stream.ofNullable(lines.getLine(copyOldSide)))
              .map(DiffRow.SourceLine::getText)
              .collect(joining("\n")));
    }
  }
}
