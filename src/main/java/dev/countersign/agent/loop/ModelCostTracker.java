package dev.countersign.agent.loop;

import dev.countersign.agent.DailyBudgetEnforcer;
import dev.countersign.agent.ModelPricing;
import dev.countersign.model.ChatRequest;
import dev.countersign.model.ChatResponse;
import dev.countersign.model.ModelException;
import dev.countersign.model.TokenPrices;
import dev.countersign.store.spend.SpendLedger;
import dev.countersign.task.AgentDriver;
import java.time.Duration;
import java.util.Optional;
import java.util.OptionalDouble;

/** Enforces the daily caps on model calls by reserving each call's worst-case cost in advance. */
final class ModelCostTracker {
  /**
   * A call that is entered in the ledger at its worst case.
   *
   * @param prompt the request, with the output limit that was reserved
   */
  record PendingCall(SpendLedger.Reserved reservation, ChatRequest prompt, long startNanos) {}

  /** A call stops at the cap rather than run with a lower output limit than this. */
  private static final int MIN_OUTPUT_TOKENS = 8192;

  /** A generous generation rate, for output that was neither streamed nor reported. */
  private static final int OUTPUT_TOKENS_PER_SECOND = 200;

  /** Denser than code or prose in any common tokenizer. */
  private static final int BYTES_PER_TOKEN = 2;

  private final SpendLedger ledger;
  private final ModelPricing pricing;
  private final DailyBudgetEnforcer budgetEnforcer;
  private long lastBytes;
  private long lastTokens;
  private double lastReportedCost;
  private boolean lastWasCutOff;

  ModelCostTracker(
      String model, ModelPricing pricing, SpendLedger ledger, AgentDriver.DriverContext context) {
    this.ledger = ledger;
    this.pricing = pricing;
    this.budgetEnforcer = new DailyBudgetEnforcer(model, ledger, context);
  }

  /** Lowers the output limit to what the caps can cover, and reserves the worst case, or halts. */
  PendingCall reserveCall(ChatRequest prompt, int modelOutputLimit) throws InterruptedException {
    long inputTokens = estimateInputTokens(prompt);
    TokenPrices prices = pricing.selectPrices(inputTokens);
    // Any of the input may miss the cache and be written to it.
    double inputCost = inputTokens * Math.max(prices.input(), prices.cacheWrite()) / 1_000_000;
    double outputTokenCost = prices.output() / 1_000_000;
    int outputTokens =
        Math.min(modelOutputLimit, prompt.maxOutputTokens().orElse(Integer.MAX_VALUE));
    if (budgetEnforcer.hasCaps() && outputTokenCost > 0) {
      // Half of the remainder stays available to concurrent tasks, unless that limit was too low.
      double outputBudget =
          (budgetEnforcer.getRemainingEuros() - inputCost) * (lastWasCutOff ? 0.99 : 0.5);
      outputTokens =
          Math.min(
              outputTokens, Math.max(MIN_OUTPUT_TOKENS, (int) (outputBudget / outputTokenCost)));
    }
    // A gateway may report charges for a model that has no price here.
    double worstCase = Math.max(inputCost + outputTokens * outputTokenCost, lastReportedCost);
    return new PendingCall(
        budgetEnforcer.reserveCost(worstCase),
        prompt.withOutputLimit(outputTokens),
        System.nanoTime());
  }

  /** A call with no reported usage is estimated, never free. */
  void settleCall(PendingCall call, ChatResponse reply) {
    ChatResponse.Usage usage =
        reply
            .usage()
            .orElseGet(() ->
                new ChatResponse.Usage(
                    estimateInputTokens(call.prompt()), reply.message().bytes() / BYTES_PER_TOKEN));
    lastBytes = call.prompt().countBytes();
    lastTokens = usage.input();
    lastWasCutOff = reply.truncated();
    lastReportedCost = usage.costUsd().isPresent() ? pricing.computeCost(usage) : 0;
    recordUsage(call, usage);
  }

  void settleFailure(PendingCall call, ModelException error) {
    switch (error.getBilling()) {
      case NONE -> recordUsage(call, new ChatResponse.Usage(0, 0));
      case PARTIAL -> settleIncomplete(call, error.getUsage());
      case COMPLETE -> recordUsage(call, error.getUsage().orElseThrow());
    }
  }

  /** Charges an unfinished call for its input and for the output that it can have generated. */
  void settleIncomplete(PendingCall call, Optional<ChatResponse.Usage> partialUsage) {
    long elapsedSeconds = Duration.ofNanos(System.nanoTime() - call.startNanos()).toSeconds();
    long outputTokens =
        Math.min(
            call.prompt().maxOutputTokens().orElseThrow(),
            Math.max(MIN_OUTPUT_TOKENS, elapsedSeconds * OUTPUT_TOKENS_PER_SECOND));
    ChatResponse.Usage partial =
        partialUsage.orElseGet(() -> new ChatResponse.Usage(estimateInputTokens(call.prompt()), 0));
    double euros =
        pricing.computeCost(
            new ChatResponse.Usage(
                partial.input(),
                Math.max(partial.output(), outputTokens),
                partial.cacheRead(),
                partial.cacheWrite(),
                partial.longCacheWrite(),
                OptionalDouble.empty()));
    ledger.recordActualCost(call.reservation(), partial.input(), partial.output(), euros);
  }

  private void recordUsage(PendingCall call, ChatResponse.Usage usage) {
    ledger.recordActualCost(
        call.reservation(), usage.input(), usage.output(), pricing.computeCost(usage));
  }

  /** The server's last count plus an estimate for appended bytes; a shorter prompt starts anew. */
  private long estimateInputTokens(ChatRequest prompt) {
    long bytes = prompt.countBytes();
    return bytes < lastBytes
        ? Math.min(lastTokens, bytes / BYTES_PER_TOKEN)
        : lastTokens + (bytes - lastBytes) / BYTES_PER_TOKEN;
  }
}
