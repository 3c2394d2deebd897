package dev.countersign.workspace.diff;

import java.nio.ByteBuffer;
import java.util.List;
import org.eclipse.jgit.diff.RawText;
import org.jspecify.annotations.Nullable;

/** One row of a diff. */
public sealed interface DiffRow {
  /** The hunk index of unchanged lines. */
  int UNCHANGED = -1;

  /**
   * A line of each version; one is null for a pure insertion or deletion.
   *
   * @param hunk a zero-based index, or {@link #UNCHANGED}
   * @param visibleSide a unified diff has one row for each side of a changed pair
   */
  record LinePair(
      int hunk, @Nullable SourceLine before, @Nullable SourceLine after, VisibleSide visibleSide)
      implements DiffRow {
    public boolean isChanged() {
      return hunk != UNCHANGED;
    }

    /** Returns null if this row displays no line of the requested side. */
    public @Nullable SourceLine getLine(boolean oldSide) {
      return visibleSide == (oldSide ? VisibleSide.AFTER : VisibleSide.BEFORE)
          ? null
          : oldSide ? before : after;
    }
  }

  /** The side that a row displays. */
  enum VisibleSide {
    BOTH,
    BEFORE,
    AFTER
  }

  /** Collapsed unchanged rows. Equality is by identity, so comparing never iterates the rows. */
  final class CollapsedRows implements DiffRow {
    private final List<DiffRow> rows;

    CollapsedRows(List<DiffRow> rows) {
      this.rows = rows;
    }

    public List<DiffRow> getRows() {
      return rows;
    }
  }

  /** A line of one version. */
  final class SourceLine {
    private final RawText file;
    private final int index;

    SourceLine(RawText file, int index) {
      this.file = file;
      this.index = index;
    }

    public int getNumber() {
      return index + 1;
    }

    public String getText() {
      String text = file.getString(index);
      return text.endsWith("\r") ? text.substring(0, text.length() - 1) : text;
    }

    /**
     * Whether this line is printable ASCII of at most {@code columnCount} columns, where a tab
     * counts as four. It does not decode the line.
     */
    public boolean isAsciiWithin(int columnCount) {
      ByteBuffer bytes = file.getRawString(index);
      int width = 0;
      for (int offset = bytes.position();
          offset < bytes.limit() && width <= columnCount;
          offset++) {
        byte value = bytes.get(offset);
        if (value == '\t' || (value >= ' ' && value <= '~')) {
          width += value == '\t' ? 4 : 1;
        } else if (value != '\r' || offset < bytes.limit() - 1) {
          return false;
        }
      }
      return width <= columnCount;
    }

    public boolean endsWithCarriageReturn() {
      return file.getString(index).endsWith("\r");
    }
  }
}
