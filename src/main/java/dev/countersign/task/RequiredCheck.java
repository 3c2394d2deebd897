package dev.countersign.task;

import static java.util.Objects.requireNonNull;

import dev.countersign.action.ActionEvent;
import dev.countersign.action.ActionId;
import dev.countersign.action.CheckStatus;
import dev.countersign.action.HistoryWriter;
import dev.countersign.action.RecordedChange;
import dev.countersign.action.TaskEvent;
import dev.countersign.action.TaskHaltedException;
import dev.countersign.action.TaskOutcome;
import dev.countersign.action.TextSanitizer;
import dev.countersign.gateway.command.CheckExecutor;
import dev.countersign.gateway.tool.TaskEventEmitter;
import dev.countersign.policy.Policy;
import dev.countersign.policy.RuleFiles;
import dev.countersign.sandbox.ProcessResult;
import dev.countersign.secrets.SecretRedactor;
import dev.countersign.workspace.WorkspaceFingerprint;
import dev.countersign.workspace.WorkspaceScanner;
import dev.countersign.workspace.file.PathChange;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Runs the required check. A result depends only on the exit code, and is valid only for the exact
 * content that was checked.
 */
final class RequiredCheck {
  private record CheckResult(
      List<PathChange> staged,
      WorkspaceFingerprint workspaceFingerprint,
      ProcessResult processResult) {}

  private final Policy policy;
  private final WorkspaceScanner scanner;
  private final SecretRedactor redactor;
  private final CheckExecutor checkExecutor;
  private final TaskEventEmitter eventEmitter;
  private final HistoryWriter historyWriter;
  private @Nullable CheckResult cachedResult;
  private @Nullable Boolean baselineFailed;
  private boolean invalidated;

  RequiredCheck(
      Policy policy,
      WorkspaceScanner scanner,
      SecretRedactor redactor,
      CheckExecutor checkExecutor,
      TaskEventEmitter eventEmitter,
      HistoryWriter historyWriter) {
    this.policy = policy;
    this.scanner = scanner;
    this.redactor = redactor;
    this.checkExecutor = checkExecutor;
    this.eventEmitter = eventEmitter;
    this.historyWriter = historyWriter;
  }

  /** Runs the check on {@code staged}, unless a valid result is cached. */
  CheckStatus verifyChanges(List<PathChange> staged) throws IOException, InterruptedException {
    Optional<String> name = policy.getRequiredCheck();
    if (name.isEmpty()) {
      return CheckStatus.NOT_RUN;
    }
    String command =
        policy
            .getCheckCommand()
            .orElseThrow(() ->
                new TaskHaltedException(
                    TaskOutcome.STOPPED,
                    "The required check \""
                        + name.get()
                        + "\" has no command. Add it under checks in "
                        + RuleFiles.CONSTRAINTS
                        + ", trust the new rules and resume."));

    WorkspaceFingerprint workspaceFingerprint = scanner.computeFingerprint();
    CheckResult result = cachedResult;
    if (result == null
        || invalidated
        || !result.staged().equals(staged)
        || !result.workspaceFingerprint().equals(workspaceFingerprint)) {
      if (result != null) {
        eventEmitter.emitEvent(new TaskEvent.Verified(CheckStatus.STALE));
      }
      result =
          new CheckResult(staged, workspaceFingerprint, executeCheck("check", command, staged));
      cachedResult = result;
      invalidated = false;
    }
    if (!result.processResult().isSuccessful() && baselineFailed == null) {
      baselineFailed = !executeCheck("baseline", command, List.of()).isSuccessful();
    }
    eventEmitter.emitEvent(new TaskEvent.Verified(getLastStatus()));
    return getLastStatus();
  }

  /** An action such as an install can change the result without changing a staged file. */
  void invalidateResult() {
    invalidated = true;
  }

  /** Whether a check is required and has not run on {@code staged} and the current workspace. */
  boolean isStale(List<PathChange> staged) throws IOException {
    return getCachedStatus(staged) == CheckStatus.STALE
        || (cachedResult == null
            ? policy.getRequiredCheck().isPresent()
            : !cachedResult.workspaceFingerprint().equals(scanner.computeFingerprint()));
  }

  /** Returns the status of {@code staged} without running the check. */
  CheckStatus getCachedStatus(List<PathChange> staged) {
    return cachedResult != null && (invalidated || !cachedResult.staged().equals(staged))
        ? CheckStatus.STALE
        : getLastStatus();
  }

  CheckStatus getLastStatus() {
    return cachedResult == null
        ? CheckStatus.NOT_RUN
        : cachedResult.processResult().isSuccessful() ? CheckStatus.PASSED : CheckStatus.FAILED;
  }

  /** Returns the publish card's description of the check. */
  String describeResult(CheckStatus displayedStatus) {
    return (displayedStatus == CheckStatus.STALE || displayedStatus == CheckStatus.NOT_RUN)
            && policy.getRequiredCheck().isPresent()
        ? "The required check has yet to run on this."
        : describeResult();
  }

  /** Describes the last run in one sentence. */
  String describeResult() {
    if (cachedResult == null) {
      return "No check is required, so nothing has tested this change.";
    }
    String command = policy.getCheckCommand().orElse("");
    return cachedResult.processResult().isSuccessful()
        ? "The required check passed: " + command
        : "The required check failed ("
            + cachedResult.processResult().describeExit()
            + "): "
            + command
            + (Boolean.TRUE.equals(baselineFailed) ? ". It also fails without this change" : "")
            + ".";
  }

  /** Names the real files that have changed since the last run began. */
  String describeChangingFiles() throws IOException {
    List<String> paths =
        requireNonNull(cachedResult)
            .workspaceFingerprint()
            .listChangedPaths(scanner.computeFingerprint());
    return "It keeps changing: "
        + TextSanitizer.abbreviateList(paths, 8)
        + ". Stop the process that writes there, or add the path to .gitignore.";
  }

  /** Returns the failure message for the agent. */
  String formatFailureReport() {
    return describeResult()
        + "\n\n"
        + redactor.redactText(requireNonNull(cachedResult).processResult().output())
        + "\n\nFix the cause. Do not weaken the tests.";
  }

  /** Runs the check on the unmodified workspace. The policy must define its command. */
  ProcessResult runBaseline() throws IOException, InterruptedException {
    return executeCheck("baseline", policy.getCheckCommand().orElseThrow(), List.of());
  }

  private ProcessResult executeCheck(String verb, String command, List<PathChange> staged)
      throws IOException, InterruptedException {
    int step = eventEmitter.beginStep(verb, command);
    ProcessResult processResult = null;
    try (var _ = ActionId.create().openScope()) {
      historyWriter.record(ActionEvent.Proposed.ofCheck(verb, command));
      processResult =
          checkExecutor.runCheck(command, staged, text -> eventEmitter.emitOutput(step, text));
      List<RecordedChange> changes = RecordedChanges.of(staged);
      historyWriter.record(
          verb.equals("baseline")
              ? new ActionEvent.BaselineCompleted(
                  command,
                  processResult.isSuccessful(),
                  processResult.exitCode(),
                  processResult.output(),
                  changes)
              : new ActionEvent.CheckCompleted(
                  command,
                  processResult.isSuccessful(),
                  processResult.exitCode(),
                  processResult.output(),
                  changes));
      return processResult;
    } finally {
      eventEmitter.endStep(
          step,
          processResult != null && processResult.isSuccessful()
              ? TaskEvent.Status.DONE
              : TaskEvent.Status.FAILED,
          processResult == null
              ? "stopped"
              : processResult.isSuccessful() ? "passed" : processResult.describeExit());
    }
  }
}
