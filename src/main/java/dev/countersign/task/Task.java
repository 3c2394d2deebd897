package dev.countersign.task;

import dev.countersign.action.BackgroundCommand;
import dev.countersign.action.CheckStatus;
import dev.countersign.action.FileChange;
import dev.countersign.action.HistoryWriter;
import dev.countersign.action.InvalidProposalException;
import dev.countersign.action.ReviewAction;
import dev.countersign.action.SessionEvent;
import dev.countersign.action.TaskEvent;
import dev.countersign.action.TaskHaltedException;
import dev.countersign.action.TaskOutcome;
import dev.countersign.approval.Authorizer;
import dev.countersign.gateway.Gateway;
import dev.countersign.gateway.command.BackgroundCommands;
import dev.countersign.gateway.mcp.McpServers;
import dev.countersign.gateway.tool.TaskEventEmitter;
import dev.countersign.logging.ApplicationLog;
import dev.countersign.sandbox.SandboxUnavailableException;
import dev.countersign.secrets.SecretRedactor;
import dev.countersign.store.StoreException;
import dev.countersign.workspace.WorkspaceScanner;
import dev.countersign.workspace.file.PathChange;
import dev.countersign.workspace.stage.Checkpoint;
import dev.countersign.workspace.stage.Stage;
import java.io.Closeable;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;

/** One run on a stage under a fixed policy, until control returns to the user. */
public final class Task implements Gateway.ActionInterceptor {
  /** The history's title for a run without a message. */
  public static final String REVIEW_ONLY = "Review what is staged";

  private static final int MAX_FIX_ROUNDS = 3;

  /** Rescans the real workspace and loads its secrets into the redactor. */
  interface WorkspaceRefresher {
    void refreshWorkspace() throws IOException;
  }

  private final Stage stage;
  private final Authorizer authorizer;
  private final SecretRedactor redactor;
  private final WorkspaceScanner scanner;
  private final WorkspaceRefresher workspaceRefresher;
  private final HistoryPatchFormatter patchFormatter;
  private final AgentDriver driver;
  private final TaskEventEmitter eventEmitter;
  private final HistoryWriter historyWriter;
  private final CancellationToken cancellationToken;
  private final Supplier<Gateway> gateway;
  private final RequiredCheck requiredCheck;
  private final StagePublisher stagePublisher;
  private final StageSynchronizer synchronizer;
  private final StageChangeNotifier changeNotifier;
  private final ReviewActionHandler actionHandler;
  private final ReviewLoop reviewLoop;
  private final BackgroundCommands backgroundCommands;
  private final McpServers mcpServers;
  private String summary = "";

  Task(
      Stage stage,
      Authorizer authorizer,
      SecretRedactor redactor,
      WorkspaceScanner scanner,
      WorkspaceRefresher workspaceRefresher,
      HistoryPatchFormatter patchFormatter,
      AgentDriver driver,
      TaskEventEmitter eventEmitter,
      HistoryWriter historyWriter,
      CancellationToken cancellationToken,
      Supplier<Gateway> gateway,
      RequiredCheck requiredCheck,
      StagePublisher stagePublisher,
      StageSynchronizer synchronizer,
      StageChangeNotifier changeNotifier,
      ReviewActionHandler actionHandler,
      ReviewLoop reviewLoop,
      BackgroundCommands backgroundCommands,
      McpServers mcpServers) {
    this.stage = stage;
    this.authorizer = authorizer;
    this.redactor = redactor;
    this.scanner = scanner;
    this.workspaceRefresher = workspaceRefresher;
    this.patchFormatter = patchFormatter;
    this.driver = driver;
    this.eventEmitter = eventEmitter;
    this.historyWriter = historyWriter;
    this.cancellationToken = cancellationToken;
    this.gateway = gateway;
    this.requiredCheck = requiredCheck;
    this.stagePublisher = stagePublisher;
    this.synchronizer = synchronizer;
    this.changeNotifier = changeNotifier;
    this.actionHandler = actionHandler;
    this.reviewLoop = reviewLoop;
    this.backgroundCommands = backgroundCommands;
    this.mcpServers = mcpServers;
  }

  /**
   * Runs on the calling thread. Every outcome, including a failure, retains the stage and is
   * recorded.
   *
   * @param message the agent's input; if empty, the review starts immediately
   * @param reviewActions applied before the run
   */
  public TaskEvent.End run(Optional<String> message, List<ReviewAction> reviewActions) {
    TaskEvent.End end;
    cancellationToken.attachWorker();
    try (var _ = scanner.startWatching(stage.getDirectory().resolve("watch"));
        Closeable _ = backgroundCommands::closePorts;
        Closeable _ = this::stopProcesses) {
      workspaceRefresher.refreshWorkspace();
      historyWriter.record(
          new SessionEvent.TaskStarted(
              message.orElse(REVIEW_ONLY),
              driver.getName(),
              stage.getWorkspace().getRepository().resolveHead().orElse("")));
      List<ReviewAction> selectionActions = actionHandler.applyActions(reviewActions);
      if (message.isPresent()) {
        actionHandler.unstageRejections(ReviewSelection.of(stage, selectionActions));
      }
      String userChangeReport =
          (message.isPresent() ? actionHandler.drainUserChangeReport() : "")
              + synchronizer.rebaseOnSavedFiles(message.isPresent());
      changeNotifier.emitIfChanged();
      end = runAgentLoop(message.map(text -> text + userChangeReport), selectionActions);
    } catch (TaskHaltedException halt) {
      end = new TaskEvent.End(halt.getOutcome(), halt.getMessage());
    } catch (IOException | InterruptedException | RuntimeException e) {
      boolean expected = e instanceof SandboxUnavailableException || e instanceof StoreException;
      end =
          cancellationToken.isCancelled() || e instanceof InterruptedException
              ? new TaskEvent.End(TaskOutcome.STOPPED, "You stopped the task.")
              : new TaskEvent.End(
                  TaskOutcome.FAILED,
                  expected
                      ? String.valueOf(e.getMessage())
                      : Files.isDirectory(stage.getWorkspace().getRoot())
                          ? ApplicationLog.reportFailure(e)
                          : synchronizer.describeMissingWorkspace());
    } finally {
      cancellationToken.detachWorker();
    }
    try {

      List<FileChange> stagedFiles = changeNotifier.emitFullState().files();
      stage.getCheckpoints().recordUnfinishedStep();
      if (requiredCheck.getLastStatus() != CheckStatus.NOT_RUN) {
        stage.setQuarantined(requiredCheck.getLastStatus() == CheckStatus.FAILED);
      }
      historyWriter.record(
          new SessionEvent.TaskEnded(
              end.outcome(), end.reason(), patchFormatter.formatPatch(stagedFiles)));
    } catch (IOException | RuntimeException e) {
      eventEmitter.emitNotice(
          "The end of the task could not be recorded: "
              + (e instanceof StoreException ? e.getMessage() : ApplicationLog.reportFailure(e)));
    }
    return new TaskEvent.End(end.outcome(), redactor.redactText(end.reason()));
  }

