package dev.countersign.approval;

import dev.countersign.action.InvalidProposalException;
import dev.countersign.analysis.EffectAnalysis;
import dev.countersign.policy.PolicyEvaluator;
import java.io.IOException;
import java.util.Optional;

/**
 * The steps of {@link AuthorizationPipeline} that depend on where an action comes from. An instance
 * holds the state of one action, so actions can be nested or concurrent.
 */
public interface PendingAction {
  /**
   * Derives the effects from the most recently loaded workspace state.
   *
   * @throws InvalidProposalException if the action is malformed
   */
  EffectAnalysis deriveEffects() throws IOException;

  /**
   * Appends the proposal to the history.
   *
   * @param omitsContent if true, the arguments may contain a secret, and only their size is stored
   */
  void recordProposal(boolean omitsContent);

  /**
   * Creates the request to decide.
   *
   * @return empty to defer the decision until the action's writes have been observed
   */
  Optional<AuthorizationRequest> createRequest(EffectAnalysis analysis) throws IOException;

  /** Does the work that requires the authorization but must precede the recheck. */
  default void prepareExecution(EffectAnalysis analysis) throws IOException, InterruptedException {}

  /** Reloads the workspace state for the recheck, and returns the evaluator now in force. */
  PolicyEvaluator reloadState() throws IOException;
}
