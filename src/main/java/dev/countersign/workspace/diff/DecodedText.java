package dev.countersign.workspace.diff;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.Charset;
import java.util.Arrays;
import java.util.Objects;
import java.util.Optional;
import org.mozilla.universalchardet.UniversalDetector;

/**
 * A file's bytes decoded as text.
 *
 * @param text has no byte-order mark, and U+FFFD for each malformed byte sequence
 * @param charset a statistical guess, unless {@link #isUnicode()}
 */
public record DecodedText(String text, Charset charset, boolean hasByteOrderMark) {
  public static final String BYTE_ORDER_MARK = "\uFEFF";
  public static final char REPLACEMENT_CHARACTER = '\uFFFD';

  /** Valid UTF-8 is always decoded as UTF-8; the detector chooses the charset of other bytes. */
  public static DecodedText decode(byte[] bytes) {
    String utf8 = new String(bytes, UTF_8);
    boolean isUtf8 =
        utf8.indexOf(REPLACEMENT_CHARACTER) < 0 || Arrays.equals(utf8.getBytes(UTF_8), bytes);
    Charset charset = isUtf8 ? UTF_8 : detectCharset(bytes);
    String text = isUtf8 ? utf8 : new String(bytes, charset);
    return new DecodedText(
        text.startsWith(BYTE_ORDER_MARK) ? text.substring(1) : text,
        charset,
        UniversalDetector.detectCharsetFromBOM(bytes) != null);
  }

  private static Charset detectCharset(byte[] bytes) {
    try {
      String name = UniversalDetector.detectCharset(new ByteArrayInputStream(bytes));
      return Charset.forName(Objects.toString(name, UTF_8.name()), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Whether the byte-order mark declares UTF-16 or UTF-32, where ASCII is not one byte. */
  public static boolean isUtf16Or32(byte[] bytes) {
    String name = UniversalDetector.detectCharsetFromBOM(bytes);
    return name != null && (name.startsWith("UTF-16") || name.startsWith("UTF-32"));
  }

  /** Git's binary test, except that UTF-16 and UTF-32 are text. */
  public static boolean isBinary(byte[] bytes) {
    return LineDiff.isBinary(bytes) && !isUtf16Or32(bytes);
  }

  public boolean isUnicode() {
    return charset.name().startsWith("UTF-");
  }

  /** The text with its byte-order mark, if the file has one. */
  public String prependByteOrderMark(String content) {
    return hasByteOrderMark ? BYTE_ORDER_MARK + content : content;
  }

  /** Whether encoding the text gives exactly {@code bytes}. */
  public boolean roundTrips(byte[] bytes) {
    return Arrays.equals(prependByteOrderMark(text).getBytes(charset), bytes);
  }

  /** Names the encoding; empty for valid UTF-8. */
  public Optional<String> describeEncoding(byte[] bytes) {
    boolean isMalformed = text.indexOf(REPLACEMENT_CHARACTER) >= 0 && !roundTrips(bytes);
    if (charset.equals(UTF_8) && !isMalformed) {
      return Optional.empty();
    }
    return Optional.of(
        (isUnicode() ? "encoding: " : "not UTF-8; probable encoding: ")
            + charset.name()
            + (isMalformed ? ", with invalid bytes shown as U+FFFD" : ""));
  }
}
