package dev.countersign.gateway.command;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.time.Duration;
import java.util.concurrent.TimeUnit;

/**
 * Retains the tail of a process's unread output. It is returned and truncated in whole lines,
 * because a partial secret could not be redacted. Thread-safe.
 */
final class BackgroundOutput {
  private static final int MAX_LENGTH = 500_000;

  private final StringBuilder unreadText = new StringBuilder();
  private boolean truncated;
  private boolean ended;

  /** Reads {@code stream} on a new thread, and appends its text to {@code copy} too. */
  void startReading(InputStream stream, BackgroundOutput copy) {
    Thread.ofPlatform().daemon().name("background-output").start(() -> readStream(stream, copy));
  }

  private void readStream(InputStream stream, BackgroundOutput copy) {
    try (var reader = new InputStreamReader(stream, UTF_8)) {
      char[] buffer = new char[8192];
      for (int count = reader.read(buffer); count >= 0; count = reader.read(buffer)) {
        appendText(buffer, count);
        copy.appendText(buffer, count);
      }
    } catch (IOException _) {
      // The process was killed during a read; earlier output is retained.
    } finally {
      copy.appendText(new char[] {'\n'}, 1);
      markEnded();
    }
  }

  private synchronized void appendText(char[] buffer, int count) {
    unreadText.append(buffer, 0, count);
    if (unreadText.length() > 2 * MAX_LENGTH) {
      unreadText.delete(0, unreadText.length() - MAX_LENGTH);
      truncated = true;
    }
    notifyAll();
  }

  private synchronized void markEnded() {
    ended = true;
    notifyAll();
  }

  synchronized boolean hasEnded() {
    return ended;
  }

  /** Removes and returns the unread lines, waiting up to {@code timeout} if there are none. */
  synchronized String drainLines(Duration timeout) throws InterruptedException {
    long deadline = System.nanoTime() + timeout.toNanos();
    while (!ended && unreadText.indexOf("\n") < 0 && deadline - System.nanoTime() > 0) {
      TimeUnit.NANOSECONDS.timedWait(this, deadline - System.nanoTime());
    }
    int end = ended ? unreadText.length() : unreadText.lastIndexOf("\n") + 1;
    String lines = unreadText.substring(0, end);
    unreadText.delete(0, end);
    if (!truncated || lines.isEmpty()) {
      return lines;
    }
    truncated = false;
    return "[earlier output omitted]\n" + lines.replaceFirst("^[^\n]*\n?", "");
  }
}
