package dev.countersign.app.history;

import dev.countersign.app.workspace.WorkspaceRegistry;
import dev.countersign.gateway.host.GitCli;
import dev.countersign.policy.PolicyException;
import dev.countersign.store.ProgressListener;
import dev.countersign.store.history.DecodedEntry;
import dev.countersign.store.history.HistoryEntry;
import dev.countersign.store.history.HistoryFilter;
import dev.countersign.store.history.SearchFacets.Operation;
import dev.countersign.store.history.TaskSummary;
import dev.countersign.workspace.git.FileCommitLog;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.lang3.Strings;

/** Finds changed files, and follows one across tasks. Every method blocks. */
public record FileHistoryService(HistoryQueryService queries, WorkspaceRegistry workspaces) {
  /** How many of the newest matching entries supply the list of files, for each operation. */
  private static final int MAX_ENTRY_COUNT = 300;

  /** How many of the newest tasks that mention a file are read. */
  private static final int MAX_TASK_COUNT = 100;

  /** A file in a workspace. {@code path} is absolute only if the file is outside it. */
  public record ChangedFile(Path workspace, String path) {}

  /**
   * The tasks that changed a file or tried to, newest first.
   *
   * @param truncated whether older tasks were omitted
   */
  public record FileHistory(List<TaskFileHistory> tasks, boolean truncated) {}

  /**
   * Returns the files that match the path of {@code filter}, or else its text, most recently
   * changed first. Only its workspace and dates apply besides.
   */
  public List<ChangedFile> listFiles(HistoryFilter filter, ProgressListener progress) {
    String pathFilter = filter.path().isEmpty() ? filter.text() : filter.path();
    String segments = "/" + StringUtils.strip(Strings.CS.removeStart(pathFilter, "./"), "/*");
    return Stream.of(Operation.WRITE, Operation.DELETE, Operation.PUBLISH)
        .map(operation ->
            createFilter(filter, filter.workspace(), Optional.of(operation), pathFilter))
        .flatMap(entryFilter ->
            queries.searchEntries(entryFilter, Long.MAX_VALUE, MAX_ENTRY_COUNT, progress).stream())
        .filter(entry -> !entry.task().isEmpty())
        .sorted(Comparator.comparingLong(HistoryEntry::seq).reversed())
        .flatMap(entry ->
            TaskFileHistory.listChangedPaths(DecodedEntry.from(entry).event()).stream()
                .filter(path -> Strings.CI.contains("/" + path, segments))
                .map(path -> new ChangedFile(Path.of(entry.workspace()), path)))
        .distinct()
        .toList();
  }

  /** Only the dates of {@code filter} apply. */
  public FileHistory loadHistory(ChangedFile file, HistoryFilter filter, ProgressListener progress)
      throws IOException {
    List<TaskSummary> summaries =
        queries
            .searchTasks(
                createFilter(filter, Optional.of(file.workspace()), Optional.empty(), file.path()),
                MAX_TASK_COUNT,
                progress)
            .stream()
            .sorted(Comparator.comparing(TaskSummary::startedAt).reversed())
            .toList();
    Optional<FileCommitLog> commitLog =
        summaries.isEmpty()
            ? Optional.empty()
            : openCommitLog(file, Instant.parse(summaries.getLast().startedAt()));
    List<TaskFileHistory> tasks = new ArrayList<>();
    for (TaskSummary summary : summaries) {
      progress.reportProgress(tasks.size(), summaries.size());
      tasks.add(TaskFileHistory.of(queries.getTaskHistory(summary.id()), file.path(), commitLog));
    }
    return new FileHistory(
        tasks.stream().filter(task -> !task.events().isEmpty()).toList(),
        summaries.size() == MAX_TASK_COUNT);
  }

  /** Returns empty unless the workspace is a trusted repository that contains {@code file}. */
  private Optional<FileCommitLog> openCommitLog(ChangedFile file, Instant startTime)
      throws IOException {
    if (!Files.isDirectory(file.workspace()) || Path.of(file.path()).isAbsolute()) {
      return Optional.empty();
    }
    try {
      Optional<GitCli> git = workspaces.getWorkspace(file.workspace()).findGitCli();
      return git.isEmpty()
          ? Optional.empty()
          : Optional.of(
              new FileCommitLog(git.get().workspace().getGitProgram(), file.path(), startTime));
    } catch (PolicyException invalidRules) {
      // Invalid rules are not trusted.
      return Optional.empty();
    }
  }

  private static HistoryFilter createFilter(
      HistoryFilter dates, Optional<Path> workspace, Optional<Operation> operation, String path) {
    return new HistoryFilter(
        "",
        workspace,
        dates.from(),
        dates.to(),
        Optional.empty(),
        Optional.empty(),
        operation,
        path);
  }
}
