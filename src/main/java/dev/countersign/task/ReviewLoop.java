package dev.countersign.task;

import dev.countersign.action.CardAnswer;
import dev.countersign.action.CheckStatus;
import dev.countersign.action.ReviewAction;
import dev.countersign.action.TaskEvent;
import dev.countersign.action.TaskHaltedException;
import dev.countersign.action.TaskOutcome;
import dev.countersign.action.TestValidation;
import dev.countersign.action.TextSanitizer;
import dev.countersign.approval.Authorizer;
import dev.countersign.gateway.command.BackgroundCommands;
import dev.countersign.gateway.tool.TaskEventEmitter;
import dev.countersign.workspace.file.DirectoryModeChange;
import dev.countersign.workspace.file.PathChange;
import dev.countersign.workspace.git.RepositoryUpdate;
import dev.countersign.workspace.stage.Checkpoint;
import dev.countersign.workspace.stage.ScratchFiles;
import dev.countersign.workspace.stage.Stage;
import dev.countersign.workspace.stage.StagedDirectoryModes;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** The review of a stage, from the first publish card to the publish or denial. */
final class ReviewLoop {
  private static final int MAX_RERUNS = 3;

  private final Stage stage;
  private final GitReview gitReview;
  private final Authorizer authorizer;
  private final PublishCardBuilder cardBuilder;
  private final TaskEventEmitter eventEmitter;
  private final RequiredCheck requiredCheck;
  private final ReviewActionHandler actionHandler;
  private final StagePublisher stagePublisher;
  private final StageSynchronizer synchronizer;
  private final StageChangeNotifier changeNotifier;
  private final DeferredCardReview deferredCards;
  private final TestValidator testValidator;
  private final StepBisector stepBisector;
  private final BackgroundCommands backgroundCommands;
  private final List<PathChange> published = new ArrayList<>();
  private int unfinishedOperationCount;
  private int publishedCommitCount;
  private int publishedModeCount;
  private boolean publishedGitState;

  ReviewLoop(
      Stage stage,
      GitReview gitReview,
      Authorizer authorizer,
      PublishCardBuilder cardBuilder,
      TaskEventEmitter eventEmitter,
      RequiredCheck requiredCheck,
      ReviewActionHandler actionHandler,
      StagePublisher stagePublisher,
      StageSynchronizer synchronizer,
      StageChangeNotifier changeNotifier,
      DeferredCardReview deferredCards,
      TestValidator testValidator,
      StepBisector stepBisector,
      BackgroundCommands backgroundCommands) {
    this.backgroundCommands = backgroundCommands;
    this.stepBisector = stepBisector;
    this.deferredCards = deferredCards;
    this.testValidator = testValidator;
    this.stage = stage;
    this.gitReview = gitReview;
    this.authorizer = authorizer;
    this.cardBuilder = cardBuilder;
    this.eventEmitter = eventEmitter;
    this.requiredCheck = requiredCheck;
    this.actionHandler = actionHandler;
    this.stagePublisher = stagePublisher;
    this.synchronizer = synchronizer;
    this.changeNotifier = changeNotifier;
  }

  /** Shows the deferred cards, which are answered before the check and the review. */
  void showDeferredCards() throws IOException, InterruptedException {
    deferredCards.showDeferredCards();
    changeNotifier.emitIfChanged();
  }

  /** Returns the end of a run that was not halted. */
  TaskEvent.End describeOutcome() throws IOException {
    long fileCount = published.stream().map(PathChange::path).distinct().count();
    List<String> parts = new ArrayList<>();
    if (fileCount > 0) {
      parts.add(fileCount == 1 ? "one file" : fileCount + " files");
    }
    if (publishedModeCount > 0) {
      parts.add(
          publishedModeCount == 1 ? "one directory mode" : publishedModeCount + " directory modes");
    }
    if (publishedGitState) {
      parts.add(
          publishedCommitCount == 0
              ? "the git state"
              : publishedCommitCount == 1 ? "one commit" : publishedCommitCount + " commits");
    }
    return parts.isEmpty()
        ? new TaskEvent.End(
            TaskOutcome.UNCHANGED, "There is no change to review." + describeIgnoredWrites())
        : new TaskEvent.End(
            TaskOutcome.PUBLISHED, "Published " + String.join(" and ", parts) + ".");
  }

