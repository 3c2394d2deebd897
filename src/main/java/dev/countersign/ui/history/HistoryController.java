package dev.countersign.ui.history;

import dev.countersign.app.history.HistoryStep;
import dev.countersign.store.history.HashChainVerifier;
import dev.countersign.store.history.TaskSummary;
import dev.countersign.ui.kit.Command;
import dev.countersign.ui.kit.ControlFactory;
import dev.countersign.ui.kit.FxmlViews;
import dev.countersign.ui.kit.LayoutState;
import dev.countersign.ui.kit.ProgressPane;
import dev.countersign.ui.kit.ScreenContext;
import dev.countersign.ui.kit.UiMessages;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;
import javafx.fxml.FXML;
import javafx.scene.Node;
import javafx.scene.Parent;
import javafx.scene.control.Button;
import javafx.scene.control.Label;
import javafx.scene.control.ToggleButton;
import javafx.scene.control.ToggleGroup;
import javafx.scene.layout.HBox;
import javafx.scene.layout.StackPane;
import javafx.scene.layout.VBox;

/** Binds the History screen: the filter bar, the tabs, hash chain verification and export. */
public final class HistoryController {
  private final ScreenContext context;
  private final HistoryViewModel history;
  private final TasksViewModel tasks;
  private final EventsViewModel events;
  private final FilterBar filters;
  private final SpendController spend;
  private final FilesController files;
  private final Consumer<TaskSummary> onContinue;

  @FXML private VBox root;
  @FXML private ToggleGroup tabGroup;
  @FXML private ToggleButton tasksToggle;
  @FXML private ToggleButton filesToggle;
  @FXML private ToggleButton eventsToggle;
  @FXML private ToggleButton spendToggle;
  @FXML private Button refreshButton;
  @FXML private Button verifyButton;
  @FXML private Button exportButton;
  @FXML private StackPane filterPane;
  @FXML private ProgressPane progressPane;
  @FXML private HBox verificationPane;
  @FXML private Label verificationLabel;
  @FXML private Button copyHeadButton;
  @FXML private Button showInvalidEntryButton;
  @FXML private Button dismissButton;
  @FXML private StackPane contentPane;

  private HistoryController(
      ScreenContext context, LayoutState layout, Consumer<TaskSummary> onContinue) {
    this.onContinue = onContinue;
    this.context = context;
    history = new HistoryViewModel(context.app(), layout);
    tasks = new TasksViewModel(history);
    events = new EventsViewModel(history);
    filters = new FilterBar(history);
    spend = new SpendController(history);
    files = new FilesController(history, this::openTask, onContinue);
  }

  public static Parent load(
      ScreenContext context, LayoutState layout, Consumer<TaskSummary> onContinue) {
    return FxmlViews.load("history.fxml", new HistoryController(context, layout, onContinue));
  }

  @FXML
  void initialize() {
    filterPane.getChildren().add(FxmlViews.load("filter-bar.fxml", filters));
    filters.disableUnusedFilters(spendToggle.selectedProperty(), filesToggle.selectedProperty());
    contentPane
        .getChildren()
        .setAll(
            FxmlViews.load(
                "tasks.fxml",
                new TasksController(
                    history,
                    tasks,
                    () -> showExportDialog(true),
                    onContinue,
                    new FileLinks(context))),
            FxmlViews.load("files.fxml", files),
            FxmlViews.load("events.fxml", new EventsController(history, events, this::openTask)),
            FxmlViews.load("spend.fxml", spend));
    ControlFactory.bindTabs(tabGroup, contentPane.getChildren().toArray(Node[]::new));
    progressPane.addTask(history.searchTask, UiMessages.get("history.searching"));
    progressPane.addTask(history.verifyTask, UiMessages.get("history.verifying"));
    progressPane.addTask(history.workspaceListTask, UiMessages.get("busy"));
    progressPane.addTask(files.historyTask, UiMessages.get("history.searching"));
    progressPane.addTask(tasks.detailsTask, UiMessages.get("history.opening"));

    tabGroup.selectedToggleProperty().subscribe((_, _) -> loadSelectedTab());
    history.filter.subscribe((previous, current) -> {
      // A path on its own asks for that file's history.
      if (tasksToggle.isSelected()
          && previous.path().isEmpty()
          && !current.path().isEmpty()
          && current.text().isEmpty()
          && Stream.of(current.decision(), current.by(), current.operation())
              .allMatch(Optional::isEmpty)) {
        filesToggle.setSelected(true);
      } else {
        loadSelectedTab();
      }
    });
    ControlFactory.runWhenShown(root, this::refresh);
    refreshButton.setOnAction(_ -> refresh());
    ControlFactory.addKeyHandler(root, Command.REFRESH, this::refresh);
    ControlFactory.addKeyHandler(root, Command.FIND, filters::focusSearch);
    exportButton.setOnAction(_ -> showExportDialog(false));

    verifyButton.setOnAction(_ -> history.verifyChain());
    dismissButton.setOnAction(_ -> history.verification.set(Optional.empty()));
    FxmlViews.bindVisibility(verificationPane, history.verification.map(Optional::isPresent));
    FxmlViews.bindVisibility(
        copyHeadButton,
        history.verification.map(verification ->
            verification
                .filter(result -> result.errorMessage().isEmpty() && result.countValidEntries() > 0)
                .isPresent()));
    FxmlViews.bindVisibility(
        showInvalidEntryButton,
        history.verification.map(verification ->
            verification.flatMap(HashChainVerifier.VerificationResult::errorMessage).isPresent()));
    history.verification.subscribe(verification -> verification.ifPresent(this::showVerification));
  }

  private void showVerification(HashChainVerifier.VerificationResult verification) {
    ControlFactory.createBadge(
        verificationLabel,
        verification
            .errorMessage()
            .map(reason -> UiMessages.get("history.chainInvalid", reason))
            .orElse(UiMessages.get("history.chainValid", verification.countValidEntries())),
        verification.errorMessage().isPresent()
            ? HistoryStep.Severity.FAILED
            : HistoryStep.Severity.GOOD);
    FxmlViews.setPseudoClass(verificationPane, "error", verification.errorMessage().isPresent());
    copyHeadButton.setOnAction(
        _ -> ControlFactory.copyToClipboard(verification.lastValidHead().orElseThrow().toString()));
    showInvalidEntryButton.setOnAction(_ -> {
      filters.reset();
      eventsToggle.setSelected(true);
      events.loadFrom(verification.countValidEntries() + 1);
    });
  }

  private void refresh() {
    history.listWorkspaces(filters::addWorkspaces);
    filters.applyFilter();
    loadSelectedTab();
  }

  private void loadSelectedTab() {
    if (tasksToggle.isSelected()) {
      tasks.loadTasks();
    } else if (filesToggle.isSelected()) {
      files.loadFiles();
    } else if (eventsToggle.isSelected()) {
      events.loadFrom(Long.MAX_VALUE - 1);
    } else if (spendToggle.isSelected()) {
      spend.loadSpend();
    }
  }

  private void openTask(String task) {
    tasks.requestTask(task);
    tasksToggle.setSelected(true);
  }

  private void showExportDialog(boolean asReport) {
    ExportDialog.show(
        context,
        history.filter.get(),
        tasks
            .taskDetails
            .get()
            .map(TasksViewModel.TaskDetails::taskHistory)
            .filter(_ -> tasksToggle.isSelected()),
        asReport);
  }
}
