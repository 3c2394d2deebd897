package dev.countersign.ui.work;

import dev.countersign.app.Countersign;
import dev.countersign.app.WindowOptions;
import dev.countersign.app.hook.HookServer;
import dev.countersign.app.session.WindowStateStore;
import dev.countersign.store.history.TaskSummary;
import dev.countersign.ui.card.CardPresenter;
import dev.countersign.ui.card.CardQueue;
import dev.countersign.ui.kit.BackgroundTask;
import dev.countersign.ui.kit.LayoutState;
import dev.countersign.ui.kit.ThrottledAction;
import dev.countersign.ui.kit.UiMessages;
import dev.countersign.workspace.stage.StageStore;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.Stream;
import javafx.application.Platform;
import javafx.beans.property.BooleanProperty;
import javafx.beans.property.ObjectProperty;
import javafx.beans.property.ReadOnlyBooleanProperty;
import javafx.beans.property.ReadOnlyObjectProperty;
import javafx.beans.property.SimpleBooleanProperty;
import javafx.beans.property.SimpleObjectProperty;
import javafx.collections.FXCollections;
import javafx.collections.ObservableList;
import org.jspecify.annotations.Nullable;

/** The open tasks and the card queue that they share with hooks. */
public final class TaskTabsViewModel {
  /** A task that waits for an answer or for Resume. */
  public record PausedTask(WorkViewModel task, String reason) {}

  final ObservableList<WorkViewModel> tasks = FXCollections.observableArrayList();

  /** The most recently selected task. */
  private final ObjectProperty<WorkViewModel> currentTask = new SimpleObjectProperty<>();

  final LayoutState layout = new LayoutState();

  /** The tasks that have stopped to wait for the user without a card, oldest first. */
  private final ObservableList<PausedTask> pausedTasks = FXCollections.observableArrayList();

  private final ExecutorService saveExecutor =
      Executors.newSingleThreadExecutor(Thread.ofVirtual().factory());
  private final ThrottledAction save = new ThrottledAction(500, this::scheduleSave);
  private volatile WindowStateStore.@Nullable WindowState latestState;
  private volatile boolean closing;
  private boolean started;

  final BooleanProperty hooksSelected = new SimpleBooleanProperty();
  final CardQueue queue = new CardQueue();
  final CardPresenter hookCardPresenter = new CardPresenter(queue, () -> {});

  private final Countersign app;
  private final UserPrompts prompts;
  private final SandboxStatus sandbox = new SandboxStatus();

  /** Tasks to shut down before the data directory is closed. Also read off the UI thread. */
  private final Set<WorkViewModel> activeTasks = ConcurrentHashMap.newKeySet();

  private final CompletableFuture<Optional<HookServer>> hookServerFuture =
      new CompletableFuture<>();

  public TaskTabsViewModel(Countersign app, UserPrompts prompts) {
    this.app = app;
    this.prompts = prompts;
    addTask();
  }

  public ReadOnlyObjectProperty<WorkViewModel> currentTaskProperty() {
    return currentTask;
  }

  public ObservableList<CardQueue.PendingCard> getPendingCards() {
    return queue.getPendingCards();
  }

  /** Whether the hooks tab is selected. No task's workspace, model or sandbox applies to it. */
  public ReadOnlyBooleanProperty hooksSelectedProperty() {
    return hooksSelected;
  }

  public ObservableList<PausedTask> getPausedTasks() {
    return pausedTasks;
  }

  public SandboxStatus getSandboxStatus() {
    return sandbox;
  }

  public void start(WindowOptions options) {
    WorkViewModel firstTask = currentTask.get();
    Runnable showStartupNotices =
        () -> {
          app.getRecoveryMessages().forEach(currentTask.get()::showNotice);
          sandbox.probeSandbox(app, currentTask.get()::showNotice);
        };
    if (restoreTasks(options, firstTask)) {
      closeTask(firstTask);
      showStartupNotices.run();
    } else {
      selectTask(firstTask);
      firstTask.loader.startWithOptions(options, showStartupNotices);
    }
    started = true;
    Stream.of(tasks, currentTask, layout.getValues())
        .forEach(value -> value.subscribe(this::captureState));
    Thread.startVirtualThread(() -> {
      Optional<String> errorMessage;
      try {
        HookServer hookServer = app.openHookServer(hookCardPresenter::createApprover);
        hookServerFuture.complete(Optional.of(hookServer));
        errorMessage = hookServer.getErrorMessage();
      } catch (IOException | RuntimeException e) {
        hookServerFuture.complete(Optional.empty());
        errorMessage =
            Optional.of(UiMessages.get("hooks.unreachable", BackgroundTask.formatError(e)));
      }
      errorMessage.ifPresent(
          message -> Platform.runLater(() -> currentTask.get().showNotice(message)));
    });
  }

