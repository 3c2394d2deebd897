package dev.countersign.approval;

import dev.countersign.action.Decision;
import dev.countersign.action.Effect;
import dev.countersign.action.EffectDecision;
import dev.countersign.action.EffectFlag;
import dev.countersign.action.PathLocation;
import dev.countersign.action.Permission;
import dev.countersign.action.TaskMode;
import dev.countersign.action.Verdict;
import java.util.List;
import java.util.Set;

/** Enforces the mode of one task. It only adds denials to a decision. Thread-safe. */
public final class ModeGuard {
  private static final String ASK_INSTRUCTIONS =
      "This request is in Ask mode, which allows only reading and read-only commands. Answer without changing anything.";
  private static final String PLAN_INSTRUCTIONS =
      "This request is in Plan mode, which allows only reading and read-only commands until the developer approves a plan. "
          + "Call propose_plan. If you have no such tool, reply with the plan, then a line \"Paths:\", then each path that you expect to change on its own line.";

  private final TaskMode mode;
  private volatile boolean planApproved;

  ModeGuard(TaskMode mode) {
    this.mode = mode;
  }

  public TaskMode getMode() {
    return mode;
  }

  public boolean isReadOnly() {
    return mode == TaskMode.ASK || isAwaitingPlan();
  }

  public boolean isAwaitingPlan() {
    return mode == TaskMode.PLAN && !planApproved;
  }

  void markPlanApproved() {
    planApproved = true;
  }

  /** Returns {@code message}, followed by the restriction of the mode while it applies. */
  public String appendInstructions(String message) {
    return isReadOnly() ? message + "\n\n" + getInstructions() : message;
  }

  /** Returns whether {@code reason} is the message of a refusal by the mode. */
  public boolean isModeRefusal(String reason) {
    return isReadOnly() && reason.endsWith(getInstructions());
  }

  Decision restrictDecision(Decision decision) {
    return isReadOnly()
        ? new Decision(decision.effectDecisions().stream().map(this::restrictEffect).toList())
        : decision;
  }

  private EffectDecision restrictEffect(EffectDecision decision) {
    return decision.verdict() != Verdict.DENY && mayModify(decision.effect())
        ? new EffectDecision(
            decision.effect(),
            Verdict.DENY,
            EffectDecision.MODE_RULE_ID,
            getInstructions(),
            List.of())
        : decision;
  }

  private String getInstructions() {
    return mode == TaskMode.ASK ? ASK_INSTRUCTIONS : PLAN_INSTRUCTIONS;
  }

  /** An external agent may start, because its writes are decided after each turn. */
  private static boolean mayModify(Effect effect) {
    return switch (effect) {
      case Effect.FileEffect file ->
          file.isModification() && file.location() != PathLocation.PRIVATE;
      case Effect.AgentLaunchEffect _ -> false;
      case Effect.CommandEffect command
          when command.hasFlag(EffectFlag.HOST_READ) && !command.programs().contains("git") ->
          false;
      case Effect.ExecutionEffect execution ->
          !Set.of(Permission.READ).containsAll(execution.requiredPermissions());
      default -> false;
    };
  }
}
