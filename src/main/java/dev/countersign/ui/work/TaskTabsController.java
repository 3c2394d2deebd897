package dev.countersign.ui.work;

import dev.countersign.ui.card.CardQueue;
import dev.countersign.ui.kit.Command;
import dev.countersign.ui.kit.ConfirmDialog;
import dev.countersign.ui.kit.ControlFactory;
import dev.countersign.ui.kit.DialogHost;
import dev.countersign.ui.kit.FxmlViews;
import dev.countersign.ui.kit.KeyBindings;
import dev.countersign.ui.kit.UiMessages;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javafx.beans.binding.Bindings;
import javafx.beans.binding.IntegerBinding;
import javafx.beans.property.BooleanProperty;
import javafx.beans.property.SimpleBooleanProperty;
import javafx.beans.property.SimpleStringProperty;
import javafx.beans.value.ObservableValue;
import javafx.collections.ObservableMap;
import javafx.fxml.FXML;
import javafx.scene.Node;
import javafx.scene.Parent;
import javafx.scene.control.Button;
import javafx.scene.control.Separator;
import javafx.scene.control.SplitPane;
import javafx.scene.control.TextField;
import javafx.scene.layout.BorderPane;
import javafx.scene.layout.VBox;
import org.apache.commons.lang3.Strings;
import org.jspecify.annotations.Nullable;
import org.kordamp.ikonli.feather.Feather;
import org.kordamp.ikonli.javafx.FontIcon;

/** Binds the task list and displays the selected task. */
public final class TaskTabsController {
  /** Actions of the Work screen that open another window. */
  public record NavigationActions(Supplier<Optional<Path>> directoryChooser, Runnable openDemo) {}

  private static final double COLLAPSED_WIDTH = 42;

  /** Below this width the list collapses beside the side panel, unless the user expands it. */
  private static final double MIN_EXPANDED_WIDTH = 1600;

  private final BooleanProperty collapsed = new SimpleBooleanProperty();
  private final TaskTabsViewModel taskTabs;
  private final DialogHost dialogHost;
  private final NavigationActions navigation;
  private final Map<WorkViewModel, Parent> screens = new HashMap<>();
  private final Map<WorkViewModel, Node> tabs = new HashMap<>();
  private @Nullable Parent hookScreen;

  @FXML private SplitPane root;
  @FXML private BorderPane screenPane;
  @FXML private VBox listPane;
  @FXML private Button collapseButton;
  @FXML private TextField searchField;
  @FXML private VBox tabPane;
  @FXML private VBox hookTabPane;
  @FXML private Button addButton;
  @FXML private Button nextCardButton;

  private TaskTabsController(
      TaskTabsViewModel taskTabs, DialogHost dialogHost, NavigationActions navigation) {
    this.taskTabs = taskTabs;
    this.dialogHost = dialogHost;
    this.navigation = navigation;
  }

  public static Parent load(
      TaskTabsViewModel taskTabs, DialogHost dialogHost, NavigationActions navigation) {
    return FxmlViews.load(
        "task-tabs.fxml", new TaskTabsController(taskTabs, dialogHost, navigation));
  }

  @FXML
  void initialize() {
    taskTabs.tasks.subscribe(this::updateTabs);
    searchField.textProperty().subscribe((_, _) -> updateTabs());
    bindCollapse();
    updateTabs();
    taskTabs.currentTaskProperty().subscribe((_, _) -> showSelectedTab());
    taskTabs.hooksSelected.subscribe(_ -> showSelectedTab());
    addButton.setOnAction(_ -> taskTabs.addSiblingTask());
    FxmlViews.addShortcut(addButton, "Shortcut+T");
    addButton.getTooltip().setText(addButton.getText() + "  " + addButton.getTooltip().getText());

    taskTabs
        .hookCardPresenter
        .currentCardProperty()
        .subscribe(card -> {
          if (card != null && hookTabPane.getChildren().isEmpty()) {
            hookTabPane
                .getChildren()
                .add(
                    new TaskRow(
                        new SimpleStringProperty(UiMessages.get("hooks.tab")),
                        taskTabs
                            .hookCardPresenter
                            .currentCardProperty()
                            .map(_ -> TaskState.WAITING)
                            .orElse(TaskState.IDLE),
                        taskTabs.hooksSelected,
                        collapsed,
                        () -> taskTabs.hooksSelected.set(true)));
          }
        });
    IntegerBinding hiddenCardCount =
        Bindings.createIntegerBinding(
            () ->
                (int)
                    Stream.concat(
                            taskTabs.getPendingCards().stream()
                                .map(CardQueue.PendingCard::getPresenter),
                            taskTabs.getPausedTasks().stream()
                                .map(paused -> paused.task().getCardPresenter()))
                        .filter(presenter ->
                            !presenter.equals(
                                taskTabs.hooksSelected.get()
                                    ? taskTabs.hookCardPresenter
                                    : taskTabs.currentTaskProperty().get().getCardPresenter()))
                        .count(),
            taskTabs.getPausedTasks(),
            taskTabs.getPendingCards(),
            taskTabs.currentTaskProperty(),
            taskTabs.hooksSelected);
    FxmlViews.bindVisibility(nextCardButton, hiddenCardCount.greaterThan(0));
    nextCardButton
        .textProperty()
        .bind(hiddenCardCount.map(count -> UiMessages.get("tabs.waiting", count)));
    nextCardButton.setOnAction(_ -> taskTabs.showNextCard());
    FxmlViews.addShortcut(nextCardButton, "Shortcut+J");
  }

