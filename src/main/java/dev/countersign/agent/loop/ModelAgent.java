package dev.countersign.agent.loop;

import static java.util.stream.Collectors.joining;

import dev.countersign.agent.Agent;
import dev.countersign.agent.ConversationEntry;
import dev.countersign.agent.context.AttachmentLoader;
import dev.countersign.gateway.tool.TaskContext;
import dev.countersign.model.ChatModel;
import dev.countersign.store.spend.SpendLedger;
import dev.countersign.task.AgentDriver;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.Stream;

/**
 * A model and its conversation, which persist across tasks. Only {@link #addSteering} is
 * thread-safe.
 */
public final class ModelAgent implements Agent {
  final ChatModel model;
  final SpendLedger ledger;
  final Conversation conversation = new Conversation();
  final Queue<String> pendingSteering = new ConcurrentLinkedQueue<>();

  /** Set once the server reports that the model does not support tools. */
  boolean lacksTools;

  /** Set once the model has made a structured tool call. */
  boolean usesNativeCalls;

  public ModelAgent(ChatModel model, SpendLedger ledger) {
    this.model = model;
    this.ledger = ledger;
  }

  @Override
  public String getName() {
    return model.getName();
  }

  @Override
  public void addHistory(String historySummary) {
    conversation.addPinnedMessage(historySummary);
  }

  @Override
  public List<ConversationEntry> exportConversation() {
    return conversation.listEntries();
  }

  @Override
  public void importConversation(List<ConversationEntry> entries) {
    conversation.replaceEntries(entries);
  }

  @Override
  public void addSteering(String text) {
    pendingSteering.add(text);
  }

  @Override
  public Optional<String> pollSteering() {
    return Optional.of(
            Stream.generate(pendingSteering::poll)
                .takeWhile(Objects::nonNull)
                .collect(joining("\n")))
        .filter(text -> !text.isEmpty());
  }

  @Override
  public AgentDriver createDriver(TaskContext taskContext, PriceProvider prices) {
    return new ToolLoop(this, AttachmentLoader.of(taskContext), prices);
  }

  @Override
  public void close() {}
}
