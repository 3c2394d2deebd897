package dev.countersign.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.countersign.action.TextSanitizer;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Retains the head and the tail of a command's output in bounded memory. */
final class BoundedOutput {
  private static final Logger LOGGER = LoggerFactory.getLogger(BoundedOutput.class);
  private static final int HEAD_LENGTH = 250_000;
  private static final int TAIL_LENGTH = 750_000;

  private static final int MAX_LINE_LENGTH = 64_000;

  /** The JVM's notice about the JAVA_TOOL_OPTIONS that the sandbox sets. */
  private static final Pattern JVM_OPTIONS_NOTICE =
      Pattern.compile("(?m)^(NOTE: )?Picked up JAVA_TOOL_OPTIONS: .*\\n");

  private final ThrottledOutput liveOutput;
  private final StringBuilder retained = new StringBuilder();
  private String startupMarker;
  private long totalLength;
  private long omittedLength;

  BoundedOutput(String startupMarker, Consumer<String> listener) {
    this.startupMarker = startupMarker;
    this.liveOutput = new ThrottledOutput(listener);
  }

  void readStream(InputStream bytes) {
    var partialLine = new StringBuilder();
    try (var reader = new InputStreamReader(bytes, UTF_8)) {
      char[] buffer = new char[8192];
      for (int count = reader.read(buffer); count >= 0; count = reader.read(buffer)) {
        partialLine.append(buffer, 0, count);
        int end =
            partialLine.length() > MAX_LINE_LENGTH
                ? partialLine.length()
                : partialLine.lastIndexOf("\n") + 1;
        appendLines(partialLine.substring(0, end));
        partialLine.delete(0, end);
      }
    } catch (IOException e) {
      // The process was killed during a read; earlier output is retained.
      LOGGER.debug("Reading the process output failed", e);
    }
    appendLines(partialLine.toString());
    liveOutput.flushTail();
  }

  private synchronized void appendLines(String lines) {
    String text = lines;
    int markerIndex = startupMarker.isEmpty() ? -1 : text.indexOf(startupMarker);
    if (markerIndex >= 0) {
      text = text.substring(markerIndex + startupMarker.length());
      startupMarker = "";
    }
    // The literal search avoids running the pattern on most output.

    text = text.contains("Picked up") ? JVM_OPTIONS_NOTICE.matcher(text).replaceAll("") : text;
    liveOutput.appendText(text);
    text = TextSanitizer.stripEscapeSequences(text);
    totalLength += text.length();
    retained.append(text);
    trimMiddle(TAIL_LENGTH);
  }

  /**
   * Trims only an excess above {@code tolerance}, so that large output is not moved for every
   * chunk.
   */
  private void trimMiddle(int tolerance) {
    int excess = retained.length() - HEAD_LENGTH - TAIL_LENGTH;
    if (excess > tolerance) {
      retained.delete(HEAD_LENGTH, HEAD_LENGTH + excess);
      omittedLength += excess;
    }
  }

  synchronized boolean hasStarted() {
    return startupMarker.isEmpty();
  }

  /** Truncates at white space where possible, because a partial secret could not be redacted. */
  synchronized String getText() {
    trimMiddle(0);
    if (omittedLength == 0) {
      return retained.toString();
    }
    String head = retained.substring(0, HEAD_LENGTH).replaceFirst("(?<=\\s)\\S{1,500}\\z", "");
    String tail = retained.substring(HEAD_LENGTH).replaceFirst("^\\S{1,500}(?=\\s)", "");
    return head
        + "\n[... "
        + (totalLength - head.length() - tail.length())
        + " characters left out ...]\n"
        + tail;
  }
}