  private void bindCollapse() {
    ObservableValue<String> key =
        taskTabs
            .currentTaskProperty()
            .flatMap(task -> task.sidePanelVisible)
            .map(visible -> visible ? "tasksCollapsedInReview" : "tasksCollapsed");
    ObservableMap<String, Double> values = taskTabs.layout.getValues();
    collapsed.bind(
        Bindings.createBooleanBinding(
            () ->
                values.getOrDefault(
                        key.getValue(),
                        key.getValue().endsWith("InReview") && root.getWidth() < MIN_EXPANDED_WIDTH
                            ? 1.0
                            : 0.0)
                    > 0,
            key,
            values,
            root.widthProperty()));
    collapseButton.setOnAction(_ -> values.put(key.getValue(), collapsed.get() ? 0.0 : 1.0));
    FxmlViews.bindVisibility(searchField, collapsed.not());
    taskTabs.layout.bindDivider(root, "tasks", 230);
    collapsed.subscribe(isCollapsed -> {
      FxmlViews.setPseudoClass(listPane, "collapsed", isCollapsed);
      listPane.setMinWidth(isCollapsed ? COLLAPSED_WIDTH : 160);
      listPane.setMaxWidth(isCollapsed ? COLLAPSED_WIDTH : 480);
      root.setDividerPosition(
          0, values.getOrDefault("tasks", 230.0) / Math.max(1, root.getWidth()));
      updateTabs();
    });
  }

  private void updateTabs() {
    screens.keySet().retainAll(taskTabs.tasks);
    tabs.keySet().retainAll(taskTabs.tasks);
    taskTabs.tasks.forEach(task -> tabs.computeIfAbsent(task, this::createTab));
    String searchTerm = collapsed.get() ? "" : searchField.getText().strip();
    Map<Optional<Path>, List<WorkViewModel>> tasksByWorkspace =
        taskTabs.tasks.stream()
            .filter(task ->
                Strings.CI.contains(
                        task.getStatus().workspaceNameProperty().get().orElse("")
                            + " "
                            + task.getTaskDescription(),
                        searchTerm)
                    || task.getTimeline().containsText(searchTerm))
            .collect(
                Collectors.groupingBy(
                    task -> task.getStatus().getWorkspaceRoot(),
                    LinkedHashMap::new,
                    Collectors.toList()));
    List<Node> rows = new ArrayList<>();
    tasksByWorkspace.forEach((workspace, tasks) -> {
      rows.add(
          collapsed.get()
              ? new Separator()
              : ControlFactory.createSingleLineLabel(
                  workspace
                      .map(path ->
                          ControlFactory.getUniqueName(
                              path, tasksByWorkspace.keySet().stream().flatMap(Optional::stream)))
                      .orElse(UiMessages.get("work.noWorkspace")),
                  "task-group"));
      tasks.forEach(task -> rows.add(tabs.get(task)));
    });
    tabPane
        .getChildren()
        .setAll(
            rows.isEmpty()
                ? List.of(FxmlViews.createLabel(UiMessages.get("tasks.noMatch"), "task-group"))
                : rows);
  }

  private Node createTab(WorkViewModel task) {
    task.getStatus().pathProperty().subscribe((_, _) -> updateTabs());
    var tab =
        new TaskRow(
            task.createTitleBinding(),
            task.state,
            taskTabs.currentTaskProperty().isEqualTo(task).and(taskTabs.hooksSelected.not()),
            collapsed,
            () -> taskTabs.selectTask(task));
    var closeButton = new Button("", new FontIcon(Feather.X));
    closeButton.getStyleClass().addAll("flat", "tool", "close-task");
    FxmlViews.bindVisibility(closeButton, collapsed.not());
    closeButton.setAccessibleText(UiMessages.get("tabs.close"));
    closeButton.setOnAction(_ -> closeTask(task));
    tab.getChildren().add(closeButton);
    return tab;
  }

  private void closeTask(WorkViewModel task) {
    if (task.steerableProperty().get()) {
      ConfirmDialog.show(
          dialogHost,
          UiMessages.get("tabs.stopTitle"),
          UiMessages.get("tabs.stopText"),
          UiMessages.get("tabs.stopAction"),
          () -> taskTabs.closeTask(task));
    } else {
      taskTabs.closeTask(task);
    }
  }

  private void showSelectedTab() {
    if (taskTabs.hooksSelected.get() && hookScreen == null) {
      hookScreen =
          HooksController.load(
              taskTabs.hookCardPresenter, taskTabs.queue, dialogHost, taskTabs.layout);
    }
    screenPane.setCenter(
        taskTabs.hooksSelected.get()
            ? hookScreen
            : screens.computeIfAbsent(taskTabs.currentTaskProperty().get(), this::loadScreen));
  }

  private Parent loadScreen(WorkViewModel task) {
    Parent screen =
        WorkController.load(task, taskTabs.layout, dialogHost, navigation, taskTabs::resumeStage);
    KeyBindings.recordCommand(Command.CLOSE_TASK, screen, () -> closeTask(task));
    return screen;
  }
}
