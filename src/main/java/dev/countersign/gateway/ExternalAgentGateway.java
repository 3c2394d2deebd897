package dev.countersign.gateway;

import dev.countersign.action.ActionEvent;
import dev.countersign.action.Decision;
import dev.countersign.action.Effect;
import dev.countersign.action.HistoryWriter;
import dev.countersign.action.InvalidProposalException;
import dev.countersign.action.Permission;
import dev.countersign.action.Proposal;
import dev.countersign.action.TaskEvent;
import dev.countersign.action.TaskHaltedException;
import dev.countersign.action.TaskOutcome;
import dev.countersign.action.Verdict;
import dev.countersign.analysis.EffectAnalysis;
import dev.countersign.analysis.FileEffectAnalyzer;
import dev.countersign.approval.AuthorizationPipeline;
import dev.countersign.approval.AuthorizationRequest;
import dev.countersign.approval.AuthorizationResult;
import dev.countersign.approval.Authorizer;
import dev.countersign.approval.SecretLoader;
import dev.countersign.gateway.command.InstallIsolation;
import dev.countersign.gateway.external.AgentHomeDirectory;
import dev.countersign.gateway.external.AgentLaunchSpec;
import dev.countersign.gateway.external.AgentLauncher;
import dev.countersign.gateway.external.AgentProcess;
import dev.countersign.gateway.tool.TaskEventEmitter;
import dev.countersign.gateway.tool.ToolResult;
import dev.countersign.secrets.SecretRedactor;
import java.io.IOException;
import java.util.List;
import java.util.function.Consumer;

/**
 * The gateway for an agent that executes its own tools. Its permission requests pass through the
 * {@link AuthorizationPipeline}, but enforcement does not depend on them: the agent runs in the
 * sandbox, and its writes are authorized after each turn.
 */
public final class ExternalAgentGateway {
  /** The response to a permission request. */
  public sealed interface PermissionResponse {}

  /** The agent may execute the action. */
  public record Allowed() implements PermissionResponse {}

  /** The agent must not execute the action. */
  public record Denied(String reason) implements PermissionResponse {}

  /**
   * The action needs access that the agent's process lacks. The caller ends the turn and submits it
   * to the {@link Gateway}.
   */
  public record Delegated() implements PermissionResponse {}

  private final Gateway gateway;
  private final Authorizer authorizer;
  private final FileEffectAnalyzer fileAnalyzer;
  private final SecretRedactor redactor;

  private final AgentLauncher launcher;
  private final Gateway.ActionInterceptor interceptor;
  private final HistoryWriter historyWriter;
  private final TaskEventEmitter eventEmitter;
  private final AuthorizationPipeline pipeline;
  private final ProposalRecorder proposalRecorder;
  private boolean hasExcludedInstall;

  ExternalAgentGateway(
      Gateway gateway,
      Authorizer authorizer,
      FileEffectAnalyzer fileAnalyzer,
      SecretRedactor redactor,
      AgentLauncher launcher,
      Gateway.ActionInterceptor interceptor,
      HistoryWriter historyWriter,
      TaskEventEmitter eventEmitter,
      AuthorizationPipeline pipeline,
      ProposalRecorder proposalRecorder) {
    this.pipeline = pipeline;
    this.proposalRecorder = proposalRecorder;
    this.gateway = gateway;
    this.authorizer = authorizer;
    this.fileAnalyzer = fileAnalyzer;
    this.redactor = redactor;

    this.launcher = launcher;
    this.interceptor = interceptor;
    this.historyWriter = historyWriter;
    this.eventEmitter = eventEmitter;
  }

  /**
   * Authorizes everything that {@code launchSpec} needs to start, and returns the allowed model
   * hosts.
   */
  public List<Effect.RemoteModelEffect> authorizeLaunch(AgentLaunchSpec launchSpec)
      throws InterruptedException {
    return launcher.authorizeLaunch(launchSpec);
  }

  /**
   * Starts the agent for one turn. {@code servicePorts} are ports of Countersign that it may use.
   */
  public AgentProcess startTurn(
      AgentLaunchSpec launchSpec, AgentHomeDirectory home, List<Integer> servicePorts)
      throws IOException, InterruptedException {
    List<Effect.RemoteModelEffect> models = authorizeLaunch(launchSpec);
    gateway.beginAction();
    SecretLoader.rescanWorkspace(fileAnalyzer, redactor);
    return launcher.startAgent(launchSpec, home, models, servicePorts);
  }

  /** Counts one tool call of the agent, and halts if the task must not continue. */
  public void beginToolCall() throws IOException {
    gateway.beginAction();
  }

  /** Decides one permission request, which the caller has mapped to {@code proposals}. */
  public PermissionResponse requestPermission(
      AgentProcess process, List<Proposal> proposals, String reason)
      throws IOException, InterruptedException {
    SecretLoader.rescanWorkspace(fileAnalyzer, redactor);
    var action =
        new ExternalAgentAction(
            authorizer,
            fileAnalyzer,
            redactor,
            interceptor,
            proposalRecorder,
            process,
            proposals,
            reason);
    if (action.requiresDelegation()) {
      return new Delegated();
    }
    try {
      return createResponse(action.authorizeWith(pipeline));
    } catch (InvalidProposalException e) {
      return denyRequest(e.getMessage());
    }
  }

