package dev.countersign.ui.history;

import static java.util.stream.Collectors.joining;

import dev.countersign.action.TextSanitizer;
import dev.countersign.app.history.HistoryStep;
import dev.countersign.store.history.TaskSummary;
import dev.countersign.ui.kit.ControlFactory;
import dev.countersign.ui.kit.FxmlViews;
import dev.countersign.ui.kit.LineList;
import dev.countersign.ui.kit.UiMessages;
import dev.countersign.ui.kit.WrapCell;
import dev.countersign.ui.text.FileReference;
import dev.countersign.workspace.file.RelativePaths;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;
import javafx.application.Platform;
import javafx.beans.binding.Bindings;
import javafx.collections.ObservableList;
import javafx.fxml.FXML;
import javafx.scene.Node;
import javafx.scene.control.Button;
import javafx.scene.control.Label;
import javafx.scene.control.ListView;
import javafx.scene.control.SplitPane;
import javafx.scene.control.ToggleGroup;
import javafx.scene.layout.HBox;
import javafx.scene.layout.Pane;
import javafx.scene.layout.Priority;
import javafx.scene.layout.Region;
import javafx.scene.layout.VBox;

/** Binds the list of past tasks and the timeline, changes and rules of the selected task. */
final class TasksController {
  private final HistoryViewModel history;
  private final TasksViewModel viewModel;
  private final Runnable writeReport;
  private final FileLinks fileLinks;
  private final Consumer<TaskSummary> onContinue;

  @FXML private ListView<TaskSummary> taskList;
  @FXML private Pane emptyPane;
  @FXML private Label placeholderLabel;
  @FXML private SplitPane splitPane;
  @FXML private VBox taskPane;
  @FXML private Label taskTitleLabel;
  @FXML private Label outcomeLabel;
  @FXML private Label metadataLabel;
  @FXML private Button continueTaskButton;
  @FXML private Button reportButton;
  @FXML private Label hintLabel;
  @FXML private ToggleGroup tabGroup;
  @FXML private ListView<TaskHistoryRow> stepList;
  @FXML private LineList changeList;
  @FXML private LineList policyList;

  TasksController(
      HistoryViewModel history,
      TasksViewModel viewModel,
      Runnable writeReport,
      Consumer<TaskSummary> onContinue,
      FileLinks fileLinks) {
    this.fileLinks = fileLinks;
    this.history = history;
    this.viewModel = viewModel;
    this.writeReport = writeReport;
    this.onContinue = onContinue;
  }

  @FXML
  void initialize() {
    history.layout.bindDivider(splitPane, "historyTasks", 360);
    taskList.setItems(viewModel.tasks);
    taskList.setCellFactory(_ ->
        new WrapCell<>(
            this::createTaskCell, summary -> summary.title() + ", " + summary.outcome()));
    placeholderLabel.textProperty().bind(history.createPlaceholderBinding("history.noTasks"));
    FxmlViews.bindVisibility(emptyPane, Bindings.isEmpty(viewModel.tasks));
    FxmlViews.bindVisibility(splitPane, Bindings.isNotEmpty(viewModel.tasks));
    FxmlViews.bindVisibility(taskPane, viewModel.taskDetails.map(Optional::isPresent));
    taskList
        .getSelectionModel()
        .selectedItemProperty()
        .subscribe(selected -> {
          if (selected != null) {
            viewModel.selectTask(selected);
          }
        });
    viewModel.tasks.subscribe(() -> Platform.runLater(this::selectOpenTask));
    viewModel.taskDetails.subscribe(details -> details.ifPresent(this::showTask));
    reportButton.setOnAction(_ -> writeReport.run());

    ControlFactory.bindTabs(tabGroup, stepList, changeList, policyList);
    stepList.setCellFactory(_ -> {
      var cell =
          new WrapCell<TaskHistoryRow>(
              row -> row.createView(this::openReference), TaskHistoryRow::getAccessibleText);
      cell.setOnMouseClicked(click -> {
        // A link or a Copy button in a reply handles its own click.
        if (!(click.getTarget() instanceof Node target
            && target.getStyleClass().contains("actionable"))) {
          activateRow(cell.getIndex());
        }
      });
      return cell;
    });
    List.of("Enter", "Space")
        .forEach(key ->
            ControlFactory.addKeyHandler(
                stepList, key, () -> activateRow(stepList.getSelectionModel().getSelectedIndex())));
    hintLabel.visibleProperty().bind(stepList.visibleProperty());
    ControlFactory.enableCopy(stepList, TaskHistoryRow::getAccessibleText);
  }

