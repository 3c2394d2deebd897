package dev.countersign.cli;

import dev.countersign.app.error.UsageException;
import java.util.List;
import java.util.function.Function;
import picocli.CommandLine.Option;

/** The option that limits the length of a list. */
final class LimitOption {
  @Option(names = "--limit", paramLabel = "N", description = "At most this many; 50 by default.")
  private int limit = 50;

  <T> void printMatches(CliContext cliContext, List<T> matches, Function<T, String> formatter) {
    matches.stream().limit(limit).map(formatter).forEach(cliContext.out()::println);
    if (matches.isEmpty() || matches.size() > limit) {
      cliContext.printWarning(
          matches.isEmpty() ? "Nothing matches." : "There are more. Raise --limit to see them.");
    }
  }

  /** Returns the limit plus one, so that the query reveals whether more matches exist. */
  int getQueryLimit() {
    if (limit < 1 || limit == Integer.MAX_VALUE) {
      throw new UsageException(
          "--limit must be a positive number below 2147483647, but is "
              + limit
              + ". For all entries, use audit export.");
    }
    return limit + 1;
  }
}
