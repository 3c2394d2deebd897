package dev.countersign.ui.diff;

import dev.countersign.workspace.diff.DiffRow;
import java.util.List;
import java.util.OptionalInt;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import javafx.collections.FXCollections;
import javafx.scene.control.IndexedCell;
import javafx.scene.control.ListView;
import javafx.scene.control.skin.VirtualFlow;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/** Moves the selection and the viewport of the diff list, and retains both when rows re-wrap. */
final class DiffNavigator {
  private static final int CONTEXT_ROW_COUNT = 3;

  private final DiffViewModel diff;
  private final ListView<DisplayRow> rowList;

  /**
   * The row that was scrolled to since the last layout pass, or -1. The cells are not there yet.
   */
  private int pendingTopIndex = -1;

  DiffNavigator(DiffViewModel diff, ListView<DisplayRow> rowList) {
    this.diff = diff;
    this.rowList = rowList;
    diff.rows.subscribe(this::replaceRows);
    Runnable clearPendingIndex = () -> pendingTopIndex = -1;
    rowList
        .sceneProperty()
        .subscribe((oldScene, newScene) -> {
          if (oldScene != null) {
            oldScene.removePostLayoutPulseListener(clearPendingIndex);
          }
          if (newScene != null) {
            newScene.addPostLayoutPulseListener(clearPendingIndex);
          }
        });
  }

  private void replaceRows(List<DisplayRow> rows) {
    List<DisplayRow> previousRows = rowList.getItems();
    int topIndex = getTopIndex();
    DisplayRow topRow = topIndex < previousRows.size() ? previousRows.get(topIndex) : null;
    DisplayRow selectedRow = rowList.getSelectionModel().getSelectedItem();
    rowList.getSelectionModel().clearSelection();
    rowList.setItems(FXCollections.observableList(rows));
    findEquivalentRow(selectedRow).ifPresent(rowList.getSelectionModel()::clearAndSelect);
    scrollToRow(findEquivalentRow(topRow).orElse(0));
  }

  /** Finds the row of the same line, on the same side if there still is one. */
  private OptionalInt findEquivalentRow(@Nullable DisplayRow previous) {
    if (previous == null) {
      return OptionalInt.empty();
    }
    DiffRow.LinePair expected = previous.lines();
    IntPredicate sameLine =
        index ->
            getNumber(getRow(index).lines().before()) == getNumber(expected.before())
                && getNumber(getRow(index).lines().after()) == getNumber(expected.after());
    OptionalInt exactIndex =
        findRow(
            -1,
            1,
            sameLine.and(index -> getRow(index).lines().visibleSide() == expected.visibleSide()));
    OptionalInt firstIndex = exactIndex.isPresent() ? exactIndex : findRow(-1, 1, sameLine);
    boolean old = expected.getLine(false) == null;
    if (firstIndex.isPresent() && previous instanceof DisplayRow.CodeRow row) {
      WrappedLine line = row.getWrappedLine(old);
      if (line != null && row.segmentIndex() < line.getSegmentCount()) {
        return OptionalInt.of(
            findSegment(firstIndex.getAsInt(), old, line.getStart(row.segmentIndex())));
      }
    }
    return firstIndex;
  }

  /**
   * Returns the row with the character at {@code offset} of the line that starts at row {@code
   * index}, or that line's last row.
   */
  private int findSegment(int index, boolean old, int offset) {
    int segmentRow = index;
    while (getRow(segmentRow) instanceof DisplayRow.CodeRow row
        && !row.containsOffset(old, offset)
        && segmentRow + 1 < rowList.getItems().size()
        && getRow(segmentRow + 1) instanceof DisplayRow.CodeRow next
        && next.segmentIndex() > 0) {
      segmentRow++;
    }
    return segmentRow;
  }

  private static int getNumber(DiffRow.@Nullable SourceLine line) {
    return line == null ? 0 : line.getNumber();
  }

  @Nullable VirtualFlow<?> findFlow() {
    return (VirtualFlow<?>) rowList.lookup(".virtual-flow");
  }

  private void scrollToRow(int index) {
    pendingTopIndex = index;
    rowList.scrollTo(index);
  }

  private int getTopIndex() {
    if (pendingTopIndex >= 0) {
      return pendingTopIndex;
    }
    VirtualFlow<?> flow = findFlow();
    IndexedCell<?> cell = flow == null ? null : flow.getFirstVisibleCell();
    return cell == null ? 0 : Math.max(0, cell.getIndex());
  }

  DisplayRow getRow(int index) {
    return rowList.getItems().get(index);
  }

  int getSelectedIndex() {
    return rowList.getSelectionModel().getSelectedIndex();
  }

  /** Finds the first matching row after {@code from}; {@code direction} is 1 or -1. */
  OptionalInt findRow(int from, int direction, IntPredicate condition) {
    int rowCount = rowList.getItems().size();
    return IntStream.iterate(
            from + direction, index -> index >= 0 && index < rowCount, index -> index + direction)
        .filter(condition)
        .findFirst();
  }

  OptionalInt findHunk(int from, int direction) {
    return findRow(
        from,
        direction,
        index -> getRow(index) instanceof DisplayRow.CodeRow row && row.startsHunk());
  }

  /** Selects the next hunk after row {@code from}, and returns false if there is none. */
  boolean selectHunk(int from, int direction) {
    OptionalInt index = findHunk(from, direction);
    index.ifPresent(hunkIndex -> {
      selectRow(hunkIndex);
      revealDifference(hunkIndex);
    });
    return index.isPresent();
  }

  /** Scrolls to the first difference of a wrapped line, if that is below the viewport. */
  void revealDifference(int index) {
    DiffRow.LinePair lines = getRow(index).lines();
    if (lines.before() != null && lines.after() != null) {
      int offset =
          StringUtils.indexOfDifference(
              FileDiffModel.toDisplayText(lines.before().getText()),
              FileDiffModel.toDisplayText(lines.after().getText()));
      int segmentRow = findSegment(index, lines.getLine(false) == null, Math.max(0, offset));
      if (segmentRow - index + CONTEXT_ROW_COUNT >= getVisibleRowCount()) {
        scrollToRow(Math.max(0, segmentRow - CONTEXT_ROW_COUNT));
      }
    }
  }

  private int getVisibleRowCount() {
    return (int) (rowList.getHeight() / CodeLine.HEIGHT);
  }

  /** Selects line {@code lineNumber} of the new version, expanding its fold if necessary. */
  void selectLine(int lineNumber) {
    diff.expandFolds(lines -> getNumber(lines.getLine(false)) == lineNumber);
    findRow(-1, 1, index -> getNumber(getRow(index).lines().getLine(false)) == lineNumber)
        .ifPresent(this::selectRow);
  }

  /**
   * Returns the new version's line number at the selected row or the nearest row above it. Without
   * a selection, it is that of the first hunk.
   */
  int getLineNumber() {
    int from = getSelectedIndex() < 0 ? findHunk(-1, 1).orElse(-1) : getSelectedIndex();
    OptionalInt index = findRow(from + 1, -1, row -> getRow(row).lines().after() != null);
    return index.isPresent() ? getNumber(getRow(index.getAsInt()).lines().after()) : 1;
  }

  void selectRow(int index) {
    rowList.getSelectionModel().clearAndSelect(index);
    scrollToRow(Math.max(0, index - CONTEXT_ROW_COUNT));
  }

  /** Scrolls down just enough to display row {@code index}. */
  void revealRow(int index) {
    int firstIndex = index - getVisibleRowCount() + 2;
    if (firstIndex > getTopIndex()) {
      scrollToRow(firstIndex);
    }
  }
}
