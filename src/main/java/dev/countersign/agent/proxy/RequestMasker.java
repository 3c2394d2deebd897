package dev.countersign.agent.proxy;

import dev.countersign.model.ChatMessage;
import dev.countersign.secrets.SecretRedactor;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;
import tools.jackson.databind.node.StringNode;

/** Masks the secrets in one request body, and estimates its input tokens. */
final class RequestMasker {
  /** The provider rejects a request in which its signed reasoning was altered. */
  private static final Set<String> SIGNED_BLOCK_TYPES =
      Set.of("thinking", "redacted_thinking", "reasoning.encrypted");

  private static final Set<String> OPAQUE_PROPERTIES =
      Set.of("thoughtSignature", "thought_signature", "encrypted_content");

  private static final Pattern BASE64 =
      Pattern.compile("(?:data:[\\w/+.-]++;base64,)?+[A-Za-z0-9+/]++=*+");

  /** Denser than code or prose in any common tokenizer. */
  private static final int BYTES_PER_TOKEN = 2;

  /** Providers scale an image down, so its cost does not grow with its size. */
  private static final int MAX_IMAGE_TOKENS = 5_000;

  private final SecretRedactor redactor;
  private long tokenCount;

  RequestMasker(SecretRedactor redactor) {
    this.redactor = redactor;
  }

  long getEstimatedTokens() {
    return tokenCount;
  }

  /** Returns {@code node} with each string masked. Containers are modified in place. */
  JsonNode maskNode(JsonNode node) {
    switch (node) {
      case StringNode _ -> {
        countText(node.asString(""));
        return StringNode.valueOf(redactor.redactText(node.asString("")));
      }
      case ArrayNode array -> {
        for (int index = 0; index < array.size(); index++) {
          array.set(index, maskNode(array.get(index)));
        }
      }
      case ObjectNode object when isSignedBlock(object) -> countText(object.toString());
      case ObjectNode object ->
          List.copyOf(object.propertyNames()).forEach(name -> maskProperty(object, name));
      default -> {}
    }
    return node;
  }

  private static boolean isSignedBlock(ObjectNode object) {
    return SIGNED_BLOCK_TYPES.contains(object.path("type").asString(""));
  }

  private void maskProperty(ObjectNode object, String name) {
    countText(name);
    String value = object.path(name).asString("");
    String mediaType =
        switch (name) {
          case "data" ->
              object.path("media_type").asString("") + object.path("mimeType").asString("");
          case "url", "image_url" -> value.startsWith("data:image/") ? "image/" : "";
          case "file_data" -> value.startsWith("data:application/pdf;") ? "application/pdf" : "";
          default -> "";
        };
    if (OPAQUE_PROPERTIES.contains(name) && object.path(name).isString()) {
      countText(value);
    } else if (!mediaType.isEmpty()
        && !mediaType.startsWith("text/")
        && BASE64.matcher(value).matches()) {
      tokenCount +=
          mediaType.startsWith("image/") ? MAX_IMAGE_TOKENS : value.length() / BYTES_PER_TOKEN;
    } else {
      object.set(name, maskNode(object.path(name)));
    }
  }

  private void countText(String text) {
    tokenCount += 1 + ChatMessage.countUtf8Bytes(text) / BYTES_PER_TOKEN;
  }
}
