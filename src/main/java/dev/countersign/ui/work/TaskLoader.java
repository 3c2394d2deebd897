package dev.countersign.ui.work;

import dev.countersign.app.Countersign;
import dev.countersign.app.WindowOptions;
import dev.countersign.app.history.HistoryStep;
import dev.countersign.app.session.AgentFactory;
import dev.countersign.app.session.AgentSessionService;
import dev.countersign.app.session.WindowStateStore;
import dev.countersign.app.workspace.WorkspaceService;
import dev.countersign.store.history.TaskSummary;
import dev.countersign.ui.kit.UiMessages;
import dev.countersign.workspace.stage.StageStore;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import javafx.application.Platform;
import org.apache.commons.lang3.EnumUtils;
import org.jspecify.annotations.Nullable;

/**
 * Opens a task tab: on a workspace, a stored task or the state before a restart. Confined to the UI
 * thread.
 */
final class TaskLoader {
  /** Enough to fill the screen while the rest of a long conversation is read. */
  private static final int PREVIEW_ENTRY_COUNT = 300;

  private final WorkViewModel task;
  private final Countersign app;
  private final AsyncAgentSession session;
  private final TaskExecutor executor;

  /** The saved state while it is being restored, so that an early exit does not lose it. */
  private WindowStateStore.@Nullable SavedTask restoringTask;

  TaskLoader(
      WorkViewModel task, Countersign app, AsyncAgentSession session, TaskExecutor executor) {
    this.task = task;
    this.app = app;
    this.session = session;
    this.executor = executor;
  }

  /** Returns the state to restore after a restart, or empty if the task has no workspace. */
  Optional<WindowStateStore.SavedTask> createSavedTask() {
    return task.findWorkspace()
        .map(workspace ->
            new WindowStateStore.SavedTask(
                workspace.getRoot().toString(),
                session.listHistoryIds(),
                task.getTaskDescription(),
                task.draftProperty().get(),
                (task.state.get() == TaskState.RUNNING ? TaskState.WAITING : task.state.get())
                    .name(),
                task.options.getOptions()))
        .or(() -> Optional.ofNullable(restoringTask));
  }

  /** Restores the draft, the conversation and, if it is unpublished, the stage of {@code saved}. */
  void restoreTask(WindowStateStore.SavedTask saved, Optional<AgentFactory> specifiedAgent) {
    restoringTask = saved;
    task.draftProperty().set(saved.draft());
    Optional.ofNullable(saved.options()).ifPresent(task.options::setOptions);
    task.taskDescription.set(saved.description());
    task.taskEnd.endState.set(EnumUtils.getEnum(TaskState.class, saved.state(), TaskState.IDLE));
    session.setHistoryIds(saved.stageIds());
    executor.submit(() -> {
      WorkspaceService savedWorkspace = app.openWorkspace(Path.of(saved.workspace()));
      List<HistoryStep> latestSteps =
          saved.stageIds().isEmpty()
              ? List.of()
              : app.getHistoryQueries()
                  .listLatestSteps(saved.stageIds().getLast(), PREVIEW_ENTRY_COUNT);
      Platform.runLater(() -> {
        task.setWorkspace(savedWorkspace);
        task.getTimeline().previewSteps(latestSteps);
      });
      AgentSessionService sessions = app.createSessionService(savedWorkspace);
      List<String> stageIds = sessions.appendSuccessors(saved.stageIds());
      session.setHistoryIds(stageIds);
      List<HistoryStep> steps =
          stageIds.stream()
              .flatMap(id -> app.getHistoryQueries().findTask(id).stream())
              .flatMap(history -> history.steps().stream())
              .toList();
      Platform.runLater(() -> {
        task.getTimeline().restoreSteps(steps);
        task.loadUsage();
        task.taskEnd.restoreEnd(steps);
      });
      Optional<AgentFactory> agent = resolveAgent(specifiedAgent);
      Optional<StageStore.StageSummary> stage =
          sessions.listRetainedStages().stream()
              .filter(summary ->
                  summary.state() != StageStore.State.DISCARDED && stageIds.contains(summary.id()))
              .findFirst();
      Platform.runLater(() -> {
        agent.ifPresent(task::setAgent);
        if (agent.isPresent() && stage.isPresent()) {
          session.resumeSession(
              () -> Optional.of(sessions.resumeSession(agent.get(), stage.get())),
              Optional.empty());
        }
      });
      if (stage.isEmpty()
          && savedWorkspace
              .findLastPublish()
              .map(savedWorkspace::findPublishingTask)
              .filter(stageIds::contains)
              .isPresent()) {
        Platform.runLater(task::showLastPublish);
      }
    });
  }

  /** Applies the command line's {@code options}, then calls {@code callback}. */
  void startWithOptions(WindowOptions options, Runnable callback) {
    task.draftProperty().set(options.task().orElse(""));
    task.options.mode.set(options.mode());
    executor.submit(() -> {
      Optional<AgentFactory> selectedAgent = resolveAgent(options.agentFactory());
      Platform.runLater(() -> selectedAgent.ifPresent(task::setAgent));
    });
    executor.submit(() ->
        Platform.runLater(() -> {
          options
              .directory()
              .ifPresent(directory -> openWorkspace(directory, options.task().isPresent()));
          callback.run();
        }));
  }

  /**
   * Copies the workspace and agent of {@code other}, and resumes {@code stageSummary} if present.
   */
  void startFrom(WorkViewModel other, Optional<StageStore.StageSummary> stageSummary) {
    other.findAgent().ifPresent(task::setAgent);
    other.findWorkspace().ifPresent(task::setWorkspace);
    stageSummary.ifPresent(stage ->
        task.runWithAgent(agent -> {
          AgentSessionService sessions = task.createSessionService();
          resumeSession(() -> Optional.of(sessions.resumeSession(agent, stage)));
        }));
  }

  /** Opens the stored task {@code summary}, with the agent of {@code other}. */
  void continueTask(TaskSummary summary, WorkViewModel other) {
    restoreTask(
        new WindowStateStore.SavedTask(
            summary.workspace(),
            List.of(summary.id()),
            summary.title(),
            "",
            TaskState.IDLE.name(),
            null),
        other.findAgent());
  }

  void openWorkspace(Path directory, boolean sendDraft) {
    task.getTimeline().clear();
    session.setHistoryIds(List.of());
    task.taskEnd.setEndState(TaskState.IDLE, "", false);
    task.taskDescription.set("");
    task.getReview().clearPublishStatus();
    executor.submit(() -> {
      WorkspaceService workspace = app.openWorkspace(directory);
      session.closeSession();
      Platform.runLater(() -> {
        task.setWorkspace(workspace);
        if (sendDraft) {
          task.sendDraft();
        } else {
          task.findAgent()
              .ifPresent(agent ->
                  resumeSession(() -> app.createSessionService(workspace).resumeSession(agent)));
          task.runner.runWhenTrusted(() -> {});
        }
      });
    });
  }

  private Optional<AgentFactory> resolveAgent(Optional<AgentFactory> specifiedAgent)
      throws IOException {
    return specifiedAgent.isPresent()
        ? specifiedAgent
        : app.getAgentConfigs().loadSelectedFactory();
  }

  /** Resumes an unpublished stage and restores its timeline. */
  private void resumeSession(AsyncAgentSession.SessionLoader sessionLoader) {
    session.resumeSession(
        sessionLoader,
        Optional.of((description, steps) -> {
          task.taskDescription.set(description);
          task.getTimeline().restoreSteps(steps);
          task.taskEnd.restoreEnd(steps);
          task.showNotice(UiMessages.get("work.resumed", description));
        }));
  }
}
