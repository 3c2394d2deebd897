package dev.countersign.ui.work;

import dev.countersign.ui.kit.LayoutState;
import java.nio.file.Path;
import java.util.List;
import javafx.beans.value.ObservableValue;

/** The operations on open tasks that the palette and the Settings screen offer. */
public record TaskNavigator(TaskTabsViewModel taskTabs) {
  /**
   * An entry of the task list.
   *
   * @param detail its workspace and state
   */
  public record OpenTask(String title, String detail, Runnable select) {}

  public List<OpenTask> listTasks() {
    return taskTabs.tasks.stream()
        .map(task ->
            new OpenTask(
                task.createTitleBinding().get(),
                task.getStatus()
                        .workspaceNameProperty()
                        .get()
                        .map(name -> name + "  \u00B7  ")
                        .orElse("")
                    + task.state.get().getLabel(),
                () -> taskTabs.selectTask(task)))
        .toList();
  }

  /** Returns the root directories of the trusted workspaces. */
  public List<Path> listWorkspaces() {
    return List.copyOf(getCurrentTask().getStatus().getRecentWorkspaces());
  }

  /** Selects the next task if {@code offset} is 1, and the previous one if it is -1. */
  public void selectAdjacentTask(int offset) {
    taskTabs.selectTask(
        taskTabs.tasks.get(
            Math.floorMod(
                taskTabs.tasks.indexOf(getCurrentTask()) + offset, taskTabs.tasks.size())));
  }

  public void addTask() {
    taskTabs.addSiblingTask();
  }

  /** Opens {@code directory} in a new task, unless the current task has not started. */
  public void openWorkspace(Path directory) {
    if (getCurrentTask().createUnstartedBinding().get()) {
      taskTabs.selectTask(getCurrentTask());
    } else {
      addTask();
    }
    getCurrentTask().loader.openWorkspace(directory, false);
  }

  /** Prompts for the model or agent of the current task, which must not be running. */
  public void selectAgent() {
    getCurrentTask().selectAgent();
  }

  public ObservableValue<Boolean> runningProperty() {
    return taskTabs.currentTaskProperty().flatMap(WorkViewModel::runningProperty);
  }

  /** The name of the current task's model or agent, or an empty string. */
  public ObservableValue<String> modelNameProperty() {
    return taskTabs.currentTaskProperty().flatMap(task -> task.getStatus().modelNameProperty());
  }

  private WorkViewModel getCurrentTask() {
    return taskTabs.currentTaskProperty().get();
  }

  /** Returns the divider positions, which are stored with the open tasks. */
  public LayoutState getLayout() {
    return taskTabs.layout;
  }
}
