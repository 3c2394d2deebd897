package dev.countersign.ui.work;

import static java.util.Objects.requireNonNull;

import dev.countersign.action.Approver;
import dev.countersign.action.BackgroundCommand;
import dev.countersign.action.ReviewAction;
import dev.countersign.action.TaskEvent;
import dev.countersign.action.TaskMode;
import dev.countersign.action.TaskOptions;
import dev.countersign.app.error.ErrorMessages;
import dev.countersign.app.error.UsageException;
import dev.countersign.app.history.HistoryStep;
import dev.countersign.app.session.AgentFactory;
import dev.countersign.app.session.AgentSession;
import dev.countersign.app.session.AgentSessionService;
import dev.countersign.app.session.StepService;
import dev.countersign.policy.Budget;
import dev.countersign.task.CancellationToken;
import dev.countersign.ui.kit.UiMessages;
import dev.countersign.workspace.stage.CheckpointException;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CopyOnWriteArraySet;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import javafx.application.Platform;
import javafx.beans.property.BooleanProperty;
import javafx.beans.property.ReadOnlyBooleanProperty;
import javafx.beans.property.SimpleBooleanProperty;
import org.jspecify.annotations.Nullable;

/** Runs the operations of one {@link AgentSession} on its executor, in submission order. */
final class AsyncAgentSession {
  /** Loads a session with an unpublished stage. */
  interface SessionLoader {
    Optional<AgentSession> loadSession() throws IOException;
  }

  private final TaskExecutor executor;
  private final UserPrompts prompts;
  private final TaskOptionsViewModel options;
  private final BooleanProperty steerable = new SimpleBooleanProperty();
  private volatile @Nullable AgentSession session;
  private volatile boolean closed;

  /** The ids of the stages that this task has used, oldest first. */
  private final Set<String> historyIds = new CopyOnWriteArraySet<>();

  AsyncAgentSession(TaskExecutor executor, UserPrompts prompts, TaskOptionsViewModel options) {
    this.options = options;
    this.executor = executor;
    this.prompts = prompts;
  }

  ReadOnlyBooleanProperty steerableProperty() {
    return steerable;
  }

  List<String> listHistoryIds() {
    return List.copyOf(historyIds);
  }

  void setHistoryIds(List<String> ids) {
    historyIds.clear();
    historyIds.addAll(ids);
  }

  boolean isClosed() {
    return closed;
  }

  /** Can be called from any thread. */
  List<HistoryStep> getSteps() {
    return Optional.ofNullable(session).map(AgentSession::loadHistorySteps).orElse(List.of());
  }

  List<BackgroundCommand> listBackgroundCommands() {
    return Optional.ofNullable(session).map(AgentSession::listBackgroundCommands).orElse(List.of());
  }

  /** Sends a message to the running agent. Requires {@link #steerable} to be true. */
  void steer(String message) {
    requireNonNull(session).sendSteeringMessage(message);
  }

  void switchAgent(AgentFactory agentFactory) {
    executor.submit(() -> {
      if (session != null) {
        session.switchAgent(agentFactory);
      }
    });
  }

  /**
   * Resumes the session from {@code sessionLoader}, if any, and calls {@code onResumed} with its
   * task and steps on the UI thread.
   */
  void resumeSession(
      SessionLoader sessionLoader, Optional<BiConsumer<String, List<HistoryStep>>> onResumed) {
    executor.submit(() -> {
      AgentSession loadedSession = sessionLoader.loadSession().orElse(null);
      if (loadedSession != null) {
        closeSession();
        session = loadedSession;
        historyIds.add(loadedSession.getTaskId());
        onResumed.ifPresent(listener -> {
          List<HistoryStep> steps = loadedSession.loadHistorySteps();
          String task = loadedSession.getTaskDescription();
          Platform.runLater(() -> listener.accept(task, steps));
        });
        executor.emitEvent(loadedSession.describeStage());
      }
    });
  }

  /** Runs one task, creating a session if there is none. */
  void runTask(
      AgentSessionService sessions,
      AgentFactory agentFactory,
      Optional<String> message,
      List<ReviewAction> revisions,
      Approver approver,
      CancellationToken cancellation) {
    TaskOptions taskOptions = options.getOptions();
    executor.submit(() -> {
      if (closed) {
        return;
      }
      AgentSession current =
          session != null
              ? session
              : historyIds.isEmpty()
                  ? sessions.startSession(agentFactory, message.orElse(""))
                  : sessions.continueSession(
                      agentFactory, listHistoryIds().getLast(), message.orElse(""));
      session = current;
      current.setOptions(taskOptions);
      current.setPricePrompt(this::promptForPrice);
      Platform.runLater(() -> steerable.set(true));
      try {
        executor.emitEvent(
            current.runTask(
                message,
                revisions,
                approver,
                event -> {
                  historyIds.add(current.getTaskId());
                  executor.emitEvent(event);
                },
                cancellation));
      } finally {
        // A review with no message runs in Edit mode, which must not replace the user's choice.
        TaskMode nextMode = message.isPresent() ? current.getLastMode() : taskOptions.mode();
        Platform.runLater(() -> {
          options.mode.set(nextMode);
          steerable.set(false);
        });
      }
    });
  }

  private Optional<Budget.ModelPrice> promptForPrice(String modelName) throws InterruptedException {
    BlockingQueue<Optional<Budget.ModelPrice>> answer = new LinkedBlockingQueue<>();
    Platform.runLater(() -> prompts.requestPrice(modelName, answer::add));
    return answer.take();
  }

  Optional<String> findStageId() {
    return Optional.ofNullable(session).map(AgentSession::getTaskId);
  }

  /** Returns empty if {@code stageId} is not the session's current stage. */
  Optional<StepService> findStepService(String stageId) {
    return Optional.ofNullable(session)
        .filter(current -> current.getTaskId().equals(stageId))
        .map(AgentSession::getStepService);
  }

  /**
   * Applies {@code operation} after the running task has ended, then calls {@code onComplete} on
   * the UI thread with the error message, if any.
   */
  void applyStepOperation(
      String stageId,
      AgentSessionService.StepOperation operation,
      Consumer<Optional<String>> onComplete) {
    executor.submit(() -> {
      try {
        operation.applyTo(
            findStepService(stageId)
                .orElseThrow(() -> new UsageException(UiMessages.get("steps.closed", stageId))));
        executor.emitEvent(requireNonNull(session).describeStage());
        Platform.runLater(() -> onComplete.accept(Optional.empty()));
      } catch (CheckpointException e) {
        Platform.runLater(() -> onComplete.accept(Optional.of(String.valueOf(e.getMessage()))));
      } catch (IOException | RuntimeException e) {
        Platform.runLater(() -> onComplete.accept(Optional.of(ErrorMessages.describeFailure(e))));
      }
    });
  }

  void discardStage() {
    executor.submit(() -> {
      if (session != null) {
        session.discardStage();
        historyIds.clear();
        closeSession();
        executor.emitEvent(new TaskEvent.Notice(UiMessages.get("work.discarded")));
      }
    });
  }

  /** Closes the session and releases its stage. Must be called on the executor thread. */
  void closeSession() throws IOException {
    try (var _ = session) {
      session = null;
      executor.emitEvent(TaskEvent.Staged.EMPTY);
    }
  }

  /** Stops the task, rejects further tasks and waits. Must not be called on the UI thread. */
  void close(Runnable cancellation) {
    closed = true;
    cancellation.run();
    executor.shutDownAfter(this::closeSession);
  }
}
