package dev.countersign.gateway.file;

import dev.countersign.workspace.diff.DecodedText;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharsetDecoder;
import java.nio.charset.CodingErrorAction;

/**
 * Maps indexes in a file's LF-normalized text to byte offsets. It only moves forward, so any number
 * of replacements costs one pass over the file.
 */
final class TextCursor {
  private final String text;
  private final ByteBuffer input;
  private final CharsetDecoder decoder;
  private int normalizedIndex;
  private int textIndex;
  private int lineEndIndex = -1;
  private String lineEnding = "\n";

  TextCursor(byte[] file, DecodedText decoded) {
    text = decoded.text();
    input =
        ByteBuffer.wrap(file)
            .position(decoded.prependByteOrderMark("").getBytes(decoded.charset()).length);
    decoder =
        decoded
            .charset()
            .newDecoder()
            .onMalformedInput(CodingErrorAction.REPLACE)
            .onUnmappableCharacter(CodingErrorAction.REPLACE);
  }

  /** Moves to {@code targetIndex} in the normalized text and returns its byte offset. */
  int advanceTo(int targetIndex) {
    int startIndex = textIndex;
    for (; normalizedIndex < targetIndex; normalizedIndex++) {
      textIndex += text.startsWith("\r\n", textIndex) ? 2 : 1;
    }
    decoder.decode(input, CharBuffer.allocate(textIndex - startIndex), true);
    return input.position();
  }

  /** Returns the ending of the current line, or of the preceding line if it has none. */
  String findLineEnding() {
    if (textIndex > lineEndIndex) {
      int nextLineFeed = text.indexOf('\n', textIndex);
      int lineFeed = nextLineFeed < 0 ? text.lastIndexOf('\n') : nextLineFeed;
      lineEndIndex = nextLineFeed < 0 ? text.length() : nextLineFeed;
      if (lineFeed < 0) {
        lineEnding = text.contains("\r") ? "\r" : "\n";
      } else {
        lineEnding = text.startsWith("\r", lineFeed - 1) ? "\r\n" : "\n";
      }
    }
    return lineEnding;
  }
}
