package dev.countersign.gateway.file;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.countersign.action.InvalidProposalException;
import dev.countersign.workspace.diff.DecodedText;
import java.io.ByteArrayOutputStream;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/**
 * Edits that match decoded text and splice bytes, so that every byte outside the change is
 * preserved. The model sees a line feed for any line ending, and a line feed matches any here.
 */
public final class TextEditApplier {
  /** What an edit does when its old text occurs more than once. */
  public enum MatchMode {
    REQUIRE_UNIQUE,
    REPLACE_ALL
  }

  private TextEditApplier() {}

  /**
   * Replaces the single occurrence of {@code oldText}.
   *
   * @param redactor is applied to file content before an error message truncates it
   */
  static byte[] replaceUniqueMatch(
      byte[] file, String oldText, String newText, UnaryOperator<String> redactor) {
    String old = normalizeLineEndings(oldText);
    String replacement = newText.replace("\r\n", "\n");
    if (old.isEmpty() || old.equals(replacement)) {
      throw new InvalidProposalException(
          old.isEmpty()
              ? "old is empty. Give the text to replace, or use write_file."
              : "old and new are the same, apart from any line endings, which an edit preserves.");
    }
    DecodedText decoded = DecodedText.decode(file);
    String normalized = normalizeLineEndings(decoded.text());
    int matchIndex = normalized.indexOf(old);
    if (matchIndex < 0) {
      throw new InvalidProposalException(
          new EditDiagnosis(redactor.apply(normalized), redactor.apply(old))
                  .explainMismatch(replacement, redactor)
              + decoded.describeEncoding(file).map(note -> "\n[" + note + "]").orElse(""));
    }
    if (normalized.indexOf(old, matchIndex + 1) >= 0) {
      throw new InvalidProposalException(new EditDiagnosis(normalized, old).explainAmbiguity());
    }
    return spliceMatches(
        file,
        decoded,
        old,
        replacement,
        inserted -> {
          requireEncodable(inserted, decoded, file);
          return inserted.getBytes(decoded.charset());
        });
  }

  /**
   * Predicts the content of {@code file} after an external agent applies the edit itself. Such an
   * agent writes UTF-8 to a file with a legacy encoding.
   *
   * @return empty if {@code oldText} is empty, does not occur, or is ambiguous under {@code mode}
   */
  public static Optional<byte[]> predictReplacement(
      byte[] file, String oldText, String newText, MatchMode mode) {
    if (oldText.isEmpty()) {
      return Optional.empty();
    }
    if (Arrays.equals(file, oldText.getBytes(UTF_8))
        && (oldText.contains("\r") || newText.contains("\r"))) {
      // ACP agents send a whole-file write as an edit, which may change the line endings.
      return Optional.of(newText.getBytes(UTF_8));
    }
    String old = normalizeLineEndings(oldText);
    String replacement = newText.replace("\r\n", "\n");
    DecodedText decoded = DecodedText.decode(file);
    String normalized = normalizeLineEndings(decoded.text());
    int matchIndex = normalized.indexOf(old);
    if (matchIndex < 0
        || (mode == MatchMode.REQUIRE_UNIQUE && normalized.indexOf(old, matchIndex + 1) >= 0)) {
      return Optional.empty();
    }
    return Optional.of(
        old.equals(replacement)
            ? file
            : spliceMatches(
                file,
                decoded,
                old,
                replacement,
                inserted -> inserted.getBytes(decoded.isUnicode() ? decoded.charset() : UTF_8)));
  }

  /**
   * Replaces every occurrence of {@code old}, which has LF line endings and differs from {@code
   * replacement}.
   */
  private static byte[] spliceMatches(
      byte[] file,
      DecodedText decoded,
      String old,
      String replacement,
      Function<String, byte[]> encoder) {
    // Only the part that differs is written; the common prefix and suffix keep their bytes.
    int[] oldCodePoints = old.codePoints().toArray();
    int[] newCodePoints = replacement.codePoints().toArray();
    int prefixLength = Arrays.mismatch(oldCodePoints, newCodePoints);
    int suffixLength = 0;
    while (suffixLength < Math.min(oldCodePoints.length, newCodePoints.length) - prefixLength
        && oldCodePoints[oldCodePoints.length - 1 - suffixLength]
            == newCodePoints[newCodePoints.length - 1 - suffixLength]) {
      suffixLength++;
    }
    int startInMatch = old.offsetByCodePoints(0, prefixLength);
    int endInMatch = old.offsetByCodePoints(old.length(), -suffixLength);
    String inserted =
        new String(newCodePoints, prefixLength, newCodePoints.length - suffixLength - prefixLength);
    String normalized = normalizeLineEndings(decoded.text());
    var cursor = new TextCursor(file, decoded);
    var result = new ByteArrayOutputStream();
    int copiedLength = 0;
    for (int index = normalized.indexOf(old);
        index >= 0;
        index = normalized.indexOf(old, index + old.length())) {
      result.write(file, copiedLength, cursor.advanceTo(index + startInMatch) - copiedLength);
      result.writeBytes(encoder.apply(inserted.replace("\n", cursor.findLineEnding())));
      copiedLength = cursor.advanceTo(index + endInMatch);
    }
    result.write(file, copiedLength, file.length - copiedLength);
    return result.toByteArray();
  }

  /** New content for a whole file, which keeps its encoding, line endings and byte-order mark. */
  static byte[] replaceContent(byte[] file, String content) {
    DecodedText decoded = DecodedText.decode(DecodedText.isBinary(file) ? new byte[0] : file);
    String text = decoded.text();
    boolean isCrLf = text.contains("\r\n") && !text.replace("\r\n", "").contains("\n");
    String written = isCrLf ? content.replace("\r\n", "\n").replace("\n", "\r\n") : content;
    requireEncodable(written, decoded, file);
    return (written.startsWith(DecodedText.BYTE_ORDER_MARK)
            ? written
            : decoded.prependByteOrderMark(written))
        .getBytes(decoded.charset());
  }

  private static String normalizeLineEndings(String text) {
    return text.replace("\r\n", "\n").replace('\r', '\n');
  }

  /**
   * A legacy charset is a guess, so only characters whose bytes the file already shows are written:
   * any other could be a different character in the file's real charset.
   */
  private static void requireEncodable(String inserted, DecodedText decoded, byte[] file) {
    if (inserted.chars().allMatch(character -> character < 128)) {
      return;
    }
    boolean isUnrestricted = decoded.isUnicode() && decoded.roundTrips(file);
    var allowed = new BitSet();
    allowed.set(0, isUnrestricted ? Character.MAX_CODE_POINT + 1 : 128);
    if (!isUnrestricted) {
      decoded.text().codePoints().forEach(allowed::set);
      allowed.clear(DecodedText.REPLACEMENT_CHARACTER);
    }
    allowed.clear(Character.MIN_SURROGATE, Character.MAX_SURROGATE + 1);
    inserted
        .codePoints()
        .filter(codePoint -> !allowed.get(codePoint))
        .findFirst()
        .ifPresent(codePoint -> {
          throw new InvalidProposalException(
              "Cannot write "
                  + EditDiagnosis.describeCodePoint(codePoint)
                  + " ("
                  + decoded.describeEncoding(file).orElse("encoding: UTF-8")
                  + "). Use ASCII, an escape sequence, or valid characters that the file"
                  + " already contains.");
        });
  }
}
