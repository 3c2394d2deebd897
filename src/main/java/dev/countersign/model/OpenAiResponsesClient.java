package dev.countersign.model;

import dev.countersign.model.ChatResponseBuilder.StopReason;
import java.util.ArrayList;
import java.util.List;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;
import tools.jackson.databind.node.StringNode;

/** One exchange in OpenAI's Responses protocol. The server stores nothing between requests. */
final class OpenAiResponsesClient {
  private final ModelHttpClient httpClient;
  private final String authority;
  private final ChatResponseBuilder responseBuilder;
  private final List<ReplayItem> items = new ArrayList<>();
  private final StringBuilder refusal = new StringBuilder();

  /** The length of the response text when the last output item was completed. */
  private int completedTextLength;

  OpenAiResponsesClient(
      ModelHttpClient httpClient, String authority, ChatResponseBuilder responseBuilder) {
    this.httpClient = httpClient;
    this.authority = authority;
    this.responseBuilder = responseBuilder;
  }

  static ObjectNode buildRequest(String model, ChatRequest prompt, int maxOutputTokens) {
    ObjectNode request =
        ModelHttpClient.JSON
            .createObjectNode()
            .put("model", model)
            .put("stream", true)
            .put("store", false)
            .put("instructions", prompt.system())
            .put("max_output_tokens", maxOutputTokens);
    request.putArray("include").add("reasoning.encrypted_content");
    for (ChatRequest.ToolSpec tool : prompt.tools()) {
      // Strict mode is the default, and would make every optional argument required.
      request
          .withArrayProperty("tools")
          .addObject()
          .put("type", "function")
          .put("name", tool.name())
          .put("description", tool.description())
          .put("strict", false)
          .set("parameters", tool.parameters());
    }
    if (prompt.replySchema() != null) {
      request
          .putObject("text")
          .putObject("format")
          .put("type", "json_schema")
          .put("name", "change")
          .put("strict", true)
          .set("schema", prompt.replySchema());
    }
    ArrayNode input = request.putArray("input");
    for (ChatMessage message : prompt.messages()) {
      switch (message) {
        case ChatMessage.User user ->
            input.addObject().put("role", "user").set("content", createContent(user));
        case ChatMessage.Assistant assistant -> addAssistant(input, assistant);
        case ChatMessage.ToolOutput toolOutput ->
            input
                .addObject()
                .put("type", "function_call_output")
                .put("call_id", toolOutput.call().id())
                .set("output", createContent(toolOutput));
      }
    }
    return request;
  }

  private static JsonNode createContent(ChatMessage message) {
    if (message.images().isEmpty()) {
      return StringNode.valueOf(message.text());
    }
    ArrayNode parts = ModelHttpClient.JSON.createArrayNode();
    parts.addObject().put("type", "input_text").put("text", message.text());
    message
        .images()
        .forEach(image ->
            parts
                .addObject()
                .put("type", "input_image")
                .put("image_url", image.formatDataUrl())
                .put("detail", "auto"));
    return parts;
  }

  /** A reasoning item is valid only together with the items that followed it. */
  private static void addAssistant(ArrayNode input, ChatMessage.Assistant assistant) {
    List<ReplayItem> replayItems = assistant.selectReplayItems(Protocol.OPENAI_RESPONSES);
    if (replayItems.stream().anyMatch(item -> item.kind() == ReplayItem.Kind.CONTENT)) {
      replayItems.forEach(item -> input.add(item.value()));
      return;
    }
    if (!assistant.text().isEmpty()) {
      input.addObject().put("role", "assistant").put("content", assistant.text());
    }
    for (ChatMessage.ModelToolCall call : assistant.calls()) {
      input
          .addObject()
          .put("type", "function_call")
          .put("call_id", call.id())
          .put("name", call.name())
          .put("arguments", call.getReplayableText());
    }
  }

  ChatResponse sendRequest(ObjectNode request) throws ModelException, InterruptedException {
    responseBuilder.streamResponse(httpClient, "/responses", request, this::handleEvent);
    if (!refusal.isEmpty()) {
      responseBuilder.setStopReason(StopReason.REFUSAL, refusal.toString());
    }
    return responseBuilder.buildResponse(items);
  }

  private boolean handleEvent(JsonNode event) throws ModelException {
    JsonNode response = event.path("response");
    switch (event.path("type").asString("")) {
      case "response.output_item.added" -> responseBuilder.markOutput();
      case "response.output_text.delta" -> responseBuilder.appendText(event.path("delta"));
      case "response.refusal.delta" -> refusal.append(event.path("delta").asString(""));
      case "response.output_item.done" -> addItem(event.path("item"));
      case "response.completed" -> {
        if (items.isEmpty()) {
          response.path("output").forEach(this::addItem);
        }
        responseBuilder.setStopReason(StopReason.COMPLETE, "");
        return true;
      }
      case "response.incomplete" -> {
        String reason = response.at("/incomplete_details/reason").asString("incomplete");
        responseBuilder.setStopReason(
            switch (reason) {
              case "max_output_tokens" -> StopReason.OUTPUT_LIMIT;
              case "content_filter" -> StopReason.REFUSAL;
              default -> StopReason.ABANDONED;
            },
            reason);
        return true;
      }
      case "response.failed" ->
          // The rest of the response echoes the prompt, which must not affect the classification.
          throw ErrorClassifier.classifyEvent(
              authority,
              ModelHttpClient.JSON.createObjectNode().set("error", response.get("error")));
      default -> {}
    }
    return false;
  }

  private void addItem(JsonNode value) {
    if (!(value instanceof ObjectNode item)) {
      return;
    }
    String type = item.path("type").asString("");
    if (type.equals("function_call")) {
      ChatResponseBuilder.ToolCallBuilder callBuilder = responseBuilder.addCall();
      callBuilder.id = item.path("call_id").asString("");
      callBuilder.name = item.path("name").asString("");
      callBuilder.appendArguments(item.path("arguments"));
      ChatMessage.ModelToolCall call = callBuilder.buildCall();
      item.put("call_id", call.id()).put("arguments", call.getReplayableText());
    } else if (type.equals("message")) {
      boolean wasStreamed =
          responseBuilder.getTextLength() > completedTextLength || !refusal.isEmpty();
      for (JsonNode part : wasStreamed ? List.<JsonNode>of() : item.path("content")) {
        responseBuilder.appendText(part.path("text"));
        refusal.append(part.path("refusal").asString(""));
      }
      completedTextLength = responseBuilder.getTextLength();
    }
    items.add(
        new ReplayItem(
            Protocol.OPENAI_RESPONSES,
            type.equals("reasoning") ? ReplayItem.Kind.REASONING : ReplayItem.Kind.CONTENT,
            item));
  }
}
