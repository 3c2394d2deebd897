package dev.countersign.approval;

import dev.countersign.action.Card;
import dev.countersign.action.CardAnswer;
import dev.countersign.action.CardBuilder;
import dev.countersign.action.EffectDecision;
import dev.countersign.action.HistoryWriter;
import dev.countersign.action.Proposal;
import dev.countersign.action.ReviewAction;
import dev.countersign.action.SessionEvent;
import dev.countersign.action.TaskHaltedException;
import dev.countersign.action.TaskOutcome;
import dev.countersign.secrets.SecretRedactor;
import java.io.IOException;
import java.util.List;

/** Shows plan cards. An approval ends the read-only phase of Plan mode and grants nothing. */
public record PlanApprover(
    Authorizer authorizer,
    PlanStore planStore,
    SecretRedactor redactor,
    HistoryWriter historyWriter) {
  /** The message for the agent after an approval with no edit and no note. */
  public static final String APPROVED = "The developer approved the plan. Implement it now.";

  /**
   * Shows the card for {@code proposal}, and returns the message for the agent.
   *
   * @throws TaskHaltedException if the developer denies the plan without a note
   */
  public String requestApproval(Proposal.ProposePlan proposal)
      throws IOException, InterruptedException {
    CardAnswer answer = authorizer.showCard(buildCard(proposal));
    if (!answer.allowsAction()) {
      if (answer.note().isEmpty()) {
        throw new TaskHaltedException(TaskOutcome.DENIED, "You denied the plan.");
      }
      return "The developer denied the plan, and says: "
          + answer.note()
          + "\nPropose a revised plan.";
    }
    String message = APPROVED;
    List<String> paths = proposal.paths();
    for (ReviewAction revision : answer.revisions()) {
      if (revision instanceof ReviewAction.EditPlan edit) {
        paths = edit.paths();
        String editedPlan = edit.text() + "\nPaths: " + String.join(", ", paths);
        historyWriter.record(
            new SessionEvent.Revised("You edited the plan: " + editedPlan, "", List.of()));
        message =
            "The developer edited the plan and approved this version. Implement it now.\n"
                + editedPlan;
      }
    }
    planStore.addPaths(paths);
    authorizer.getModeGuard().markPlanApproved();
    return answer.note().isEmpty() ? message : message + "\nThe developer adds: " + answer.note();
  }

  private Card buildCard(Proposal.ProposePlan proposal) {
    return new CardBuilder(Card.Kind.PLAN, "Approve the plan", "plan")
        .setPlan(redactor.redactText(proposal.plan()))
        .setPaths(proposal.paths().stream().map(redactor::redactText).toList())
        .setVerification(
            authorizer.getEvaluator().getPolicy().getCheckCommand().orElse("no required check"))
        .setScope("this task")
        .setRule(
            EffectDecision.MODE_RULE_ID,
            "Approval lets the agent start and grants nothing. The review flags paths that the plan does not name.")
        .build(authorizer.allocateCardId());
  }
}
