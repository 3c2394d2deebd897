package dev.countersign.app.session;

import dev.countersign.agent.Agent;
import dev.countersign.agent.ConversationLog;
import dev.countersign.platform.DataDirectory;
import dev.countersign.secrets.SecretRedactor;
import dev.countersign.workspace.stage.CheckpointLog;
import dev.countersign.workspace.stage.Stage;
import java.io.IOException;
import java.util.Optional;

/** Connects an agent's conversation to its log and to the checkpoints of one stage. */
final class SessionConversation implements CheckpointLog.ConversationTracker {
  private final ConversationLog log;
  private final SecretRedactor redactor;
  private Optional<Agent> agent = Optional.empty();
  private int position;

  private SessionConversation(ConversationLog log, SecretRedactor redactor, int position) {
    this.log = log;
    this.redactor = redactor;
    this.position = position;
  }

  /** Opens the conversation of {@code stage}, and records what a crash left unrecorded. */
  static SessionConversation openConversation(
      Stage stage, DataDirectory data, SecretRedactor redactor) throws IOException {
    var log =
        new ConversationLog(data.getConversationsDirectory(), stage.getId(), redactor::redactText);
    int checkpointPosition = stage.getCheckpoints().getConversationPosition();
    var conversation =
        new SessionConversation(
            log,
            redactor,
            Math.max(
                log.findLatestPosition(),
                log.containsPosition(checkpointPosition) ? checkpointPosition : -1));
    stage.getCheckpoints().setConversation(conversation);
    stage.getCheckpoints().recordUnfinishedStep();
    return conversation;
  }

  /** Passes the stored conversation to {@code newAgent}, and returns whether there was one. */
  boolean attachAgent(Agent newAgent) {
    agent = Optional.of(newAgent);
    if (position >= 0) {
      restorePosition(position);
    }
    return position >= 0;
  }

  void restorePosition(int newPosition) {
    position = newPosition;
    agent.ifPresent(
        attached -> attached.importConversation(log.loadEntries(position, attached.getName())));
  }

  ConversationLog getLog() {
    return log;
  }

  @Override
  public int saveConversation() throws IOException {
    if (agent.isPresent()) {
      position = log.saveEntries(agent.get().exportConversation(), agent.get().getName());
    }
    return position;
  }

  @Override
  public String redactText(String text) {
    return redactor.redactText(text);
  }
}
