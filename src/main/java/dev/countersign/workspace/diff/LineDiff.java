package dev.countersign.workspace.diff;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.AbstractList;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.IntPredicate;
import java.util.stream.Stream;
import org.eclipse.jgit.diff.DiffFormatter;
import org.eclipse.jgit.diff.Edit;
import org.eclipse.jgit.diff.EditList;
import org.eclipse.jgit.diff.RawText;
import org.eclipse.jgit.diff.RawTextComparator;
import org.jspecify.annotations.Nullable;

/** The lines that differ between two versions of a file. */
public final class LineDiff {
  public static final String BINARY_FILE = "Binary file, not shown";
  public static final String ONLY_LINE_ENDINGS = "Only the line endings change";

  private static final int CONTEXT_LINES = 3;
  private static final long MAX_BYTES = 64L * 1024 * 1024;

  /** As in git, a NUL within this many bytes marks a binary file. */
  private static final int BINARY_PROBE_BYTES = 8000;

  private final RawText before;
  private final RawText after;
  private final boolean binary;
  private final boolean onlyLineEndings;
  private final EditList edits;

  /** UTF-16 or UTF-32, if both versions were transcoded from it to UTF-8 for the comparison. */
  private final @Nullable Charset sourceCharset;

  public LineDiff(byte[] oldBytes, byte[] newBytes) {
    sourceCharset = findSourceCharset(oldBytes, newBytes);
    byte[] old = sourceCharset == null ? oldBytes : transcodeToUtf8(oldBytes);
    byte[] changed = sourceCharset == null ? newBytes : transcodeToUtf8(newBytes);
    binary = isBinary(old) || isBinary(changed);
    onlyLineEndings =
        !binary && !Arrays.equals(old, changed) && differOnlyInLineEndings(old, changed);
    before = new RawText(old);
    after = new RawText(changed);
    edits =
        binary || onlyLineEndings
            ? new EditList()
            : new AnchoredDiff().diff(RawTextComparator.DEFAULT, before, after);
  }

  /**
   * Requires a lossless round trip, so that the diff hides no byte and rejected hunks lose none.
   */
  private static @Nullable Charset findSourceCharset(byte[] old, byte[] changed) {
    List<byte[]> versions = Stream.of(old, changed).filter(bytes -> bytes.length > 0).toList();
    if (!versions.stream().allMatch(DecodedText::isUtf16Or32)
        || versions.stream().noneMatch(LineDiff::isBinary)) {
      return null;
    }
    Charset charset = null;
    for (byte[] bytes : versions) {
      DecodedText decoded = DecodedText.decode(bytes);
      if (!decoded.roundTrips(bytes) || (charset != null && !charset.equals(decoded.charset()))) {
        return null;
      }
      charset = decoded.charset();
    }
    return charset;
  }

  private static byte[] transcodeToUtf8(byte[] bytes) {
    DecodedText decoded = DecodedText.decode(bytes);
    return decoded.prependByteOrderMark(decoded.text()).getBytes(UTF_8);
  }

  /** Compares two files; null means an absent file. */
  public static LineDiff of(@Nullable Path old, @Nullable Path changed) throws IOException {
    return new LineDiff(readContent(old), readContent(changed));
  }

  /**
   * A file over {@code MAX_BYTES} is treated as binary. Only the start of a binary file is read.
   */
  private static byte[] readContent(@Nullable Path file) throws IOException {
    if (file == null) {
      return new byte[0];
    }
    long size = Files.size(file);
    if (size > BINARY_PROBE_BYTES) {
      try (InputStream bytes = Files.newInputStream(file)) {
        if (size > MAX_BYTES || DecodedText.isBinary(bytes.readNBytes(BINARY_PROBE_BYTES))) {
          return new byte[] {0};
        }
      }
    }
    return Files.readAllBytes(file);
  }

  public static boolean isBinary(byte[] bytes) {
    return new String(bytes, 0, Math.min(bytes.length, BINARY_PROBE_BYTES), ISO_8859_1).indexOf(0)
        >= 0;
  }

