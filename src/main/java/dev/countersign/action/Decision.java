package dev.countersign.action;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/** The policy's decision on an action, which is the decision on its most restricted effect. */
public record Decision(@JsonProperty("rulings") List<EffectDecision> effectDecisions) {
  public Verdict computeVerdict() {
    return findStrictestDecision().map(EffectDecision::verdict).orElse(Verdict.ALLOW);
  }

  public String findRuleId() {
    return findStrictestDecision().map(EffectDecision::rule).orElse("no_effect");
  }

  public String formatExplanation() {
    return findStrictestDecision()
        .map(decision -> decision.effect().describe() + ": " + decision.explanation())
        .orElse("It touches nothing.");
  }

  public List<Effect> listEffects() {
    return effectDecisions.stream().map(EffectDecision::effect).toList();
  }

  public List<EffectDecision> listPendingApprovals() {
    return effectDecisions.stream().filter(decision -> decision.verdict() == Verdict.ASK).toList();
  }

  /** Returns the grants to offer; empty unless they cover every effect that requires approval. */
  public List<Grant> listOfferedGrants() {
    List<EffectDecision> pendingApprovals = listPendingApprovals();
    return pendingApprovals.stream().anyMatch(pending -> pending.grants().isEmpty())
        ? List.of()
        : pendingApprovals.stream()
            .flatMap(pending -> pending.grants().stream())
            .distinct()
            .toList();
  }

  private Optional<EffectDecision> findStrictestDecision() {
    return effectDecisions.stream()
        .max(
            Comparator.comparing(EffectDecision::verdict)
                .thenComparing(
                    decision -> decision.rule().equals(EffectDecision.PRODUCTION_RULE_ID))
                .thenComparing(decision -> decision.grants().isEmpty()));
  }
}
