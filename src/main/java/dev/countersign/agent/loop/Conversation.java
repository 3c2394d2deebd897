package dev.countersign.agent.loop;

import static java.util.stream.Collectors.joining;

import dev.countersign.action.TaskEvent;
import dev.countersign.action.TaskHaltedException;
import dev.countersign.action.TaskOutcome;
import dev.countersign.agent.ConversationEntry;
import dev.countersign.gateway.tool.TaskEventEmitter;
import dev.countersign.model.ChatMessage;
import dev.countersign.model.ChatRequest;
import dev.countersign.model.ChatResponse;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.OptionalInt;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The message history. It is append-only, so that each request is a cacheable prefix of the next,
 * until it exceeds the model's context. Compaction then replaces the oldest steps with a summary
 * and reports that in the timeline. The developer's messages and the rules are always retained.
 */
final class Conversation {
  private static final String OVERSIZED_RESULT =
      "[too long for your context; ask for a smaller part]";

  /** The share of the context used for the request; the remainder is reserved for the reply. */
  private static final double USABLE_SHARE = 0.8;

  /** The share of a request, without its fixed instructions and tools, that rules may take. */
  private static final double RULES_SHARE = 0.6;

  private static final double DEFAULT_BYTES_PER_TOKEN = 3;
  private static final long MAX_SUMMARY_BYTES = 16_000;

  /** Identifies the directory rule files that the history contains. */
  final Set<String> sentRuleFileKeys = new HashSet<>();

  private final List<ConversationEntry> turns = new ArrayList<>();
  private double bytesPerToken = DEFAULT_BYTES_PER_TOKEN;
  private long lastRequestBytes;
  private long learnedRequestLimit = Long.MAX_VALUE;
  private @Nullable ChatRequest previousTemplate;

  String getPinnedText() {
    return String.join("\n", getDeveloperMessages().reversed());
  }

  List<ConversationEntry> listEntries() {
    return List.copyOf(turns);
  }

  void replaceEntries(List<ConversationEntry> entries) {
    turns.clear();
    turns.addAll(entries);
    sentRuleFileKeys.clear();
  }

  void addMessage(ChatMessage message) {
    turns.add(new ConversationEntry(message, false));
  }

  void addPinnedMessage(String text) {
    turns.add(new ConversationEntry(new ChatMessage.User(text), true));
  }

  /**
   * Inserts {@code message} before the last one, since small models follow a request best when it
   * comes last.
   */
  void addBeforeLast(ChatMessage message) {
    turns.add(turns.size() - 1, new ConversationEntry(message, false));
  }

  /** Attaches {@code rules} to the last message, which must be an unsent tool result. */
  void attachRules(String rules) {
    turns.add(new ConversationEntry(turns.removeLast().message(), false, rules));
  }

  /** The developer's messages in chronological order, for {@link ProposalMode}. */
  List<String> getDeveloperMessages() {
    return turns.stream()
        .filter(ConversationEntry::pinned)
        .map(turn -> turn.message().text())
        .toList();
  }

  /** Updates the bytes-per-token estimate from the server's reported {@code usage}. */
  void calibrateTokenSize(ChatResponse.Usage usage) {
    bytesPerToken = Math.clamp((double) lastRequestBytes / usage.input(), 1.5, 4);
  }

  /** Lowers the request size limit after the server rejected the last request as too long. */
  void reduceRequestLimit() {
    learnedRequestLimit = lastRequestBytes * 2 / 3;
  }

  /** Returns the maximum request size in bytes. */
  long getRequestLimit(OptionalInt contextTokens) {
    return computeRequestLimit(contextTokens, bytesPerToken);
  }

  /**
   * Returns the byte limit for the root rules. It ignores {@link #calibrateTokenSize}, because a
   * limit that varies between requests would change the system prompt and invalidate the server's
   * cache.
   */
  long computeRootRulesLimit(OptionalInt contextTokens, long fixedBytes) {
    return (long)
        ((computeRequestLimit(contextTokens, DEFAULT_BYTES_PER_TOKEN) - fixedBytes) * RULES_SHARE);
  }

  /** Returns the byte limit for additional directory rules. */
  long computeDirectoryRulesLimit(OptionalInt contextTokens) {
    long templateBytes = previousTemplate == null ? 0 : previousTemplate.countBytes();
    return (long)
        ((getRequestLimit(contextTokens) - templateBytes - countRetainedBytes()) * RULES_SHARE);
  }

  private long computeRequestLimit(OptionalInt contextTokens, double tokenBytes) {
    return Math.min(
        learnedRequestLimit,
        contextTokens.isPresent()
            ? (long) (contextTokens.getAsInt() * USABLE_SHARE * tokenBytes)
            : Long.MAX_VALUE);
  }

