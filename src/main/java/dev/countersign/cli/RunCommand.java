package dev.countersign.cli;

import static java.util.Objects.requireNonNullElse;

import dev.countersign.action.Approver;
import dev.countersign.action.EnumNames;
import dev.countersign.action.TaskEvent;
import dev.countersign.action.TaskMode;
import dev.countersign.action.TaskOptions;
import dev.countersign.action.TaskOutcome;
import dev.countersign.app.Countersign;
import dev.countersign.app.error.ErrorMessages;
import dev.countersign.app.error.UsageException;
import dev.countersign.app.session.AgentFactory;
import dev.countersign.app.session.AgentSession;
import dev.countersign.app.session.AgentSessionService;
import dev.countersign.app.workspace.WorkspaceService;
import dev.countersign.task.CancellationToken;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "run",
    description = "Runs one task in the terminal.",
    footer = {
      "%nExample: countersign run --model qwen3:8b \"Fix the failing test\"",
      "Example: countersign run --agent claude \"Fix the failing test\""
    })
final class RunCommand implements Callable<Integer> {
  private static final Duration SHUTDOWN_TIMEOUT = Duration.ofSeconds(10);

  /** Displays a task and answers its cards. */
  interface Frontend extends Approver, Consumer<TaskEvent> {
    /** Starts reading standard input, and passes steering messages to the given consumer. */
    void startReadingInput(Consumer<String> steeringConsumer);
  }

  static final class ModeConverter implements CommandLine.ITypeConverter<TaskMode> {
    @Override
    public TaskMode convert(String value) {
      return EnumNames.parse(TaskMode.class, value)
          .orElseThrow(() ->
              new CommandLine.TypeConversionException(
                  "expected ask, plan or edit, but was '" + value + "'"));
    }
  }

  private final CliContext cliContext;
  @Mixin private final WorkspaceOption workspaceOption = new WorkspaceOption();
  @Mixin private final ModelOptions modelOptions = new ModelOptions();

  @Option(names = "--json", description = "Print events and read answers as JSON lines.")
  private boolean json;

  @Option(
      names = "--resume",
      description = "Continue the last unpublished task; with no TASK, go straight to its review.")
  private boolean resume;

  @Option(
      names = "--mode",
      paramLabel = "ask|plan|edit",
      converter = ModeConverter.class,
      description =
          "ask only reads; plan only reads until you approve a plan; edit is the default.")
  private TaskMode mode = TaskMode.EDIT;

  @Option(
      names = "--defer",
      description = "Show the cards whose effects stay on the stage after the agent finishes.")
  private boolean defer;

  @Option(
      names = "--continue",
      paramLabel = "TASK_ID",
      description = "Continue the conversation of that task, published or not.")
  private @Nullable String continuedTaskId;

  @Parameters(paramLabel = "TASK", description = "What the agent should do.")
  private List<String> taskArguments = new ArrayList<>();

  RunCommand(CliContext cliContext) {
    this.cliContext = cliContext;
  }

  @Override
  public Integer call() throws IOException, InterruptedException {
    Optional<String> message =
        Optional.of(String.join(" ", taskArguments)).filter(text -> !text.isBlank());
    if (continuedTaskId != null && (resume || message.isEmpty())) {
      throw new UsageException("--continue needs a message, and excludes --resume.");
    }
    if (message.isEmpty() && !resume) {
      throw new UsageException("Specify TASK, or use --resume.");
    }
    if (message.isEmpty() && mode != TaskMode.EDIT) {
      throw new UsageException("--mode " + EnumNames.of(mode) + " needs TASK.");
    }
    var cancellationToken = new CancellationToken();
    var finished = new CountDownLatch(1);
    // Ctrl-C cancels the task, which then ends normally and retains its stage.
    var shutdownHook =
        new Thread(() -> {
          cancellationToken.cancel();
          try {
            var _ = finished.await(SHUTDOWN_TIMEOUT.toSeconds(), TimeUnit.SECONDS);
          } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
          }
        });
    Runtime.getRuntime().addShutdownHook(shutdownHook);
    try (Countersign app = cliContext.openApplication()) {
      WorkspaceService workspaceService = workspaceOption.openWorkspace(app);
      workspaceService.validateRuleFiles(workspaceService.readRuleFiles());
      AgentFactory agentFactory = modelOptions.requireFactory(app);
      Frontend frontend = json ? new JsonFrontend(cliContext) : new TextFrontend(cliContext);
      TaskEvent.End end =
          runSession(
              app.createSessionService(workspaceService),
              agentFactory,
              message,
              frontend,
              cancellationToken);
      frontend.accept(end);
      return end.outcome().isSuccess() ? 0 : 1;
    } finally {
      finished.countDown();
    }
  }

  private TaskEvent.End runSession(
      AgentSessionService sessions,
      AgentFactory agentFactory,
      Optional<String> message,
      Frontend frontend,
      CancellationToken cancellationToken)
      throws IOException, InterruptedException {
    try (AgentSession session =
            resume
                ? sessions
                    .resumeUnfinishedSession(agentFactory, message.isPresent())
                    .orElseThrow(() ->
                        new UsageException(
                            "No unpublished task is waiting in "
                                + sessions.workspaceService().getRoot()
                                + "."))
                : continuedTaskId != null
                    ? sessions.continueSession(agentFactory, continuedTaskId, message.orElseThrow())
                    : sessions.startSession(agentFactory, message.orElseThrow());
        ExecutorService worker =
            Executors.newSingleThreadExecutor(AgentSession.createWorkerFactory())) {
      session.setOptions(new TaskOptions(mode, defer));
      frontend.startReadingInput(session::sendSteeringMessage);
      TaskEvent.End end =
          worker
              .submit(() ->
                  session.runTask(
                      message,
                      frontend,
                      frontend.andThen(_ -> cancelIfOutputClosed(cancellationToken)),
                      cancellationToken))
              .get();
      return end.outcome().isSuccess()
              || (session.listStagedChanges().isEmpty() && end.outcome() != TaskOutcome.STOPPED)
          ? new TaskEvent.End(end.outcome(), end.reason(), session.getTaskId())
          : new TaskEvent.End(
              end.outcome(),
              end.reason()
                  + "\nTo go on: countersign run"
                  + modelOptions.formatResumeOptions()
                  + (session.getLastMode() == TaskMode.EDIT ? "" : " --mode " + EnumNames.of(mode))
                  + (defer ? " --defer" : "")
                  + " --resume [REPLY]",
              session.getTaskId());
    } catch (ExecutionException e) {
      return new TaskEvent.End(
          TaskOutcome.FAILED, ErrorMessages.describeFailure(requireNonNullElse(e.getCause(), e)));
    }
  }

  /** Nobody can see or answer the task after the reader of standard output has exited. */
  private void cancelIfOutputClosed(CancellationToken cancellationToken) {
    if (cliContext.out().checkError()) {
      cancellationToken.cancel();
    }
  }
}
