package dev.countersign.workspace.diff;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import java.util.Optional;
import org.eclipse.jgit.diff.Edit;
import org.eclipse.jgit.diff.RawText;
import org.eclipse.jgit.diff.RawTextComparator;

/** Applies an edit from a text area to a file's bytes, preserving the bytes of unedited lines. */
public final class LineEdit {
  private LineEdit() {}

  /**
   * Returns the new content, or empty if an edited line is not valid UTF-8.
   *
   * @param displayedText the file as it was displayed, with LF line endings
   */
  public static Optional<byte[]> applyEdit(byte[] file, String displayedText, String editedText) {
    var original = new RawText(file);
    var before = new RawText(displayedText.getBytes(UTF_8));
    var after = new RawText(editedText.getBytes(UTF_8));
    if (before.size() != original.size()) {
      return Optional.empty();
    }
    String lineDelimiter = requireNonNullElse(original.getLineDelimiter(), "\n");
    var result = new StringBuilder();
    int next = 0;
    for (Edit edit : new AnchoredDiff().diff(RawTextComparator.DEFAULT, before, after)) {
      String lines = LineDiff.extractLines(after, edit.getBeginB(), edit.getEndB());
      if (ByteStrings.decodeUtf8(lines).contains("\uFFFD")) {
        return Optional.empty();
      }
      result
          .append(LineDiff.extractLines(original, next, edit.getBeginA()))
          .append(lines.replace("\n", lineDelimiter));
      next = edit.getEndA();
    }
    return Optional.of(
        result
            .append(LineDiff.extractLines(original, next, original.size()))
            .toString()
            .getBytes(ISO_8859_1));
  }
}
