package dev.countersign.ui.history;

import dev.countersign.action.TextSanitizer;
import dev.countersign.app.history.DetailLine;
import dev.countersign.app.history.FileHistoryService;
import dev.countersign.app.history.FileHistoryService.ChangedFile;
import dev.countersign.app.history.TaskFileHistory;
import dev.countersign.store.history.HistoryFilter;
import dev.countersign.store.history.TaskSummary;
import dev.countersign.ui.kit.CancellableTask;
import dev.countersign.ui.kit.ControlFactory;
import dev.countersign.ui.kit.FxmlViews;
import dev.countersign.ui.kit.LineList;
import dev.countersign.ui.kit.UiMessages;
import dev.countersign.ui.kit.WrapCell;
import dev.countersign.workspace.file.RelativePaths;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;
import javafx.beans.binding.Bindings;
import javafx.beans.value.ObservableValue;
import javafx.fxml.FXML;
import javafx.scene.control.Button;
import javafx.scene.control.Label;
import javafx.scene.control.ListView;
import javafx.scene.control.OverrunStyle;
import javafx.scene.control.SplitPane;
import javafx.scene.layout.HBox;
import javafx.scene.layout.Pane;
import javafx.scene.layout.Priority;
import javafx.scene.layout.Region;
import javafx.scene.layout.VBox;
import org.apache.commons.lang3.StringUtils;

/** Binds the list of changed files, and the selected file's history across tasks. */
final class FilesController {
  /** A row of the history, with the task that it belongs to. */
  record Row(TaskSummary task, String text, Supplier<Region> viewFactory) {}

  final CancellableTask historyTask = new CancellableTask();
  private final HistoryViewModel history;
  private final FileHistoryService service;
  private final Consumer<String> onOpenTask;
  private final Consumer<TaskSummary> onContinue;

  @FXML private Pane filesEmptyPane;
  @FXML private Label filesPlaceholderLabel;
  @FXML private SplitPane filesSplitPane;
  @FXML private ListView<ChangedFile> changedFileList;
  @FXML private Label filePathLabel;
  @FXML private Label fileSummaryLabel;
  @FXML private Button openFileTaskButton;
  @FXML private Button continueFileTaskButton;
  @FXML private ListView<Row> fileHistoryList;

  FilesController(
      HistoryViewModel history, Consumer<String> onOpenTask, Consumer<TaskSummary> onContinue) {
    this.history = history;
    this.service = history.app.createFileHistoryService();
    this.onOpenTask = onOpenTask;
    this.onContinue = onContinue;
  }

  @FXML
  void initialize() {
    history.layout.bindDivider(filesSplitPane, "historyFiles", 300);
    filesPlaceholderLabel.textProperty().bind(history.createPlaceholderBinding("files.empty"));
    FxmlViews.bindVisibility(filesEmptyPane, Bindings.isEmpty(changedFileList.getItems()));
    FxmlViews.bindVisibility(filesSplitPane, Bindings.isNotEmpty(changedFileList.getItems()));
    changedFileList.setCellFactory(
        _ -> new WrapCell<>(FilesController::createFileCell, ChangedFile::path));
    changedFileList
        .getSelectionModel()
        .selectedItemProperty()
        .subscribe(file -> Optional.ofNullable(file).ifPresent(this::loadHistory));
    fileHistoryList.setCellFactory(_ -> new WrapCell<>(row -> row.viewFactory().get(), Row::text));
    ControlFactory.enableCopy(fileHistoryList, Row::text);
    ObservableValue<TaskSummary> task =
        fileHistoryList.getSelectionModel().selectedItemProperty().map(Row::task);
    openFileTaskButton.disableProperty().bind(task.map(_ -> false).orElse(true));
    openFileTaskButton.setOnAction(_ -> onOpenTask.accept(task.getValue().id()));
    continueFileTaskButton
        .disableProperty()
        .bind(task.map(summary -> summary.outcome().equals(TaskSummary.SESSION)).orElse(true));
    continueFileTaskButton.setOnAction(_ -> onContinue.accept(task.getValue()));
    ControlFactory.addKeyHandler(fileHistoryList, "Enter", openFileTaskButton::fire);
  }

