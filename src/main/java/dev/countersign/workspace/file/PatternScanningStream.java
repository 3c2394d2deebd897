package dev.countersign.workspace.file;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.io.InputStream;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.lang3.StringUtils;

/**
 * Reports each short match of a pattern in the bytes that are read through it, in constant memory.
 */
public final class PatternScanningStream extends InputStream {
  private static final int MAX_MATCH_LENGTH = 64;
  private static final int CHUNK_BYTES = 64 * 1024;

  private final InputStream source;
  private final Pattern pattern;
  private final Consumer<String> matchListener;
  private String overlap = "";

  /**
   * Closing this stream leaves {@code source} open.
   *
   * @param matchListener may receive a match more than once
   */
  public PatternScanningStream(
      InputStream source, Pattern pattern, Consumer<String> matchListener) {
    this.source = source;
    this.pattern = pattern;
    this.matchListener = matchListener;
  }

  @Override
  public int read() throws IOException {
    byte[] single = new byte[1];
    return readNBytes(single, 0, 1) == 0 ? -1 : single[0] & 0xff;
  }

  @Override
  public int read(byte[] buffer, int offset, int length) throws IOException {
    int count = source.read(buffer, offset, length);
    if (count > 0) {
      String text = overlap + new String(buffer, offset, count, ISO_8859_1);
      for (Matcher matcher = pattern.matcher(text); matcher.find(); ) {
        matchListener.accept(matcher.group());
      }
      overlap = StringUtils.right(text, MAX_MATCH_LENGTH);
    }
    return count;
  }

  /** Scans the bytes that have not been read. */
  public void scanRemainder() throws IOException {
    byte[] buffer = new byte[Math.clamp(source.available(), 4096, CHUNK_BYTES)];
    while (read(buffer, 0, buffer.length) >= 0) {}
  }
}
