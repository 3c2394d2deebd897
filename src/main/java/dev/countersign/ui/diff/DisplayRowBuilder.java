package dev.countersign.ui.diff;

import dev.countersign.workspace.diff.DiffRow;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Converts diff rows to display rows: wraps long lines, and inserts comments beneath their lines.
 *
 * @param editedComment the comment whose editor is open, if any
 */
record DisplayRowBuilder(
    DiffGeometry geometry,
    List<ReviewAnnotations.Comment> comments,
    ReviewAnnotations.@Nullable Comment editedComment) {
  static final int EDITOR_ROW_COUNT = 4;

  /** The columns that a comment leaves for its padding and its Remove button. */
  private static final int COMMENT_MARGIN_COLUMNS = 4;

  List<DisplayRow> buildRows(List<DiffRow> diffRows) {
    List<DisplayRow> rows = new ArrayList<>(diffRows.size());
    int previousHunk = DiffRow.UNCHANGED;
    for (DiffRow diffRow : diffRows) {
      switch (diffRow) {
        case DiffRow.CollapsedRows fold -> rows.add(new DisplayRow.FoldRow(fold));
        case DiffRow.LinePair lines -> {
          addCodeRows(rows, lines, lines.isChanged() && lines.hunk() != previousHunk);
          addCommentRows(rows, lines);
          previousHunk = lines.hunk();
        }
      }
    }
    return rows;
  }

  private void addCodeRows(List<DisplayRow> rows, DiffRow.LinePair lines, boolean startsHunk) {
    int firstColumnCount = startsHunk ? geometry.hunkColumnCount() : geometry.columnCount();
    if (fitsRow(lines.getLine(false), firstColumnCount)
        && (!lines.isChanged() || fitsRow(lines.getLine(true), firstColumnCount))) {
      rows.add(new DisplayRow.CodeRow(lines, startsHunk, 0, null, null));
      return;
    }
    WrappedLine after = wrapLine(lines.getLine(false), firstColumnCount);
    WrappedLine before =
        lines.isChanged()
            ? wrapLine(
                lines.getLine(true),
                geometry.sideBySide() ? geometry.columnCount() : firstColumnCount)
            : after;
    int segmentCount =
        Math.max(
            before == null ? 1 : before.getSegmentCount(),
            after == null ? 1 : after.getSegmentCount());
    for (int index = 0; index < segmentCount; index++) {
      rows.add(new DisplayRow.CodeRow(lines, startsHunk && index == 0, index, before, after));
    }
  }

  private static boolean fitsRow(DiffRow.@Nullable SourceLine line, int columnCount) {
    return line == null || line.isAsciiWithin(columnCount);
  }

  private @Nullable WrappedLine wrapLine(DiffRow.@Nullable SourceLine line, int firstColumnCount) {
    return line == null
        ? null
        : new WrappedLine(
            FileDiffModel.toDisplayText(line.getText()),
            firstColumnCount,
            geometry.columnCount(),
            true);
  }

  private void addCommentRows(List<DisplayRow> rows, DiffRow.LinePair lines) {
    for (ReviewAnnotations.Comment comment : comments) {
      if (comment.isAttachedTo(lines) && !comment.equals(editedComment)) {
        int columnCount =
            geometry.columnCount() * (geometry.sideBySide() ? 2 : 1) - COMMENT_MARGIN_COLUMNS;
        int firstIndex = rows.size();
        for (String paragraph : comment.text().lines().toList()) {
          var text =
              new WrappedLine(
                  FileDiffModel.toDisplayText(paragraph), columnCount, columnCount, false);
          for (int index = 0; index < text.getSegmentCount(); index++) {
            rows.add(
                new DisplayRow.CommentRow(
                    lines,
                    comment,
                    text.getText().substring(text.getStart(index), text.getEnd(index)),
                    rows.size() == firstIndex));
          }
        }
      }
    }
    if (editedComment != null && editedComment.isAttachedTo(lines)) {
      for (int index = 0; index < EDITOR_ROW_COUNT; index++) {
        rows.add(new DisplayRow.EditorRow(lines, index));
      }
    }
  }
}
