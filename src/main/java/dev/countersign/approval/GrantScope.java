package dev.countersign.approval;

import dev.countersign.action.Decision;
import dev.countersign.action.Effect;
import dev.countersign.action.EffectDecision;
import dev.countersign.action.Grant;
import dev.countersign.action.Permission;
import dev.countersign.action.Verdict;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * The grants and refusals of one task or one action. They are never stored, and a grant never
 * overrides a deny. Thread-safe.
 */
public final class GrantScope {
  private static final String ANY_WORKSPACE_PATH = "";

  private final Set<ScopedGrant> grants = ConcurrentHashMap.newKeySet();
  private final Set<Grant> offeredGrants = ConcurrentHashMap.newKeySet();
  private final Map<List<Effect>, AuthorizationResult.Refused> refusals = new ConcurrentHashMap<>();

  /**
   * Allows every later effect that asks for no more than the grants that {@code pending} offers.
   */
  void addOfferedGrants(EffectDecision pending) {
    offeredGrants.addAll(generalizeGrants(pending));
  }

  /**
   * Removes the path from each grant for a workspace file that is not a secret. Several rules ask
   * for the write permission, so that grant retains the id of the rule.
   */
  private static List<Grant> generalizeGrants(EffectDecision decision) {
    if (!(decision.effect() instanceof Effect.FileEffect file)
        || !file.isInWorkspace()
        || decision.grants().stream().anyMatch(grant -> grant.permission() == Permission.SECRETS)) {
      return decision.grants();
    }
    return decision.grants().stream()
        .map(grant ->
            new Grant(
                grant.permission(),
                grant.permission() == Permission.WRITE ? decision.rule() : "",
                ANY_WORKSPACE_PATH))
        .toList();
  }

  public void addGrant(ScopedGrant grant) {
    grants.add(grant);
  }

  public boolean hasGrant(ScopedGrant grant) {
    return grants.contains(grant);
  }

  /** Returns {@code decision} with each ask that a grant covers changed to an allow. */
  Decision applyGrants(Decision decision) {
    return new Decision(decision.effectDecisions().stream().map(this::applyGrants).toList());
  }

  private EffectDecision applyGrants(EffectDecision decision) {
    return decision.verdict() == Verdict.ASK && isGranted(decision)
        ? new EffectDecision(
            decision.effect(),
            Verdict.ALLOW,
            EffectDecision.TASK_GRANT_RULE_ID,
            "You allowed this earlier in the task.",
            List.of())
        : decision;
  }

  /** Returns the result that this scope already holds for all effects of {@code decision}. */
  Optional<AuthorizationResult> findResult(Decision decision) {
    return decision.effectDecisions().stream().allMatch(this::isGranted)
        ? Optional.of(new AuthorizationResult.Allowed(applyGrants(decision)))
        : Optional.ofNullable(refusals.get(decision.listEffects()));
  }

  void addResult(AuthorizationResult result) {
    switch (result) {
      case AuthorizationResult.Allowed(Decision decision) ->
          decision.listEffects().forEach(effect -> addGrant(new ScopedGrant.ExactEffect(effect)));
      case AuthorizationResult.Refused refused ->
          refusals.put(refused.decision().listEffects(), refused);
    }
  }

  /** Returns the effects of the refused requests. */
  public List<Effect> getRefusedEffects() {
    return refusals.keySet().stream().flatMap(List::stream).toList();
  }

  private boolean isGranted(EffectDecision decision) {
    return decision.verdict() != Verdict.DENY
        && (grants.stream().anyMatch(grant -> grant.covers(decision))
            || (!decision.grants().isEmpty()
                && offeredGrants.containsAll(generalizeGrants(decision))));
  }
}
