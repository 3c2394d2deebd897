package dev.countersign.workspace.diff;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

/**
 * Latin-1 strings with one byte per character. Searching and splicing them preserves all other
 * bytes in any encoding.
 */
public final class ByteStrings {
  private ByteStrings() {}

  /** Returns the UTF-8 encoding of {@code text} as a byte string. */
  public static String of(String text) {
    return new String(text.getBytes(UTF_8), ISO_8859_1);
  }

  public static String decodeUtf8(String bytes) {
    return new String(bytes.getBytes(ISO_8859_1), UTF_8);
  }
}
