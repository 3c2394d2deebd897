package dev.countersign.agent.proposal;

import dev.countersign.action.ActionEvent;
import dev.countersign.action.InvalidProposalException;
import dev.countersign.action.SessionEvent;
import dev.countersign.action.TaskHaltedException;
import dev.countersign.action.TaskOutcome;
import dev.countersign.model.ChatRequest;
import dev.countersign.model.ChatResponse;
import dev.countersign.model.ModelException;
import dev.countersign.task.AgentDriver;

/** Sends the requests of one proposal, records the replies, and limits the rejected ones. */
public final class ProposalClient {
  private static final int MAX_REJECTIONS = 6;
  private static final int BASE_OUTPUT_TOKENS = 768;
  private static final int MAX_OUTPUT_TOKENS = 8_192;
  private static final double RETRY_TEMPERATURE = 0.6;

  /** The connection to the model. */
  public interface Transport {
    ChatResponse sendPrompt(ChatRequest prompt) throws ModelException, InterruptedException;
  }

  private final Transport transport;
  private final AgentDriver.DriverContext context;
  private int rejectionCount;
  private int extraOutputTokens = BASE_OUTPUT_TOKENS;

  public ProposalClient(Transport transport, AgentDriver.DriverContext context) {
    this.transport = transport;
    this.context = context;
  }

  /**
   * @param copiedCharacters the length of the text that the reply is expected to repeat
   * @param sampled if true, the temperature is above 0, so that a retry can give another reply
   */
  ChatResponse sendPrompt(ChatRequest prompt, int copiedCharacters, boolean sampled)
      throws ModelException, InterruptedException {
    ChatResponse reply =
        transport.sendPrompt(
            prompt
                .withOutputLimit(extraOutputTokens + copiedCharacters / 2)
                .withTemperature(sampled ? RETRY_TEMPERATURE : 0));
    String text = reply.message().text();
    if (!text.isBlank()) {
      context.historyWriter().record(new SessionEvent.Replied(text));
    }
    return reply;
  }

  /** Returns the text of {@code reply}. A truncated one is rejected, and raises the limit. */
  String requireCompleteText(ChatResponse reply) {
    if (reply.truncated()) {
      // Reasoning counts against the limit, and has no visible text.
      int factor = ReplyText.stripThinking(reply.message().text()).isBlank() ? 8 : 2;
      extraOutputTokens = Math.min(MAX_OUTPUT_TOKENS, extraOutputTokens * factor);
      throw new InvalidProposalException("The reply exceeded the output limit. Keep it shorter.");
    }
    return reply.message().text();
  }

  /** Reports a rejected reply, and stops the task after too many. */
  public void recordRejection(String reason) {
    context.eventEmitter().emitNotice("Sent back to the model: " + reason);
    context.historyWriter().record(ActionEvent.Completed.ofRejectedReply(reason));
    if (++rejectionCount >= MAX_REJECTIONS) {
      throw new TaskHaltedException(
          TaskOutcome.STOPPED,
          "The model keeps sending replies that cannot be used. Reply with a hint, or choose a more capable model.");
    }
  }
}
