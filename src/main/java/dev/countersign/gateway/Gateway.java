package dev.countersign.gateway;

import dev.countersign.action.ActionEvent;
import dev.countersign.action.ActionId;
import dev.countersign.action.HistoryWriter;
import dev.countersign.action.InvalidProposalException;
import dev.countersign.action.Proposal;
import dev.countersign.action.TaskEvent.Status;
import dev.countersign.action.TaskHaltedException;
import dev.countersign.action.TaskOutcome;
import dev.countersign.analysis.FileEffectAnalyzer;
import dev.countersign.approval.AuthorizationPipeline;
import dev.countersign.approval.Authorizer;
import dev.countersign.approval.ModeGuard;
import dev.countersign.approval.SecretLoader;
import dev.countersign.gateway.external.AgentLauncher;
import dev.countersign.gateway.host.HostCommandPlan;
import dev.countersign.gateway.mcp.McpServers;
import dev.countersign.gateway.tool.TaskEventEmitter;
import dev.countersign.gateway.tool.ToolDefinition;
import dev.countersign.gateway.tool.ToolRegistry;
import dev.countersign.gateway.tool.ToolResult;
import dev.countersign.policy.PolicyEvaluator;
import dev.countersign.secrets.SecretRedactor;
import dev.countersign.workspace.publish.PublishConflictException;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.util.List;
import java.util.Set;

/**
 * Authorizes, executes and records the proposals of one task. It is reentrant: a host command
 * publishes the stage, and that review can submit further proposals.
 */
public final class Gateway {
  private static final int MAX_CONSECUTIVE_REFUSALS = 3;
  private static final Set<Class<?>> WRITING_PROPOSALS =
      Set.of(Proposal.EditFile.class, Proposal.WriteFile.class, Proposal.DeleteFile.class);

  /** Callbacks around each action. Either may end the task with a {@link TaskHaltedException}. */
  public interface ActionInterceptor extends HostCommandPlan.PublishCallback {
    void beforeAction() throws IOException;

    void afterAction() throws IOException;

    /** Returns text to append to the action's result, which may be empty. */
    default String drainNotes() {
      return "";
    }
  }

  private final Authorizer authorizer;
  private final FileEffectAnalyzer fileAnalyzer;
  private final SecretRedactor redactor;

  private final ActionInterceptor interceptor;
  private final HistoryWriter historyWriter;
  private final TaskEventEmitter eventEmitter;
  private final ToolRegistry tools;
  private final McpServers mcpServers;
  private final AgentLauncher agentLauncher;
  private final AuthorizationPipeline pipeline;
  private final ProposalRecorder proposalRecorder;
  private int actionCount;
  private int consecutiveRefusalCount;

  public Gateway(
      Authorizer authorizer,
      FileEffectAnalyzer fileAnalyzer,
      SecretRedactor redactor,
      ToolRegistry tools,
      McpServers mcpServers,
      AgentLauncher agentLauncher,
      ActionInterceptor interceptor,
      HistoryWriter historyWriter,
      TaskEventEmitter eventEmitter) {
    this.authorizer = authorizer;
    this.fileAnalyzer = fileAnalyzer;
    this.redactor = redactor;

    this.agentLauncher = agentLauncher;
    this.interceptor = interceptor;
    this.historyWriter = historyWriter;
    this.eventEmitter = eventEmitter;
    this.tools = tools;
    this.mcpServers = mcpServers;
    this.pipeline = new AuthorizationPipeline(authorizer);
    this.proposalRecorder = new ProposalRecorder(historyWriter, redactor);
  }

