package dev.countersign.ui.settings;

import dev.countersign.action.EnumNames;
import dev.countersign.action.TextSanitizer;
import dev.countersign.app.settings.IdeLauncher;
import dev.countersign.app.settings.SettingsStore;
import dev.countersign.model.ModelProvider;
import dev.countersign.ui.kit.BackgroundTask;
import dev.countersign.ui.kit.Command;
import dev.countersign.ui.kit.ConfirmDialog;
import dev.countersign.ui.kit.ControlFactory;
import dev.countersign.ui.kit.FxmlViews;
import dev.countersign.ui.kit.ScreenContext;
import dev.countersign.ui.kit.UiMessages;
import dev.countersign.ui.palette.ShortcutsDialog;
import dev.countersign.ui.work.TaskNavigator;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javafx.fxml.FXML;
import javafx.scene.Node;
import javafx.scene.Parent;
import javafx.scene.control.Button;
import javafx.scene.control.CheckBox;
import javafx.scene.control.ComboBox;
import javafx.scene.control.Label;
import javafx.scene.control.TextField;
import javafx.scene.layout.VBox;

/** Binds the Settings screen. A change applies at once; there is no Save button. */
public final class SettingsController {
  private final ScreenContext context;
  private final SettingsViewModel settings;
  private final TaskNavigator tasks;
  private final BackgroundTask keyListTask = new BackgroundTask();
  private final BackgroundTask keyRemovalTask = new BackgroundTask();
  private final BackgroundTask ideTask = new BackgroundTask();

  @FXML private VBox root;
  @FXML private Button shortcutsButton;
  @FXML private SettingRow modelRow;
  @FXML private Button selectModelButton;
  @FXML private VBox keysPane;
  @FXML private Label keyErrorLabel;
  @FXML private ComboBox<SettingsStore.Theme> themeComboBox;
  @FXML private ComboBox<Integer> fontSizeComboBox;
  @FXML private CheckBox notificationsCheckBox;
  @FXML private TextField ideCommandField;
  @FXML private Label ideErrorLabel;
  @FXML private VBox diskUsageContainer;

  private SettingsController(
      ScreenContext context, SettingsViewModel settings, TaskNavigator tasks) {
    this.context = context;
    this.settings = settings;
    this.tasks = tasks;
  }

  public static Parent load(
      ScreenContext context, SettingsViewModel settings, TaskNavigator tasks) {
    return FxmlViews.load("settings.fxml", new SettingsController(context, settings, tasks));
  }

  @FXML
  void initialize() {
    shortcutsButton.setOnAction(_ -> ShortcutsDialog.show(context.dialogHost()));
    bindModel();
    themeComboBox.getItems().setAll(SettingsStore.Theme.values());
    ControlFactory.setItemFormatter(
        themeComboBox, theme -> UiMessages.get("settings.theme." + EnumNames.of(theme)));
    themeComboBox.valueProperty().bindBidirectional(settings.themeProperty());
    IntStream.rangeClosed(SettingsStore.MIN_FONT_SIZE, SettingsStore.MAX_FONT_SIZE)
        .forEach(fontSizeComboBox.getItems()::add);
    ControlFactory.setItemFormatter(
        fontSizeComboBox,
        size ->
            UiMessages.get(
                size == SettingsStore.DEFAULT_FONT_SIZE
                    ? "settings.defaultPixels"
                    : "settings.pixels",
                size));
    fontSizeComboBox.valueProperty().bindBidirectional(settings.fontSizeProperty());
    notificationsCheckBox
        .selectedProperty()
        .bindBidirectional(settings.notificationsEnabledProperty());
    bindIdeCommand();
    var diskUsagePane = new DiskUsagePane(context);
    diskUsageContainer.getChildren().add(diskUsagePane);
    Runnable refresh =
        () -> {
          loadKeys();
          diskUsagePane.refresh();
        };
    ControlFactory.runWhenShown(root, refresh);
    ControlFactory.addKeyHandler(root, Command.REFRESH, refresh);
  }

  private void bindModel() {
    modelRow
        .descriptionProperty()
        .bind(
            tasks
                .modelNameProperty()
                .map(name ->
                    name.isEmpty()
                        ? UiMessages.get("settings.noModel")
                        : UiMessages.get("settings.modelHelp", name)));
    selectModelButton.disableProperty().bind(tasks.runningProperty());
    selectModelButton.setOnAction(_ -> tasks.selectAgent());
    FxmlViews.bindOptionalText(
        keyErrorLabel,
        keyRemovalTask.errorMessageProperty().concat(keyListTask.errorMessageProperty()));
    // The model dialog, which disables this screen while it is open, may have stored a key.
    root.disabledProperty()
        .subscribe((_, disabled) -> {
          if (!disabled) {
            loadKeys();
          }
        });
  }

  private void loadKeys() {
    keyListTask.run(context.app().getModelConfigs()::listKeyServers, this::showKeys);
  }

  private void showKeys(List<String> servers) {
    List<Node> rows = new ArrayList<>();
    for (String server : servers) {
      var row = new SettingRow(server, UiMessages.get("settings.keyStored"));
      row.addButton(UiMessages.get("settings.removeKey"), server, () -> confirmKeyRemoval(server))
          .getStyleClass()
          .add("remove-key");
      rows.add(row);
    }
    Stream.of(ModelProvider.values())
        .map(ModelProvider::getKeyVariable)
        .filter(
            variable -> !context.app().getHost().environment().getOrDefault(variable, "").isBlank())
        .forEach(
            variable -> rows.add(new SettingRow(variable, UiMessages.get("settings.keyExported"))));
    if (rows.isEmpty()) {
      rows.add(new SettingRow(UiMessages.get("settings.keys"), UiMessages.get("settings.noKeys")));
    }
    keysPane.getChildren().setAll(rows);
  }

  private void confirmKeyRemoval(String server) {
    ConfirmDialog.show(
        context.dialogHost(),
        UiMessages.get("settings.removeKeyTitle"),
        UiMessages.get("settings.removeKeyText", TextSanitizer.sanitizeLine(server)),
        UiMessages.get("settings.removeKeyAction"),
        () ->
            keyRemovalTask.run(
                () -> {
                  context.app().getModelConfigs().removeKey(server);
                  return server;
                },
                _ -> loadKeys()));
  }

  private void bindIdeCommand() {
    IdeLauncher launcher = context.app().createIdeLauncher();
    FxmlViews.bindOptionalText(ideErrorLabel, ideTask.errorMessageProperty());
    ideCommandField.setDisable(true);
    ideTask.run(
        () -> Map.entry(launcher.settings().getIdeCommand(), launcher.detectCommands()),
        commands -> {
          ideCommandField.setText(commands.getKey());
          ideCommandField.setPromptText(
              commands.getValue().stream()
                  .findFirst()
                  .map(command -> UiMessages.get("settings.ideDetected", command))
                  .orElse(UiMessages.get("settings.ideMissing")));
          ideCommandField.setDisable(false);
        });
    Runnable saveCommand =
        () -> {
          String command = ideCommandField.getText();
          ideTask.run(
              () -> {
                launcher.saveCommand(command);
                return command;
              },
              _ -> {});
        };
    ideCommandField.setOnAction(_ -> saveCommand.run());
    ideCommandField
        .focusedProperty()
        .subscribe((_, focused) -> {
          if (!focused) {
            saveCommand.run();
          }
        });
  }
}
