package dev.countersign.app.session;

import dev.countersign.action.Approver;
import dev.countersign.action.BackgroundCommand;
import dev.countersign.action.FileChange;
import dev.countersign.action.ReviewAction;
import dev.countersign.action.SessionEvent;
import dev.countersign.action.TaskEvent;
import dev.countersign.action.TaskMode;
import dev.countersign.action.TaskOptions;
import dev.countersign.agent.Agent;
import dev.countersign.agent.ConversationLog;
import dev.countersign.agent.context.TaskHistorySummarizer;
import dev.countersign.app.history.HistoryStep;
import dev.countersign.app.history.TaskHistory;
import dev.countersign.app.workspace.PolicySnapshot;
import dev.countersign.app.workspace.WorkspaceService;
import dev.countersign.approval.Authorizer;
import dev.countersign.approval.FileChangeFactory;
import dev.countersign.approval.SecretLoader;
import dev.countersign.gateway.tool.TaskEventEmitter;
import dev.countersign.platform.HostEnvironment;
import dev.countersign.policy.Budget;
import dev.countersign.sandbox.SandboxBackend;
import dev.countersign.sandbox.bubblewrap.BubblewrapBackend;
import dev.countersign.sandbox.bubblewrap.BubblewrapInstallation;
import dev.countersign.sandbox.unconfined.UnconfinedBackend;
import dev.countersign.secrets.SecretRedactor;
import dev.countersign.store.PreferenceStore;
import dev.countersign.store.history.HistoryEntry;
import dev.countersign.store.history.HistoryStore;
import dev.countersign.task.CancellationToken;
import dev.countersign.task.ConflictAttribution;
import dev.countersign.task.StageChangeNotifier;
import dev.countersign.task.Task;
import dev.countersign.workspace.file.PathChange;
import dev.countersign.workspace.stage.Stage;
import dev.countersign.workspace.stage.StageStore;
import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ThreadFactory;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A stage and its conversation, from the first message until it is published or discarded. Each
 * message starts a task under the current rules. Used by one thread at a time.
 */
public final class AgentSession implements Closeable {
  private static final Logger LOGGER = LoggerFactory.getLogger(AgentSession.class);

  /** Edits are matched by regular expressions, which recurse. */
  private static final long WORKER_STACK_BYTES = 64L * 1024 * 1024;

  private final HostEnvironment host;
  private final HistoryStore history;
  private final ModelPriceResolver priceResolver;
  private final WorkspaceService workspaceService;

  private final SecretRedactor redactor;
  private final SessionTaskFactory taskFactory;
  private StageStore stageStore;
  private volatile StageStore.LockedStage lockedStage;
  private volatile Agent agent;
  private volatile SessionConversation conversation;

  /** The earlier stage's conversation, which is linked to this one once a task has stored it. */
  private Optional<ConversationLog> pendingPredecessor = Optional.empty();

  private boolean lastTaskSucceeded;
  private volatile Optional<Task> runningTask = Optional.empty();
  private volatile TaskMode lastMode = TaskMode.EDIT;
  private volatile TaskOptions options = TaskOptions.DEFAULT;

  /** Asks the user for the price of a model, and blocks until it is answered. */
  public interface PricePrompt {
    Optional<Budget.ModelPrice> requestPrice(String model) throws InterruptedException;
  }

  AgentSession(
      WorkspaceService workspaceService,
      HostEnvironment host,
      HistoryStore history,
      PreferenceStore preferences,
      StageStore stageStore,
      StageStore.LockedStage lockedStage,
      AgentFactory agentFactory)
      throws IOException {
    this.host = host;
    this.history = history;
    this.priceResolver = new ModelPriceResolver(preferences);
    this.workspaceService = workspaceService;
    this.stageStore = stageStore;
    this.lockedStage = lockedStage;
    this.agent = agentFactory.createAgent(workspaceService);
    this.redactor = SecretLoader.createRedactor(host);
    this.taskFactory =
        new SessionTaskFactory(host, history, workspaceService, redactor, priceResolver);
    this.conversation =
        SessionConversation.openConversation(
            lockedStage.stage(), host.getDataDirectory(), redactor);
    conversation.attachAgent(agent);
  }