  /** Restores the saved tasks, and returns whether one of them is what {@code options} requests. */
  private boolean restoreTasks(WindowOptions options, WorkViewModel firstTask) {
    WindowStateStore.WindowState saved;
    try {
      saved =
          app.createWindowStateStore()
              .loadState()
              .orElse(new WindowStateStore.WindowState(List.of(), 0, Map.of()));
    } catch (RuntimeException e) {
      firstTask.showNotice(UiMessages.get("tasks.restoreFailed", BackgroundTask.formatError(e)));
      return false;
    }
    layout.getValues().putAll(saved.layout());
    WorkViewModel selectedTask = null;
    for (int index = 0; index < saved.tasks().size(); index++) {
      WindowStateStore.SavedTask savedTask = saved.tasks().get(index);
      WorkViewModel task = createTask();
      task.loader.restoreTask(savedTask, options.agentFactory());
      boolean matchesDirectory =
          options
              .directory()
              .map(directory ->
                  directory.toAbsolutePath().normalize().toString().equals(savedTask.workspace()))
              .orElse(true);
      if (options.task().isEmpty()
          && matchesDirectory
          && (selectedTask == null || index == saved.selectedIndex())) {
        selectedTask = task;
      }
    }
    Optional.ofNullable(selectedTask).ifPresent(this::selectTask);
    return selectedTask != null;
  }

  private void captureState() {
    if (started && !closing) {
      latestState =
          new WindowStateStore.WindowState(
              tasks.stream().flatMap(task -> task.loader.createSavedTask().stream()).toList(),
              tasks.indexOf(currentTask.get()),
              Map.copyOf(layout.getValues()));
      save.requestRun();
    }
  }

  private synchronized void scheduleSave() {
    WindowStateStore.WindowState state = latestState;
    if (state != null && !saveExecutor.isShutdown()) {
      saveExecutor.execute(() -> app.createWindowStateStore().saveState(state));
    }
  }

  /** Opens a new task with the workspace and model of the current task. */
  void addSiblingTask() {
    WorkViewModel sourceTask = currentTask.get();
    addTask().loader.startFrom(sourceTask, Optional.empty());
  }

  /**
   * Resumes {@code stageSummary} in the current tab if its task has not started, otherwise in a new
   * tab.
   */
  void resumeStage(StageStore.StageSummary stageSummary) {
    WorkViewModel sourceTask = currentTask.get();
    (sourceTask.createUnstartedBinding().get() ? sourceTask : addTask())
        .loader.startFrom(sourceTask, Optional.of(stageSummary));
  }

  /** Selects the task that contains {@code summary}, and opens one if there is none. */
  public void continueTask(TaskSummary summary) {
    WorkViewModel sourceTask = currentTask.get();
    tasks.stream()
        .filter(task -> task.containsHistoryId(summary.id()))
        .findFirst()
        .ifPresentOrElse(
            this::selectTask, () -> addTask().loader.continueTask(summary, sourceTask));
  }

  private WorkViewModel addTask() {
    WorkViewModel task = createTask();
    selectTask(task);
    return task;
  }

  private WorkViewModel createTask() {
    var task = new WorkViewModel(app, prompts, queue, tasks);
    activeTasks.add(task);
    tasks.add(task);
    task.draftProperty().subscribe((_, _) -> captureState());
    task.state.subscribe((_, _) -> captureState());
    task.usage.totalsText.subscribe((_, _) -> captureState());
    task.getStatus().pathProperty().subscribe((_, _) -> captureState());
    task.taskEnd.waitReason.subscribe((_, reason) -> {
      pausedTasks.removeIf(paused -> paused.task().equals(task));
      if (!reason.isEmpty()) {
        pausedTasks.add(new PausedTask(task, reason));
      }
    });
    return task;
  }

  void selectTask(WorkViewModel task) {
    currentTask.set(task);
    hooksSelected.set(false);
  }

  /** Selects the tab of the oldest pending card that is not visible, if any. */
  public void showNextCard() {
    CardPresenter visiblePresenter =
        hooksSelected.get() ? hookCardPresenter : currentTask.get().getCardPresenter();
    queue.getPendingCards().stream()
        .map(CardQueue.PendingCard::getPresenter)
        .filter(presenter -> !presenter.equals(visiblePresenter))
        .findFirst()
        .ifPresentOrElse(
            presenter ->
                tasks.stream()
                    .filter(task -> task.getCardPresenter().equals(presenter))
                    .findFirst()
                    .ifPresentOrElse(this::selectTask, () -> hooksSelected.set(true)),
            () ->
                pausedTasks.stream()
                    .map(PausedTask::task)
                    .filter(task -> !task.getCardPresenter().equals(visiblePresenter))
                    .findFirst()
                    .ifPresent(this::selectTask));
  }

  /** Stops {@code task} and removes its tab. Its stage remains on disk. */
  void closeTask(WorkViewModel task) {
    int index = tasks.indexOf(task);
    if (tasks.size() == 1) {
      addSiblingTask();
    }
    tasks.remove(task);
    task.taskEnd.waitReason.set("");
    if (currentTask.get().equals(task)) {
      selectTask(tasks.get(Math.max(0, index - 1)));
    }
    Thread.startVirtualThread(() -> {
      task.shutDown();
      activeTasks.remove(task);
    });
  }

  /** Stops every task and waits for it. Must not be called on the UI thread. */
  public void shutDown() {
    closing = true;
    synchronized (this) {
      scheduleSave();
      saveExecutor.close();
    }
    activeTasks.forEach(WorkViewModel::stop);
    try (var _ = hookServerFuture.join().orElse(null)) {
      activeTasks.forEach(WorkViewModel::shutDown);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
