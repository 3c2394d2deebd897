package dev.countersign.agent.acp;

import dev.countersign.action.TaskHaltedException;
import dev.countersign.action.TaskOutcome;
import dev.countersign.agent.Agent;
import dev.countersign.agent.DailyBudgetEnforcer;
import dev.countersign.agent.proxy.ProxyCostTracker;
import dev.countersign.task.AgentDriver;
import java.util.List;
import java.util.Set;
import tools.jackson.databind.JsonNode;

/**
 * Enforces the daily caps on an external agent. Without the model proxy its cost is known only when
 * reported, so a cap can be exceeded before it is detected.
 */
final class AcpCostTracker {
  /** No exchange rate is available offline, so 1 USD counts as 1 EUR. */
  private static final Set<String> CURRENCIES = Set.of("EUR", "USD");

  private final AcpAgent agent;
  private final AgentDriver.DriverContext context;
  private final DailyBudgetEnforcer budgetEnforcer;
  private final ProxyCostTracker proxyCostTracker;
  private boolean isLocalModel;
  private boolean isProxied;
  private boolean reportsCost;
  private boolean reportedThisTurn;
  private boolean unknownCostApproved;
  private boolean needsBudgetCheck;

  AcpCostTracker(AcpAgent agent, Agent.PriceProvider prices, AgentDriver.DriverContext context) {
    this.agent = agent;
    this.context = context;
    this.budgetEnforcer = new DailyBudgetEnforcer(agent.getName(), agent.ledger, context);
    this.proxyCostTracker =
        new ProxyCostTracker(budgetEnforcer, agent.ledger, context.getPolicy().getBudget(), prices);
    this.reportsCost = agent.preset.reportsCost();
  }

  ProxyCostTracker getProxyCostTracker() {
    return proxyCostTracker;
  }

  String getStatusSuffix() {
    return reportsCost
            || (isProxied && (budgetEnforcer.hasCaps() || proxyCostTracker.hasKnownCost()))
            || isLocalModel
        ? ""
        : ", cost unknown";
  }

  /** {@code isLocalModel} is true if the model runs on this host or a private network. */
  void beginTurn(boolean isLocalModel, boolean isProxied) throws InterruptedException {
    this.isLocalModel = isLocalModel;
    this.isProxied = isProxied;
    reportedThisTurn = false;
    needsBudgetCheck |= !isLocalModel;
    enforceBudget();
    if (!reportsCost
        && !isLocalModel
        && !isProxied
        && !unknownCostApproved
        && budgetEnforcer.hasCaps()) {
      String reason =
          "A daily cap is set, but "
              + agent.preset.title()
              + " does not report what it costs, so the cap cannot hold it.";
      if (!budgetEnforcer.requestApproval(
          "Run an agent whose cost is unknown", "this task, with no limit on its cost", reason)) {
        throw new TaskHaltedException(TaskOutcome.DENIED, reason + " It was not started.");
      }
      unknownCostApproved = true;
    }
  }

  /** Halts the task or asks the user if the reported cost has exhausted a cap. */
  void enforceBudget() throws InterruptedException {
    if (needsBudgetCheck) {
      // The proxy's threads use the same enforcer.
      proxyCostTracker.requireRemainingBudget();
      needsBudgetCheck = false;
    }
  }

  /**
   * Records the increase in the cumulative {@code cost}. A decrease means that the total was reset.
   */
  void recordCost(JsonNode cost) {
    double total = cost.path("amount").asDouble(0);
    if (!Double.isFinite(total)
        || total <= 0
        || !CURRENCIES.contains(cost.path("currency").asString(""))) {
      return;
    }
    double increment = total < agent.lastReportedCost ? total : total - agent.lastReportedCost;
    agent.lastReportedCost = total;
    reportsCost = true;
    reportedThisTurn = true;
    if (increment > 0 && !proxyCostTracker.hasKnownCost()) {
      needsBudgetCheck = true;
      agent.ledger.reserveCost(context.taskId(), agent.getName(), increment, List.of());
    }
  }

  /** Marks the cost as unknown if the completed turn had no cost report. */
  void completeTurn() {
    reportsCost = reportedThisTurn;
  }
}
