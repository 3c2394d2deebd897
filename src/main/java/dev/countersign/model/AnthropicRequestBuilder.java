package dev.countersign.model;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.countersign.action.ImageAttachment;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.List;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Builds one Messages request. A thinking block is valid only after the exact prefix that produced
 * it, so the builder maintains a chained digest of the prefix and omits blocks that do not match.
 */
final class AnthropicRequestBuilder {
  private final ObjectNode request = ModelHttpClient.JSON.createObjectNode();
  private final ArrayNode messages;
  private final MessageDigest sha256;
  private byte[] prefixDigest = new byte[0];

  AnthropicRequestBuilder(String model, ChatRequest prompt) {
    try {
      sha256 = MessageDigest.getInstance("SHA-256");
    } catch (NoSuchAlgorithmException e) {
      throw new AssertionError(e);
    }
    request.put("model", model).put("stream", true).put("system", prompt.system());
    for (ChatRequest.ToolSpec tool : prompt.tools()) {
      request
          .withArrayProperty("tools")
          .addObject()
          .put("name", tool.name())
          .put("description", tool.description())
          .set("input_schema", tool.parameters());
    }
    updateDigest(request.toString());
    messages = request.putArray("messages");
    for (ChatMessage message : prompt.messages()) {
      switch (message) {
        case ChatMessage.User user -> {
          user.images().forEach(image -> addBlock("user", createImageBlock(image)));
          addText("user", user.text());
        }
        case ChatMessage.Assistant assistant -> addAssistant(assistant);
        case ChatMessage.ToolOutput toolOutput -> addBlock("user", createResultBlock(toolOutput));
      }
    }
  }

  ObjectNode getRequest() {
    return request;
  }

  /** The digest of the model, the system prompt, the tools and all blocks added so far. */
  String getPrefixDigest() {
    return HexFormat.of().formatHex(prefixDigest);
  }

  /** Ids that another provider generated may contain characters that this protocol rejects. */
  static String sanitizeId(ChatMessage.ModelToolCall call) {
    return call.id().replaceAll("[^a-zA-Z0-9_-]", "_");
  }

  private void addAssistant(ChatMessage.Assistant assistant) {
    String digest = getPrefixDigest();
    List<ReplayItem> items =
        assistant.selectReplayItems(Protocol.ANTHROPIC_MESSAGES).stream()
            .filter(item -> item.prefixDigest().isEmpty() || item.prefixDigest().equals(digest))
            .toList();
    boolean isBlank = assistant.text().isBlank() && assistant.calls().isEmpty();
    items.stream()
        .filter(item -> !isBlank || item.kind() != ReplayItem.Kind.CONTENT)
        .forEach(item -> addBlock("assistant", item.value()));
    if (!isBlank && items.stream().anyMatch(item -> item.kind() == ReplayItem.Kind.CONTENT)) {
      return;
    }
    if (isBlank || !assistant.text().isBlank()) {
      addText("assistant", assistant.text());
    }
    for (ChatMessage.ModelToolCall call : assistant.calls()) {
      addBlock(
          "assistant",
          createBlock("tool_use")
              .put("id", sanitizeId(call))
              .put("name", call.name())
              .set("input", call.getReplayableArguments()));
    }
  }

  private void addText(String role, String text) {
    addBlock(role, createBlock("text").put("text", text.isBlank() ? "(nothing)" : text));
  }

  /** Merges consecutive blocks of one role: all results of a reply must lead the next message. */
  private void addBlock(String role, JsonNode block) {
    ObjectNode message =
        messages.path(messages.size() - 1) instanceof ObjectNode last
                && last.path("role").asString("").equals(role)
            ? last
            : messages.addObject().put("role", role);
    message.withArrayProperty("content").add(block);
    updateDigest(role + block);
  }

  private void updateDigest(String text) {
    sha256.update(prefixDigest);
    prefixDigest = sha256.digest(text.getBytes(UTF_8));
  }

  private static ObjectNode createBlock(String type) {
    return ModelHttpClient.JSON.createObjectNode().put("type", type);
  }

  private static ObjectNode createResultBlock(ChatMessage.ToolOutput toolOutput) {
    ObjectNode block =
        createBlock("tool_result")
            .put("tool_use_id", sanitizeId(toolOutput.call()))
            .put("content", toolOutput.text());
    // The server accepts only text in a failed result.
    if (!toolOutput.images().isEmpty() && !toolOutput.failed()) {
      ArrayNode content = block.putArray("content");
      if (!toolOutput.text().isBlank()) {
        content.add(createBlock("text").put("text", toolOutput.text()));
      }
      toolOutput.images().forEach(image -> content.add(createImageBlock(image)));
    }
    return block.put("is_error", toolOutput.failed());
  }

  private static ObjectNode createImageBlock(ImageAttachment image) {
    ObjectNode block = createBlock("image");
    block.set(
        "source",
        createBlock("base64").put("media_type", image.mediaType()).put("data", image.data()));
    return block;
  }
}