  /** Returns {@code template} with the messages, compacted to fit {@code contextTokens}. */
  ChatRequest buildRequest(
      ChatRequest template, OptionalInt contextTokens, TaskEventEmitter timeline) {
    long availableBytes = getRequestLimit(contextTokens) - template.countBytes();
    boolean overflows = countTotalBytes() > availableBytes;
    if (overflows || !template.equals(previousTemplate)) {
      // A thinking signature covers the system prompt, the tools and all earlier messages.
      turns.replaceAll(turn ->
          turn.message() instanceof ChatMessage.Assistant assistant
              ? new ConversationEntry(assistant.withoutSignedThinking(), false)
              : turn);
    }
    if (overflows) {
      compactHistory(availableBytes, timeline);
    }
    List<ChatMessage> messages = new ArrayList<>();
    for (ConversationEntry turn : turns) {
      ChatMessage message =
          turn.rules().isEmpty()
              ? turn.message()
              : turn.message()
                  .withInput(turn.message().text() + "\n" + turn.rules(), turn.message().images());
      // Some chat templates reject consecutive user messages.
      if (message instanceof ChatMessage.User
          && !messages.isEmpty()
          && messages.getLast() instanceof ChatMessage.User) {
        ChatMessage previous = messages.removeLast();
        messages.add(
            new ChatMessage.User(
                previous.text() + "\n\n" + message.text(),
                Stream.concat(previous.images().stream(), message.images().stream()).toList()));
      } else {
        messages.add(message);
      }
    }
    previousTemplate = template;
    lastRequestBytes = template.countBytes() + countTotalBytes();
    return template.withMessages(messages);
  }

  private void compactHistory(long availableBytes, TaskEventEmitter timeline) {
    long stepBytes = availableBytes - countRetainedBytes();
    if (stepBytes < 0) {
      throw new TaskHaltedException(
          TaskOutcome.STOPPED,
          "The task and the project's rules exceed the model's context by %d bytes. Raise the context size, or shorten them."
              .formatted(-stepBytes));
    }
    long summaryLimit = Math.min(MAX_SUMMARY_BYTES, stepBytes / 5);
    // Each compaction invalidates the server's cache, so it frees at least half of the space.
    int endIndex = findCompactionEnd(stepBytes / 2 - summaryLimit);
    int droppedCount = summarizeTurns(endIndex, summaryLimit, timeline);
    int oversizedCount = replaceOversizedResults(availableBytes);
    if (countTotalBytes() > availableBytes) {
      droppedCount += summarizeTurns(turns.size(), summaryLimit, timeline);
    }
    timeline.emitNotice(
        "To fit the model's context, %d earlier messages were replaced by a summary and %d oversized results were dropped. The task, your messages and the rules are retained."
            .formatted(droppedCount, oversizedCount));
  }

  /**
   * Returns the index of the oldest reply from which the history takes at most {@code maxBytes}, or
   * else of the latest reply, or 0. Cutting at a reply keeps each call together with its result.
   */
  private int findCompactionEnd(long maxBytes) {
    int endIndex = 0;
    long suffixBytes = 0;
    for (int index = turns.size() - 1; index > 0; index--) {
      ConversationEntry turn = turns.get(index);
      suffixBytes += turn.pinned() ? 0 : turn.message().bytes();
      if (turn.message() instanceof ChatMessage.Assistant
          && (endIndex == 0 || suffixBytes <= maxBytes)) {
        endIndex = index;
      }
    }
    return endIndex;
  }

  /** Replaces the steps before {@code endIndex} with a summary and returns their message count. */
  private int summarizeTurns(int endIndex, long maxBytes, TaskEventEmitter timeline) {
    List<ConversationEntry> prefix = turns.subList(0, endIndex);
    List<ConversationEntry> droppedTurns = prefix.stream().filter(turn -> !turn.pinned()).toList();
    String summary =
        StepSummary.summarizeMessages(
            droppedTurns.stream().map(ConversationEntry::message).toList(), maxBytes);
    String rules = droppedTurns.stream().map(ConversationEntry::rules).collect(joining());
    prefix.removeIf(turn -> !turn.pinned());
    if (!summary.isEmpty() || !rules.isEmpty()) {
      prefix.add(new ConversationEntry(new ChatMessage.User(summary), false, rules));
    }
    if (!summary.isEmpty()) {
      int step = timeline.beginStep("context", "summary of earlier steps");
      timeline.emitOutput(step, summary);
      timeline.endStep(step, TaskEvent.Status.DONE, droppedTurns.size() + " messages");
    }
    return droppedTurns.size();
  }

  /** Replaces the largest results until the history fits, and returns their count. */
  private int replaceOversizedResults(long availableBytes) {
    List<Integer> indexes =
        IntStream.range(0, turns.size())
            .filter(index -> !turns.get(index).pinned())
            .filter(index -> !(turns.get(index).message() instanceof ChatMessage.Assistant))
            .boxed()
            .sorted(Comparator.comparingLong(index -> -turns.get(index).message().bytes()))
            .toList();
    // If the latest reply itself is too large, the caller summarises it with its true results.
    long minimumBytes =
        countTotalBytes()
            - indexes.stream()
                .mapToLong(index ->
                    Math.max(0, turns.get(index).message().bytes() - OVERSIZED_RESULT.length()))
                .sum();
    int replacedCount = 0;
    while (minimumBytes <= availableBytes && countTotalBytes() > availableBytes) {
      int index = indexes.get(replacedCount++);
      ConversationEntry turn = turns.get(index);
      turns.set(
          index,
          new ConversationEntry(
              turn.message().withInput(OVERSIZED_RESULT, List.of()), false, turn.rules()));
    }
    return replacedCount;
  }

  /** Returns the size of the content that compaction never removes. */
  private long countRetainedBytes() {
    return turns.stream()
        .mapToLong(
            turn -> turn.pinned() ? turn.countBytes() : ChatMessage.countUtf8Bytes(turn.rules()))
        .sum();
  }

  private long countTotalBytes() {
    return turns.stream().mapToLong(ConversationEntry::countBytes).sum();
  }
}