  /**
   * Names the scratch outside build and dependency directories, which the user may have expected in
   * a review.
   */
  private String describeIgnoredWrites() throws IOException {
    List<String> paths =
        ScratchFiles.listScratchPaths(stage).stream()
            .filter(path -> !stage.getWorkspace().getIgnoreRules().isInOutputDirectory(path))
            .toList();
    return paths.isEmpty()
        ? ""
        : " Commands wrote these ignored paths, which are not published: "
            + TextSanitizer.abbreviateList(paths, 8);
  }

  List<PathChange> getPublishedChanges() {
    return published;
  }

  /**
   * Publishes, returns the user's feedback for the agent, or halts the task.
   *
   * @param selectionActions the rejections so far, and whether to run the check first
   */
  Optional<String> runReview(String summary, List<ReviewAction> selectionActions)
      throws IOException, InterruptedException {
    showDeferredCards();
    for (List<ReviewAction> currentActions = selectionActions; stage.hasChanges(); ) {
      if (!synchronizer.mergeSavedFiles().isEmpty()) {
        currentActions = List.of(new ReviewAction.RunCheck());
        continue;
      }
      Optional<String> gitObstacle = gitReview.findObstacle();
      if (gitObstacle.isPresent()) {
        if (++unfinishedOperationCount > MAX_RERUNS) {
          throw new TaskHaltedException(
              TaskOutcome.FAILED, gitObstacle.get() + " The stage is kept.");
        }
        return gitObstacle;
      }
      ReviewSelection currentSelection = ReviewSelection.of(stage, currentActions);
      List<PathChange> offered = currentSelection.accepted();
      stagePublisher.requireStillAllowed(offered);
      boolean checkRequested = currentActions.contains(new ReviewAction.RunCheck());
      if (checkRequested) {
        // A failure may have an external cause, such as an unavailable database.
        requiredCheck.invalidateResult();
        actionHandler.excludeRejectedInstalls(currentSelection);
      }
      CheckStatus checkStatus =
          checkRequested
              ? requiredCheck.verifyChanges(offered)
              : requiredCheck.getCachedStatus(offered);
      boolean checkFailed = checkStatus == CheckStatus.FAILED;
      if (checkFailed && !authorizer.isInteractive()) {
        throw new TaskHaltedException(TaskOutcome.FAILED, requiredCheck.describeResult());
      }
      if (currentActions.contains(new ReviewAction.FindFailingStep())) {
        stepBisector.reportFailingStep();
      }
      TestValidation validation =
          testValidator.validateChanges(
              offered, checkStatus, currentActions.contains(new ReviewAction.ValidateTests()));
      CardAnswer answer;
      try (var _ = backgroundCommands.restartOpenedCommands()) {
        answer = presentPublishCard(summary, checkStatus, validation);
      }
      if (answer.revisesStage()) {
        currentActions = actionHandler.applyActions(answer.revisions());
        showDeferredCards();
        synchronizer.requireMergeableBase(TaskOutcome.FAILED);
        continue;
      }
      if (answer.allowsAction() && !synchronizer.mergeSavedFiles().isEmpty()) {
        // The answer and the check covered other bytes, so both are repeated.
        currentActions = List.of(new ReviewAction.RunCheck());
        continue;
      }
      ReviewSelection selection = ReviewSelection.of(stage, answer.revisions());
      if (!answer.allowsAction() && !answer.note().isEmpty()) {
        actionHandler.unstageRejections(selection);
        return Optional.of(
            Checkpoint.CHANGE_REQUEST_PREFIX
                + answer.note()
                + actionHandler.drainUserChangeReport());
      }
      if (answer.allowsAction() && !selection.obstacles().isEmpty()) {
        eventEmitter.emitNotice(selection.obstacles().getFirst() + " Accept both, or neither.");
        currentActions = answer.revisions();
        continue;
      }
      List<String> committedPaths =
          answer.allowsAction() ? gitReview.listRejectedCommittedPaths(selection) : List.of();
      if (!committedPaths.isEmpty()) {
        String paths = TextSanitizer.abbreviateList(committedPaths, 8);
        eventEmitter.emitNotice(
            "A commit contains what you rejected in "
                + paths
                + ". Nothing was published; the agent is asked to rewrite its commits for another review.");
        actionHandler.unstageRejections(selection);
        return Optional.of(
            "The developer rejected changes to "
                + paths
                + " that are inside your commits. The work tree now has only what was accepted. Rewrite the unpublished commits so that none contains the rejected changes, for example with git commit --amend or git reset --soft."
                + actionHandler.drainUserChangeReport());
      }
      boolean selectionUnchanged = selection.accepted().equals(offered);
      boolean overridesFailure = checkFailed && selectionUnchanged;
      if (!answer.allowsAction()
          || (selection.accepted().isEmpty()
              && gitReview.selectUpdates(selection).isEmpty()
              && selectDirectoryModes(selection).isEmpty())
          || (overridesFailure && answer.note().isEmpty())) {
        throw new TaskHaltedException(
            checkFailed ? TaskOutcome.FAILED : TaskOutcome.DENIED,
            (checkFailed ? requiredCheck.describeResult() + " " : "") + "Nothing was published.");
      }
      stagePublisher.requireStillAllowed(selection.accepted());
      actionHandler.excludeRejectedInstalls(selection);
      if (overridesFailure) {
        publishSelection(selection, checkStatus, answer.note());
        break;
      }
      if (publishIfVerified(
          selection, selectionUnchanged && checkStatus == CheckStatus.PASSED, answer.note())) {
        break;
      }
      currentActions = answer.revisions();
    }
    return Optional.empty();
  }

