package dev.countersign.gateway.tool;

import dev.countersign.action.Proposal;
import dev.countersign.analysis.EffectAnalysis;
import java.io.IOException;

/** One tool, bound to the collaborators of one task. */
public interface ToolHandler<P extends Proposal> {
  ToolDefinition<P> getDefinition();

  /** Tools that share a proposal type override this to select their own proposals. */
  default boolean acceptsProposal(Proposal proposal) {
    return getDefinition().proposalType().isInstance(proposal);
  }

  /**
   * Plans the execution. It is called before authorization, so it must have no persistent effect.
   *
   * @param reason the agent's justification, for cards that the execution raises
   * @throws InvalidProposalException if {@code proposal} cannot be executed
   */
  ExecutionPlan createPlan(P proposal, String reason, EffectAnalysis analysis) throws IOException;
}
