package dev.countersign.store.history;

import dev.countersign.action.Verdict;
import dev.countersign.store.history.SearchFacets.DecisionSource;
import dev.countersign.store.history.SearchFacets.Operation;
import java.nio.file.Path;
import java.time.LocalDate;
import java.util.Optional;

/**
 * Search criteria. Every criterion that is set must match the same entry.
 *
 * @param text search terms, and phrases in double quotes
 * @param from the first local calendar day, inclusive
 * @param to the last local calendar day, inclusive
 * @param path one or more complete path segments
 */
public record HistoryFilter(
    String text,
    Optional<Path> workspace,
    Optional<LocalDate> from,
    Optional<LocalDate> to,
    Optional<Verdict> decision,
    Optional<DecisionSource> by,
    Optional<Operation> operation,
    String path) {
  public static final HistoryFilter ALL = forWorkspace(Optional.empty());

  public static HistoryFilter forWorkspace(Optional<Path> workspace) {
    return new HistoryFilter(
        "",
        workspace,
        Optional.empty(),
        Optional.empty(),
        Optional.empty(),
        Optional.empty(),
        Optional.empty(),
        "");
  }

  public HistoryFilter {
    text = text.strip();
    path = path.strip();
  }

  /** Returns true if any criterion other than {@code workspace} is set. */
  public boolean hasSearchCriteria() {
    return !equals(forWorkspace(workspace));
  }
}
