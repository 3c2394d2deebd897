package dev.countersign.model;

import java.time.Duration;

/**
 * The time and size limits of one HTTP response.
 *
 * @param noticeDelay the time without output after which the stall is reported
 * @param idleTimeout the maximum time without any byte, once output has started
 * @param outputTimeout the maximum time without output, which keep-alives do not extend. It covers
 *     loading a local model and processing the prompt.
 */
record StreamLimits(
    Duration noticeDelay, Duration idleTimeout, Duration outputTimeout, int maxBytes) {
  private static final int MAX_BYTES = 64 * 1024 * 1024;
  private static final Duration METADATA_TIMEOUT = Duration.ofSeconds(25);

  static final StreamLimits CHAT =
      new StreamLimits(
          Duration.ofSeconds(20), Duration.ofMinutes(5), Duration.ofMinutes(15), MAX_BYTES);
  static final StreamLimits METADATA =
      new StreamLimits(METADATA_TIMEOUT, METADATA_TIMEOUT, METADATA_TIMEOUT, MAX_BYTES);
}
