package dev.countersign.agent.acp;

import static java.util.stream.Collectors.joining;

import dev.countersign.action.SessionEvent;
import dev.countersign.action.TaskEvent;
import dev.countersign.task.AgentDriver;
import tools.jackson.databind.JsonNode;

/** Records an agent's messages and plans in the timeline and the history. */
final class AcpMessageRecorder {
  private static final int MAX_MESSAGE_LENGTH = 64_000;

  private final AcpAgent agent;
  private final AgentDriver.DriverContext context;
  private final StringBuilder messageBuffer = new StringBuilder();
  private String lastMessage = "";
  private String messageId = "";
  private String plan = "";

  AcpMessageRecorder(AcpAgent agent, AgentDriver.DriverContext context) {
    this.agent = agent;
    this.context = context;
  }

  String getLastMessage() {
    return lastMessage;
  }

  /** A {@code chunkMessageId} that differs from the previous one starts a new message. */
  void appendChunk(String chunkMessageId, String text) {
    if (!chunkMessageId.isEmpty() && !chunkMessageId.equals(messageId)) {
      if (!messageBuffer.isEmpty()) {
        context.eventEmitter().emitReplyChunk("\n\n");
        flushMessage();
      }
      messageId = chunkMessageId;
    }
    messageBuffer.append(messageBuffer.length() < MAX_MESSAGE_LENGTH ? text : "");
    context.eventEmitter().emitReplyChunk(text);
  }

  void showPlan(JsonNode entries) {
    String updatedPlan =
        entries
            .valueStream()
            .map(entry ->
                switch (entry.path("status").asString("")) {
                      case "completed" -> "\n[x] ";
                      case "in_progress" -> "\n[>] ";
                      default -> "\n[ ] ";
                    }
                    + entry.path("content").asString(""))
            .collect(joining());
    if (!updatedPlan.isEmpty() && !updatedPlan.equals(plan)) {
      plan = updatedPlan;
      flushMessage();
      // Emitted as a step so that the agent's text cannot be mistaken for a Countersign notice.
      int step = context.eventEmitter().beginStep("plan", updatedPlan.strip());
      long completedCount =
          entries.findValuesAsString("status").stream().filter("completed"::equals).count();
      context
          .eventEmitter()
          .endStep(step, TaskEvent.Status.DONE, completedCount + " of " + entries.size() + " done");
    }
  }

  void flushMessage() {
    context.eventEmitter().flushReply();
    String text = messageBuffer.toString().strip();
    messageBuffer.setLength(0);
    if (!text.isEmpty()) {
      lastMessage = text;
      agent.addHistory("You said: " + text);
      context.historyWriter().record(new SessionEvent.Replied(text));
    }
  }
}
