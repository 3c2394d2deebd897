package dev.countersign.agent.loop;

import dev.countersign.model.ModelException;
import java.time.Duration;
import java.util.Optional;

/** Decides whether and when a failed model request is repeated. */
final class RetryPolicy {
  private static final Duration INITIAL_DELAY = Duration.ofMillis(500);
  private static final Duration MAX_RETRY_AFTER = Duration.ofMinutes(1);

  private RetryPolicy() {}

  /**
   * Returns the delay before the next attempt, or empty if {@code error} is final.
   *
   * @param attemptCount the number of attempts so far, starting at 1
   */
  static Optional<Duration> computeDelay(ModelException error, int attemptCount) {
    int maxAttempts =
        switch (error.getKind()) {
          case BUSY -> 7;
          case SERVER_ERROR, BROKEN -> 4;
          case TIMED_OUT -> 2;
          case REJECTED, REFUSED, TOO_LONG, NO_TOOLS -> 1;
        };
    if (attemptCount >= maxAttempts || error.getRetryAfter().compareTo(MAX_RETRY_AFTER) > 0) {
      return Optional.empty();
    }
    return Optional.of(
        error.getRetryAfter().isPositive()
            ? error.getRetryAfter()
            : INITIAL_DELAY.multipliedBy(1L << (attemptCount - 1)));
  }
}
