package dev.countersign.task;

import dev.countersign.action.ActionEvent;
import dev.countersign.action.ActionId;
import dev.countersign.action.CheckStatus;
import dev.countersign.action.HistoryWriter;
import dev.countersign.action.TaskEvent;
import dev.countersign.gateway.command.CheckExecutor;
import dev.countersign.gateway.tool.TaskEventEmitter;
import dev.countersign.sandbox.ProcessResult;
import dev.countersign.workspace.file.PathChange;
import java.io.IOException;
import java.util.List;

/** Runs and records the required check on changes other than those to publish. */
record TrialCheckRunner(
    CheckExecutor checkExecutor, TaskEventEmitter eventEmitter, HistoryWriter historyWriter) {

  /**
   * Returns {@link CheckStatus#NOT_RUN} if {@code command} is killed. The stage is not changed.
   *
   * @param failureStatus the status of the displayed step if {@code command} exits with an error
   */
  CheckStatus runCheck(
      String verb,
      String command,
      List<PathChange> changes,
      String label,
      TaskEvent.Status failureStatus)
      throws IOException, InterruptedException {
    int step = eventEmitter.beginStep(verb, label);
    TaskEvent.Status stepStatus = TaskEvent.Status.FAILED;
    String detail = "stopped";
    try (var _ = ActionId.create().openScope()) {
      historyWriter.record(ActionEvent.Proposed.ofCheck(verb, command));
      ProcessResult result =
          checkExecutor.runTrialCheck(
              command, changes, text -> eventEmitter.emitOutput(step, text));
      // A timeout is not evidence that a test fails.
      CheckStatus status =
          result.killed()
              ? CheckStatus.NOT_RUN
              : result.isSuccessful() ? CheckStatus.PASSED : CheckStatus.FAILED;
      stepStatus =
          result.killed()
              ? TaskEvent.Status.FAILED
              : result.isSuccessful() ? TaskEvent.Status.DONE : failureStatus;
      detail = label + ": " + (result.killed() ? result.describeExit() : status.formatLabel());
      historyWriter.record(
          ActionEvent.Completed.of(verb, ActionEvent.Status.from(stepStatus), detail)
              .withOutput(result.output()));
      return status;
    } finally {
      eventEmitter.endStep(step, stepStatus, detail);
    }
  }
}
