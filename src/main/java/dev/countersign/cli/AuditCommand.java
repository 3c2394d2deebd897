package dev.countersign.cli;

import dev.countersign.action.TextSanitizer;
import dev.countersign.app.Countersign;
import dev.countersign.app.error.UsageException;
import dev.countersign.app.history.DetailLine;
import dev.countersign.app.history.EvidenceReport;
import dev.countersign.app.history.ExportFormat;
import dev.countersign.app.history.HistoryStep;
import dev.countersign.app.history.TaskHistory;
import dev.countersign.store.ProgressListener;
import dev.countersign.store.history.HashChainVerifier;
import dev.countersign.store.history.HistoryEntry;
import dev.countersign.store.history.HistoryStore;
import dev.countersign.workspace.file.RelativePaths;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "audit",
    description = "Searches, shows, exports and verifies the history.",
    footer = {"%nExample: countersign audit tasks", "Example: countersign audit verify"})
final class AuditCommand {
  private static final DateTimeFormatter TIME_FORMAT =
      DateTimeFormatter.ofPattern("yyyy-MM-dd HH:mm", Locale.ROOT);
  private static final String TASK_DESCRIPTION = "A task's id; by default the workspace's latest.";

  private static final int MAX_DAYS = 3660;

  private final CliContext terminal;

  AuditCommand(CliContext terminal) {
    this.terminal = terminal;
  }

  @Command(
      description = "Lists the entries that match, newest first.",
      footer = {
        "%nExample: countersign audit search --decision deny --path infra",
        "Example: countersign audit search \"git push\" --by person"
      })
  int search(
      @Mixin FilterOptions options,
      @Mixin LimitOption limit,
      @Option(names = "--json", description = "Print each entry whole, as export does.")
          boolean json)
      throws IOException {
    try (Countersign app = terminal.openApplication()) {
      List<HistoryEntry> matches =
          app.getHistoryQueries()
              .searchEntries(
                  options.createFilter(),
                  Long.MAX_VALUE,
                  limit.getQueryLimit(),
                  createIndexingListener());
      limit.printMatches(
          terminal,
          matches,
          entry ->
              json
                  ? ExportFormat.formatJson(entry)
                  : TextSanitizer.sanitizeLine(
                      "%7d  %s  %-16s  %-8s  %s"
                          .formatted(
                              entry.seq(),
                              formatTimestamp(entry.at()),
                              entry.task(),
                              entry.kind(),
                              getFirstLine(entry.summary()))));
      return 0;
    }
  }

  @Command(
      description = "Lists the tasks that hold a match, newest first.",
      footer = "%nExample: countersign audit tasks -C . --path pom.xml")
  int tasks(@Mixin FilterOptions options, @Mixin LimitOption limit) throws IOException {
    try (Countersign app = terminal.openApplication()) {
      limit.printMatches(
          terminal,
          app.getHistoryQueries()
              .searchTasks(options.createFilter(), limit.getQueryLimit(), createIndexingListener()),
          task ->
              TextSanitizer.sanitizeLine(
                  "%s  %s  %-9s  %s  %s"
                      .formatted(
                          task.id(),
                          formatTimestamp(task.startedAt()),
                          task.outcome(),
                          RelativePaths.getFileName(task.workspace()),
                          getFirstLine(task.title()))));
      return 0;
    }
  }

  @Command(
      description = "Shows a task: its steps and cards, its diffs, and the rules then in force.",
      footer = "%nExample: countersign audit show --details")
  int show(
      @Mixin WorkspaceOption workspaceOption,
      @Parameters(arity = "0..1", paramLabel = "TASK", description = TASK_DESCRIPTION)
          @Nullable String task,
      @Option(
              names = "--details",
              description = "Add the arguments, effects and output of each step.")
          boolean details)
      throws IOException {
    try (Countersign app = terminal.openApplication()) {
      TaskHistory taskHistory = loadTaskHistory(app, workspaceOption, task);
      for (HistoryStep step : taskHistory.steps()) {
        terminal.printLine(
            "%-9s %s%s%s"
                .formatted(
                    step.getVerb(),
                    step.getSubject().replace("\n", "\n          "),
                    step.formatResult().isEmpty()
                        ? ""
                        : "  [" + TextSanitizer.sanitizeLine(step.formatResult()) + "]",
                    step.getNote().isEmpty()
                        ? ""
                        : " " + TextSanitizer.sanitizeLine(step.getNote())));
        if (details) {
          step.formatDetails()
              .forEach(line ->
                  terminal.printLine(
                      "          " + TextSanitizer.sanitizeLine(line.toPlainText())));
        }
      }
      Stream.concat(taskHistory.formatChanges().stream(), taskHistory.formatPolicy().stream())
          .forEach(line ->
              terminal.printLine(
                  (line.style() == DetailLine.Style.HEADING ? "\n" : "")
                      + TextSanitizer.sanitizeLine(line.toPlainText())));
      return 0;
    }
  }

