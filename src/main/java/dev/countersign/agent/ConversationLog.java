package dev.countersign.agent;

import dev.countersign.model.ChatMessage;
import dev.countersign.model.ChatMessage.ModelToolCall;
import dev.countersign.model.ReplayItem;
import dev.countersign.workspace.file.JsonLinesFile;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;
import tools.jackson.databind.node.StringNode;

/**
 * The stored versions of one task's conversation, with secrets masked. A version is a delta from
 * its parent, and its position is its line index. Position -1 is the empty conversation.
 */
public final class ConversationLog {
  /**
   * @param retainedCount the number of the parent's entries that precede {@code added}
   * @param tentative if true, it becomes the current version only through a checkpoint
   * @param successor the task that continues the conversation, or an empty string
   */
  record StoredVersion(
      int parent,
      int retainedCount,
      List<ConversationEntry> added,
      String agent,
      boolean tentative,
      String successor) {}

  private final JsonLinesFile<StoredVersion> file;
  private final UnaryOperator<String> redactor;
  private final List<StoredVersion> versions;
  private int position = -1;

  /** The entries of the current version, unmasked if this process added them. */
  private List<ConversationEntry> savedEntries = List.of();

  public ConversationLog(Path directory, String taskId, UnaryOperator<String> redactor)
      throws IOException {
    this.file = new JsonLinesFile<>(directory.resolve(taskId + "-1.jsonl"), StoredVersion.class);
    this.redactor = redactor;
    this.versions = file.readRecords();
  }

  /** Returns the position of the last version that is not tentative. */
  public int findLatestPosition() {
    int latest = versions.size() - 1;
    while (latest >= 0 && versions.get(latest).tentative()) {
      latest--;
    }
    return latest;
  }

  public boolean containsPosition(int candidate) {
    return candidate >= 0 && candidate < versions.size();
  }

  /** Returns the task that continued this conversation on a new stage. */
  public Optional<String> findSuccessor() {
    return versions.isEmpty()
        ? Optional.empty()
        : Optional.of(versions.getLast().successor()).filter(task -> !task.isEmpty());
  }

  public void recordSuccessor(String taskId) throws IOException {
    appendVersion(new StoredVersion(-1, 0, List.of(), "", true, taskId));
  }

  /** Stores {@code entries} if they have changed, and returns their position. */
  public int saveEntries(List<ConversationEntry> entries, String agent) throws IOException {
    int retainedCount = 0;
    while (retainedCount < Math.min(entries.size(), savedEntries.size())
        && entries.get(retainedCount).equals(savedEntries.get(retainedCount))) {
      retainedCount++;
    }
    if (position < 0 || retainedCount < Math.max(entries.size(), savedEntries.size())) {
      List<ConversationEntry> added =
          entries.stream().skip(retainedCount).map(this::redactEntry).toList();
      position = appendVersion(new StoredVersion(position, retainedCount, added, agent, false, ""));
      savedEntries = List.copyOf(entries);
    }
    return position;
  }

  /** Stores version {@code parent} followed by {@code notice}, and returns the new position. */
  public int saveTentativeNotice(int parent, String notice) throws IOException {
    var entry = redactEntry(new ConversationEntry(new ChatMessage.User(notice), false));
    return appendVersion(
        containsPosition(parent)
            ? new StoredVersion(
                parent,
                versions.get(parent).retainedCount() + versions.get(parent).added().size(),
                List.of(entry),
                versions.get(parent).agent(),
                true,
                "")
            : new StoredVersion(-1, 0, List.of(entry), "", true, ""));
  }

  /**
   * Makes {@code newPosition} current, and returns its entries as valid input for {@code agent}.
   */
  public List<ConversationEntry> loadEntries(int newPosition, String agent) {
    Deque<StoredVersion> ancestry = new ArrayDeque<>();
    for (int index = newPosition; index >= 0; index = versions.get(index).parent()) {
      ancestry.push(versions.get(index));
    }
    List<ConversationEntry> entries = new ArrayList<>();
    for (StoredVersion version : ancestry) {
      entries.subList(version.retainedCount(), entries.size()).clear();
      entries.addAll(version.added());
    }
    position = newPosition;
    savedEntries = List.copyOf(entries);
    if (!ancestry.isEmpty() && !ancestry.getLast().agent().equals(agent)) {
      // A server rejects the reasoning and signatures of another model.
      entries.replaceAll(entry ->
          entry.message() instanceof ChatMessage.Assistant reply
              ? new ConversationEntry(
                  new ChatMessage.Assistant(reply.text(), List.of(), reply.calls()), false)
              : entry);
    }
    return answerPendingCalls(entries);
  }

  /** A version may end within a batch of calls, and servers require a result for each. */
  private static List<ConversationEntry> answerPendingCalls(List<ConversationEntry> entries) {
    List<ConversationEntry> answered = new ArrayList<>();
    Deque<ModelToolCall> pendingCalls = new ArrayDeque<>();
    Runnable answerCalls =
        () -> {
          while (!pendingCalls.isEmpty()) {
            answered.add(
                new ConversationEntry(
                    new ChatMessage.ToolOutput(pendingCalls.remove(), "Not finished.", true),
                    false));
          }
        };
    for (ConversationEntry entry : entries) {
      if (entry.message() instanceof ChatMessage.ToolOutput) {
        pendingCalls.poll();
      } else {
        answerCalls.run();
      }
      if (entry.message() instanceof ChatMessage.Assistant reply) {
        pendingCalls.addAll(reply.calls());
      }
      answered.add(entry);
    }
    answerCalls.run();
    return answered;
  }

  private int appendVersion(StoredVersion version) throws IOException {
    file.appendRecord(version);
    versions.add(version);
    return versions.size() - 1;
  }

  private ConversationEntry redactEntry(ConversationEntry entry) {
    String text = redactor.apply(entry.message().text());
    ChatMessage message =
        switch (entry.message()) {
          case ChatMessage.User user -> new ChatMessage.User(text, user.images());
          case ChatMessage.ToolOutput output ->
              new ChatMessage.ToolOutput(
                  redactCall(output.call()), text, output.failed(), output.images());
          case ChatMessage.Assistant reply ->
              new ChatMessage.Assistant(
                  text,
                  reply.replayItems().stream()
                      .filter(item -> item.kind() == ReplayItem.Kind.REASONING)
                      .map(item ->
                          new ReplayItem(
                              item.protocol(),
                              item.kind(),
                              redactJson(item.value()),
                              item.prefixDigest()))
                      .toList(),
                  reply.calls().stream().map(this::redactCall).toList());
        };
    return new ConversationEntry(message, entry.pinned(), redactor.apply(entry.rules()));
  }

  private ModelToolCall redactCall(ModelToolCall call) {
    return new ModelToolCall(
        call.id(),
        call.name(),
        call.parsed()
            .map(arguments -> redactJson(arguments).toString())
            .orElseGet(() -> redactor.apply(call.arguments())));
  }

  /** Masks the decoded strings, since JSON escapes would hide a secret from the redactor. */
  private JsonNode redactJson(JsonNode node) {
    return switch (node) {
      case StringNode string -> StringNode.valueOf(redactor.apply(string.asString("")));
      case ArrayNode array ->
          array.arrayNode().addAll(array.valueStream().map(this::redactJson).toList());
      case ObjectNode object -> {
        ObjectNode copy = object.objectNode();
        object.forEachEntry((name, value) -> copy.set(name, redactJson(value)));
        yield copy;
      }
      default -> node;
    };
  }
}