  /** Passes the conversation of {@code task} to the agent, or a summary if none is stored. */
  AgentSession restoreConversation(String task) throws IOException {
    if (task.equals(getTaskId())) {
      if (conversation.attachAgent(agent)) {
        return this;
      }
    } else {
      var log =
          new ConversationLog(
              host.getDataDirectory().getConversationsDirectory(), task, redactor::redactText);
      agent.importConversation(log.loadEntries(log.findLatestPosition(), agent.getName()));
      pendingPredecessor = Optional.of(log);
    }
    List<HistoryEntry> entries = history.listTaskEntries(task);
    if (agent.exportConversation().isEmpty() && !entries.isEmpty()) {
      agent.addHistory(
          TaskHistorySummarizer.summarizeHistory(
              entries, lockedStage.stage().getChanges().stream().map(PathChange::path).toList()));
    }
    return this;
  }

  /**
   * Sets the options of later tasks. A review with no message always runs in Edit mode.
   * Thread-safe.
   */
  public void setOptions(TaskOptions options) {
    this.options = options;
    // A task that fails before it starts must not report Edit mode.
    lastMode = options.mode();
  }

  /** Returns the mode in which the last task ended, which is Edit after an approved plan. */
  public TaskMode getLastMode() {
    return lastMode;
  }

  /** Adds {@code notice} to the conversation. */
  void addNotice(String notice) {
    agent.addHistory(notice);
  }

  /** Returns the id that {@link AgentSessionService#continueSession} takes. Thread-safe. */
  public String getTaskId() {
    return lockedStage.stage().getId();
  }

  /** Returns the steps of the current stage. A task may replace the stage, so do not cache it. */
  public StepService getStepService() {
    return new StepService(
        lockedStage.stage(),
        conversation,
        history.createWriter(workspaceService.getRoot(), getTaskId(), redactor::redactText));
  }

  /** Returns the background commands of the running task. Thread-safe. */
  public List<BackgroundCommand> listBackgroundCommands() {
    return runningTask.map(Task::listBackgroundCommands).orElse(List.of());
  }

  public void setPricePrompt(PricePrompt prompt) {
    priceResolver.setPricePrompt(prompt);
  }

  /** Sends a user message to the running task. Thread-safe. */
  public void sendSteeringMessage(String text) {
    agent.addSteering(text);
  }

  /**
   * Returns the factory for task threads. They are never virtual, because a sandbox process is
   * killed when the thread that started it ends.
   */
  public static ThreadFactory createWorkerFactory() {
    return Thread.ofPlatform().name("task").stackSize(WORKER_STACK_BYTES).factory();
  }

  /** Returns the user's first message. */
  public String getTaskDescription() {
    return lockedStage.stage().getTaskDescription();
  }

  public List<FileChange> listStagedChanges() throws IOException {
    return new FileChangeFactory(lockedStage.stage()).of(lockedStage.stage().getChanges());
  }

  /** Returns the content of the stage, as the review displays it. */
  public TaskEvent.Staged describeStage() throws IOException {
    return new StageChangeNotifier(
            lockedStage.stage(), new ConflictAttribution(lockedStage.stage(), history), _ -> {})
        .emitFullState();
  }

  /** Returns the recorded steps of this stage. Thread-safe. */
  public List<HistoryStep> loadHistorySteps() {
    return TaskHistory.of(history, lockedStage.stage().getId())
        .map(TaskHistory::steps)
        .orElse(List.of());
  }

  public TaskEvent.End runTask(
      Optional<String> message,
      Approver approver,
      Consumer<TaskEvent> listener,
      CancellationToken cancellationToken)
      throws IOException {
    return runTask(
        message, List.of(new ReviewAction.RunCheck()), approver, listener, cancellationToken);
  }

