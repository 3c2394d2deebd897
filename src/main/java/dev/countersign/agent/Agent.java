package dev.countersign.agent;

import dev.countersign.gateway.tool.TaskContext;
import dev.countersign.policy.Budget;
import dev.countersign.task.AgentDriver;
import java.io.Closeable;
import java.util.List;
import java.util.Optional;

/**
 * An agent that works on a stage, with a conversation that persists across tasks. Only {@link
 * #addSteering} is thread-safe.
 */
public interface Agent extends Closeable {
  /** Supplies a price that the rules do not configure. It may block while asking the user. */
  interface PriceProvider {
    Optional<Budget.ModelPrice> findPrice(String model, boolean isRequired)
        throws InterruptedException;
  }

  /** Returns the name used as a key in {@code agents} and {@code prices}. */
  String getName();

  /** Adds {@code historySummary} to the conversation, for a resumed task. */
  void addHistory(String historySummary);

  /** Returns the conversation, for storage. */
  List<ConversationEntry> exportConversation();

  /** Replaces the conversation with {@code entries}, which any agent may have exported. */
  void importConversation(List<ConversationEntry> entries);

  /** Queues the user's {@code text} for delivery to the running task. */
  void addSteering(String text);

  /** Removes and returns the undelivered steering text. */
  Optional<String> pollSteering();

  /** Creates the driver for one task. */
  AgentDriver createDriver(TaskContext taskContext, PriceProvider prices);
}