  void loadFiles() {
    HistoryFilter filter = history.filter.get();
    history.searchTask.run(
        progress -> service.listFiles(filter, progress),
        files -> {
          int previousIndex = files.indexOf(changedFileList.getSelectionModel().getSelectedItem());
          int exactIndex = files.stream().map(ChangedFile::path).toList().indexOf(filter.path());
          changedFileList.getSelectionModel().clearSelection();
          changedFileList.getItems().setAll(files);
          int index = Math.max(0, previousIndex < 0 ? exactIndex : previousIndex);
          changedFileList.getSelectionModel().select(index);
          changedFileList.scrollTo(index);
        });
  }

  private void loadHistory(ChangedFile file) {
    HistoryFilter filter = history.filter.get();
    filePathLabel.setText(TextSanitizer.sanitizeLine(file.path()));
    fileSummaryLabel.setText(UiMessages.get("busy"));
    fileHistoryList.getItems().clear();
    historyTask.run(
        progress -> service.loadHistory(file, filter, progress),
        fileHistory -> {
          fileSummaryLabel.setText(
              UiMessages.get(
                  fileHistory.truncated() ? "files.truncated" : "files.summary",
                  fileHistory.tasks().size()));
          fileHistoryList
              .getItems()
              .setAll(
                  fileHistory.tasks().stream().flatMap(task -> createRows(task).stream()).toList());
          fileHistoryList.getSelectionModel().selectFirst();
          fileHistoryList.scrollTo(0);
        });
  }

  private static List<Row> createRows(TaskFileHistory taskHistory) {
    TaskSummary task = taskHistory.task();
    List<Row> rows =
        new ArrayList<>(List.of(new Row(task, task.title(), () -> createTaskHeader(task))));
    for (TaskFileHistory.FileEvent event : taskHistory.events()) {
      rows.add(
          new Row(task, event.verb() + ": " + event.description(), () -> createEventRow(event)));
      for (DetailLine line : LineList.splitLongLines(event.patch())) {
        rows.add(
            new Row(
                task,
                line.toPlainText(),
                () -> new TaskHistoryRow.DetailRow(line).createView(_ -> {})));
      }
    }
    return rows;
  }

  private static Region createTaskHeader(TaskSummary task) {
    Label title = ControlFactory.createSingleLineLabel(task.title(), "strong");
    title.setMaxWidth(Double.MAX_VALUE);
    HBox.setHgrow(title, Priority.ALWAYS);
    Label outcome = TasksController.createOutcomeBadge(new Label(), task);
    Label metadata =
        ControlFactory.createSingleLineLabel(
            task.agent() + "   " + HistoryViewModel.formatTimestamp(task.startedAt()),
            "muted",
            "small-text");
    List.of(outcome, metadata).forEach(label -> label.setMinWidth(Region.USE_PREF_SIZE));
    var header = new HBox(title, outcome, metadata);
    header.getStyleClass().add("file-task");
    return header;
  }

  private static Region createEventRow(TaskFileHistory.FileEvent event) {
    Label verb = ControlFactory.createBadge(new Label(), event.verb(), event.severity());
    verb.getStyleClass().add("history-verb");
    var row =
        new HBox(verb, FxmlViews.createLabel(StringUtils.abbreviate(event.description(), 1500)));
    row.getStyleClass().add("file-event");
    return row;
  }

  private static Region createFileCell(ChangedFile file) {
    Label location =
        ControlFactory.createSingleLineLabel(
            file.workspace().getFileName()
                + (file.path().contains("/")
                    ? "  \u00B7  " + StringUtils.substringBeforeLast(file.path(), "/")
                    : ""),
            "muted",
            "small-text");
    location.setTextOverrun(OverrunStyle.CENTER_ELLIPSIS);
    var cell =
        new VBox(
            ControlFactory.createSingleLineLabel(RelativePaths.getFileName(file.path())), location);
    cell.getStyleClass().add("list-entry");
    return cell;
  }
}
