package dev.countersign.ui.work;

import dev.countersign.action.CardAnswer;
import dev.countersign.action.ReviewAction;
import dev.countersign.app.workspace.WorkspaceService;
import dev.countersign.task.CancellationToken;
import dev.countersign.ui.kit.UiMessages;
import dev.countersign.ui.review.ReviewViewModel;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import javafx.application.Platform;

/**
 * Sends a tab's messages and revisions to its agent, and stops it. Confined to the UI thread,
 * except {@link #stopTask}.
 */
final class TaskRunner {
  private final WorkViewModel task;
  private final AsyncAgentSession session;
  private final TaskExecutor executor;
  private final UserPrompts prompts;
  private final ReviewViewModel review;
  private boolean sendRequested;
  private volatile CancellationToken cancellation = new CancellationToken();

  TaskRunner(
      WorkViewModel task, AsyncAgentSession session, TaskExecutor executor, UserPrompts prompts) {
    this.task = task;
    this.session = session;
    this.executor = executor;
    this.prompts = prompts;
    this.review = task.getReview();
  }

  boolean wasSendRequested() {
    return sendRequested;
  }

  /** Sends the draft, or a request to continue if the draft is empty. */
  void resumeTask() {
    if (task.draftProperty().get().isBlank()) {
      task.draftProperty().set(UiMessages.get("work.resumeMessage"));
    }
    sendDraft();
  }

  /**
   * Sends the draft: as a steering message to a running task, or as a change request during review.
   */
  void sendDraft() {
    String message = review.appendComments(task.draftProperty().get().strip());
    List<ReviewAction> rejections = List.copyOf(review.getRejections());
    if (message.isEmpty() || task.findWorkspace().isEmpty()) {
      return;
    }
    sendRequested = true;
    if (review.awaitsPublishProperty().get()) {
      recordSentMessage(message);
      task.getCardPresenter()
          .answer(new CardAnswer(CardAnswer.Choice.REQUEST_CHANGES, message, rejections));
    } else if (session.steerableProperty().get()) {
      task.draftProperty().set("");
      review.clearComments();
      task.getTimeline().addUserMessage(message);
      session.steer(message);
    } else {
      task.runWithAgent(_ ->
          runWhenTrusted(() -> {
            if (!review.hasStagedProperty().get() && !task.taskEnd.isUnfinished()) {
              task.taskDescription.set(message);
            }
            recordSentMessage(message);
            runTask(Optional.of(message), rejections);
          }));
    }
  }

  private void recordSentMessage(String message) {
    task.draftProperty().set("");
    review.clearAnnotations();
    task.getTimeline().addUserMessage(message);
  }

  void applyRevisions(List<ReviewAction> revisions) {
    List<ReviewAction> allRevisions =
        Stream.concat(revisions.stream(), review.getRejections().stream()).toList();
    if (review.awaitsPublishProperty().get()) {
      task.getCardPresenter()
          .answer(new CardAnswer(CardAnswer.Choice.REQUEST_CHANGES, "", allRevisions));
    } else if (!executor.runningProperty().get()) {
      runWhenTrusted(() -> runTask(Optional.empty(), allRevisions));
    }
  }

  void runWhenTrusted(Runnable callback) {
    WorkspaceService workspace = task.getWorkspace();
    cancellation = new CancellationToken();
    executor.submit(() -> {
      boolean trusted = workspace.loadPolicy().isTrusted();
      Platform.runLater(
          trusted
              ? callback
              : () ->
                  prompts.requestTrust(
                      workspace,
                      () -> {
                        task.getStatus().refresh();
                        cancellation = new CancellationToken();
                        callback.run();
                      }));
    });
  }

  private void runTask(Optional<String> message, List<ReviewAction> revisions) {
    task.taskEnd.setStopRequested(false);
    task.taskEnd.setEndState(TaskState.IDLE, "", false);
    review.clearPublishStatus();
    task.getStatus().refresh();
    session.runTask(
        task.createSessionService(),
        task.findAgent().orElseThrow(),
        message,
        revisions,
        task.getCardPresenter().createApprover(task.getWorkspace().getName()),
        cancellation);
  }

  void stopTask() {
    task.taskEnd.setStopRequested(true);
    cancellation.cancel();
  }
}