  /** Decides a call of a tool with unknown effects, such as a plug-in's tool. */
  public PermissionResponse requestToolPermission(String title, String input)
      throws InterruptedException {
    String name = proposalRecorder.summarizeText(title);
    historyWriter.record(ActionEvent.Proposed.ofExternalTool(name, input));
    var effect = new Effect.AgentToolEffect(name);
    AuthorizationResult result =
        authorizer.authorizeRequest(
            AuthorizationRequest.createInternal(
                "Use a tool of the agent's",
                List.of(effect),
                redactor.redactText(title + " " + input).strip(),
                "Countersign cannot tell what this tool does. Its writes and connections are decided like any others."));
    return createResponse(result);
  }

  /** Denies a malformed request with {@code reason}. */
  public PermissionResponse denyRequest(String reason) {
    return createResponse(new AuthorizationResult.Refused(reason));
  }

  private PermissionResponse createResponse(AuthorizationResult result) {

    if (result instanceof AuthorizationResult.Refused(_, String reason)) {
      historyWriter.record(
          ActionEvent.Completed.of(
              "", ActionEvent.Status.REFUSED, proposalRecorder.summarizeText(reason)));
      gateway.countRefusals(ToolResult.ofRefusal(reason));
      return new Denied(reason);
    }
    gateway.countRefusals(ToolResult.ofSuccess("", ""));
    return new Allowed();
  }

  /**
   * Records the actions that the agent reports having executed without a permission request.
   *
   * @throws TaskHaltedException if it ran a command that the policy denies
   */
  public void recordReportedActions(AgentProcess process, List<Proposal> proposals)
      throws IOException {
    for (Proposal proposal : proposals) {
      historyWriter.record(
          ActionEvent.Proposed.ofReported(
              proposal, proposalRecorder.summarizeText(proposal.subject())));
      if (proposal instanceof Proposal.RunCommand) {
        evaluateReportedCommand(process, proposal);
      }
    }
  }

  private void evaluateReportedCommand(AgentProcess process, Proposal command) throws IOException {
    EffectAnalysis analysis;
    try {
      analysis = process.analyzeProposal(command);
    } catch (InvalidProposalException unanalyzable) {
      return;
    }
    Decision decision = authorizer.evaluateEffects(analysis.getEffects(Effect.CommandEffect.class));
    if (decision.computeVerdict() == Verdict.DENY) {
      throw new TaskHaltedException(
          TaskOutcome.STOPPED,
          "The agent did not ask before it ran a command that "
              + decision.findRuleId()
              + " refuses. "
              + decision.formatExplanation());
    }
    if (InstallIsolation.populatesDependencies(analysis)) {
      InstallIsolation.findRepeatableInstall(command.subject(), fileAnalyzer)
          .ifPresentOrElse(process::registerUnrequestedInstall, () -> hasExcludedInstall = true);
    }
    if (analysis.requiresPermission(Permission.GIT_HISTORY)) {
      eventEmitter.emitNotice(
          "The agent did not ask before this, so it ran on the stage, and the review lists its commits: "
              + proposalRecorder.summarizeText(command.subject()));
    }
  }

  /** Records the result of a tool call that the agent executed. */
  public void recordResult(String verb, TaskEvent.Status status, String output) {
    historyWriter.record(
        ActionEvent.Completed.of(verb, ActionEvent.Status.from(status)).withOutput(output));
  }

  /** Ends the turn, authorizes its writes, and reports the staged changes. */
  public void endTurn(AgentProcess process, boolean mayAsk, Consumer<String> dropListener)
      throws IOException, InterruptedException {
    try (process) {
      process.stopAndStageWrites(
          mayAsk,
          reason -> {
            historyWriter.record(
                ActionEvent.Completed.of(
                        "", ActionEvent.Status.REFUSED, proposalRecorder.summarizeText(reason))
                    .withOutput(reason));
            eventEmitter.emitNotice(reason);
            dropListener.accept(reason);
          });
    }
    if (mayAsk) {
      interceptor.afterAction();
      repeatInstalls(process, dropListener);
    }
  }

  /** Runs the installs that the agent did not request, each on its own layer. */
  private void repeatInstalls(AgentProcess process, Consumer<String> noticeListener)
      throws IOException, InterruptedException {
    if (hasExcludedInstall) {
      hasExcludedInstall = false;
      noticeListener.accept(InstallIsolation.EXCLUSION_NOTE);
    }
    for (String command : process.getUnrequestedInstalls()) {
      ToolResult result =
          gateway.submitProposal(
              new Proposal.RunCommand(command),
              "The agent ran this without asking. It is repeated, so that the required check gets unmodified packages.");
      if (result.status() != TaskEvent.Status.DONE) {
        noticeListener.accept(
            "Your changes to dependency directories were dropped, and Countersign repeated "
                + redactor.redactText(command)
                + ". The result:\n"
                + result.text());
      }
    }
  }
}