  /** Thread-safe. */
  public List<BackgroundCommand> listBackgroundCommands() {
    return backgroundCommands.listCommands();
  }

  /** Sets the agent's last summary, for a review in which the agent does not run. */
  public void restoreSummary(String previousSummary) {
    summary = previousSummary;
  }

  /** Returns the changes that this run published after a review. */
  public List<PathChange> getPublishedChanges() {
    return reviewLoop.getPublishedChanges();
  }

  /**
   * Returns the user's manual changes that were not yet reported to the agent, or an empty string.
   */
  public String drainUserChangeReport() {
    return actionHandler.drainUserChangeReport();
  }

  private TaskEvent.End runAgentLoop(
      Optional<String> initialMessage, List<ReviewAction> selectionActions)
      throws IOException, InterruptedException {
    if (driver instanceof CheckOnlyDriver checkOnly) {
      return checkOnly.runCheck(requiredCheck);
    }
    var context =
        new AgentDriver.DriverContext(
            stage.getId(),
            gateway.get(),
            authorizer,
            eventEmitter,
            historyWriter,
            new StepRecorder(synchronizer));
    if (initialMessage.isEmpty()) {
      synchronizer.requireValidBase(TaskOutcome.FAILED);
    }
    Optional<String> message =
        initialMessage.isPresent()
            ? initialMessage
            : reviewLoop.runReview(summary, selectionActions);
    int fixRounds = 0;
    for (boolean fixing = false; message.isPresent(); ) {
      if (!fixing) {
        stage.getCheckpoints().recordStep(Checkpoint.Kind.DEVELOPER, "Change in the review");
        stage.getCheckpoints().recordStep(Checkpoint.Kind.MARKER, "Before: " + message.get());
      }
      summary = new ModeAwareDriver(driver).processMessage(message.get(), !fixing, context);
      if (authorizer.getModeGuard().isReadOnly()) {
        return new TaskEvent.End(
            TaskOutcome.UNCHANGED,
            (authorizer.getModeGuard().isAwaitingPlan()
                    ? "No plan was approved, so nothing was changed."
                    : "Ask mode changes nothing.")
                + (!stage.hasChanges() ? "" : " The earlier changes stay staged."));
      }
      synchronizer.mergeSavedFiles();
      synchronizer.requireValidBase(TaskOutcome.FAILED);
      fixing = runCheckAndDetectFailure() && fixRounds++ < MAX_FIX_ROUNDS;
      message =
          fixing
              ? Optional.of(requiredCheck.formatFailureReport())
              : reviewLoop.runReview(summary, List.of());
    }
    return reviewLoop.describeOutcome();
  }

  /**
   * A process on the shared loopback interface could influence the check, or raise a card in the
   * review.
   */
  private void stopProcesses() throws IOException {
    try (Closeable _ = mcpServers::stopServers) {
      backgroundCommands.stopCommands();
    }
  }

  @Override
  public String drainNotes() {
    return backgroundCommands.drainNotes();
  }

  private boolean runCheckAndDetectFailure() throws IOException, InterruptedException {
    stopProcesses();
    reviewLoop.showDeferredCards();
    List<PathChange> staged = stage.getChanges();
    stagePublisher.requireStillAllowed(staged);
    return !staged.isEmpty() && requiredCheck.verifyChanges(staged) == CheckStatus.FAILED;
  }

  @Override
  public void beforeAction() throws IOException {
    if (cancellationToken.isCancelled()) {
      throw new InterruptedIOException();
    }
    synchronizer.requireMergeableBase(TaskOutcome.STOPPED);
  }

  @Override
  public void afterAction() throws IOException {
    requiredCheck.invalidateResult();
    if (changeNotifier.hasUnreportedChanges()) {
      stagePublisher.publishStateFiles();
      changeNotifier.emitIfChanged();
    }
  }

  @Override
  public String publishStagedChanges() throws IOException, InterruptedException {
    Optional<String> feedback =
        runCheckAndDetectFailure()
            ? Optional.of(requiredCheck.formatFailureReport())
            : reviewLoop.runReview(summary, List.of());
    if (feedback.isPresent()) {
      throw new InvalidProposalException(
          "The command did not run, because the staged changes must be published first. "
              + feedback.get());
    }
    return actionHandler.drainUserChangeReport();
  }
}
