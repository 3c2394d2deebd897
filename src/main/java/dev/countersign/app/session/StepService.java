package dev.countersign.app.session;

import dev.countersign.action.FileChange;
import dev.countersign.action.HistoryWriter;
import dev.countersign.action.SessionEvent;
import dev.countersign.approval.FileChangeFactory;
import dev.countersign.workspace.diff.LineDiff;
import dev.countersign.workspace.file.PathChange;
import dev.countersign.workspace.stage.Checkpoint;
import dev.countersign.workspace.stage.CheckpointException;
import dev.countersign.workspace.stage.CheckpointLog;
import dev.countersign.workspace.stage.HunkAttribution;
import dev.countersign.workspace.stage.Stage;
import dev.countersign.workspace.stage.StepReverter;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/**
 * Lists, rewinds and reverts the steps of one stage. The queries are thread-safe; {@link
 * #rewindToStep} and {@link #revertStep} must not be called while a task runs.
 */
public final class StepService {
  private final Stage stage;
  private final CheckpointLog checkpoints;
  private final SessionConversation conversation;
  private final HistoryWriter historyWriter;

  StepService(Stage stage, SessionConversation conversation, HistoryWriter historyWriter) {
    this.stage = stage;
    this.checkpoints = stage.getCheckpoints();
    this.conversation = conversation;
    this.historyWriter = historyWriter;
  }

  /** Returns every step in order, including those that a rewind abandoned. */
  public List<Checkpoint> listSteps() {
    return checkpoints.listSteps();
  }

  /** Returns the file changes that {@code step} made. */
  public List<FileChange> describeStep(int step) throws IOException, CheckpointException {
    List<FileChange> files = new ArrayList<>();
    for (PathChange change : checkpoints.getStep(step).changes()) {
      files.add(FileChangeFactory.describeUnstaged(change, stage.getBlobStore()));
    }
    return files;
  }

  /**
   * Returns the step that last wrote each hunk of the staged {@code file}, by hunk index, or an
   * empty list if no step changed it.
   */
  public List<Integer> findHunkSteps(FileChange file) throws IOException {
    return new HunkAttribution(stage)
        .findHunkSteps(file.path(), LineDiff.of(file.before(), file.after()));
  }

  /**
   * Restores the stage and the conversation to their state after {@code step}.
   *
   * @return the new step; a rewind to the step before it reverts the rewind
   */
  public Checkpoint rewindToStep(int step) throws IOException, CheckpointException {
    checkpoints.requireRestorable(step);
    checkpoints.recordUnfinishedStep();
    if (conversation.saveConversation() != checkpoints.getConversationPosition()) {
      checkpoints.recordStep(Checkpoint.Kind.MARKER, "Before the rewind");
    }
    int position =
        conversation
            .getLog()
            .saveTentativeNotice(
                checkpoints.getStep(step).conversationPosition(),
                "The developer rewound the task to this point. The files are as they were here, but /tmp was not restored.");
    return completeStep(checkpoints.rewindTo(step, position));
  }

  /** Merges the inverse of the file changes of {@code step} into the stage. */
  public Checkpoint revertStep(int step) throws IOException, CheckpointException {
    checkpoints.recordUnfinishedStep();
    List<PathChange> inverse = new StepReverter(stage).computeInverse(step);
    int position =
        conversation
            .getLog()
            .saveTentativeNotice(
                conversation.saveConversation(),
                "The developer reverted one step (%s) and retained the later ones. That changed %s. Read those files again before you edit them, and do not redo the step unless asked."
                    .formatted(
                        checkpoints.getStep(step).summary(),
                        String.join(", ", inverse.stream().map(PathChange::path).toList())));
    return completeStep(checkpoints.applyRevert(step, inverse, position));
  }

  private Checkpoint completeStep(Checkpoint checkpoint) throws IOException {
    conversation.restorePosition(checkpoint.conversationPosition());
    stage.setQuarantined(false);
    historyWriter.record(new SessionEvent.Rewound(checkpoint.summary(), checkpoint.listPaths()));
    return checkpoint;
  }
}
