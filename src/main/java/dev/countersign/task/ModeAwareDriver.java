package dev.countersign.task;

import dev.countersign.action.Proposal;
import dev.countersign.approval.ModeGuard;
import dev.countersign.gateway.builtin.ProposePlanTool;
import java.io.IOException;
import java.util.Optional;

/**
 * Tells an agent about the mode, and submits a plan that it writes as a reply. The gateway enforces
 * the mode.
 */
record ModeAwareDriver(AgentDriver delegate) implements AgentDriver {
  @Override
  public String getName() {
    return delegate.getName();
  }

  @Override
  public String processMessage(String message, boolean fromDeveloper, DriverContext context)
      throws IOException, InterruptedException {
    ModeGuard modeGuard = context.authorizer().getModeGuard();
    String reply =
        delegate.processMessage(modeGuard.appendInstructions(message), fromDeveloper, context);
    while (modeGuard.isAwaitingPlan()) {
      Optional<Proposal.ProposePlan> plan = ProposePlanTool.parseReply(reply);
      if (plan.isEmpty()) {
        break;
      }
      String answer = context.gateway().submitProposal(plan.get(), "").text();
      reply = delegate.processMessage(modeGuard.appendInstructions(answer), true, context);
    }
    return reply;
  }
}
