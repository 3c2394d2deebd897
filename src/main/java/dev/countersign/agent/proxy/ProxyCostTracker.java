package dev.countersign.agent.proxy;

import dev.countersign.action.HostAddresses;
import dev.countersign.agent.Agent;
import dev.countersign.agent.DailyBudgetEnforcer;
import dev.countersign.agent.ModelPricing;
import dev.countersign.model.ChatResponse;
import dev.countersign.model.ModelCatalog;
import dev.countersign.model.TokenPrices;
import dev.countersign.policy.Budget;
import dev.countersign.store.spend.SpendLedger;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.locks.ReentrantLock;

/** Reserves the worst-case cost of each proxied request, and settles it. It is thread-safe. */
public final class ProxyCostTracker {
  /** For a request that sets no limit, to a model that is not in the catalog. */
  private static final int DEFAULT_OUTPUT_TOKENS = 32_000;

  /** A request that is entered in the ledger at its worst case. */
  record PendingRequest(
      SpendLedger.Reserved reservation, ModelPricing pricing, long inputTokens, long outputLimit) {}

  private final DailyBudgetEnforcer budgetEnforcer;
  private final SpendLedger ledger;
  private final Budget budget;
  private final Agent.PriceProvider enteredPrices;
  private final Map<String, ModelPricing> pricingByModel = new HashMap<>();
  private final ReentrantLock lock = new ReentrantLock();
  private volatile boolean hasKnownCost;

  public ProxyCostTracker(
      DailyBudgetEnforcer budgetEnforcer,
      SpendLedger ledger,
      Budget budget,
      Agent.PriceProvider enteredPrices) {
    this.budgetEnforcer = budgetEnforcer;
    this.ledger = ledger;
    this.budget = budget;
    this.enteredPrices = enteredPrices;
  }

  /**
   * Tests whether a request has had a price, in which case the agent's reports would count twice.
   */
  public boolean hasKnownCost() {
    return hasKnownCost;
  }

  /**
   * Reserves the cost, or throws {@code TaskHaltedException} if it would exceed a cap.
   *
   * @param requestedLimit the request's output limit, or 0
   */
  PendingRequest reserveRequest(
      String host, String model, long inputTokens, long requestedLimit, long candidateCount)
      throws InterruptedException {
    lock.lockInterruptibly();
    try {
      ModelPricing pricing = pricingByModel.get(model);
      if (pricing == null) {
        pricing =
            ModelPricing.resolvePricing(
                model,
                Optional.of(host).filter(name -> !HostAddresses.isOnPrivateNetwork(name)),
                budget,
                enteredPrices);
        pricingByModel.put(model, pricing);
      }
      long outputLimit =
          candidateCount
              * (requestedLimit > 0
                  ? requestedLimit
                  : pricing
                      .catalogEntry()
                      .map(ModelCatalog.Entry::maxOutputTokens)
                      .filter(limit -> limit > 0)
                      .orElse(DEFAULT_OUTPUT_TOKENS));
      TokenPrices prices = pricing.selectPrices(inputTokens);
      // Any of the input may miss the cache and be written to it.
      double worstCase =
          (inputTokens * Math.max(prices.input(), prices.cacheWrite())
                  + outputLimit * prices.output())
              / 1_000_000;
      if (worstCase > 0) {
        hasKnownCost = true;
      }
      return new PendingRequest(
          budgetEnforcer.reserveCost(worstCase), pricing, inputTokens, outputLimit);
    } finally {
      lock.unlock();
    }
  }

  /** Halts the task or asks the user if a cap is exhausted. */
  public void requireRemainingBudget() throws InterruptedException {
    lock.lockInterruptibly();
    try {
      budgetEnforcer.requireRemainingBudget();
    } finally {
      lock.unlock();
    }
  }

  void settleRequest(PendingRequest request, ChatResponse.Usage usage) {
    double euros = request.pricing().computeCost(usage);
    if (euros > 0) {
      hasKnownCost = true;
    }
    ledger.recordActualCost(request.reservation(), usage.input(), usage.output(), euros);
  }
}
