package dev.countersign.app.session;

import dev.countersign.action.HistoryWriter;
import dev.countersign.action.SessionEvent;
import dev.countersign.action.TaskOutcome;
import dev.countersign.agent.ConversationLog;
import dev.countersign.app.error.UsageException;
import dev.countersign.app.workspace.WorkspaceService;
import dev.countersign.approval.SecretLoader;
import dev.countersign.platform.HostEnvironment;
import dev.countersign.store.PreferenceStore;
import dev.countersign.store.history.DecodedEntry;
import dev.countersign.store.history.HistoryEntry;
import dev.countersign.store.history.HistoryStore;
import dev.countersign.workspace.file.PathChange;
import dev.countersign.workspace.stage.CheckpointException;
import dev.countersign.workspace.stage.StageStore;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;

/** Starts, resumes and discards the sessions of one workspace. */
public record AgentSessionService(
    WorkspaceService workspaceService,
    HostEnvironment host,
    HistoryStore history,
    PreferenceStore preferences) {
  /** An operation on the steps of a stage. */
  public interface StepOperation {
    void applyTo(StepService steps) throws IOException, CheckpointException;
  }

  /** Starts a session on an empty stage. */
  public AgentSession startSession(AgentFactory agentFactory, String task) throws IOException {
    StageStore stageStore = createStageStore();
    return createSession(stageStore, stageStore.createStage(task), agentFactory);
  }

  /** Resumes the newest unpublished stage, if there is one. */
  public Optional<AgentSession> resumeSession(AgentFactory agentFactory) throws IOException {
    StageStore stageStore = createStageStore();
    StageStore.LockedStage lockedStage = stageStore.resumeLatestStage().orElse(null);
    return lockedStage == null
        ? Optional.empty()
        : Optional.of(
            createSession(stageStore, lockedStage, agentFactory)
                .restoreConversation(lockedStage.stage().getId()));
  }

  /**
   * Continues the last task unless it was published or discarded, even if it staged nothing, as
   * after a question. Otherwise resumes the newest unpublished stage.
   *
   * @param hasReply false if the caller only wants a review, for which any unpublished stage
   *     precedes a task without one
   */
  public Optional<AgentSession> resumeUnfinishedSession(AgentFactory agentFactory, boolean hasReply)
      throws IOException {
    HistoryEntry lastEntry = history.findLatestTaskEntry(workspaceService.getRoot()).orElse(null);
    var lastEvent = lastEntry == null ? null : DecodedEntry.from(lastEntry).event();
    if (lastEntry == null || lastEvent instanceof SessionEvent.StageDiscarded) {
      return resumeSession(agentFactory);
    }
    String task = lastEntry.task();
    StageStore stageStore = createStageStore();
    StageStore.LockedStage lockedStage = stageStore.openStageById(task).orElse(null);
    if (lockedStage != null) {
      return Optional.of(
          createSession(stageStore, lockedStage, agentFactory).restoreConversation(task));
    }
    TaskOutcome outcome =
        lastEvent instanceof SessionEvent.TaskEnded ended ? ended.outcome() : TaskOutcome.STOPPED;
    boolean continuable =
        outcome != TaskOutcome.PUBLISHED
            && (hasReply || !outcome.isSuccess())
            && !stageStore.isLocked(task);
    Optional<AgentSession> session =
        continuable && hasReply ? Optional.empty() : resumeSession(agentFactory);
    return session.isPresent() || !continuable
        ? session
        : Optional.of(
            startSession(agentFactory, history.listTaskEntries(task).getFirst().summary())
                .restoreConversation(task));
  }

  /**
   * Continues the conversation of {@code taskId} from its latest message: on its stage if that is
   * unpublished, otherwise on a new stage for {@code message}.
   */
  public AgentSession continueSession(AgentFactory agentFactory, String taskId, String message)
      throws IOException {
    List<HistoryEntry> entries = history.listTaskEntries(taskId);
    if (taskId.isBlank() || entries.isEmpty()) {
      throw new UsageException("There is no task " + taskId + ". See: countersign audit tasks");
    }
    if (!Path.of(entries.getFirst().workspace()).equals(workspaceService.getRoot())) {
      throw new UsageException(
          "Task "
              + taskId
              + " belongs to "
              + entries.getFirst().workspace()
              + ". Specify that directory with -C.");
    }
    Optional<String> successor = findSuccessor(taskId);
    if (successor.isPresent()) {
      return continueSession(agentFactory, successor.get(), message);
    }
    StageStore stageStore = createStageStore();
    for (StageStore.StageSummary summary : stageStore.listStages()) {
      if (summary.id().equals(taskId) && summary.state() != StageStore.State.DISCARDED) {
        return resumeSession(agentFactory, summary);
      }
    }
    if (stageStore.isLocked(taskId)) {
      throw new UsageException("Task " + taskId + " is open in another window or terminal.");
    }
    AgentSession session = startSession(agentFactory, message).restoreConversation(taskId);
    if (DecodedEntry.from(entries.getLast()).event() instanceof SessionEvent.StageDiscarded) {
      session.addNotice("The developer discarded your unpublished changes.");
    }
    return session;
  }

  /** Returns {@code taskIds}, followed by the tasks that continued the last one, oldest first. */
  public List<String> appendSuccessors(List<String> taskIds) throws IOException {
    List<String> ids = new ArrayList<>(taskIds);
    Optional<String> successor = ids.isEmpty() ? Optional.empty() : findSuccessor(ids.getLast());
    while (successor.isPresent() && !ids.contains(successor.get())) {
      ids.add(successor.get());
      successor = findSuccessor(successor.get());
    }
    return ids;
  }

  private Optional<String> findSuccessor(String taskId) throws IOException {
    return new ConversationLog(
            host.getDataDirectory().getConversationsDirectory(), taskId, UnaryOperator.identity())
        .findSuccessor()
        .filter(history::containsTask);
  }

  /** Applies {@code operation} to the steps of the newest unpublished stage. */
  public void accessLatestSteps(StepOperation operation) throws IOException, CheckpointException {
    StageStore stageStore = createStageStore();
    StageStore.LockedStage lockedStage =
        stageStore
            .resumeLatestStage()
            .orElseThrow(() ->
                new UsageException(
                    "No unpublished task is waiting in " + workspaceService.getRoot() + "."));
    try {
      operation.applyTo(
          new StepService(
              lockedStage.stage(),
              SessionConversation.openConversation(
                  lockedStage.stage(), host.getDataDirectory(), SecretLoader.createRedactor(host)),
              createHistoryWriter(lockedStage)));
    } finally {
      stageStore.closeStage(lockedStage);
    }
  }

  /** Restores the newest stage discarded in the last week, and returns its task description. */
  public Optional<String> restoreDiscardedStage() throws IOException {
    StageStore stageStore = createStageStore();
    StageStore.LockedStage lockedStage = stageStore.restoreDiscardedStage().orElse(null);
    if (lockedStage == null) {
      return Optional.empty();
    }
    recordRestore(lockedStage);
    stageStore.closeStage(lockedStage);
    return Optional.of(lockedStage.stage().getTaskDescription());
  }

  /** Returns the unlocked stages that contain changes, newest first. */
  public List<StageStore.StageSummary> listRetainedStages() throws IOException {
    return createStageStore().listStages();
  }

  /** Resumes the given stage, restoring it if it was discarded. */
  public AgentSession resumeSession(AgentFactory agentFactory, StageStore.StageSummary summary)
      throws IOException {
    StageStore stageStore = createStageStore();
    StageStore.LockedStage lockedStage = openStage(stageStore, summary);
    if (summary.state() == StageStore.State.DISCARDED) {
      recordRestore(lockedStage);
    }
    return createSession(stageStore, lockedStage, agentFactory).restoreConversation(summary.id());
  }

  public void discardStage(StageStore.StageSummary summary) throws IOException {
    StageStore stageStore = createStageStore();
    StageStore.LockedStage lockedStage = openStage(stageStore, summary);
    try {
      discardStage(stageStore, lockedStage, createHistoryWriter(lockedStage));
    } finally {
      stageStore.closeStage(lockedStage);
    }
  }

  private AgentSession createSession(
      StageStore stageStore, StageStore.LockedStage lockedStage, AgentFactory agentFactory)
      throws IOException {
    try {
      return new AgentSession(
          workspaceService, host, history, preferences, stageStore, lockedStage, agentFactory);
    } catch (IOException | RuntimeException e) {
      stageStore.closeStage(lockedStage);
      throw e;
    }
  }

  /** Records the discard in {@code recorder}, then moves the stage to the trash. */
  static void discardStage(
      StageStore stageStore, StageStore.LockedStage lockedStage, HistoryWriter recorder)
      throws IOException {
    List<String> paths = lockedStage.stage().getChanges().stream().map(PathChange::path).toList();
    recorder.record(new SessionEvent.StageDiscarded(paths));
    stageStore.discardStage(lockedStage);
  }

  private static StageStore.LockedStage openStage(
      StageStore stageStore, StageStore.StageSummary summary) throws IOException {
    return stageStore
        .openStageById(summary.id())
        .orElseThrow(() ->
            new UsageException(
                "Stage " + summary.id() + " is open in another task, or no longer exists."));
  }

  private void recordRestore(StageStore.LockedStage lockedStage) {
    createHistoryWriter(lockedStage).record(new SessionEvent.StageRestored());
  }

  private HistoryWriter createHistoryWriter(StageStore.LockedStage lockedStage) {
    return history.createWriter(
        workspaceService.getRoot(), lockedStage.stage().getId(), UnaryOperator.identity());
  }

  private StageStore createStageStore() throws IOException {
    DataDirectoryValidator.requireWritable(host.data());
    return workspaceService.createStageStore(workspaceService.loadWorkspace());
  }
}
