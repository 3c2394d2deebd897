package dev.countersign.approval;

import dev.countersign.action.ApprovalEvent;
import dev.countersign.action.Approver;
import dev.countersign.action.Card;
import dev.countersign.action.CardAnswer;
import dev.countersign.action.Decision;
import dev.countersign.action.Effect;
import dev.countersign.action.EffectDecision;
import dev.countersign.action.EffectFlag;
import dev.countersign.action.HistoryWriter;
import dev.countersign.action.PathLocation;
import dev.countersign.action.PolicyProvenance;
import dev.countersign.action.TaskHaltedException;
import dev.countersign.action.TaskMode;
import dev.countersign.action.TaskOutcome;
import dev.countersign.action.Verdict;
import dev.countersign.analysis.EffectAnalysis;
import dev.countersign.policy.EvaluationContext;
import dev.countersign.policy.PolicyEvaluator;
import dev.countersign.store.trust.GrantStore;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Decides requests and shows their cards. A request is allowed only after its decision and any
 * answer are in the history.
 */
public final class Authorizer {
  private final PolicyEvaluator policyEvaluator;
  private final GrantStore grantStore;
  private final Approver approver;
  private final HistoryWriter historyWriter;
  private final PolicyProvenance provenance;
  private final ApprovalEvent.DecisionContext decisionContext;
  private final ModeGuard modeGuard;
  private final Optional<DeferredCardStore> deferredCards;
  private final GrantScope taskScope = new GrantScope();
  private final AtomicInteger cardCount = new AtomicInteger();

  /** Serializes cards, since the connections of a command are authorized on many threads. */
  private final ReentrantLock cardLock = new ReentrantLock();

  /**
   * Creates the authorizer for one task or one hook request.
   *
   * @param provenance identifies the policy in force, in each decision's history entry
   */
  public Authorizer(
      PolicyEvaluator policyEvaluator,
      GrantStore grantStore,
      Approver approver,
      HistoryWriter historyWriter,
      PolicyProvenance provenance) {
    this(
        policyEvaluator,
        grantStore,
        approver,
        historyWriter,
        provenance,
        TaskMode.EDIT,
        Optional.empty());
  }

  /**
   * Creates the authorizer for a task in {@code mode}.
   *
   * @param deferredCards receives the cards that can be deferred; empty to show every card at once
   */
  public Authorizer(
      PolicyEvaluator policyEvaluator,
      GrantStore grantStore,
      Approver approver,
      HistoryWriter historyWriter,
      PolicyProvenance provenance,
      TaskMode mode,
      Optional<DeferredCardStore> deferredCards) {
    this.modeGuard = new ModeGuard(mode);
    this.deferredCards = deferredCards;
    this.policyEvaluator = policyEvaluator;
    this.grantStore = grantStore;
    this.approver = approver;
    this.historyWriter = historyWriter;
    this.provenance = provenance;
    EvaluationContext context = policyEvaluator.getContext();
    this.decisionContext =
        new ApprovalEvent.DecisionContext(context.trusted(), context.confined(), context.agent());
  }

  public ModeGuard getModeGuard() {
    return modeGuard;
  }

  public PolicyEvaluator getEvaluator() {
    return policyEvaluator;
  }

  /** Evaluates {@code effects} without recording the decision or showing a card. */
  public Decision evaluateEffects(List<? extends Effect> effects) {
    return evaluateWith(policyEvaluator, effects);
  }

  /**
   * Evaluates {@code effects} under the policy of {@code evaluator}, with the workspace and task
   * grants.
   */
  Decision evaluateWith(PolicyEvaluator evaluator, List<? extends Effect> effects) {
    return modeGuard.restrictDecision(
        taskScope.applyGrants(evaluator.decide(effects, grantStore.readGrants())));
  }

  /** Returns whether {@code analysis} accesses a file in the secret zone. */
  public boolean accessesSecret(EffectAnalysis analysis) {
    return analysis.getEffects(Effect.FileEffect.class).stream()
        .anyMatch(policyEvaluator.getPolicy().getZones()::isSecret);
  }

  /** Returns the grants and refusals that expire with the task. */
  public GrantScope getTaskScope() {
    return taskScope;
  }

  /** Authorizes {@code request} at most once; the result holds for the rest of the task. */
  public AuthorizationResult authorizeForTask(AuthorizationRequest request)
      throws InterruptedException {
    return authorizeInScope(request, taskScope);
  }

  /**
   * Returns the result that {@code scope} holds for {@code request}, or authorizes it and adds the
   * result.
   */
  public AuthorizationResult authorizeInScope(AuthorizationRequest request, GrantScope scope)
      throws InterruptedException {
    cardLock.lockInterruptibly();
    try {
      Optional<AuthorizationResult> earlierResult =
          scope.findResult(evaluateEffects(request.effects()));
      if (earlierResult.isPresent()) {
        return earlierResult.get();
      }
      AuthorizationResult result = authorizeRequest(request);
      scope.addResult(result);
      return result;
    } finally {
      cardLock.unlock();
    }
  }

  /**
   * Authorizes an optional action. A denial holds for the task and does not end it; an approval
   * holds once.
   */
  public AuthorizationResult authorizeOptional(AuthorizationRequest request)
      throws InterruptedException {
    AuthorizationResult result;
    try {
      result = authorizeRequest(request);
    } catch (TaskHaltedException denial) {
      result =
          new AuthorizationResult.Refused(evaluateEffects(request.effects()), denial.getMessage());
    }
    if (!result.isAllowed()) {
      taskScope.addResult(result);
    }
    return result;
  }

