package dev.countersign.analysis.shell;

import dev.countersign.action.InvalidProposalException;

/**
 * The work limit for analyzing one command line, including nested scripts. A line that exceeds it
 * is rejected, since with an approval card padding could hide a denied command.
 */
public final class ParseBudget {
  private static final long MAX_UNITS = 60_000;

  private long remainingUnits = MAX_UNITS;

  /** One unit is about one word, or one node of the parse tree. */
  public void consumeUnits(long units) {
    remainingUnits -= units;
    if (remainingUnits < 0) {
      throw createLimitError("work units", MAX_UNITS);
    }
  }

  /** Returns the error for a command whose {@code quantity} is greater than {@code maximum}. */
  public static InvalidProposalException createLimitError(String quantity, long maximum) {
    return new InvalidProposalException(
        "command exceeds the analysis limit: %s, maximum=%d; split it into several commands"
            .formatted(quantity, maximum));
  }
}
