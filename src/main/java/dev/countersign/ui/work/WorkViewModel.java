package dev.countersign.ui.work;

import static java.util.Objects.requireNonNull;

import dev.countersign.action.Card;
import dev.countersign.action.CardAnswer;
import dev.countersign.action.ReviewAction;
import dev.countersign.action.TaskEvent;
import dev.countersign.action.TaskMode;
import dev.countersign.action.TaskOutcome;
import dev.countersign.app.Countersign;
import dev.countersign.app.history.HistoryStep;
import dev.countersign.app.session.AgentFactory;
import dev.countersign.app.session.AgentSessionService;
import dev.countersign.app.session.DraftAttachmentService;
import dev.countersign.app.session.TaskPreloader;
import dev.countersign.app.settings.IdeLauncher;
import dev.countersign.app.workspace.WorkspaceService;
import dev.countersign.ui.card.CardPresenter;
import dev.countersign.ui.card.CardQueue;
import dev.countersign.ui.kit.BackgroundTask;
import dev.countersign.ui.kit.ControlFactory;
import dev.countersign.ui.kit.ThrottledAction;
import dev.countersign.ui.kit.UiMessages;
import dev.countersign.ui.review.ReviewContext;
import dev.countersign.ui.review.ReviewViewModel;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import javafx.beans.binding.Bindings;
import javafx.beans.binding.BooleanBinding;
import javafx.beans.binding.ObjectBinding;
import javafx.beans.binding.StringBinding;
import javafx.beans.property.BooleanProperty;
import javafx.beans.property.ReadOnlyBooleanProperty;
import javafx.beans.property.SimpleBooleanProperty;
import javafx.beans.property.SimpleStringProperty;
import javafx.beans.property.StringProperty;
import javafx.beans.value.ObservableValue;
import org.jspecify.annotations.Nullable;

/** The state of one task tab: its workspace, agent and draft message. Confined to the UI thread. */
public final class WorkViewModel implements ReviewContext {
  final UsageViewModel usage = new UsageViewModel();
  final TaskOptionsViewModel options = new TaskOptionsViewModel();
  final TaskEndViewModel taskEnd = new TaskEndViewModel();
  final StringProperty taskDescription = new SimpleStringProperty("");

  /** False if the selected model is known to accept only text. */
  final BooleanProperty acceptsImages = new SimpleBooleanProperty(true);

  final BooleanProperty sidePanelVisible = new SimpleBooleanProperty();

  final ObjectBinding<TaskState> state;
  final StepsViewModel checkpoints;
  final BackgroundCommandsViewModel backgroundCommands;
  final TaskLoader loader;
  final TaskRunner runner;
  private final ThrottledAction usageUpdate = new ThrottledAction(300, this::loadUsage);

  private final BackgroundTask preloadingTask = new BackgroundTask();

  /** Delayed so that it does not compete with the first frames. */
  private final ThrottledAction delayedPreload = new ThrottledAction(800, this::preloadTask);

  private final Countersign app;
  private final UserPrompts prompts;
  private final List<WorkViewModel> openTasks;
  private final TimelineViewModel timeline = new TimelineViewModel();
  private final TaskExecutor executor = new TaskExecutor(this::handleEvent);
  private final CardPresenter cardPresenter;
  private final ReviewViewModel review;
  private final StatusViewModel status;
  private final StringProperty draft = new SimpleStringProperty("");

  private final AsyncAgentSession session;

  private @Nullable WorkspaceService workspace;
  private @Nullable AgentFactory agentFactory;

  /** True from the approval of a publish card until the task ends. */
  private boolean publishApproved;