  @Command(
      description =
          "Prints a task's evidence as Markdown, for a pull request; exits with 1 if the chain is broken.",
      footer = "%nExample: countersign audit report")
  int report(
      @Mixin WorkspaceOption workspaceOption,
      @Parameters(arity = "0..1", paramLabel = "TASK", description = TASK_DESCRIPTION)
          @Nullable String task)
      throws IOException {
    try (Countersign app = terminal.openApplication()) {
      TaskHistory taskHistory = loadTaskHistory(app, workspaceOption, task);
      HashChainVerifier.VerificationResult verification =
          app.getHistoryQueries().verifyChain(Optional.empty(), ProgressListener.NONE);
      terminal.out().print(EvidenceReport.of(taskHistory, verification));
      verification
          .errorMessage()
          .ifPresent(
              errorMessage -> terminal.printWarning("The chain is broken: " + errorMessage + "."));
      return Math.max(checkOutputError(), verification.errorMessage().isPresent() ? 1 : 0);
    }
  }

  @Command(
      description = "Prints the entries that match, oldest first: by default all, as JSON Lines.",
      footer = "%nExample: countersign audit export -C . --format csv")
  int export(
      @Mixin FilterOptions options,
      @Option(
              names = "--format",
              paramLabel = "jsonl|csv",
              defaultValue = "jsonl",
              description = "CSV is safe to open in a spreadsheet.")
          ExportFormat format)
      throws IOException {
    try (Countersign app = terminal.openApplication()) {
      app.getHistoryQueries()
          .exportEntries(format, options.createFilter(), terminal.out(), ProgressListener.NONE);
      return checkOutputError();
    }
  }

  @Command(
      description = "Checks the hash chain; exits with 1 if it is broken.",
      footer = "%nExample: countersign audit verify")
  int verify(
      @Option(
              names = "--head",
              paramLabel = "N:HASH",
              description = "An earlier head, kept elsewhere, that the chain must pass through.")
          @Nullable String head)
      throws IOException {
    Optional<HistoryStore.Head> expectedHead =
        Optional.ofNullable(head)
            .map(text ->
                HistoryStore.Head.parse(text)
                    .orElseThrow(() ->
                        new UsageException(
                            "--head must be N:HASH with the complete hash, as audit verify prints it, but is: "
                                + text)));
    try (Countersign app = terminal.openApplication()) {
      HashChainVerifier.VerificationResult verification =
          app.getHistoryQueries().verifyChain(expectedHead, ProgressListener.NONE);
      terminal.printLine(
          verification
              .errorMessage()
              .map(errorMessage -> "The chain is broken: " + errorMessage + ".")
              .orElse(
                  "The chain is whole: "
                      + verification.countValidEntries()
                      + " entries."
                      + verification
                          .lastValidHead()
                          .map(validHead -> "\nHead: " + validHead)
                          .orElse("")));
      return verification.errorMessage().isPresent() ? 1 : 0;
    }
  }

  @Command(
      description = "Shows daily spend against the cap: of all workspaces, or with -C of one.",
      footer = "%nExample: countersign audit spend -C . --days 7")
  int spend(
      @Mixin WorkspaceOption workspaceOption,
      @Option(
              names = "--days",
              paramLabel = "N",
              defaultValue = "30",
              description = "How far back; 30 by default.")
          int days)
      throws IOException {
    if (days < 1 || days > MAX_DAYS) {
      throw new UsageException("--days must be from 1 to " + MAX_DAYS + ", but is " + days + ".");
    }
    try (Countersign app = terminal.openApplication()) {
      SpendChart.printChart(
          app.getHistoryQueries()
              .querySpend(FilterOptions.resolveWorkspace(workspaceOption.getDirectory()), days),
          terminal);
      return 0;
    }
  }

  private static TaskHistory loadTaskHistory(
      Countersign app, WorkspaceOption workspaceOption, @Nullable String task) throws IOException {
    if (task != null) {
      return app.getHistoryQueries().getTaskHistory(task);
    }
    Path root =
        FilterOptions.resolveWorkspace(
                workspaceOption.getDirectory().or(() -> Optional.of(Path.of(""))))
            .orElseThrow();
    return app.getHistoryQueries()
        .getTaskHistory(
            app.getHistoryQueries()
                .findLatestTaskEntry(root)
                .orElseThrow(() ->
                    new UsageException(
                        root + " has had no task. List them all with: countersign audit tasks"))
                .task());
  }

  private ProgressListener createIndexingListener() {
    return (done, total) -> {
      if (done == 0 && total > 20_000) {
        terminal.printWarning(
            "Indexing "
                + total
                + " new entries first. If you stop this, the next search goes on from there.");
      }
    };
  }

  /** Returns exit code 1 if writing stdout failed, for example on a full disk. */
  private int checkOutputError() {
    boolean failed = terminal.out().checkError();
    if (failed) {
      terminal.printWarning("Writing to stdout failed, so the output is incomplete.");
    }
    return failed ? 1 : 0;
  }

  private static String formatTimestamp(String timestamp) {
    return TIME_FORMAT.format(Instant.parse(timestamp).atZone(ZoneId.systemDefault()));
  }

  private static String getFirstLine(String text) {
    return text.lines().findFirst().orElse("");
  }
}
