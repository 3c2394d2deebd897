package dev.countersign.approval;

import dev.countersign.action.Decision;
import dev.countersign.action.EffectFlag;
import dev.countersign.action.InvalidProposalException;
import dev.countersign.action.TaskHaltedException;
import dev.countersign.action.Verdict;
import dev.countersign.analysis.EffectAnalysis;
import dev.countersign.policy.PolicyEvaluator;
import java.io.IOException;
import java.util.Optional;

/**
 * Authorizes an action of the built-in loop, an ACP agent or a hook: derives its effects, records
 * the proposal, decides, shows a card if the policy asks, and rechecks. It holds no per-action
 * state and is reentrant.
 */
public final class AuthorizationPipeline {
  private final Authorizer authorizer;

  public AuthorizationPipeline(Authorizer authorizer) {
    this.authorizer = authorizer;
  }

  /**
   * Runs every step for {@code action}. The caller executes the action if the result is allowed.
   *
   * @throws InvalidProposalException if {@code action} is malformed or the recheck fails
   * @throws TaskHaltedException if the developer denies without a note, or it targets production
   */
  public AuthorizationResult authorizeAction(PendingAction action)
      throws IOException, InterruptedException {
    EffectAnalysis analysis = deriveAndRecord(action);
    Optional<AuthorizationRequest> request = action.createRequest(analysis);
    if (request.isEmpty()) {
      return AuthorizationResult.Allowed.WITHOUT_DECISION;
    }
    rejectUnrunnableCommand(request.get(), analysis);
    AuthorizationResult result = authorizer.authorizeRequest(request.get());
    if (result.isAllowed()) {
      action.prepareExecution(analysis);
      // A card, or the publish before a host command, gives the developer time to change files.
      if (result.decision().computeVerdict() == Verdict.ASK
          || analysis.hasFlag(EffectFlag.REAL_WORLD)) {
        recheckAction(action, analysis, result.decision());
      }
    }
    return result;
  }

  /**
   * Replaces only a card, never a denial. A hooked agent is exempt, since its shell may not be
   * bash.
   */
  private void rejectUnrunnableCommand(AuthorizationRequest request, EffectAnalysis analysis) {
    Optional<String> errorMessage =
        UnrunnableCommandDetector.findError(
            analysis, authorizer.getEvaluator().getContext().confined());
    if (errorMessage.isPresent()
        && !request.unstaged()
        && authorizer.evaluateEffects(request.effects()).computeVerdict() == Verdict.ASK) {
      throw new InvalidProposalException(errorMessage.get());
    }
  }

  private EffectAnalysis deriveAndRecord(PendingAction action) throws IOException {
    // If the analysis fails, the arguments may still be the content of a secret file.
    boolean omitsContent = true;
    try {
      EffectAnalysis analysis = action.deriveEffects();
      omitsContent = authorizer.accessesSecret(analysis);
      return analysis;
    } finally {
      action.recordProposal(omitsContent);
    }
  }

  private void recheckAction(PendingAction action, EffectAnalysis approved, Decision decision)
      throws IOException {
    PolicyEvaluator evaluator = action.reloadState();
    if (!action.deriveEffects().equals(approved)
        || authorizer.evaluateWith(evaluator, decision.listEffects()).computeVerdict()
            == Verdict.DENY) {
      throw new InvalidProposalException(
          "The action's effects or the rules changed while the card waited, so the approval is void. Propose it again.");
    }
  }
}
