package dev.countersign.agent;

import dev.countersign.action.Card;
import dev.countersign.action.CardBuilder;
import dev.countersign.action.TaskHaltedException;
import dev.countersign.action.TaskOutcome;
import dev.countersign.policy.Budget;
import dev.countersign.store.spend.SpendLedger;
import dev.countersign.task.AgentDriver;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.Supplier;

/** Enforces the daily caps during one task, in which the user may raise them. */
public final class DailyBudgetEnforcer {
  private static final double CENT = 0.01;

  private final String agentName;
  private final SpendLedger ledger;
  private final AgentDriver.DriverContext context;
  private final List<Budget.DailyCap> caps;

  public DailyBudgetEnforcer(
      String agentName, SpendLedger ledger, AgentDriver.DriverContext context) {
    this.agentName = agentName;
    this.ledger = ledger;
    this.context = context;
    this.caps = new ArrayList<>(context.getPolicy().getBudget().caps());
  }

  public boolean hasCaps() {
    return !caps.isEmpty();
  }

  /** The amount left today under the tightest cap; infinite if there is no cap. */
  public double getRemainingEuros() {
    return caps.stream()
        .mapToDouble(cap -> cap.euros() - ledger.getSpendToday(cap.allWorkspaces()))
        .min()
        .orElse(Double.POSITIVE_INFINITY);
  }

  /** Reserves {@code worstCase} euros, or halts the task. */
  public SpendLedger.Reserved reserveCost(double worstCase) throws InterruptedException {
    return reserveCost(
        worstCase,
        () ->
            String.format(
                Locale.ROOT, " and the next call may cost %.2f, which would pass", worstCase));
  }

  /** Halts the task if a cap is exhausted. Used when the cost is known only afterwards. */
  public void requireRemainingBudget() throws InterruptedException {
    if (hasCaps()) {
      ledger.recordActualCost(reserveCost(CENT, () -> ", which uses up"), 0, 0, 0);
    }
  }

  private SpendLedger.Reserved reserveCost(double worstCase, Supplier<String> costDescription)
      throws InterruptedException {
    while (true) {
      switch (ledger.reserveCost(context.taskId(), agentName, worstCase, caps)) {
        case SpendLedger.Reserved reserved -> {
          return reserved;
        }
        case SpendLedger.OverCap(Budget.DailyCap cap, double spent) -> {
          String reason =
              String.format(
                  Locale.ROOT,
                  "%.2f EUR is spent today%s%s the cap of %.2f.",
                  spent,
                  cap.allWorkspaces() ? " in all workspaces" : "",
                  costDescription.get(),
                  cap.euros());
          if (!cap.asksWhenExceeded()
              || !requestApproval(
                  "Spend past the daily cap", "this task, up to the same amount again", reason)) {
            throw new TaskHaltedException(
                TaskOutcome.STOPPED, reason + " Resume tomorrow, or raise budget.daily_eur_cap.");
          }
          // Approval raises the cap by its configured amount, or by this call's cost if that is
          // higher.
          caps.set(
              caps.indexOf(cap),
              new Budget.DailyCap(
                  spent + Math.max(findConfiguredCap(cap), worstCase), cap.allWorkspaces(), true));
        }
      }
    }
  }

  private double findConfiguredCap(Budget.DailyCap raisedCap) {
    return context.getPolicy().getBudget().caps().stream()
        .filter(cap -> cap.allWorkspaces() == raisedCap.allWorkspaces())
        .mapToDouble(Budget.DailyCap::euros)
        .min()
        .orElse(0);
  }

  /** Asks the user to approve spending that the caps do not cover. Grants do not apply. */
  public boolean requestApproval(String title, String scope, String reason)
      throws InterruptedException {
    return context
        .authorizer()
        .showCard(
            new CardBuilder(Card.Kind.ACTION, title, "spend")
                .setVerification(context.getPolicy().getCheckCommand().orElse("no required check"))
                .setScope(scope)
                .setRule("budget.daily_eur_cap", reason)
                .build(context.authorizer().allocateCardId()))
        .allowsAction();
  }
}
