package dev.countersign.ui.diff;

import dev.countersign.workspace.diff.DiffRow;
import org.jspecify.annotations.Nullable;

/**
 * One row of the diff list. All rows have one height, so that the list scrolls without measuring; a
 * wrapped line or a comment occupies several.
 */
sealed interface DisplayRow {
  /** Returns the line that this row displays or is attached to; for a fold, its first line. */
  DiffRow.LinePair lines();

  /**
   * One segment of a line pair.
   *
   * @param before the wrapped old line; null if it is not displayed or neither line needs wrapping
   * @param after the same for the new line
   */
  record CodeRow(
      DiffRow.LinePair lines,
      boolean startsHunk,
      int segmentIndex,
      @Nullable WrappedLine before,
      @Nullable WrappedLine after)
      implements DisplayRow {
    @Nullable WrappedLine getWrappedLine(boolean old) {
      return old ? before : after;
    }

    /** Whether this row displays the character at {@code offset} of the given side. */
    boolean containsOffset(boolean old, int offset) {
      WrappedLine line = getWrappedLine(old);
      return line == null
          ? segmentIndex == 0
          : segmentIndex < line.getSegmentCount()
              && line.getStart(segmentIndex) <= offset
              && offset < line.getEnd(segmentIndex);
    }
  }

  /** Collapsed unchanged lines. */
  record FoldRow(DiffRow.CollapsedRows fold) implements DisplayRow {
    @Override
    public DiffRow.LinePair lines() {
      return (DiffRow.LinePair) fold.getRows().getFirst();
    }
  }

  /** One segment of a comment's text. */
  record CommentRow(
      DiffRow.LinePair lines, ReviewAnnotations.Comment comment, String text, boolean first)
      implements DisplayRow {}

  /** Empty space, which the comment editor covers. */
  record EditorRow(DiffRow.LinePair lines, int segmentIndex) implements DisplayRow {}
}
