package dev.countersign.sandbox;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** Streams a command's output: all of its head, and after that the latest lines at an interval. */
final class ThrottledOutput {
  private static final int HEAD_LENGTH = 200_000;
  private static final int MAX_TAIL_LENGTH = 32_000;
  private static final Executor FLUSH_EXECUTOR =
      CompletableFuture.delayedExecutor(250, TimeUnit.MILLISECONDS);

  private final Consumer<String> listener;
  private final StringBuilder tail = new StringBuilder();
  private int headLength;
  private long omittedLength;
  private boolean flushScheduled;

  ThrottledOutput(Consumer<String> listener) {
    this.listener = listener;
  }

  synchronized void appendText(String text) {
    if (text.isEmpty()) {
      return;
    }
    if (headLength < HEAD_LENGTH) {
      headLength += text.length();
      listener.accept(text);
      return;
    }
    tail.append(text);
    if (tail.length() > 2 * MAX_TAIL_LENGTH) {
      // Cuts at a line end, because a partial secret could not be redacted.
      int lineEnd = tail.indexOf("\n", tail.length() - MAX_TAIL_LENGTH);
      int cutIndex = lineEnd < 0 ? tail.length() : lineEnd + 1;
      omittedLength += cutIndex;
      tail.delete(0, cutIndex);
    }
    if (!flushScheduled) {
      flushScheduled = true;
      FLUSH_EXECUTOR.execute(this::flushTail);
    }
  }

  synchronized void flushTail() {
    flushScheduled = false;
    if (!tail.isEmpty()) {
      listener.accept(
          (omittedLength == 0 ? "" : "[... " + omittedLength + " characters left out ...]\n")
              + tail);
      tail.setLength(0);
      omittedLength = 0;
    }
  }
}
