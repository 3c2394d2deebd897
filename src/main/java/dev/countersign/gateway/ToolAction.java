package dev.countersign.gateway;

import static java.util.Objects.requireNonNull;

import dev.countersign.action.Effect;
import dev.countersign.action.FileAccess;
import dev.countersign.action.InvalidProposalException;
import dev.countersign.action.Proposal;
import dev.countersign.action.Verdict;
import dev.countersign.analysis.EffectAnalysis;
import dev.countersign.analysis.FileEffectAnalyzer;
import dev.countersign.analysis.NetChangeAnalyzer;
import dev.countersign.approval.AuthorizationPipeline;
import dev.countersign.approval.AuthorizationRequest;
import dev.countersign.approval.AuthorizationResult;
import dev.countersign.approval.Authorizer;
import dev.countersign.approval.PendingAction;
import dev.countersign.approval.SecretLoader;
import dev.countersign.gateway.tool.ExecutionPlan;
import dev.countersign.gateway.tool.ToolRegistry;
import dev.countersign.gateway.tool.ToolResult;
import dev.countersign.policy.PolicyEvaluator;
import dev.countersign.secrets.SecretRedactor;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One proposal that the gateway executes with a registered tool. */
final class ToolAction implements PendingAction {
  private final Authorizer authorizer;
  private final FileEffectAnalyzer fileAnalyzer;
  private final SecretRedactor redactor;

  private final ToolRegistry tools;
  private final Gateway.ActionInterceptor interceptor;
  private final ProposalRecorder proposalRecorder;
  private final Proposal proposal;
  private final String reason;
  private @Nullable ExecutionPlan plan;
  private boolean accessesSecret;

  ToolAction(
      Authorizer authorizer,
      FileEffectAnalyzer fileAnalyzer,
      SecretRedactor redactor,
      ToolRegistry tools,
      Gateway.ActionInterceptor interceptor,
      ProposalRecorder proposalRecorder,
      Proposal proposal,
      String reason) {
    this.authorizer = authorizer;
    this.fileAnalyzer = fileAnalyzer;
    this.redactor = redactor;

    this.tools = tools;
    this.interceptor = interceptor;
    this.proposalRecorder = proposalRecorder;
    this.proposal = proposal;
    this.reason = reason;
  }

  /**
   * Executes the proposal if {@code pipeline} allows it, streaming output to {@code
   * outputListener}.
   */
  ToolResult authorizeAndExecute(AuthorizationPipeline pipeline, Consumer<String> outputListener)
      throws IOException, InterruptedException {
    if (!(proposal instanceof Proposal.ReadFile || proposal instanceof Proposal.ListFiles)) {
      SecretLoader.rescanWorkspace(fileAnalyzer, redactor);
    }
    AuthorizationResult authorization = pipeline.authorizeAction(this);
    if (authorization instanceof AuthorizationResult.Refused refused) {
      return ToolResult.ofRefusal((plan == null ? refused : plan.handleRefusal(refused)).reason());
    }
    ToolResult result =
        requireNonNull(plan).execute(authorization, accessesSecret ? _ -> {} : outputListener);
    // The agent receives an authorized secret unredacted.
    return accessesSecret
        ? result
        : new ToolResult(
            result.status(),
            redactor.redactText(result.text()),
            result.summary(),
            result.confidential(),
            result.images());
  }

  /** Returns whether the output may contain a secret, and must be omitted from the history. */
  boolean hasConfidentialOutput() {
    return accessesSecret;
  }

  @Override
  public EffectAnalysis deriveEffects() throws IOException {
    EffectAnalysis analysis = tools.analyzeEffects(proposal, fileAnalyzer);
    accessesSecret |= authorizer.accessesSecret(analysis);
    return analysis;
  }

  @Override
  public void recordProposal(boolean omitsContent) {
    proposalRecorder.recordProposal(proposal, reason, omitsContent);
  }

  @Override
  public Optional<AuthorizationRequest> createRequest(EffectAnalysis analysis) throws IOException {
    List<Effect> effects = analysis.effects();
    if (evaluateVerdict(NetChangeAnalyzer.getMinimumEffects(proposal, effects)) != Verdict.DENY) {
      plan = tryCreatePlan(analysis);
    }
    String command = AuthorizationRequest.formatCommand(proposal);
    if (plan != null) {
      effects = plan.refineEffects(effects);
      if (evaluateVerdict(effects) == Verdict.ASK) {
        return Optional.of(
            new AuthorizationRequest(
                effects, command, reason, plan.previewChanges(), plan.formatCardNote()));
      }
    }
    return Optional.of(new AuthorizationRequest(effects, command, reason, List.of(), ""));
  }

  @Override
  public void prepareExecution(EffectAnalysis analysis) throws IOException, InterruptedException {
    if (plan == null) {
      plan = tools.createPlan(proposal, reason, analysis);
    }
    plan.prepareExecution();
  }

  @Override
  public PolicyEvaluator reloadState() throws IOException {
    return Gateway.reloadState(authorizer, fileAnalyzer, redactor, interceptor);
  }

  private Verdict evaluateVerdict(List<Effect> effects) {
    return authorizer.evaluateEffects(effects).computeVerdict();
  }

  /**
   * Reports a planning error without a card. Returns null instead if the error could disclose the
   * content of a file that the agent may not read yet.
   */
  private @Nullable ExecutionPlan tryCreatePlan(EffectAnalysis analysis) throws IOException {
    try {
      return tools.createPlan(proposal, reason, analysis);
    } catch (InvalidProposalException e) {
      if (AuthorizationRequest.formatCommand(proposal) == null
          && evaluateVerdict(
                  List.of(
                      fileAnalyzer.analyzeAccess(
                          FileAccess.READ, fileAnalyzer.resolveToolPath(proposal.subject()))))
              != Verdict.ALLOW) {
        return null;
      }
      throw e;
    }
  }
}