  private static boolean differOnlyInLineEndings(byte[] old, byte[] changed) {
    // Fast path: the first mismatch is usually not a carriage return.
    int offset = Arrays.mismatch(old, changed);
    return offset < Math.min(old.length, changed.length)
        && (old[offset] == '\r' || changed[offset] == '\r')
        && normalizeLineEndings(old).equals(normalizeLineEndings(changed));
  }

  private static String normalizeLineEndings(byte[] bytes) {
    return new String(bytes, ISO_8859_1).replace("\r\n", "\n");
  }

  public int countAddedLines() {
    return edits.stream().mapToInt(Edit::getLengthB).sum();
  }

  public int countRemovedLines() {
    return edits.stream().mapToInt(Edit::getLengthA).sum();
  }

  /** Describes a change that the line diff does not display. */
  public Optional<String> describeInvisibleChange() {
    if (binary || onlyLineEndings) {
      return Optional.of(binary ? BINARY_FILE : ONLY_LINE_ENDINGS);
    }
    boolean bothNonEmpty = before.size() > 0 && after.size() > 0;
    return bothNonEmpty && before.isMissingNewlineAtEnd() != after.isMissingNewlineAtEnd()
        ? Optional.of(
            after.isMissingNewlineAtEnd()
                ? "The final newline is removed"
                : "A final newline is added")
        : Optional.empty();
  }

  /** Returns the hunks in unified format. */
  public String formatPatch() throws IOException {
    var text = new ByteArrayOutputStream();
    try (var formatter = new DiffFormatter(text)) {
      formatter.format(edits, before, after);
    }
    return text.toString(UTF_8).replace("\r\n", "\n");
  }

  /** Returns the line ranges of the hunks. */
  public List<Edit> listEdits() {
    return List.copyOf(edits);
  }

  /** Returns each hunk's old and new lines as a byte string, after the line that precedes them. */
  public List<String> listHunkContents() {
    return edits.stream()
        .map(edit ->
            edit.getLengthA()
                + "\n"
                + extractLines(before, Math.max(0, edit.getBeginA() - 1), edit.getEndA())
                + extractLines(after, edit.getBeginB(), edit.getEndB()))
        .toList();
  }

  /**
   * Returns the number that line {@code lineNumber} of the new version has once the hunks selected
   * by {@code isReverted} are reverted, or empty if it is in one of them.
   */
  public OptionalInt mapLineNumber(int lineNumber, IntPredicate isReverted) {
    int mapped = lineNumber;
    for (int hunk = 0; hunk < edits.size() && edits.get(hunk).getBeginB() < lineNumber; hunk++) {
      Edit edit = edits.get(hunk);
      if (isReverted.test(hunk)) {
        if (lineNumber <= edit.getEndB()) {
          return OptionalInt.empty();
        }
        mapped += edit.getLengthA() - edit.getLengthB();
      }
    }
    return OptionalInt.of(mapped);
  }

  /** Returns the old version's line at new line {@code lineNumber}, or where its hunk starts. */
  public int findOldLineNumber(int lineNumber) {
    return mapLineNumber(lineNumber, _ -> true)
        .orElseGet(() ->
            edits.stream()
                    .filter(edit -> lineNumber <= edit.getEndB())
                    .findFirst()
                    .orElseThrow()
                    .getBeginA()
                + 1);
  }

  public int countHunks() {
    return edits.size();
  }

  /** Returns the new content with {@code hunks} reverted. */
  public byte[] revertHunks(Set<Integer> hunks) {
    var result = new StringBuilder();
    int next = 0;
    for (int hunk : new TreeSet<>(hunks)) {
      Edit edit = edits.get(hunk);
      appendLines(result, extractLines(after, next, edit.getBeginB()));
      appendLines(result, extractLines(before, edit.getBeginA(), edit.getEndA()));
      next = edit.getEndB();
    }
    appendLines(result, extractLines(after, next, after.size()));
    return sourceCharset == null
        ? result.toString().getBytes(ISO_8859_1)
        : ByteStrings.decodeUtf8(result.toString()).getBytes(sourceCharset);
  }

