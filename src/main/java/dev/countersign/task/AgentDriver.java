package dev.countersign.task;

import dev.countersign.action.HistoryWriter;
import dev.countersign.approval.Authorizer;
import dev.countersign.gateway.Gateway;
import dev.countersign.gateway.tool.TaskEventEmitter;
import dev.countersign.policy.Policy;
import java.io.IOException;

/**
 * A source of proposals: the built-in model loop or an external agent. It retains the conversation.
 */
public interface AgentDriver {
  /** Returns the agent's key in the {@code agents} and {@code prices} settings. */
  String getName();

  /**
   * Processes {@code message} until there are no more proposals, and returns the final reply.
   *
   * @param fromDeveloper false for a failure report of the required check
   * @throws dev.countersign.action.TaskHaltedException if the task ends first
   */
  String processMessage(String message, boolean fromDeveloper, DriverContext context)
      throws IOException, InterruptedException;

  /**
   * The driver's collaborators. All actions pass through the gateway, and all approvals through the
   * authorizer.
   */
  record DriverContext(
      String taskId,
      Gateway gateway,
      Authorizer authorizer,
      TaskEventEmitter eventEmitter,
      HistoryWriter historyWriter,
      StepRecorder stepRecorder) {
    public Policy getPolicy() {
      return authorizer.getEvaluator().getPolicy();
    }
  }
}
