package dev.countersign.agent;

import dev.countersign.model.ChatMessage;

/**
 * One entry of a conversation.
 *
 * @param pinned whether it is a user message, which compaction retains
 * @param rules directory rules that are sent after the message's text and survive compaction
 */
public record ConversationEntry(ChatMessage message, boolean pinned, String rules) {
  /** The line breaks that join a turn to its rules and to an adjacent user message. */
  private static final int SEPARATOR_BYTES = 3;

  public ConversationEntry(ChatMessage message, boolean pinned) {
    this(message, pinned, "");
  }

  public long countBytes() {
    return message.bytes() + ChatMessage.countUtf8Bytes(rules) + SEPARATOR_BYTES;
  }
}
