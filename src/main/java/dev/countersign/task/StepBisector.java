package dev.countersign.task;

import dev.countersign.action.ActionEvent;
import dev.countersign.action.ActionId;
import dev.countersign.action.CheckStatus;
import dev.countersign.action.HistoryWriter;
import dev.countersign.action.TaskEvent;
import dev.countersign.action.TextSanitizer;
import dev.countersign.gateway.tool.TaskEventEmitter;
import dev.countersign.policy.Policy;
import dev.countersign.policy.RuleFiles;
import dev.countersign.workspace.file.PathChange;
import dev.countersign.workspace.stage.Checkpoint;
import dev.countersign.workspace.stage.Stage;
import dev.countersign.workspace.stage.StepSnapshots;
import java.io.IOException;
import java.util.List;
import java.util.Optional;

/** Searches the stage's checkpoints for a step that fails the check and follows one that passes. */
record StepBisector(
    Stage stage,
    Policy policy,
    TrialCheckRunner checkRunner,
    TaskEventEmitter eventEmitter,
    HistoryWriter historyWriter) {
  private static final String VERB = "bisect";

  /** The index of the workspace without any step. */
  private static final int BASELINE_INDEX = -1;

  /** Runs the search, and reports its result as a notice and in the history. */
  void reportFailingStep() throws IOException, InterruptedException {
    Optional<String> command = policy.getCheckCommand();
    if (command.isEmpty()) {
      eventEmitter.emitNotice(
          "Bisection needs acceptance.required_check in " + RuleFiles.CONSTRAINTS + ".");
      return;
    }
    String result = searchSteps(command.get());
    try (var _ = ActionId.create().openScope()) {
      historyWriter.record(ActionEvent.Proposed.ofCheck(VERB, command.get()));
      historyWriter.record(ActionEvent.Completed.of(VERB, ActionEvent.Status.DONE, result));
    }
    eventEmitter.emitNotice(result);
  }

  /**
   * Searches backward with a doubling stride until the check passes, then bisects. Starting from
   * the end favours the current failure over an earlier one that a later step fixed.
   */
  private String searchSteps(String command) throws IOException, InterruptedException {
    var snapshots = new StepSnapshots(stage);
    List<Checkpoint> steps = snapshots.listEffectiveSteps();
    // Edits in the current review have no checkpoint yet, so they have the index steps.size().
    boolean hasUnrecordedChanges =
        steps.isEmpty()
            || !snapshots.computeChanges(steps.getLast().step()).equals(stage.getChanges());
    int lastIndex = hasUnrecordedChanges ? steps.size() : steps.size() - 1;
    int failingIndex = lastIndex + 1;
    int passingIndex = BASELINE_INDEX - 1;
    for (int stride = 1; failingIndex - passingIndex > 1; stride *= 2) {
      int index =
          passingIndex < BASELINE_INDEX
              ? Math.max(BASELINE_INDEX, failingIndex - stride)
              : (passingIndex + failingIndex) / 2;
      String label = describeState(steps, index);
      List<PathChange> changes =
          index == BASELINE_INDEX
              ? List.of()
              : index == steps.size()
                  ? stage.getChanges()
                  : snapshots.computeChanges(steps.get(index).step());
      CheckStatus status =
          checkRunner.runCheck(VERB, command, changes, label, TaskEvent.Status.FAILED);
      // As for the required check itself, a timeout is a failure: a step may add an infinite loop.
      if (status == CheckStatus.PASSED) {
        passingIndex = index;
      } else {
        failingIndex = index;
      }
    }
    if (passingIndex == lastIndex) {
      return "The check now passes on all staged changes, so no step breaks it.";
    }
    if (failingIndex == BASELINE_INDEX) {
      return "The check fails without the change and after each step tried, so no step was found.";
    }
    String evidence = " It passes " + describeState(steps, passingIndex) + ".";
    if (failingIndex == steps.size()) {
      return "The check first fails " + describeState(steps, failingIndex) + "." + evidence;
    }
    Checkpoint step = steps.get(failingIndex);
    return "The check first fails after step %d (%s), which changed %s.%s"
        .formatted(
            step.step(),
            step.summary(),
            TextSanitizer.abbreviateList(step.listPaths(), 8),
            evidence);
  }

  private static String describeState(List<Checkpoint> steps, int index) {
    return index == BASELINE_INDEX
        ? "without the change"
        : index == steps.size()
            ? "with the changes since the last step"
            : "after step " + steps.get(index).step();
  }
}