  /**
   * Authorizes {@code proposal} and executes it if it is allowed. An error in any step skips the
   * remaining steps.
   *
   * @throws TaskHaltedException if the task ends and control returns to the developer
   */
  public ToolResult submitProposal(Proposal proposal, String reason)
      throws IOException, InterruptedException {
    beginAction();
    int stepNumber = eventEmitter.beginStep(proposal.verb(), proposal.subject());
    var action =
        new ToolAction(
            authorizer,
            fileAnalyzer,
            redactor,
            getTools(),
            interceptor,
            proposalRecorder,
            proposal,
            reason);
    ToolResult result = ToolResult.ofFailure("stopped");
    ActionId actionId = ActionId.create();
    try (var _ = actionId.openScope()) {
      result =
          action.authorizeAndExecute(pipeline, text -> eventEmitter.emitOutput(stepNumber, text));
    } catch (InvalidProposalException e) {
      result = ToolResult.ofFailure(redactor.redactText(e.getMessage()));
    } catch (FileSystemException | PublishConflictException e) {
      result =
          ToolResult.ofFailure(
              e.getClass().getSimpleName().replace("Exception", "") + ": " + e.getMessage());
    } catch (TaskHaltedException halt) {
      result =
          new ToolResult(
              halt.getOutcome() == TaskOutcome.DENIED ? Status.REFUSED : Status.FAILED,
              halt.getMessage(),
              halt.getOutcome() == TaskOutcome.DENIED ? "denied" : "stopped");
      throw halt;
    } finally {
      eventEmitter.endStep(stepNumber, result.status(), result.summary());
      var completed =
          ActionEvent.Completed.of(
              proposal.verb(),
              ActionEvent.Status.from(result.status()),
              proposalRecorder.summarizeText(result.summary()));
      try (var _ = actionId.openScope()) {
        historyWriter.record(
            proposal.recordsOutput() && !action.hasConfidentialOutput() && !result.confidential()
                ? completed.withOutput(result.text())
                : completed);
      }
    }
    interceptor.afterAction();
    if (proposal instanceof Proposal.AskDeveloper(String question)) {
      throw new TaskHaltedException(TaskOutcome.STOPPED, "The agent asks: " + question);
    }
    countRefusals(result);
    return new ToolResult(
        result.status(),
        result.text() + redactor.redactText(interceptor.drainNotes()),
        result.summary(),
        result.confidential(),
        result.images());
  }

  /**
   * Creates the gateway for an agent that executes its own tools and requests permission for them.
   */
  public ExternalAgentGateway createExternalAgentGateway() {
    return new ExternalAgentGateway(
        this,
        authorizer,
        fileAnalyzer,
        redactor,
        agentLauncher,
        interceptor,
        historyWriter,
        eventEmitter,
        pipeline,
        proposalRecorder);
  }

  void beginAction() throws IOException {
    if (++actionCount > authorizer.getEvaluator().getPolicy().getLimits().maxSteps()) {
      throw new TaskHaltedException(
          TaskOutcome.STOPPED,
          "The task reached limits.max_steps ("
              + authorizer.getEvaluator().getPolicy().getLimits().maxSteps()
              + "). Look at what is staged, then let it go on or raise the limit.");
    }
    interceptor.beforeAction();
  }

  void countRefusals(ToolResult result) {
    // A refusal by the mode is no sign of an agent that works around the rules.
    if (authorizer.getModeGuard().isModeRefusal(result.summary())) {
      return;
    }
    consecutiveRefusalCount = result.status() == Status.REFUSED ? consecutiveRefusalCount + 1 : 0;
    if (consecutiveRefusalCount >= MAX_CONSECUTIVE_REFUSALS) {
      throw new TaskHaltedException(
          TaskOutcome.STOPPED,
          "Three requests in a row were refused. The last: " + result.summary());
    }
  }

  /** Verifies that the task may continue and rescans the workspace, for the pipeline's recheck. */
  static PolicyEvaluator reloadState(
      Authorizer authorizer,
      FileEffectAnalyzer fileAnalyzer,
      SecretRedactor redactor,
      ActionInterceptor interceptor)
      throws IOException {
    interceptor.beforeAction();
    SecretLoader.rescanWorkspace(fileAnalyzer, redactor);
    return authorizer.getEvaluator();
  }

  /** Returns the tools that this task offers and executes. */
  public ToolRegistry getTools() {
    return tools.withTools(mcpServers.listHandlers());
  }

  /**
   * Returns the tools to offer to the model. In a read-only mode, those that write are omitted, and
   * MCP servers are not started.
   */
  public List<ToolDefinition<?>> listOfferedTools() throws IOException, InterruptedException {
    ModeGuard modeGuard = authorizer.getModeGuard();
    if (!modeGuard.isReadOnly()) {
      mcpServers.startServers();
    }
    return getTools().listDefinitions().stream()
        .filter(tool -> !modeGuard.isReadOnly() || !WRITING_PROPOSALS.contains(tool.proposalType()))
        .toList();
  }
}
