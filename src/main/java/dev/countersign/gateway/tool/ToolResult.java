package dev.countersign.gateway.tool;

import dev.countersign.action.ImageAttachment;
import dev.countersign.action.TaskEvent;
import java.util.List;

/**
 * The result of a proposal.
 *
 * @param text for the agent
 * @param summary for task events and the history
 * @param confidential if true, {@code text} may contain a secret and is not stored in the history
 * @param images for the agent, after {@code text}
 */
public record ToolResult(
    TaskEvent.Status status,
    String text,
    String summary,
    boolean confidential,
    List<ImageAttachment> images) {
  public ToolResult(TaskEvent.Status status, String text, String summary, boolean confidential) {
    this(status, text, summary, confidential, List.of());
  }

  public ToolResult(TaskEvent.Status status, String text, String summary) {
    this(status, text, summary, false);
  }

  public static ToolResult ofSuccess(String text, String summary) {
    return new ToolResult(TaskEvent.Status.DONE, text, summary);
  }

  public static ToolResult ofFailure(String errorMessage) {
    return new ToolResult(TaskEvent.Status.FAILED, errorMessage, errorMessage);
  }

  public static ToolResult ofRefusal(String reason) {
    return new ToolResult(TaskEvent.Status.REFUSED, reason, reason);
  }

  public ToolResult withImages(List<ImageAttachment> newImages) {
    return new ToolResult(status, text, summary, confidential, List.copyOf(newImages));
  }
}
