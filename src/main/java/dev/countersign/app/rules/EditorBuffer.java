package dev.countersign.app.rules;

import static java.nio.charset.StandardCharsets.UTF_16BE;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_32BE;
import static java.nio.charset.StandardCharsets.UTF_32LE;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.github.difflib.DiffUtils;
import com.github.difflib.patch.AbstractDelta;
import java.nio.charset.Charset;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * A file's text for an editor that supports only LF. Encoding it again preserves the charset, the
 * byte-order mark and every unedited line with its line ending.
 */
final class EditorBuffer {
  private static final String BYTE_ORDER_MARK = "\uFEFF";
  private static final Pattern AFTER_LINE_ENDING = Pattern.compile("(?<=\n)|(?<=\r)(?!\n)");
  private static final Pattern LINE_ENDING = Pattern.compile("\r\n|\r|\n");

  private final Charset charset;
  private final String byteOrderMark;
  private final String text;

  EditorBuffer(byte[] bytes) {
    // The UTF-32LE mark starts with the UTF-16LE mark, so it is tested first.
    charset =
        Stream.of(UTF_32LE, UTF_32BE, UTF_16LE, UTF_16BE)
            .filter(candidate ->
                Arrays.equals(
                    Arrays.copyOf(
                        bytes, Math.min(bytes.length, BYTE_ORDER_MARK.getBytes(candidate).length)),
                    BYTE_ORDER_MARK.getBytes(candidate)))
            .findFirst()
            .orElse(UTF_8);
    int markLength = BYTE_ORDER_MARK.getBytes(charset).length;
    byteOrderMark =
        Arrays.equals(Arrays.copyOf(bytes, markLength), BYTE_ORDER_MARK.getBytes(charset))
            ? BYTE_ORDER_MARK
            : "";
    text =
        byteOrderMark.isEmpty()
            ? new String(bytes, charset)
            : new String(bytes, markLength, bytes.length - markLength, charset);
  }

  String getEditorText() {
    return LINE_ENDING.matcher(text).replaceAll("\n");
  }

  byte[] encodeEditedText(String editedText) {
    List<String> originalLines = List.of(AFTER_LINE_ENDING.split(text));
    List<String> lines = new ArrayList<>(originalLines);
    for (AbstractDelta<String> delta :
        DiffUtils.diff(
                List.of(AFTER_LINE_ENDING.split(getEditorText())),
                List.of(AFTER_LINE_ENDING.split(editedText)))
            .getDeltas()
            .reversed()) {
      int lineIndex = delta.getSource().getPosition();
      String lineEnding =
          findLineEnding(originalLines.get(Math.min(lineIndex, originalLines.size() - 1)))
              .or(() -> findLineEnding(text))
              .orElse("\n");
      lines.subList(lineIndex, lineIndex + delta.getSource().size()).clear();
      lines.addAll(
          lineIndex,
          delta.getTarget().getLines().stream()
              .map(line -> line.replace("\n", lineEnding))
              .toList());
    }
    return (byteOrderMark + String.join("", lines)).getBytes(charset);
  }

  private static Optional<String> findLineEnding(String text) {
    return LINE_ENDING.matcher(text).results().map(MatchResult::group).findFirst();
  }
}
