package dev.countersign.ui.work;

import dev.countersign.action.FileChange;
import dev.countersign.action.TaskEvent;
import dev.countersign.action.TextSanitizer;
import dev.countersign.app.session.AgentSessionService;
import dev.countersign.app.session.StepService;
import dev.countersign.ui.diff.HunkSteps;
import dev.countersign.ui.kit.BackgroundTask;
import dev.countersign.ui.kit.ThrottledAction;
import dev.countersign.ui.kit.UiMessages;
import dev.countersign.workspace.stage.Checkpoint;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import javafx.beans.property.BooleanProperty;
import javafx.beans.property.ObjectProperty;
import javafx.beans.property.SimpleBooleanProperty;
import javafx.beans.property.SimpleObjectProperty;
import javafx.beans.property.SimpleStringProperty;
import javafx.beans.property.StringProperty;
import javafx.collections.FXCollections;
import javafx.collections.ObservableList;
import org.jspecify.annotations.Nullable;

/** The checkpoints of a task's stage, and the rewind and revert of the selected one. */
final class StepsViewModel {
  /**
   * One checkpoint.
   *
   * @param abandoned true if a rewind removed the step from the ancestry of the present state
   */
  record StepRow(String stageId, Checkpoint checkpoint, boolean abandoned) {}

  final ObservableList<StepRow> rows = FXCollections.observableArrayList();
  final ObjectProperty<@Nullable StepRow> selectedRow = new SimpleObjectProperty<>();

  /** The file changes of the selected step. */
  final ObservableList<FileChange> files = FXCollections.observableArrayList();

  /** Keeps the side panel visible, also if nothing is staged. */
  final BooleanProperty open = new SimpleBooleanProperty();

  /** Whether a rewind or revert is pending. */
  final BooleanProperty busy = new SimpleBooleanProperty();

  final StringProperty errorMessage = new SimpleStringProperty("");

  private final WorkViewModel task;
  private final AsyncAgentSession session;
  private final BackgroundTask filesTask = new BackgroundTask();
  private final BackgroundTask hunkStepsTask = new BackgroundTask();
  private final ThrottledAction hunkStepsRetry = new ThrottledAction(200, this::loadHunkSteps);

  /** Counts the changes of the selected file, which make a pending result invalid. */
  private long hunkStepsGeneration;

  private final ThrottledAction refresh = new ThrottledAction(100, this::loadSteps);

  StepsViewModel(WorkViewModel task, AsyncAgentSession session) {
    this.task = task;
    this.session = session;
    selectedRow.subscribe((_, _) -> loadFiles());
    filesTask.errorMessageProperty().subscribe(errorMessage::set);
    hunkStepsTask.errorMessageProperty().subscribe((_, message) -> errorMessage.set(message));
    task.getReview()
        .selectedStagedFileProperty()
        .subscribe((_, _) -> {
          hunkStepsGeneration++;
          getHunkSteps().steps.set(List.of());
          loadHunkSteps();
        });
    task.getCardPresenter().currentCardProperty().subscribe((_, _) -> refresh.requestRun());
  }

  private HunkSteps getHunkSteps() {
    return task.getReview().getHunkSteps();
  }

  void handleEvent(TaskEvent event) {
    if (!(event instanceof TaskEvent.Text || event instanceof TaskEvent.Output)) {
      refresh.requestRun();
    }
  }

  private void loadSteps() {
    String stageId = session.findStageId().orElse("");
    List<Checkpoint> steps =
        session.findStepService(stageId).map(StepService::listSteps).orElse(List.of());
    var ancestry = new BitSet();
    for (int step = steps.size() - 1; step >= 0; step = steps.get(step).parentStep()) {
      ancestry.set(step);
    }
    List<StepRow> newRows =
        steps.stream().map(step -> new StepRow(stageId, step, !ancestry.get(step.step()))).toList();
    if (newRows.equals(rows)) {
      return;
    }
    // Appending retains the selection and the scroll position.
    if (newRows.size() > rows.size() && newRows.subList(0, rows.size()).equals(rows)) {
      rows.addAll(newRows.subList(rows.size(), newRows.size()));
    } else {
      selectedRow.set(null);
      rows.setAll(newRows);
    }
    loadHunkSteps();
  }

  void selectStep(int step) {
    loadSteps();
    selectedRow.set(step < rows.size() ? rows.get(step) : null);
  }

  private void loadFiles() {
    StepRow row = selectedRow.get();
    files.clear();
    errorMessage.set("");
    Optional<StepService> service =
        row == null ? Optional.empty() : session.findStepService(row.stageId());
    filesTask.run(
        () ->
            row != null && service.isPresent()
                ? service.get().describeStep(row.checkpoint().step())
                : List.<FileChange>of(),
        files::setAll);
  }

  private void loadHunkSteps() {
    // The cost grows with the steps, so overlapping requests would pile up during a long run.
    if (hunkStepsTask.busyProperty().get()) {
      hunkStepsRetry.requestRun();
      return;
    }
    long generation = hunkStepsGeneration;
    FileChange file = task.getReview().selectedStagedFileProperty().getValue();
    Optional<StepService> service = session.findStageId().flatMap(session::findStepService);
    hunkStepsTask.run(
        () ->
            file != null && service.isPresent()
                ? service.get().findHunkSteps(file)
                : List.<Integer>of(),
        steps -> {
          if (generation == hunkStepsGeneration) {
            getHunkSteps().steps.set(steps);
          }
        });
  }

  /** Rewinds to {@code row}. If it precedes a message, that message becomes the draft. */
  void rewindToStep(StepRow row) {
    int step = row.checkpoint().step();
    applyOperation(
        row,
        service -> service.rewindToStep(step),
        () -> {
          task.showNotice(UiMessages.get("steps.rewound", Integer.toString(step)));
          if (task.draftProperty().get().isBlank()) {
            task.getTimeline().listUserMessages().stream()
                .filter(row.checkpoint()::precedesMessage)
                .findFirst()
                .ifPresent(task.draftProperty()::set);
          }
        });
  }

  void revertStep(StepRow row) {
    int step = row.checkpoint().step();
    applyOperation(
        row,
        service -> service.revertStep(step),
        () -> task.showNotice(UiMessages.get("steps.reverted", Integer.toString(step))));
  }

  /** Stops the task; the executor runs {@code operation} after the task has ended. */
  private void applyOperation(
      StepRow row, AgentSessionService.StepOperation operation, Runnable onSuccess) {
    open.set(true);
    busy.set(true);
    errorMessage.set("");
    task.moveCommentsToDraft();
    task.stop();
    session.applyStepOperation(
        row.stageId(),
        operation,
        error -> {
          busy.set(false);
          error.map(TextSanitizer::sanitizeText).ifPresentOrElse(errorMessage::set, onSuccess);
        });
  }
}
