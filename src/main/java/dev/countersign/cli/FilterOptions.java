package dev.countersign.cli;

import static java.util.stream.Collectors.joining;

import dev.countersign.action.Verdict;
import dev.countersign.store.history.HistoryFilter;
import dev.countersign.store.history.SearchFacets.DecisionSource;
import dev.countersign.store.history.SearchFacets.Operation;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The options that filter history entries. */
final class FilterOptions {
  @Parameters(
      paramLabel = "WORD",
      description =
          "Each must occur. One argument with spaces is a phrase; a final * matches a prefix.")
  private List<String> searchTerms = new ArrayList<>();

  @Option(names = "-C", paramLabel = "DIR", description = "Only this workspace; by default all.")
  private @Nullable Path workspaceDirectory;

  @Option(names = "--from", paramLabel = "YYYY-MM-DD", description = "From this local day on.")
  private @Nullable LocalDate from;

  @Option(names = "--to", paramLabel = "YYYY-MM-DD", description = "Up to and including this day.")
  private @Nullable LocalDate to;

  @Option(
      names = "--decision",
      paramLabel = "allow|ask|deny",
      description = "By a rule or an answer.")
  private @Nullable Verdict decision;

  @Option(
      names = "--by",
      paramLabel = "WHO",
      description = "Who decided: rule, grant, person or script.")
  private @Nullable DecisionSource by;

  @Option(
      names = "--operation",
      paramLabel = "NAME",
      description = "read, write, delete, execute, network or publish.")
  private @Nullable Operation operation;

  @Option(
      names = "--path",
      paramLabel = "PATH",
      description = "A file or directory, by one or more whole segments.")
  private String path = "";

  HistoryFilter createFilter() throws IOException {
    return new HistoryFilter(
        searchTerms.stream()
            .map(term -> term.contains(" ") && !term.contains("\"") ? '"' + term + '"' : term)
            .collect(joining(" ")),
        resolveWorkspace(Optional.ofNullable(workspaceDirectory)),
        Optional.ofNullable(from),
        Optional.ofNullable(to),
        Optional.ofNullable(decision),
        Optional.ofNullable(by),
        Optional.ofNullable(operation),
        path);
  }

  /** Returns the real path of {@code directory}, or its absolute path if it no longer exists. */
  static Optional<Path> resolveWorkspace(Optional<Path> directory) throws IOException {
    return directory.isPresent() && Files.exists(directory.get())
        ? Optional.of(directory.get().toRealPath())
        : directory.map(missingDirectory -> missingDirectory.toAbsolutePath().normalize());
  }
}
