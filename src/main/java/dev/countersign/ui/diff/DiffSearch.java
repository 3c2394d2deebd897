package dev.countersign.ui.diff;

import dev.countersign.ui.kit.BackgroundTask;
import dev.countersign.workspace.diff.DiffRow;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.apache.commons.lang3.Strings;
import org.jspecify.annotations.Nullable;

/** Finds the search term in the rows of a diff, including wrapped and folded lines. */
final class DiffSearch {
  private final DiffViewModel diff;
  private final DiffNavigator navigator;
  private final BackgroundTask searchTask = new BackgroundTask();

  DiffSearch(DiffViewModel diff, DiffNavigator navigator) {
    this.diff = diff;
    this.navigator = navigator;
  }

  /**
   * Selects the next match after row {@code from}, wrapping around.
   *
   * @param direction 1 or -1
   * @param callback receives whether there is a match
   */
  @SuppressWarnings("ReferenceEquality") // Each layout creates a list; comparing rows is slow.
  void selectMatch(int from, int direction, Consumer<Boolean> callback) {
    List<DisplayRow> rows = diff.rows.get();
    String term = diff.searchTerm.get();
    searchTask.run(
        () ->
            IntStream.rangeClosed(1, rows.size())
                .map(step -> Math.floorMod(from + step * direction, rows.size()))
                .filter(index -> containsTerm(rows.get(index), term))
                .findFirst(),
        match -> {
          if (rows != diff.rows.get()) {
            selectMatch(from, direction, callback);
          } else if (match.isPresent()
              && rows.get(match.getAsInt()) instanceof DisplayRow.FoldRow foldRow) {
            diff.expandFold(foldRow.fold());
            int addedRowCount = diff.rows.get().size() - rows.size();
            selectMatch(
                match.getAsInt() + (direction > 0 ? -1 : addedRowCount + 1), direction, callback);
          } else {
            match.ifPresent(navigator::selectRow);
            callback.accept(match.isPresent());
          }
        });
  }

  private static boolean containsTerm(DisplayRow row, String term) {
    return switch (row) {
      case DisplayRow.CodeRow code ->
          startsMatch(code, false, term) || startsMatch(code, true, term);
      case DisplayRow.FoldRow(DiffRow.CollapsedRows fold) ->
          fold.getRows().stream()
              .anyMatch(lines -> containsTerm(((DiffRow.LinePair) lines).after(), term));
      case DisplayRow.CommentRow _, DisplayRow.EditorRow _ -> false;
    };
  }

  private static boolean containsTerm(DiffRow.@Nullable SourceLine line, String term) {
    return line != null && Strings.CI.contains(FileDiffModel.toDisplayText(line.getText()), term);
  }

  /** Whether a match starts in this segment. It may end in the next one. */
  private static boolean startsMatch(DisplayRow.CodeRow row, boolean old, String term) {
    WrappedLine line = row.getWrappedLine(old);
    if (line == null) {
      return containsTerm(row.lines().getLine(old), term);
    }
    int segment = row.segmentIndex();
    return segment < line.getSegmentCount()
        && Strings.CI.contains(
            line.getText()
                .substring(
                    line.getStart(segment),
                    Math.min(line.getText().length(), line.getEnd(segment) + term.length() - 1)),
            term);
  }
}
