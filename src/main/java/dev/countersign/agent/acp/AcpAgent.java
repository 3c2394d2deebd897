package dev.countersign.agent.acp;

import static java.util.Objects.requireNonNull;

import dev.countersign.agent.Agent;
import dev.countersign.agent.ConversationEntry;
import dev.countersign.agent.context.AttachmentLoader;
import dev.countersign.gateway.external.AgentHomeDirectory;
import dev.countersign.gateway.tool.TaskContext;
import dev.countersign.model.ChatMessage;
import dev.countersign.platform.HostEnvironment;
import dev.countersign.store.spend.SpendLedger;
import dev.countersign.task.AgentDriver;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import org.apache.commons.lang3.StringUtils;

/**
 * An external ACP agent and its conversation, which persist across tasks. Only {@link #addSteering}
 * is thread-safe.
 */
public final class AcpAgent implements Agent {
  private static final int MAX_TRANSCRIPT_LENGTH = 24_000;
  private static final int MAX_EXCERPT_LENGTH = 600;

  final AcpAgentPreset preset;
  final List<String> command;
  final SpendLedger ledger;
  final AgentHomeDirectory home;

  /** Notices to prepend to the next prompt. */
  final List<String> pendingNotices = new ArrayList<>();

  /** The session that the next process resumes, or an empty string. */
  String sessionId = "";

  /** The session's last reported cumulative cost. */
  double lastReportedCost;

  /** Whether the last handshake declared the image prompt capability. */
  boolean acceptsImages;

  private final AtomicReference<String> pendingSteering = new AtomicReference<>("");
  private final List<String> transcript = new ArrayList<>();

  public AcpAgent(
      AcpAgentPreset preset,
      List<String> command,
      HostEnvironment hostEnvironment,
      SpendLedger ledger) {
    this.preset = preset;
    this.command = command;
    this.ledger = ledger;
    this.home = new AgentHomeDirectory(hostEnvironment);
  }

  @Override
  public String getName() {
    return preset.name();
  }

  @Override
  public void addHistory(String historySummary) {
    transcript.add(historySummary);
  }

  @Override
  public List<ConversationEntry> exportConversation() {
    return IntStream.range(0, transcript.size())
        .mapToObj(
            index -> new ConversationEntry(new ChatMessage.User(transcript.get(index)), index == 0))
        .toList();
  }

  /** The protocol cannot rewind a session, so the next turn starts one from the transcript. */
  @Override
  public void importConversation(List<ConversationEntry> entries) {
    sessionId = "";
    pendingNotices.clear();
    transcript.clear();
    boolean hasPinnedEntry = entries.stream().anyMatch(ConversationEntry::pinned);
    entries.stream()
        .dropWhile(entry -> hasPinnedEntry && !entry.pinned())
        .map(entry -> formatMessage(entry.message()))
        .filter(text -> !text.isEmpty())
        .forEach(transcript::add);
  }

  private static String formatMessage(ChatMessage message) {
    return switch (message) {
      case ChatMessage.User _ -> message.text();
      case ChatMessage.Assistant _ -> message.text().isBlank() ? "" : "You said: " + message.text();
      case ChatMessage.ToolOutput output ->
          "You called %s %s, with the result: %s"
              .formatted(
                  output.call().name(),
                  StringUtils.abbreviate(output.call().arguments(), MAX_EXCERPT_LENGTH),
                  StringUtils.abbreviate(output.text(), MAX_EXCERPT_LENGTH));
    };
  }

  /** Returns the transcript for a new session. Truncation always retains the first entry. */
  String formatTranscript() {
    while (transcript.size() > 2
        && transcript.stream().mapToInt(String::length).sum() > MAX_TRANSCRIPT_LENGTH) {
      transcript.remove(1);
    }
    return transcript.isEmpty()
        ? ""
        : "Earlier in this conversation:\n" + String.join("\n", transcript) + "\n\nNow:\n";
  }

  @Override
  public void addSteering(String text) {
    pendingSteering.updateAndGet(previousText -> (previousText + "\n" + text).strip());
  }

  boolean hasPendingSteering() {
    return !requireNonNull(pendingSteering.get()).isEmpty();
  }

  @Override
  public Optional<String> pollSteering() {
    return Optional.ofNullable(pendingSteering.getAndSet("")).filter(message -> !message.isEmpty());
  }

  @Override
  public AgentDriver createDriver(TaskContext taskContext, PriceProvider prices) {
    return new AcpDriver(
        this,
        taskContext.workspace().getRoot(),
        taskContext.host(),
        taskContext.redactor(),
        prices,
        new AcpAttachments(AttachmentLoader.of(taskContext)));
  }

  @Override
  public void close() throws IOException {
    home.close();
  }
}