  /**
   * Runs one task on the calling thread, which must come from {@link #createWorkerFactory}.
   *
   * @param message the message for the agent; if empty, the staged changes go to review
   * @param reviewActions applied before the task starts
   */
  public TaskEvent.End runTask(
      Optional<String> message,
      List<ReviewAction> reviewActions,
      Approver approver,
      Consumer<TaskEvent> listener,
      CancellationToken cancellationToken)
      throws IOException {
    PolicySnapshot rules = workspaceService.loadPolicy();
    // An empty stage is replaced, so that the task uses the current branch and ignore rules.
    if (!lockedStage.stage().hasChanges()
        && !lockedStage.stage().getCheckpoints().isRewound()
        && (lastTaskSucceeded || lockedStage.stage().findAbandonedBranch().isPresent())) {
      StageStore newStageStore =
          workspaceService.createStageStore(workspaceService.loadWorkspace());
      StageStore.LockedStage newStage =
          newStageStore.createStage(message.orElse(getTaskDescription()));
      stageStore.closeStage(lockedStage);
      stageStore = newStageStore;
      lockedStage = newStage;
      pendingPredecessor = pendingPredecessor.or(() -> Optional.of(conversation.getLog()));
      conversation =
          SessionConversation.openConversation(newStage.stage(), host.getDataDirectory(), redactor);
      conversation.attachAgent(agent);
    }
    Stage stage = lockedStage.stage();
    Optional<String> sandboxUnavailableReason =
        BubblewrapInstallation.findUnavailableReason(host, workspaceService.getRoot());
    SandboxBackend sandbox =
        sandboxUnavailableReason.isEmpty()
            ? new BubblewrapBackend(host, stage)
            : new UnconfinedBackend(host, workspaceService.getRoot());
    var eventEmitter = new TaskEventEmitter(listener, redactor);
    TaskStartNotices.emitNotices(eventEmitter, rules, sandbox, sandboxUnavailableReason);
    try (sandbox) {
      SessionTaskFactory.AuthorizedTask authorizedTask =
          taskFactory.createTask(
              stage,
              agent,
              rules,
              sandbox,
              approver,
              message.isPresent() ? options.mode() : TaskMode.EDIT,
              options.defersCards(),
              eventEmitter,
              cancellationToken);
      Task task = authorizedTask.task();
      Authorizer authorizer = authorizedTask.authorizer();
      if (message.isEmpty()) {
        loadHistorySteps().stream()
            .filter(step -> step.getEvent() instanceof SessionEvent.Replied)
            .map(HistoryStep::getSubject)
            .forEach(task::restoreSummary);
      }
      runningTask = Optional.of(task);
      TaskEvent.End end = task.run(message, reviewActions);
      runningTask = Optional.empty();
      Optional.of(task.drainUserChangeReport())
          .filter(notices -> !notices.isEmpty())
          .ifPresent(agent::addHistory);
      new OverrideTrustUpdater(workspaceService, lockedStage.stage().getBlobStore())
          .acceptPublishedOverrides(rules, task.getPublishedChanges());
      agent
          .pollSteering()
          .ifPresent(steeringMessage ->
              eventEmitter.emitNotice(
                  "The task ended before the model received this: " + steeringMessage));
      lastTaskSucceeded = end.outcome().isSuccess();
      lastMode =
          authorizer.getModeGuard().isReadOnly()
              ? authorizer.getModeGuard().getMode()
              : TaskMode.EDIT;
      if (lastTaskSucceeded && message.isPresent() && lastMode == TaskMode.EDIT) {
        stage.getCheckpoints().clearRewoundMarker();
      }
      storeConversation(eventEmitter);
      return end;
    }
  }

  /** A failure here does not change the outcome of the task, which may have published. */
  private void storeConversation(TaskEventEmitter eventEmitter) {
    try {
      conversation.saveConversation();
      if (pendingPredecessor.isPresent()) {
        pendingPredecessor.get().recordSuccessor(getTaskId());
        pendingPredecessor = Optional.empty();
      }
    } catch (IOException e) {
      eventEmitter.emitNotice("The conversation could not be stored: " + e.getMessage());
    }
  }

  /** Replaces the agent. The new one continues the conversation. */
  public void switchAgent(AgentFactory agentFactory) throws IOException {
    if (!agent.exportConversation().isEmpty()) {
      conversation.saveConversation();
    }
    agent.close();
    agent = agentFactory.createAgent(workspaceService);
    restoreConversation(lockedStage.stage().getId());
  }

  /** Discards the stage without modifying the workspace. */
  public void discardStage() throws IOException {
    AgentSessionService.discardStage(
        stageStore,
        lockedStage,
        history.createWriter(
            workspaceService.getRoot(), lockedStage.stage().getId(), redactor::redactText));
  }

  /** Releases the stage, which stays on disk if it contains changes. */
  @Override
  public void close() throws IOException {
    try {
      agent.close();
    } finally {
      stageStore.closeStage(lockedStage);
    }
    try {
      new StorageCleaner(host.getDataDirectory()).cleanUpStorage(workspaceService.getRoot());
    } catch (IOException e) {
      // Another process may be cleaning the same directories. The next session retries.
      LOGGER.debug("Storage cleanup failed", e);
    }
  }
}
