package dev.countersign.ui.diff;

import java.util.ArrayList;
import java.util.List;

/** Display text, split into segments that each fit one row of monospaced columns. */
final class WrappedLine {
  /** Code points from Hangul Jamo on include the double-width scripts and emoji. */
  private static final int FIRST_WIDE_CODE_POINT = 0x1100;

  private static final int CONTINUATION_INDENT = 2;

  private final String text;
  private final int indent;
  private final List<Integer> offsets = new ArrayList<>(List.of(0));

  /**
   * Wraps {@code text} at word boundaries, where one is in the second half of the row.
   *
   * @param firstColumnCount the width of the first row, which may contain a hunk's controls
   * @param hangingIndent if true, later rows are indented further than the first
   */
  WrappedLine(String text, int firstColumnCount, int columnCount, boolean hangingIndent) {
    this.text = text;
    int leadingSpaceCount = text.length() - text.stripLeading().length();
    indent = hangingIndent ? Math.min(leadingSpaceCount + CONTINUATION_INDENT, columnCount / 3) : 0;
    int offset = findBreak(0, firstColumnCount);
    offsets.add(offset);
    while (offset < text.length()) {
      offset = findBreak(offset, columnCount - indent);
      offsets.add(offset);
    }
  }

  private static int getColumnCount(int codePoint) {
    return codePoint < FIRST_WIDE_CODE_POINT ? 1 : 2;
  }

  private int findBreak(int start, int columnCount) {
    int end = start;
    int wordBreak = start;
    for (int usedColumns = 0; end < text.length(); ) {
      int codePoint = text.codePointAt(end);
      usedColumns += getColumnCount(codePoint);
      if (usedColumns > columnCount && end > start) {
        return wordBreak > (start + end) / 2 ? wordBreak : end;
      }
      end += Character.charCount(codePoint);
      if (" ,;(./>".indexOf(codePoint) >= 0) {
        wordBreak = end;
      }
    }
    return end;
  }

  String getText() {
    return text;
  }

  int getSegmentCount() {
    return offsets.size() - 1;
  }

  int getStart(int segmentIndex) {
    return offsets.get(segmentIndex);
  }

  int getEnd(int segmentIndex) {
    return offsets.get(segmentIndex + 1);
  }

  int getIndent(int segmentIndex) {
    return segmentIndex == 0 ? 0 : indent;
  }
}
