package dev.countersign.ui;

import dev.countersign.app.Countersign;
import dev.countersign.store.history.TaskSummary;
import dev.countersign.ui.history.HistoryController;
import dev.countersign.ui.kit.Command;
import dev.countersign.ui.kit.DialogHost;
import dev.countersign.ui.kit.FxmlViews;
import dev.countersign.ui.kit.KeyBindings;
import dev.countersign.ui.kit.ScreenContext;
import dev.countersign.ui.kit.UiMessages;
import dev.countersign.ui.rules.RulesController;
import dev.countersign.ui.settings.SettingsController;
import dev.countersign.ui.settings.SettingsViewModel;
import dev.countersign.ui.trust.TrustController;
import dev.countersign.ui.work.StatusViewModel;
import dev.countersign.ui.work.TaskNavigator;
import dev.countersign.ui.work.TaskTabsController;
import dev.countersign.ui.work.TaskTabsViewModel;
import dev.countersign.ui.work.WorkViewModel;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import javafx.beans.property.SimpleBooleanProperty;
import javafx.beans.property.SimpleStringProperty;
import javafx.beans.value.ObservableValue;
import javafx.fxml.FXML;
import javafx.scene.Parent;
import javafx.scene.Scene;
import javafx.scene.control.Button;
import javafx.scene.control.Label;
import javafx.scene.control.Toggle;
import javafx.scene.control.ToggleButton;
import javafx.scene.control.ToggleGroup;
import javafx.scene.layout.BorderPane;
import javafx.scene.layout.VBox;
import javafx.stage.Stage;

/** Controls the navigation bar and the status bar. */
final class MainWindowController {
  private final ScreenContext context;
  private final TaskTabsViewModel taskTabs;
  private final TaskTabsController.NavigationActions navigation;
  private final SettingsViewModel settings;

  @FXML private BorderPane root;
  @FXML private ToggleGroup screenGroup;
  @FXML private ToggleButton workToggle;
  @FXML private ToggleButton historyToggle;
  @FXML private ToggleButton rulesToggle;
  @FXML private ToggleButton trustToggle;
  @FXML private VBox bottomPane;
  @FXML private Button paletteButton;
  @FXML private Label workspaceLabel;
  @FXML private Label trustLabel;
  @FXML private Label sandboxLabel;
  @FXML private Label modelLabel;
  @FXML private Label spendLabel;

  MainWindowController(
      Countersign app,
      DialogHost dialogHost,
      TaskTabsViewModel taskTabs,
      TaskTabsController.NavigationActions navigation,
      SettingsViewModel settings) {
    this.context =
        new ScreenContext(
            app,
            dialogHost,
            () -> taskTabs.currentTaskProperty().get().getStatus().getWorkspaceRoot(),
            () -> taskTabs.currentTaskProperty().get().getStatus().refresh());
    this.taskTabs = taskTabs;
    this.navigation = navigation;
    this.settings = settings;
  }

  @FXML
  void initialize() {
    Parent workScreen = TaskTabsController.load(taskTabs, context.dialogHost(), navigation);
    // Each screen is built on first use and cached, so it retains its filters and drafts.
    Map<Toggle, Parent> screenCache = new HashMap<>(Map.of(workToggle, workScreen));
    screenGroup
        .selectedToggleProperty()
        .subscribe((previous, current) -> {
          if (current == null) {
            screenGroup.selectToggle(previous);
          } else {
            root.setCenter(screenCache.computeIfAbsent(current, this::loadScreen));
            root.getCenter().requestFocus();
          }
        });
    root.setCenter(workScreen);
    root.sceneProperty()
        .flatMap(Scene::windowProperty)
        .subscribe(window -> {
          if (window instanceof Stage stage) {
            context.dialogHost().installCloseHandler(stage);
          }
        });
    taskTabs
        .getPendingCards()
        .subscribe(() ->
            FxmlViews.setPseudoClass(workToggle, "waiting", !taskTabs.getPendingCards().isEmpty()));
    bottomPane.getChildren().addFirst(context.dialogHost().getNoticeBar());
    paletteButton.setText(
        UiMessages.get("palette.open", Command.SHOW_PALETTE.formatKeys().getFirst()));
    paletteButton.setOnAction(_ ->
        KeyBindings.findAction(root.getScene(), Command.SHOW_PALETTE).ifPresent(Runnable::run));
    ObservableValue<StatusViewModel> status =
        taskTabs.currentTaskProperty().map(WorkViewModel::getStatus);
    status.subscribe((_, current) -> current.refresh());
    ObservableValue<Boolean> hooksSelected = taskTabs.hooksSelectedProperty();
    Map.of(
            workspaceLabel,
            status.flatMap(StatusViewModel::pathProperty),
            trustLabel,
            status.flatMap(StatusViewModel::trustProperty),
            modelLabel,
            status.flatMap(StatusViewModel::modelProperty),
            spendLabel,
            status.flatMap(StatusViewModel::spendProperty))
        .forEach((label, text) ->
            FxmlViews.bindOptionalText(
                label,
                hooksSelected.flatMap(selected -> selected ? new SimpleStringProperty("") : text)));
    FxmlViews.bindOptionalText(
        sandboxLabel,
        hooksSelected.flatMap(selected ->
            selected
                ? new SimpleStringProperty(UiMessages.get("status.hooks"))
                : taskTabs.getSandboxStatus().descriptionProperty()));
    status
        .flatMap(StatusViewModel::trustedProperty)
        .subscribe(trusted -> FxmlViews.setPseudoClass(trustLabel, "error", !trusted));
    hooksSelected
        .flatMap(selected ->
            selected
                ? new SimpleBooleanProperty()
                : taskTabs.getSandboxStatus().availableProperty())
        .subscribe(available -> FxmlViews.setPseudoClass(sandboxLabel, "error", !available));
  }

  /** The navigation bar lists the screens in the order of their commands. */
  WindowCommands createCommands() {
    List<Command> screenCommands =
        List.copyOf(EnumSet.range(Command.SHOW_WORK, Command.SHOW_SETTINGS));
    return new WindowCommands(
        context,
        new TaskNavigator(taskTabs),
        settings,
        navigation.directoryChooser(),
        command -> screenGroup.getToggles().get(screenCommands.indexOf(command)).setSelected(true));
  }

  private void continueTask(TaskSummary summary) {
    taskTabs.continueTask(summary);
    workToggle.setSelected(true);
  }

  private Parent loadScreen(Toggle screen) {
    return screen.equals(historyToggle)
        ? HistoryController.load(
            context, new TaskNavigator(taskTabs).getLayout(), this::continueTask)
        : screen.equals(rulesToggle)
            ? RulesController.load(context)
            : screen.equals(trustToggle)
                ? TrustController.load(context)
                : SettingsController.load(context, settings, new TaskNavigator(taskTabs));
  }
}
