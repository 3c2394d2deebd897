package dev.countersign.task;

import dev.countersign.action.CheckStatus;
import dev.countersign.action.TaskEvent;
import dev.countersign.action.TestValidation;
import dev.countersign.analysis.TestPathClassifier;
import dev.countersign.gateway.tool.TaskEventEmitter;
import dev.countersign.policy.Policy;
import dev.countersign.policy.RuleFiles;
import dev.countersign.workspace.file.PathChange;
import java.io.IOException;
import java.util.List;
import java.util.Optional;

/**
 * Runs the required check on the test files of a change, and on its other files. The results block
 * nothing.
 */
final class TestValidator {
  private static final String VERB = "validate";

  private final Policy policy;
  private final TrialCheckRunner checkRunner;
  private final TaskEventEmitter eventEmitter;
  private List<PathChange> validatedChanges = List.of();
  private TestValidation cachedResult = TestValidation.NOT_RUN;

  TestValidator(Policy policy, TrialCheckRunner checkRunner, TaskEventEmitter eventEmitter) {
    this.policy = policy;
    this.checkRunner = checkRunner;
    this.eventEmitter = eventEmitter;
  }

  /**
   * Returns the validation of exactly {@code changes}, running it if it is requested or the policy
   * requires it.
   *
   * @param checkStatus the result of the required check on all of {@code changes}
   */
  TestValidation validateChanges(
      List<PathChange> changes, CheckStatus checkStatus, boolean requested)
      throws IOException, InterruptedException {
    boolean isCached = changes.equals(validatedChanges);
    if (!requested
        && (isCached
            || !policy.validatesTestsBeforeReview()
            || checkStatus != CheckStatus.PASSED)) {
      return isCached ? cachedResult : TestValidation.NOT_RUN;
    }
    Optional<String> command = policy.getCheckCommand();
    if (command.isEmpty()) {
      eventEmitter.emitNotice(
          "Test validation needs acceptance.required_check in " + RuleFiles.CONSTRAINTS + ".");
      return TestValidation.NOT_RUN;
    }
    cachedResult = runValidation(command.get(), changes, checkStatus);
    validatedChanges = changes;
    return cachedResult;
  }

  private TestValidation runValidation(
      String command, List<PathChange> changes, CheckStatus checkStatus)
      throws IOException, InterruptedException {
    List<PathChange> testChanges =
        changes.stream().filter(change -> TestPathClassifier.isTestPath(change.path())).toList();
    List<PathChange> otherChanges =
        changes.stream().filter(change -> !TestPathClassifier.isTestPath(change.path())).toList();
    boolean isChecked = checkStatus == CheckStatus.PASSED || checkStatus == CheckStatus.FAILED;
    CheckStatus withoutChange = CheckStatus.NOT_RUN;
    if (testChanges.stream().anyMatch(change -> change.after().exists())) {
      withoutChange =
          otherChanges.isEmpty() && isChecked
              ? checkStatus
              : runCheck(command, testChanges, "new tests without the change");
    }
    CheckStatus withChange = CheckStatus.NOT_RUN;
    if (!otherChanges.isEmpty()) {
      withChange =
          testChanges.isEmpty() && isChecked
              ? checkStatus
              : runCheck(command, otherChanges, "original tests with the change");
    }
    return new TestValidation(
        withoutChange,
        withChange,
        withoutChange == CheckStatus.FAILED
            && runCheck(command, List.of(), "original tests without the change")
                == CheckStatus.FAILED);
  }

  private CheckStatus runCheck(String command, List<PathChange> changes, String label)
      throws IOException, InterruptedException {
    return checkRunner.runCheck(VERB, command, changes, label, TaskEvent.Status.DONE);
  }
}
