package dev.countersign.model;

import java.util.List;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * One request.
 *
 * @param replySchema the JSON Schema to hold the reply to, where the server can
 * @param maxOutputTokens the output limit; the model's own limit applies if it is lower or this is
 *     empty
 * @param temperature omitted where the protocol or the model lacks the parameter
 */
public record ChatRequest(
    String system,
    List<ChatMessage> messages,
    List<ToolSpec> tools,
    @Nullable JsonNode replySchema,
    OptionalInt maxOutputTokens,
    OptionalDouble temperature) {

  /** A request with no messages yet. */
  public ChatRequest(String system, List<ToolSpec> tools, @Nullable JsonNode replySchema) {
    this(system, List.of(), tools, replySchema, OptionalInt.empty(), OptionalDouble.empty());
  }

  public ChatRequest withMessages(List<ChatMessage> newMessages) {
    return new ChatRequest(
        system, List.copyOf(newMessages), tools, replySchema, maxOutputTokens, temperature);
  }

  /** Lowers the output limit to {@code outputTokens}. A lower existing limit is retained. */
  public ChatRequest withOutputLimit(int outputTokens) {
    int limit = Math.min(outputTokens, maxOutputTokens.orElse(outputTokens));
    return new ChatRequest(
        system, messages, tools, replySchema, OptionalInt.of(limit), temperature);
  }

  public ChatRequest withTemperature(double value) {
    return new ChatRequest(
        system, messages, tools, replySchema, maxOutputTokens, OptionalDouble.of(value));
  }

  /** A tool declaration, with the JSON Schema of its arguments. */
  public record ToolSpec(String name, String description, JsonNode parameters, long bytes) {
    public ToolSpec(String name, String description, JsonNode parameters) {
      this(
          name,
          description,
          parameters,
          ChatMessage.countUtf8Bytes(name + description + parameters));
    }
  }

  /** Returns the size in UTF-8 bytes, from which the token count is estimated. */
  public long countBytes() {
    return ChatMessage.countUtf8Bytes(system)
        + tools.stream().mapToLong(ToolSpec::bytes).sum()
        + messages.stream().mapToLong(ChatMessage::bytes).sum();
  }
}