  /** Like {@link #authorizeOptional}, but an approval also holds for the task. */
  public AuthorizationResult authorizeOptionalForTask(AuthorizationRequest request)
      throws InterruptedException {
    AuthorizationResult result =
        taskScope.findResult(evaluateEffects(request.effects())).orElse(null);
    if (result == null) {
      result = authorizeOptional(request);
      taskScope.addResult(result);
    }
    return result;
  }

  /**
   * Decides and records {@code request}, and shows a card if the policy asks.
   *
   * @throws TaskHaltedException if the developer denies without a note, or the request targets
   *     production
   */
  public AuthorizationResult authorizeRequest(AuthorizationRequest request)
      throws InterruptedException {
    return authorizeRequest(request, false);
  }

  /**
   * Shows the deferred card for changes that are already staged. A denial does not end the task.
   */
  public AuthorizationResult authorizeDeferred(AuthorizationRequest request)
      throws InterruptedException {
    return authorizeRequest(request, true);
  }

  private AuthorizationResult authorizeRequest(AuthorizationRequest request, boolean wasDeferred)
      throws InterruptedException {
    cardLock.lockInterruptibly();
    try {
      Decision decision = evaluateEffects(request.effects());
      if (!wasDeferred) {
        decision = deferApprovals(request, decision);
      }
      recordDecision(decision);
      if (decision.computeVerdict() == Verdict.DENY) {
        String refusal =
            "Refused by " + decision.findRuleId() + ". " + decision.formatExplanation();
        if (decision.findRuleId().equals(EffectDecision.PRODUCTION_RULE_ID)) {
          throw new TaskHaltedException(TaskOutcome.DENIED, refusal);
        }
        return new AuthorizationResult.Refused(decision, refusal);
      }
      AuthorizationResult result =
          decision.computeVerdict() == Verdict.ASK
              ? requestApproval(request, decision, wasDeferred)
              : new AuthorizationResult.Allowed(decision);
      if (result.isAllowed()) {
        decision.effectDecisions().stream()
            .filter(effectDecision -> effectDecision.verdict() == Verdict.ALLOW)
            .flatMap(effectDecision -> effectDecision.grants().stream())
            .distinct()
            .forEach(grantStore::incrementUseCount);
      }
      return result;
    } finally {
      cardLock.unlock();
    }
  }

  /** Returns {@code decision} with each ask changed to an allow, if its card is deferred. */
  private Decision deferApprovals(AuthorizationRequest request, Decision decision) {
    if (decision.computeVerdict() != Verdict.ASK
        || deferredCards.isEmpty()
        || !deferredCards.get().tryDefer(request, decision, policyEvaluator)) {
      return decision;
    }
    return new Decision(
        decision.effectDecisions().stream()
            .map(pending ->
                pending.verdict() == Verdict.ASK
                    ? new EffectDecision(
                        pending.effect(),
                        Verdict.ALLOW,
                        EffectDecision.DEFERRED_RULE_ID,
                        "Its card is shown before the check and the review.",
                        List.of())
                    : pending)
            .toList());
  }

  private void recordDecision(Decision decision) {
    var event = ApprovalEvent.Decided.of(decision, provenance, decisionContext);
    if (decision.computeVerdict() == Verdict.ALLOW
        && decision.listEffects().stream().anyMatch(this::hasEffectOutsideStage)) {
      historyWriter.recordDurably(event);
    } else {
      historyWriter.record(event);
    }
  }

  private boolean hasEffectOutsideStage(Effect effect) {
    return switch (effect) {
      case Effect.FileEffect file ->
          file.location() == PathLocation.OUTSIDE
              || policyEvaluator.getPolicy().getZones().isSecret(file);
      case Effect.ExecutionEffect execution -> execution.flags().contains(EffectFlag.REAL_WORLD);
      default -> true;
    };
  }

  private AuthorizationResult requestApproval(
      AuthorizationRequest request, Decision decision, boolean wasDeferred)
      throws InterruptedException {
    Card card =
        new ActionCardBuilder(
                request,
                decision,
                policyEvaluator.getPolicy(),
                policyEvaluator.getContext().confined())
            .build(allocateCardId(), wasDeferred);
    CardAnswer answer = showCard(card);
    if (!answer.allowsAction() && answer.note().isEmpty() && !wasDeferred) {
      throw new TaskHaltedException(
          TaskOutcome.DENIED,
          "You denied: " + decision.listPendingApprovals().getFirst().effect().describe() + ".");
    }
    if (answer.choice() == CardAnswer.Choice.WORKSPACE && !card.grants().isEmpty()) {
      decision
          .listPendingApprovals()
          .forEach(ask -> ask.grants().forEach(grant -> grantStore.addGrant(grant, ask.effect())));
    }
    if (answer.choice() == CardAnswer.Choice.TASK && !card.grants().isEmpty()) {
      decision.listPendingApprovals().forEach(taskScope::addOfferedGrants);
    }
    return answer.allowsAction()
        ? new AuthorizationResult.Allowed(decision)
        : new AuthorizationResult.Refused(
            decision, "The developer denied this, and says: " + answer.note());
  }

  public String allocateCardId() {
    return "c" + cardCount.incrementAndGet();
  }

  /** Returns whether a person, and not a script, answers the cards. */
  public boolean isInteractive() {
    return approver.isPerson();
  }

  /** Shows {@code card} and records the answer. */
  public CardAnswer showCard(Card card) throws InterruptedException {
    historyWriter.record(new ApprovalEvent.CardShown(card));
    CardAnswer answer;
    try {
      answer = CardWithdrawal.requestAnswer(approver, card);
    } catch (InterruptedException e) {
      historyWriter.record(ApprovalEvent.Answered.ofWithdrawn(card));
      throw e;
    }
    historyWriter.recordDurably(ApprovalEvent.Answered.of(card, answer, approver.isPerson()));
    return answer;
  }
}