  private void selectOpenTask() {
    int index =
        viewModel.tasks.stream()
            .map(TaskSummary::id)
            .toList()
            .indexOf(viewModel.selectedTaskId.get());
    if (index < 0) {
      taskList.getSelectionModel().clearSelection();
    } else {
      taskList.getSelectionModel().select(index);
    }
  }

  private Region createTaskCell(TaskSummary summary) {
    if (summary.equals(viewModel.tasks.getLast())) {
      Platform.runLater(viewModel::loadOlder);
    }
    Label state = createOutcomeBadge(new Label(), summary);
    state.setMinWidth(Region.USE_PREF_SIZE);
    Label workspaceLabel =
        ControlFactory.createSingleLineLabel(
            RelativePaths.getFileName(summary.workspace()), "muted");
    workspaceLabel.setMaxWidth(Double.MAX_VALUE);
    HBox.setHgrow(workspaceLabel, Priority.ALWAYS);
    Label timeLabel =
        ControlFactory.createSingleLineLabel(
            HistoryViewModel.formatTimestamp(summary.startedAt()).replaceFirst(":[0-9]{2}$", ""),
            "muted");
    timeLabel.setMinWidth(Region.USE_PREF_SIZE);
    var detailRow = new HBox(8, state, workspaceLabel, timeLabel);
    detailRow.getStyleClass().add("small-text");
    var cell = new VBox(ControlFactory.createSingleLineLabel(summary.title()), detailRow);
    cell.getStyleClass().add("list-entry");
    return cell;
  }

  static Label createOutcomeBadge(Label label, TaskSummary task) {
    return ControlFactory.createBadge(
        label,
        task.outcome().isEmpty() ? UiMessages.get("history.noEnd") : task.outcome(),
        HistoryStep.Severity.of(task.outcome()));
  }

  private void showTask(TasksViewModel.TaskDetails details) {
    TaskSummary summary = details.taskHistory().task();
    taskTitleLabel.setText(ControlFactory.abbreviateToFirstLine(summary.title()));
    createOutcomeBadge(outcomeLabel, summary);
    continueTaskButton.setDisable(summary.outcome().equals(TaskSummary.SESSION));
    continueTaskButton.setOnAction(_ -> onContinue.accept(summary));
    metadataLabel.setText(
        TextSanitizer.sanitizeLine(
            Stream.of(
                    RelativePaths.getFileName(summary.workspace()),
                    summary.agent(),
                    HistoryViewModel.formatTimestamp(summary.startedAt()),
                    summary.id())
                .filter(part -> !part.isEmpty())
                .collect(joining("  \u00B7  "))));
    stepList.getSelectionModel().clearSelection();
    stepList.getItems().setAll(details.timeline());
    stepList.scrollTo(0);
    changeList.setLines(details.changes());
    policyList.setLines(details.policy());
    selectOpenTask();
  }

  private void openReference(FileReference reference) {
    viewModel
        .taskDetails
        .get()
        .ifPresent(details -> fileLinks.openReference(details.taskHistory(), reference));
  }

  /** Opens the link at {@code index}, or expands or collapses the details of the step there. */
  private void activateRow(int index) {
    ObservableList<TaskHistoryRow> rows = stepList.getItems();
    if (index < 0 || index >= rows.size()) {
      return;
    }
    if (rows.get(index) instanceof TaskHistoryRow.LinkRow(FileReference reference)) {
      openReference(reference);
    } else if (rows.get(index) instanceof TaskHistoryRow.StepRow row) {
      int detailRowCount =
          (int)
              rows.stream()
                  .skip(index + 1L)
                  .takeWhile(next -> !(next instanceof TaskHistoryRow.StepRow))
                  .count();
      if (detailRowCount > 0) {
        rows.remove(index + 1, index + 1 + detailRowCount);
      } else {
        rows.addAll(index + 1, row.listDetailRows());
      }
    }
  }
}
