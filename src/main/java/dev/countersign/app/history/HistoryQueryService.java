package dev.countersign.app.history;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.countersign.app.error.ErrorMessages;
import dev.countersign.app.error.UsageException;
import dev.countersign.policy.Budget;
import dev.countersign.policy.PolicyException;
import dev.countersign.policy.RuleFiles;
import dev.countersign.store.Database;
import dev.countersign.store.ProgressListener;
import dev.countersign.store.history.HashChainVerifier;
import dev.countersign.store.history.HistoryEntry;
import dev.countersign.store.history.HistoryFilter;
import dev.countersign.store.history.HistoryStore;
import dev.countersign.store.history.SearchFacets;
import dev.countersign.store.history.TaskSummary;
import dev.countersign.store.spend.DailySpend;
import dev.countersign.store.trust.WorkspaceTrustStore;
import dev.countersign.workspace.file.FileTrees;
import java.io.BufferedWriter;
import java.io.IOException;
import java.io.OutputStreamWriter;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;

/** The queries of the History screen and {@code audit}, other than search. */
public record HistoryQueryService(
    Database database, HistoryStore history, WorkspaceTrustStore trustStore, Path baseRuleFile) {
  /**
   * Daily spend with today's cap.
   *
   * @param errorMessage the reason that the cap is unknown, or empty
   */
  public record Spend(List<DailySpend> days, Optional<Budget.DailyCap> cap, String errorMessage) {
    public double sumEuros() {
      return days.stream().mapToDouble(DailySpend::euros).sum();
    }
  }

  /** Writes the content of an export. */
  public interface ContentWriter {
    void writeTo(Appendable out) throws IOException;
  }

  /**
   * Returns the spend of {@code workspace} with its lowest cap, or of all workspaces with the base
   * policy's cap.
   */
  public Spend querySpend(Optional<Path> workspace, int days) {
    List<DailySpend> dailySpend = DailySpend.listRecentDays(days, workspace, database);
    Path base = baseRuleFile;
    try {
      RuleFiles files =
          workspace.isPresent()
              ? RuleFiles.read(workspace.get(), base)
              : new RuleFiles(RuleFiles.readText(base, RuleFiles.BASE).orElse(""), new TreeMap<>());
      return new Spend(dailySpend, files.parsePolicy().getBudget().findLowestCap(), "");
    } catch (PolicyException e) {
      return new Spend(dailySpend, Optional.empty(), ErrorMessages.describeFailure(e));
    }
  }

  public TaskHistory getTaskHistory(String task) {
    return TaskHistory.of(history, task)
        .orElseThrow(() ->
            new UsageException(
                "The history has no task " + task + ". List them with: countersign audit tasks"));
  }

  /** Returns the current workspace and all that are or were trusted. */
  public List<Path> listWorkspaces(Optional<Path> currentWorkspace) {
    return Stream.of(
            trustStore.listWorkspaces().stream(),
            history.listWorkspaces().stream(),
            currentWorkspace.stream())
        .flatMap(roots -> roots)
        .distinct()
        .sorted()
        .toList();
  }

  /**
   * Creates {@code file} with owner-only permissions. No file remains after a failure or
   * cancellation.
   */
  public static Path writeNewFile(Path file, ContentWriter content) throws IOException {
    Path directory = file.toAbsolutePath().getParent();
    if (Files.exists(file, NOFOLLOW_LINKS)) {
      throw new UsageException(
          file + " exists already and was left as it is. Choose another name.");
    }
    if (directory == null || !Files.isDirectory(directory) || !Files.isWritable(directory)) {
      throw new UsageException(directory + " is not a writable directory.");
    }
    Path temporaryFile =
        FileTrees.restrictToOwner(Files.createTempFile(directory, ".countersign-", ".part"));
    try {
      try (Writer out =
          new BufferedWriter(new OutputStreamWriter(Files.newOutputStream(temporaryFile), UTF_8))) {
        content.writeTo(out);
      }
      return Files.move(temporaryFile, file);
    } finally {
      Files.deleteIfExists(temporaryFile);
    }
  }

  /**
   * Returns up to {@code limit} matches with a sequence number below {@code beforeSequence}, newest
   * first.
   */
  public List<HistoryEntry> searchEntries(
      HistoryFilter filter, long beforeSequence, int limit, ProgressListener progress) {
    return history.createSearch().findPage(filter, beforeSequence, limit, progress);
  }

  public List<TaskSummary> searchTasks(HistoryFilter filter, int limit, ProgressListener progress) {
    return history.createSearch().findTasks(filter, limit, progress);
  }

  public SearchFacets getFacets(HistoryEntry entry) {
    return history.computeFacets(entry);
  }

  public Optional<TaskHistory> findTask(String taskId) {
    return TaskHistory.of(history, taskId);
  }

  /**
   * Returns the steps in the last {@code entryCount} entries of a task. The first may be
   * incomplete.
   */
  public List<HistoryStep> listLatestSteps(String taskId, int entryCount) {
    return HistoryStep.groupEntries(history.decodeTaskTail(taskId, entryCount));
  }

  public Optional<HistoryEntry> findLatestTaskEntry(Path workspace) {
    return history.findLatestTaskEntry(workspace);
  }

  /** Verifies the hash chain, which must contain {@code expectedHead} if that is present. */
  public HashChainVerifier.VerificationResult verifyChain(
      Optional<HistoryStore.Head> expectedHead, ProgressListener progress) {
    return history.createVerifier().verifyChain(expectedHead, progress);
  }

  public void exportEntries(
      ExportFormat format, HistoryFilter filter, Appendable output, ProgressListener progress)
      throws IOException {
    format.writeEntries(history, filter, output, progress);
  }
}