  private CardAnswer presentPublishCard(
      String summary, CheckStatus checkStatus, TestValidation validation)
      throws IOException, InterruptedException {
    TaskEvent.Staged staged = changeNotifier.emitFullState();
    eventEmitter.emitEvent(new TaskEvent.Verified(checkStatus));
    return authorizer.showCard(
        cardBuilder.buildCard(
            staged, checkStatus, summary, requiredCheck.describeResult(checkStatus), validation));
  }

  /**
   * Reruns the check until its result is valid for {@code selection} and the current workspace, and
   * publishes unless it failed. The last comparison and the publish share one lock.
   *
   * @param passedBefore whether the card displayed a pass for these changes
   */
  private boolean publishIfVerified(ReviewSelection selection, boolean passedBefore, String note)
      throws IOException, InterruptedException {
    for (int reruns = 0; ; reruns++) {
      try (var _ = stagePublisher.acquirePublishLock()) {
        synchronizer.requireValidBase(TaskOutcome.FAILED);
        if (!requiredCheck.isStale(selection.accepted())) {
          boolean passed = requiredCheck.getLastStatus() != CheckStatus.FAILED;
          if (passed) {
            publishSelection(selection, requiredCheck.getLastStatus(), note);
          }
          return passed;
        }
      }
      if (passedBefore || reruns > 0) {
        eventEmitter.emitNotice("The workspace changed after the check began, so it runs again.");
      }
      boolean failed =
          reruns == MAX_RERUNS
              || requiredCheck.verifyChanges(selection.accepted()) != CheckStatus.PASSED;
      if (failed && (passedBefore || reruns > 0)) {
        throw new TaskHaltedException(
            TaskOutcome.FAILED,
            "The workspace changed during the review. "
                + (reruns == MAX_RERUNS
                    ? requiredCheck.describeChangingFiles()
                    : requiredCheck.describeResult())
                + " Nothing was published.");
      }
      if (failed) {
        return false;
      }
    }
  }

  /** A mode cannot be rejected alone, so any rejection excludes them all. */
  private List<DirectoryModeChange> selectDirectoryModes(ReviewSelection selection)
      throws IOException {
    return selection.accepted().equals(stage.getChanges())
        ? new StagedDirectoryModes(stage).listChanges()
        : List.of();
  }

  private void publishSelection(ReviewSelection selection, CheckStatus checkStatus, String note)
      throws IOException {
    synchronizer.requireValidBase(TaskOutcome.FAILED);
    actionHandler.recordRejections(selection);
    List<RepositoryUpdate> updates = gitReview.selectUpdates(selection);
    List<DirectoryModeChange> directoryModes = selectDirectoryModes(selection);
    int commitCount = gitReview.getSteps().stream().mapToInt(step -> step.commits().size()).sum();
    // A change is unstaged if the user has saved identical content.
    stagePublisher.publishReviewed(
        selection.accepted().stream().filter(change -> stage.containsPath(change.path())).toList(),
        updates,
        directoryModes,
        checkStatus,
        note);
    new StagedDirectoryModes(stage).clearChanges();
    publishedModeCount += directoryModes.size();
    published.addAll(selection.accepted());
    publishedCommitCount += commitCount;
    publishedGitState |= !updates.isEmpty();
    stage.unstageChanges(selection.rejected());
    stage.getCheckpoints().recordStep(Checkpoint.Kind.PUBLISH, "Publish");
  }
}