  WorkViewModel(
      Countersign app, UserPrompts prompts, CardQueue queue, List<WorkViewModel> openTasks) {
    this.openTasks = openTasks;
    this.app = app;
    this.prompts = prompts;
    this.session = new AsyncAgentSession(executor, prompts, options);
    this.cardPresenter = new CardPresenter(queue, executor::drainEvents);
    this.review = new ReviewViewModel(cardPresenter.currentCardProperty());
    this.status = new StatusViewModel(app);
    this.state =
        Bindings.createObjectBinding(
            () ->
                cardPresenter.currentCardProperty().get() != null
                    ? TaskState.WAITING
                    : steerableProperty().get()
                        ? TaskState.RUNNING
                        : review.hasStagedProperty().get()
                                && (taskEnd.endState.get() != TaskState.FAILED
                                    || review.hasConflicts())
                            ? TaskState.WAITING
                            : taskEnd.endState.get(),
            cardPresenter.currentCardProperty(),
            steerableProperty(),
            review.hasStagedProperty(),
            taskEnd.endState);
    this.checkpoints = new StepsViewModel(this, session);
    this.backgroundCommands = new BackgroundCommandsViewModel(this, session, app.getHost());

    cardPresenter
        .currentCardProperty()
        .subscribe(card -> timeline.setTimersSuspended(card != null));
    cardPresenter.setOnAnswered(this::handleAnswer);
    this.runner = new TaskRunner(this, session, executor, prompts);
    this.loader = new TaskLoader(this, app, session, executor);
    status.trustedProperty().subscribe((_, _) -> delayedPreload.requestRun());
  }

  public StatusViewModel getStatus() {
    return status;
  }

  CardPresenter getCardPresenter() {
    return cardPresenter;
  }

  TimelineViewModel getTimeline() {
    return timeline;
  }

  ReviewViewModel getReview() {
    return review;
  }

  StringProperty draftProperty() {
    return draft;
  }

  StringBinding createTitleBinding() {
    return Bindings.createStringBinding(
        () ->
            taskDescription.get().isEmpty()
                ? UiMessages.get("tabs.newTask")
                : ControlFactory.abbreviateToFirstLine(taskDescription.get()),
        taskDescription);
  }

  void loadUsage() {
    if (workspace != null && !session.isClosed()) {
      usage.loadUsage(workspace, session.listHistoryIds());
    }
  }

  BooleanBinding createUnstartedBinding() {
    return taskDescription.isEmpty();
  }

  @Override
  public BooleanBinding runningProperty() {
    return executor.runningProperty();
  }

  /** Whether a running task accepts steering messages. */
  ReadOnlyBooleanProperty steerableProperty() {
    return session.steerableProperty();
  }

  @Override
  public ObservableValue<Boolean> requiresCheckProperty() {
    return status.requiresCheckProperty();
  }

  @Override
  public WorkspaceService getWorkspace() {
    return requireNonNull(workspace);
  }

  @Override
  public boolean hasUnpublishedSibling() {
    return openTasks.stream()
        .anyMatch(task ->
            !task.equals(this)
                && task.status.getWorkspaceRoot().equals(status.getWorkspaceRoot())
                && (task.steerableProperty().get() || task.review.hasStagedProperty().get()));
  }

  @Override
  public IdeLauncher createIdeLauncher() {
    return app.createIdeLauncher();
  }

  String getTaskDescription() {
    return taskDescription.get();
  }

  @Override
  public List<HistoryStep> getSteps() {
    return session.getSteps();
  }

  @Override
  public void showNotice(String text) {
    timeline.addNotice(text);
  }

  boolean containsHistoryId(String id) {
    return session.listHistoryIds().contains(id);
  }

  void setWorkspace(WorkspaceService newWorkspace) {
    workspace = newWorkspace;

    status.setWorkspace(newWorkspace);
    delayedPreload.requestRun();
  }

  /** Only for a tab without a task, so that restoring many tasks does not scan for each. */
  private void preloadTask() {
    AgentFactory agent = agentFactory;
    if (workspace != null
        && agent != null
        && status.trustedProperty().get()
        && taskDescription.get().isEmpty()
        && !runner.wasSendRequested()
        && !preloadingTask.busyProperty().get()) {
      var preloader = new TaskPreloader(workspace, app.getHost());
      preloadingTask.run(
          () -> {
            preloader.preloadTask(agent);
            return agent;
          },
          _ -> updateImageSupport());
    }
  }

  private void updateImageSupport() {
    findAgent().ifPresent(agent -> acceptsImages.set(agent.acceptsImages()));
  }

  Optional<WorkspaceService> findWorkspace() {
    return Optional.ofNullable(workspace);
  }

