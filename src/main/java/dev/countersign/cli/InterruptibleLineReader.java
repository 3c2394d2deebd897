package dev.countersign.cli;

import java.io.BufferedReader;
import java.io.IOException;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.Predicate;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reads standard input on its own thread, so that waiting for a line is interruptible. */
final class InterruptibleLineReader {
  private static final Logger LOGGER = LoggerFactory.getLogger(InterruptibleLineReader.class);
  private final BlockingQueue<Optional<String>> lines = new LinkedBlockingQueue<>();

  /** Starts the thread. A line for which the predicate returns true is consumed and not queued. */
  void startReading(BufferedReader in, Predicate<String> interceptor) {
    Thread.ofPlatform()
        .daemon()
        .name("input")
        .start(() -> {
          try {
            for (String line = in.readLine(); line != null; line = in.readLine()) {
              if (!interceptor.test(line)) {
                lines.add(Optional.of(line));
              }
            }
          } catch (IOException e) {
            // A read failure is treated as the end of input.
            LOGGER.debug("Reading standard input failed", e);
          }
          lines.add(Optional.empty());
        });
  }

  /** Returns the next line, or empty on every call after the end of input. */
  Optional<String> readLine() throws InterruptedException {
    Optional<String> line = lines.take();
    if (line.isEmpty()) {
      lines.add(line);
    }
    return line;
  }

  /** Discards the lines that were typed before a prompt. */
  void discardBufferedLines() {
    lines.removeIf(Optional::isPresent);
  }
}
