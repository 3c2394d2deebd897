package dev.countersign.ui.work;

import dev.countersign.action.ApprovalEvent;
import dev.countersign.action.Card;
import dev.countersign.action.SessionEvent;
import dev.countersign.action.TaskOutcome;
import dev.countersign.app.history.HistoryStep;
import java.util.List;
import javafx.beans.property.BooleanProperty;
import javafx.beans.property.ObjectProperty;
import javafx.beans.property.SimpleBooleanProperty;
import javafx.beans.property.SimpleObjectProperty;
import javafx.beans.property.SimpleStringProperty;
import javafx.beans.property.StringProperty;

/** How the last task of a tab ended, and whether it can resume. Confined to the UI thread. */
final class TaskEndViewModel {
  /** The start of the reason with which a task ends on a question. */
  static final String QUESTION_PREFIX = "The agent asks: ";

  /** Whether the task stopped or failed in a way that it can continue from without an answer. */
  final BooleanProperty resumable = new SimpleBooleanProperty();

  /** Why the agent has stopped to wait for the user; empty if it has not. */
  final StringProperty waitReason = new SimpleStringProperty("");

  final ObjectProperty<TaskState> endState = new SimpleObjectProperty<>(TaskState.IDLE);
  private boolean stopRequested;

  void setStopRequested(boolean stopRequested) {
    this.stopRequested = stopRequested;
  }

  void setEndState(TaskState newState, String reason, boolean canResume) {
    endState.set(newState);
    resumable.set(canResume);
    waitReason.set(newState == TaskState.WAITING ? reason : "");
  }

  void handleEnd(TaskOutcome outcome, String reason, boolean hasDescription) {
    setEndState(
        switch (outcome) {
          case PUBLISHED, UNCHANGED -> TaskState.DONE;
          case FAILED -> TaskState.FAILED;
          case STOPPED -> stopRequested ? TaskState.IDLE : TaskState.WAITING;
          case DENIED -> TaskState.IDLE;
        },
        reason,
        canResume(outcome, reason) && hasDescription);
  }

  /** Whether the next message answers or resumes the last task, instead of starting another. */
  boolean isUnfinished() {
    return resumable.get() || endState.get() == TaskState.WAITING;
  }

  /**
   * Offers Resume if the last task in {@code steps} was killed, stopped or failed before its
   * review.
   */
  void restoreEnd(List<HistoryStep> steps) {
    for (HistoryStep step : steps.reversed()) {
      switch (step.getEvent()) {
        case SessionEvent.TaskEnded ended when !canResume(ended.outcome(), ended.reason()) -> {
          return;
        }
        case ApprovalEvent.CardShown(Card card) when card.kind() == Card.Kind.PUBLISH -> {
          // A note requested changes, so the agent was working again.
          resumable.set(!step.getNote().isEmpty());
          return;
        }
        case SessionEvent.TaskStarted _ -> {
          resumable.set(true);
          return;
        }
        default -> {}
      }
    }
  }

  private static boolean canResume(TaskOutcome outcome, String reason) {
    return (outcome == TaskOutcome.STOPPED || outcome == TaskOutcome.FAILED)
        && !reason.startsWith(QUESTION_PREFIX);
  }
}