  Optional<AgentFactory> findAgent() {
    return Optional.ofNullable(agentFactory);
  }

  void selectAgent() {
    prompts.selectAgent(this::setAgent);
  }

  void setAgent(AgentFactory selectedAgent) {
    agentFactory = selectedAgent;
    status.setModelName(selectedAgent.name());
    updateImageSupport();
    session.switchAgent(selectedAgent);
    delayedPreload.requestRun();
  }

  void runWithAgent(Consumer<AgentFactory> callback) {
    if (agentFactory != null) {
      callback.accept(agentFactory);
    } else {
      prompts.selectAgent(selectedAgent -> {
        setAgent(selectedAgent);
        callback.accept(selectedAgent);
      });
    }
  }

  /** Runs {@code operation} beside the task, and shows its failure in the conversation. */
  <T> void runInBackground(Callable<T> operation, Consumer<T> onSuccess) {
    var backgroundTask = new BackgroundTask();
    backgroundTask.errorMessageProperty().subscribe((_, message) -> showNotice(message));
    backgroundTask.run(operation, onSuccess);
  }

  DraftAttachmentService createAttachmentService() {
    return new DraftAttachmentService(app.getHost(), getWorkspace().getRoot());
  }

  AgentSessionService createSessionService() {
    return app.createSessionService(getWorkspace());
  }

  @Override
  public void sendDraft() {
    runner.sendDraft();
  }

  /** Moves unsent comments into the draft before their lines leave the review. */
  void moveCommentsToDraft() {
    draft.set(review.appendComments(draft.get()));
    review.clearComments();
  }

  @Override
  public void applyRevisions(List<ReviewAction> revisions) {
    runner.applyRevisions(revisions);
  }

  void stop() {
    runner.stopTask();
  }

  @Override
  public void discardStage() {
    prompts.confirmDiscard(
        review.getStagedCount(),
        () -> {
          cardPresenter.answer(CardAnswer.DENY);
          session.discardStage();
          taskEnd.setEndState(TaskState.IDLE, "", false);
        });
  }

  void showLastPublish() {
    review.showPublished(getWorkspace(), () -> showNotice(UiMessages.get("work.noPublish")));
  }

  /** Blocks; must not be called on the UI thread. */
  void shutDown() {
    session.close(this::stop);
  }

  private void handleAnswer(Card card, CardAnswer answer) {
    if (card.kind() == Card.Kind.PLAN && answer.allowsAction()) {
      options.mode.set(TaskMode.EDIT);
    } else if (card.kind() == Card.Kind.PUBLISH) {
      publishApproved = answer.allowsAction();
    }
  }

  /** Must run before the review handles {@code event}, since an empty stage clears the comments. */
  private void moveCommentsIfPublished(TaskEvent event) {
    boolean published =
        switch (event) {
          case TaskEvent.Staged staged -> staged.files().isEmpty();
          case TaskEvent.End end -> end.outcome() == TaskOutcome.PUBLISHED;
          default -> false;
        };
    if (publishApproved && published && review.createHasCommentsBinding().get()) {
      moveCommentsToDraft();
    }
    publishApproved &= !(event instanceof TaskEvent.End);
  }

  private void handleEvent(TaskEvent event) {
    moveCommentsIfPublished(event);
    timeline.handleEvent(event);
    review.handleEvent(event);
    status.handleEvent(event);
    checkpoints.handleEvent(event);
    backgroundCommands.handleEvent(event);
    if (event instanceof TaskEvent.Started started) {
      usage.setContextTokens(started.contextTokens());
      updateImageSupport();
    } else if (event instanceof TaskEvent.Step
        || event instanceof TaskEvent.Staged
        || event instanceof TaskEvent.End) {
      usageUpdate.requestRun();
    }
    if (event instanceof TaskEvent.End(TaskOutcome outcome, String reason, _)) {
      taskEnd.handleEnd(outcome, reason, !taskDescription.get().isEmpty());
    }
    if (event instanceof TaskEvent.End end
        && end.outcome() == TaskOutcome.PUBLISHED
        && !session.isClosed()) {
      showLastPublish();
    }
  }
}
