package dev.countersign.model;

import java.util.Optional;
import java.util.OptionalDouble;

/**
 * A complete response.
 *
 * @param truncated it reached the output token limit, so its calls may be incomplete
 * @param usage empty if the server reported none
 */
public record ChatResponse(
    ChatMessage.Assistant message, boolean truncated, Optional<Usage> usage) {
  /**
   * The token counts of one call.
   *
   * @param input all input tokens, including {@code cacheRead} and {@code cacheWrite}
   * @param output all output tokens, including reasoning
   * @param longCacheWrite the part of {@code cacheWrite} with the longer, more expensive lifetime
   * @param costUsd the charge, if the server reports it
   */
  public record Usage(
      long input,
      long output,
      long cacheRead,
      long cacheWrite,
      long longCacheWrite,
      OptionalDouble costUsd) {
    public Usage(long input, long output) {
      this(input, output, 0, 0, 0, OptionalDouble.empty());
    }
  }
}
