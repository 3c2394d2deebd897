package dev.countersign.ui.diff;

import dev.countersign.action.FileChange;
import dev.countersign.action.TextSanitizer;
import dev.countersign.ui.text.SyntaxHighlighting;
import dev.countersign.workspace.diff.DiffRow;
import dev.countersign.workspace.diff.LineDiff;
import java.io.IOException;

/** The diff and syntax highlighting of a file, computed off the UI thread. */
record FileDiffModel(
    FileChange file, LineDiff diff, SyntaxHighlighting before, SyntaxHighlighting after) {
  static FileDiffModel of(FileChange file) throws IOException {
    LineDiff diff = LineDiff.of(file.before(), file.after());
    return new FileDiffModel(
        file,
        diff,
        new SyntaxHighlighting(file.path(), diff.getLines(true), DiffRow.SourceLine::getText),
        new SyntaxHighlighting(file.path(), diff.getLines(false), DiffRow.SourceLine::getText));
  }

  /** False for an added or deleted file. */
  boolean hasTwoSides() {
    return file.status() == FileChange.Status.MODIFIED;
  }

  int getMaxLineNumber() {
    return Math.max(diff.getLines(true).size(), diff.getLines(false).size());
  }

  static String toDisplayText(String text) {
    for (int index = 0; index < text.length(); index++) {
      if (text.charAt(index) < ' ' || text.charAt(index) > '~') {
        return TextSanitizer.sanitizeText(text).replace("\t", "    ");
      }
    }
    return text;
  }
}
