package dev.countersign.ui.history;

import dev.countersign.app.history.DetailLine;
import dev.countersign.app.history.TaskHistory;
import dev.countersign.store.history.HistoryFilter;
import dev.countersign.store.history.TaskSummary;
import dev.countersign.ui.kit.CancellableTask;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import javafx.beans.property.ObjectProperty;
import javafx.beans.property.SimpleObjectProperty;
import javafx.beans.property.SimpleStringProperty;
import javafx.beans.property.StringProperty;
import javafx.collections.FXCollections;
import javafx.collections.ObservableList;

/** The tasks that match the filter, and the selected task. */
final class TasksViewModel {
  private static final int PAGE_SIZE = 30;

  /** A task and the content of its tabs, computed off the UI thread. */
  record TaskDetails(
      TaskHistory taskHistory,
      List<TaskHistoryRow> timeline,
      List<DetailLine> changes,
      List<DetailLine> policy) {}

  private final HistoryViewModel history;
  final ObservableList<TaskSummary> tasks = FXCollections.observableArrayList();
  final ObjectProperty<Optional<TaskDetails>> taskDetails =
      new SimpleObjectProperty<>(Optional.empty());
  final StringProperty selectedTaskId = new SimpleStringProperty("");
  final CancellableTask detailsTask = new CancellableTask();

  /**
   * True if a task was requested by id. It stays selected even if the loaded page does not contain
   * it.
   */
  private boolean requestedById;

  private boolean hasOlder;

  TasksViewModel(HistoryViewModel history) {
    this.history = history;
  }

  void loadTasks() {
    searchTasks(
        PAGE_SIZE,
        matches -> {
          boolean keepSelection =
              requestedById
                  || matches.stream().anyMatch(task -> task.id().equals(selectedTaskId.get()));
          requestedById = false;
          String next =
              keepSelection
                  ? selectedTaskId.get()
                  : matches.isEmpty() ? "" : matches.getFirst().id();
          tasks.setAll(matches);
          loadDetails(next);
        });
  }

  void loadOlder() {
    if (hasOlder && !history.searchTask.busyProperty().get()) {
      Set<String> loadedIds = tasks.stream().map(TaskSummary::id).collect(Collectors.toSet());
      searchTasks(
          tasks.size() + PAGE_SIZE,
          matches ->
              tasks.addAll(
                  matches.stream().filter(task -> !loadedIds.contains(task.id())).toList()));
    }
  }

  private void searchTasks(int size, Consumer<List<TaskSummary>> callback) {
    HistoryFilter filter = history.filter.get();
    hasOlder = false;
    history.searchTask.run(
        progress -> history.app.getHistoryQueries().searchTasks(filter, size, progress),
        matches -> {
          hasOlder = matches.size() == size;
          callback.accept(matches);
        });
  }

  /** Selects {@code task} when the list is next loaded. */
  void requestTask(String task) {
    selectedTaskId.set(task);
    requestedById = true;
  }

  void selectTask(TaskSummary task) {
    if (!task.id().equals(selectedTaskId.get())) {
      loadDetails(task.id());
    }
  }

  private void loadDetails(String task) {
    selectedTaskId.set(task);
    detailsTask.run(
        _ ->
            history
                .app
                .getHistoryQueries()
                .findTask(task)
                .map(taskHistory ->
                    new TaskDetails(
                        taskHistory,
                        taskHistory.steps().stream().map(TaskHistoryRow::of).toList(),
                        taskHistory.formatChanges(),
                        taskHistory.formatPolicy())),
        details -> {
          // An unchanged task is not set again, which preserves its scroll position.
          if (!details
              .map(TaskDetails::taskHistory)
              .equals(taskDetails.get().map(TaskDetails::taskHistory))) {
            taskDetails.set(details);
          }
        });
  }
}