  /** Returns lines {@code begin} to {@code end}, with terminators, as a byte string. */
  static String extractLines(RawText text, int begin, int end) {
    if (begin >= end) {
      return "";
    }
    byte[] content = text.getRawContent();
    int from = text.getRawString(begin).position();
    return new String(
        content,
        from,
        (end == text.size() ? content.length : text.getRawString(end).position()) - from,
        ISO_8859_1);
  }

  /** Terminates the last line of {@code text} first, if needed. */
  static void appendLines(StringBuilder text, String lines) {
    if (!text.isEmpty() && !lines.isEmpty() && text.charAt(text.length() - 1) != '\n') {
      text.append(text.indexOf("\r\n") < 0 ? "\n" : "\r\n");
    }
    text.append(lines);
  }

  /** Returns the lines of the old version if {@code old}, otherwise of the new version. */
  public List<DiffRow.SourceLine> getLines(boolean old) {
    RawText side = old ? before : after;
    return new AbstractList<>() {
      @Override
      public DiffRow.SourceLine get(int index) {
        return new DiffRow.SourceLine(side, index);
      }

      @Override
      public int size() {
        return binary ? 0 : side.size();
      }
    };
  }

  /**
   * Builds side-by-side or {@code unified} rows, collapsing long unchanged regions. Text is decoded
   * lazily.
   */
  public List<DiffRow> buildRows(boolean unified) {
    List<DiffRow> rows = new ArrayList<>();
    int left = 0;
    int right = 0;
    for (int hunk = 0; hunk < edits.size(); hunk++) {
      Edit edit = edits.get(hunk);
      addUnchanged(rows, left, right, edit.getBeginA() - left, hunk > 0, true);
      if (unified) {
        addChanged(rows, hunk, edit.getLengthA(), DiffRow.VisibleSide.BEFORE);
        addChanged(rows, hunk, edit.getLengthB(), DiffRow.VisibleSide.AFTER);
      } else {
        addChanged(
            rows, hunk, Math.max(edit.getLengthA(), edit.getLengthB()), DiffRow.VisibleSide.BOTH);
      }
      left = edit.getEndA();
      right = edit.getEndB();
    }
    if (!edits.isEmpty()) {
      addUnchanged(rows, left, right, before.size() - left, true, false);
    }
    return rows;
  }

  private void addChanged(
      List<DiffRow> rows, int hunk, int count, DiffRow.VisibleSide visibleSide) {
    Edit edit = edits.get(hunk);
    for (int offset = 0; offset < count; offset++) {
      rows.add(
          new DiffRow.LinePair(
              hunk,
              offset < edit.getLengthA()
                  ? new DiffRow.SourceLine(before, edit.getBeginA() + offset)
                  : null,
              offset < edit.getLengthB()
                  ? new DiffRow.SourceLine(after, edit.getBeginB() + offset)
                  : null,
              visibleSide));
    }
  }

  private void addUnchanged(
      List<DiffRow> rows, int left, int right, int count, boolean afterEdit, boolean beforeEdit) {
    List<DiffRow> lines =
        new AbstractList<>() {
          @Override
          public DiffRow get(int offset) {
            return new DiffRow.LinePair(
                DiffRow.UNCHANGED,
                new DiffRow.SourceLine(before, left + offset),
                new DiffRow.SourceLine(after, right + offset),
                DiffRow.VisibleSide.BOTH);
          }

          @Override
          public int size() {
            return count;
          }
        };
    int head = afterEdit ? CONTEXT_LINES : 0;
    int tail = beforeEdit ? CONTEXT_LINES : 0;
    if (count <= head + tail + 1) {
      rows.addAll(lines);
    } else {
      rows.addAll(lines.subList(0, head));
      rows.add(new DiffRow.CollapsedRows(lines.subList(head, count - tail)));
      rows.addAll(lines.subList(count - tail, count));
    }
  }
}
