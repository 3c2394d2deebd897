package dev.countersign.ui.diff;

import dev.countersign.ui.text.SyntaxHighlighting;
import dev.countersign.workspace.diff.DiffRow;
import dev.countersign.workspace.diff.WordDiff;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * Splits the characters from {@code start} to {@code end} of a line's display text into runs by
 * token type and emphasis.
 */
final class TextRunSplitter {
  private final String text;
  private final int start;
  private final int end;
  private final CodeLine.Emphasis[] emphases;

  TextRunSplitter(String text, int start, int end) {
    this.text = text;
    this.start = start;
    this.end = end;
    emphases = new CodeLine.Emphasis[end - start];
    Arrays.fill(emphases, CodeLine.Emphasis.NONE);
  }

  /** Emphasizes a range of the whole line, as far as it is within this segment. */
  void markRange(int from, int to, CodeLine.Emphasis emphasis) {
    Arrays.fill(
        emphases,
        Math.clamp(from, start, end) - start,
        Math.clamp(to, start, end) - start,
        emphasis);
  }

  /** Emphasizes the words that differ from {@code counterpart}, the other version of the line. */
  void markChanges(DiffRow.SourceLine counterpart, boolean old) {
    if (text.length() <= SyntaxHighlighting.MAX_LINE_LENGTH) {
      String otherText = FileDiffModel.toDisplayText(counterpart.getText());
      int offset = 0;
      for (WordDiff.WordSegment segment :
          old ? WordDiff.of(text, otherText).before() : WordDiff.of(otherText, text).after()) {
        if (segment.changed()) {
          markRange(offset, offset + segment.text().length(), CodeLine.Emphasis.CHANGED);
        }
        offset += segment.text().length();
      }
    }
  }

  /** Emphasizes each case-insensitive match of {@code term}. */
  void markMatches(String term) {
    for (int offset = Math.max(0, start - term.length());
        !term.isEmpty() && offset < end;
        offset++) {
      if (text.regionMatches(true, offset, term, 0, term.length())) {
        markRange(offset, offset + term.length(), CodeLine.Emphasis.FOUND);
      }
    }
  }

  List<CodeLine.TextRun> splitRuns(SyntaxHighlighting highlighting, int lineNumber) {
    SyntaxHighlighting.TokenType[] tokenTypes =
        text.length() > SyntaxHighlighting.MAX_LINE_LENGTH
            ? null
            : highlighting.getTokenTypes(lineNumber, text);
    List<CodeLine.TextRun> runs = new ArrayList<>();
    for (int from = start, to = start + 1; from < end; to++) {
      if (to == end
          || emphases[to - start] != emphases[from - start]
          || (tokenTypes != null && tokenTypes[to] != tokenTypes[from])) {
        runs.add(
            new CodeLine.TextRun(
                text.substring(from, to),
                tokenTypes == null ? SyntaxHighlighting.TokenType.PLAIN : tokenTypes[from],
                emphases[from - start]));
        from = to;
      }
    }
    return runs;
  }
}
