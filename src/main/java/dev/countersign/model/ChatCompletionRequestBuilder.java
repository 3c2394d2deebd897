package dev.countersign.model;

import java.util.function.BiConsumer;
import java.util.function.Function;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** Builds the request fields that the OpenAI and Ollama chat protocols share. */
final class ChatCompletionRequestBuilder {
  private ChatCompletionRequestBuilder() {}

  /**
   * Builds a request.
   *
   * @param argumentRenderer renders a tool call's arguments
   * @param messageCustomizer adds provider-specific fields to each message
   */
  static ObjectNode buildRequest(
      String model,
      ChatRequest prompt,
      Function<ChatMessage.ModelToolCall, JsonNode> argumentRenderer,
      BiConsumer<ChatMessage, ObjectNode> messageCustomizer) {
    ObjectNode request =
        ModelHttpClient.JSON.createObjectNode().put("model", model).put("stream", true);
    ArrayNode messages = request.putArray("messages");
    messages.addObject().put("role", "system").put("content", prompt.system());
    for (ChatMessage message : prompt.messages()) {
      ObjectNode entry = messages.addObject().put("content", message.text());
      switch (message) {
        case ChatMessage.User _ -> entry.put("role", "user");
        case ChatMessage.ToolOutput toolOutput ->
            entry.put("role", "tool").put("tool_call_id", toolOutput.call().id());
        case ChatMessage.Assistant assistant -> {
          entry.put("role", "assistant");
          assistant
              .calls()
              .forEach(call ->
                  entry
                      .withArrayProperty("tool_calls")
                      .addObject()
                      .put("id", call.id())
                      .put("type", "function")
                      .putObject("function")
                      .put("name", call.name())
                      .set("arguments", argumentRenderer.apply(call)));
        }
      }
      messageCustomizer.accept(message, entry);
    }
    prompt
        .tools()
        .forEach(tool ->
            request
                .withArrayProperty("tools")
                .addObject()
                .put("type", "function")
                .putObject("function")
                .put("name", tool.name())
                .put("description", tool.description())
                .set("parameters", tool.parameters()));
    return request;
  }
}
