package dev.countersign.gateway;

import dev.countersign.action.Effect;
import dev.countersign.action.Effect.FileEffect;
import dev.countersign.action.FileAccess;
import dev.countersign.action.FileChange;
import dev.countersign.action.InvalidProposalException;
import dev.countersign.action.Proposal;
import dev.countersign.action.Verdict;
import dev.countersign.analysis.EffectAnalysis;
import dev.countersign.analysis.FileEffectAnalyzer;
import dev.countersign.approval.AuthorizationPipeline;
import dev.countersign.approval.AuthorizationRequest;
import dev.countersign.approval.AuthorizationResult;
import dev.countersign.approval.Authorizer;
import dev.countersign.approval.PendingAction;
import dev.countersign.gateway.command.InstallIsolation;
import dev.countersign.gateway.external.AgentProcess;
import dev.countersign.policy.PolicyEvaluator;
import dev.countersign.secrets.SecretRedactor;
import dev.countersign.workspace.file.PathChange;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** One permission request of an ACP agent, which executes the action in its own process. */
final class ExternalAgentAction implements PendingAction {
  private final Authorizer authorizer;
  private final FileEffectAnalyzer fileAnalyzer;
  private final SecretRedactor redactor;

  private final Gateway.ActionInterceptor interceptor;
  private final ProposalRecorder proposalRecorder;
  private final AgentProcess process;
  private final List<Proposal> proposals;
  private final String reason;
  private EffectAnalysis derivedAnalysis = new EffectAnalysis(List.of(), List.of());
  private List<PathChange> predictedEdits = List.of();

  ExternalAgentAction(
      Authorizer authorizer,
      FileEffectAnalyzer fileAnalyzer,
      SecretRedactor redactor,
      Gateway.ActionInterceptor interceptor,
      ProposalRecorder proposalRecorder,
      AgentProcess process,
      List<Proposal> proposals,
      String reason) {
    this.authorizer = authorizer;
    this.fileAnalyzer = fileAnalyzer;
    this.redactor = redactor;

    this.interceptor = interceptor;
    this.proposalRecorder = proposalRecorder;
    this.process = process;
    this.proposals = proposals;
    this.reason = reason;
  }

  /**
   * Returns whether the action is not denied, and needs access that the running process lacks or is
   * an install. The required check uses no packages from the agent's layer.
   */
  boolean requiresDelegation() throws IOException {
    try {
      EffectAnalysis analysis = deriveEffects();
      return (process.requiresAdditionalAccess(analysis)
              || InstallIsolation.populatesDependencies(analysis))
          && evaluateVerdict(analysis) != Verdict.DENY;
    } catch (InvalidProposalException reportedByPipeline) {
      return false;
    }
  }

  /** Runs {@code pipeline}, and registers the allowed effects with the process. */
  AuthorizationResult authorizeWith(AuthorizationPipeline pipeline)
      throws IOException, InterruptedException {
    AuthorizationResult result = pipeline.authorizeAction(this);
    if (result.isAllowed()) {
      process.registerAllowedAction(derivedAnalysis, result, predictedEdits);
    }
    return result;
  }

  @Override
  public EffectAnalysis deriveEffects() throws IOException {
    List<Effect> effects = new ArrayList<>();
    for (Proposal proposal : proposals) {
      effects.addAll(process.analyzeProposal(proposal).effects());
    }
    derivedAnalysis = new EffectAnalysis(effects, List.of());
    return derivedAnalysis;
  }

  @Override
  public void recordProposal(boolean omitsContent) {
    boolean isConfidential = omitsContent || process.requiresAdditionalAccess(derivedAnalysis);
    proposals.forEach(
        proposal -> proposalRecorder.recordProposal(proposal, reason, isConfidential));
  }

  @Override
  public Optional<AuthorizationRequest> createRequest(EffectAnalysis analysis) throws IOException {
    String command = AuthorizationRequest.formatCommand(proposals.getFirst());
    Verdict verdict = evaluateVerdict(analysis);
    predictedEdits = verdict == Verdict.DENY ? List.of() : process.predictEdits(proposals);
    boolean isEdit =
        command == null
            && analysis.getEffects(FileEffect.class).stream()
                .anyMatch(file -> file.access() == FileAccess.WRITE);
    if (isEdit && predictedEdits.isEmpty() && verdict == Verdict.ASK) {
      // The card would have no diff. It is shown at the end of the turn, with the observed diff.
      return Optional.empty();
    }
    List<FileChange> preview =
        verdict == Verdict.ASK ? process.previewChanges(analysis, predictedEdits) : List.of();
    return Optional.of(
        new AuthorizationRequest(
            analysis.effects(),
            command == null ? null : redactor.redactText(command),
            redactor.redactText(reason),
            preview,
            ""));
  }

  @Override
  public PolicyEvaluator reloadState() throws IOException {
    return Gateway.reloadState(authorizer, fileAnalyzer, redactor, interceptor);
  }

  private Verdict evaluateVerdict(EffectAnalysis analysis) {
    return authorizer.evaluateEffects(analysis.effects()).computeVerdict();
  }
}
