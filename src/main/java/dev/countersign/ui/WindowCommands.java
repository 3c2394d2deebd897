package dev.countersign.ui;

import dev.countersign.app.settings.SettingsStore;
import dev.countersign.ui.kit.Command;
import dev.countersign.ui.kit.ControlFactory;
import dev.countersign.ui.kit.KeyBindings;
import dev.countersign.ui.kit.ScreenContext;
import dev.countersign.ui.palette.CommandPalette;
import dev.countersign.ui.palette.ShortcutsDialog;
import dev.countersign.ui.settings.SettingsViewModel;
import dev.countersign.ui.work.TaskNavigator;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;
import javafx.scene.Parent;
import javafx.scene.Scene;

/** Binds the commands that work on every screen, and lists the palette's entries. */
final class WindowCommands {
  private final Map<Command, Runnable> actions = new EnumMap<>(Command.class);
  private final ScreenContext context;
  private final TaskNavigator tasks;
  private final Consumer<Command> showScreen;

  /**
   * @param showScreen selects the screen of a command from {@code SHOW_WORK} to {@code
   *     SHOW_SETTINGS}
   */
  WindowCommands(
      ScreenContext context,
      TaskNavigator tasks,
      SettingsViewModel settings,
      Supplier<Optional<Path>> directoryChooser,
      Consumer<Command> showScreen) {
    this.context = context;
    this.tasks = tasks;
    this.showScreen = showScreen;
    EnumSet.range(Command.SHOW_WORK, Command.SHOW_SETTINGS)
        .forEach(command -> actions.put(command, () -> showScreen.accept(command)));
    actions.put(Command.SHOW_SHORTCUTS, () -> ShortcutsDialog.show(context.dialogHost()));
    actions.put(Command.INCREASE_FONT_SIZE, () -> settings.changeFontSize(1));
    actions.put(Command.DECREASE_FONT_SIZE, () -> settings.changeFontSize(-1));
    actions.put(
        Command.RESET_FONT_SIZE,
        () -> settings.fontSizeProperty().set(SettingsStore.DEFAULT_FONT_SIZE));
    actions.put(
        Command.USE_LIGHT_THEME, () -> settings.themeProperty().set(SettingsStore.Theme.LIGHT));
    actions.put(
        Command.USE_DARK_THEME, () -> settings.themeProperty().set(SettingsStore.Theme.DARK));
    actions.put(
        Command.USE_SYSTEM_THEME, () -> settings.themeProperty().set(SettingsStore.Theme.SYSTEM));
    actions.put(Command.NEW_TASK, () -> runOnWorkScreen(tasks::addTask));
    actions.put(Command.NEXT_TASK, () -> runOnWorkScreen(() -> tasks.selectAdjacentTask(1)));
    actions.put(Command.PREVIOUS_TASK, () -> runOnWorkScreen(() -> tasks.selectAdjacentTask(-1)));
    actions.put(Command.NEXT_WAITING_TASK, () -> runOnWorkScreen(tasks.taskTabs()::showNextCard));
    actions.put(
        Command.OPEN_WORKSPACE, () -> directoryChooser.get().ifPresent(this::openWorkspace));
    actions.put(Command.SELECT_MODEL, tasks::selectAgent);
  }

  /** Handles the keys in {@code root}, except while a dialog is open. */
  void bindKeys(Parent root) {
    actions.put(
        Command.FOCUS_DRAFT,
        () -> runOnWorkScreen(() -> KeyBindings.runCommand(root.getScene(), Command.FOCUS_DRAFT)));
    actions.put(
        Command.FOCUS_NOTE, () -> KeyBindings.runCommand(root.getScene(), Command.FOCUS_NOTE));
    actions.put(
        Command.SHOW_PALETTE,
        () -> CommandPalette.show(context.dialogHost(), listEntries(root.getScene())));
    actions.forEach((command, action) ->
        ControlFactory.addKeyHandler(
            root,
            command,
            () -> {
              if (!context.dialogHost().isShowing()) {
                action.run();
              }
            }));
  }

  private List<CommandPalette.Entry> listEntries(Scene scene) {
    List<CommandPalette.Entry> entries = new ArrayList<>();
    for (Command command : Command.values()) {
      if (command.isInPalette()
          && (command != Command.SELECT_MODEL || !tasks.runningProperty().getValue())) {
        Optional.ofNullable(actions.get(command))
            .or(() -> KeyBindings.findAction(scene, command))
            .ifPresent(action ->
                entries.add(
                    new CommandPalette.Entry(
                        CommandPalette.Kind.COMMAND,
                        command.getTitle(),
                        command.formatKeys().stream().findFirst().orElse(""),
                        action)));
      }
    }
    for (TaskNavigator.OpenTask task : tasks.listTasks()) {
      entries.add(
          new CommandPalette.Entry(
              CommandPalette.Kind.TASK,
              task.title(),
              task.detail(),
              () -> runOnWorkScreen(task.select())));
    }
    for (Path workspace : tasks.listWorkspaces()) {
      entries.add(
          new CommandPalette.Entry(
              CommandPalette.Kind.WORKSPACE,
              String.valueOf(workspace.getFileName()),
              workspace.toString(),
              () -> openWorkspace(workspace)));
    }
    return entries;
  }

  private void openWorkspace(Path directory) {
    runOnWorkScreen(() -> tasks.openWorkspace(directory));
  }

  private void runOnWorkScreen(Runnable action) {
    showScreen.accept(Command.SHOW_WORK);
    action.run();
  }
}
