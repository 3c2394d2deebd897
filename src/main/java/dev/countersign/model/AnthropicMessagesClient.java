package dev.countersign.model;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.countersign.model.ChatResponseBuilder.StopReason;
import java.net.URI;
import java.net.URLEncoder;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Anthropic's Messages protocol, with automatic prompt caching. It has no temperature. */
final class AnthropicMessagesClient extends HttpChatModel {
  private static final List<String> STREAMED_FIELDS = List.of("text", "thinking", "signature");

  /** A content block whose {@link #STREAMED_FIELDS} are still arriving. */
  private record BlockBuilder(ObjectNode block, Map<String, StringBuilder> fields) {
    void appendFields(JsonNode delta) {
      for (String field : STREAMED_FIELDS) {
        if (delta.path(field).isString()) {
          fields
              .computeIfAbsent(field, _ -> new StringBuilder())
              .append(delta.get(field).asString(""));
        }
      }
    }
  }

  private boolean supportsAutomaticCaching = true;

  AnthropicMessagesClient(URI server, String name, ModelHttpClient httpClient) {
    super(server, name, httpClient);
  }

  @Override
  public ModelInfo fetchInfo() throws ModelException, InterruptedException {
    ModelInfo catalogInfo = super.fetchInfo();
    try {
      JsonNode info = httpClient.requestJson("/v1/models/" + URLEncoder.encode(name, UTF_8), null);
      setAcceptsImages(info.at("/capabilities/image_input/supported").asBoolean(acceptsImages()));
      OptionalInt contextTokens =
          applyLimits(info.path("max_input_tokens").asInt(0), info.path("max_tokens").asInt(0));
      return contextTokens.isPresent()
          ? new ModelInfo(contextTokens, catalogInfo.forwardedTo())
          : catalogInfo;
    } catch (ModelException e) {
      // Gateways lack this endpoint. Any other failure recurs in the first chat request.
      return catalogInfo;
    }
  }

  @Override
  Protocol getProtocol() {
    return Protocol.ANTHROPIC_MESSAGES;
  }

  @Override
  ChatResponse sendPrompt(
      ChatRequest prompt, int maxOutputTokens, ChatResponseBuilder responseBuilder)
      throws ModelException, InterruptedException {
    var builder = new AnthropicRequestBuilder(name, prompt);
    ObjectNode request = builder.getRequest().put("max_tokens", maxOutputTokens);
    ObjectNode cacheTarget = request;
    JsonNode lastContent =
        request.path("messages").path(request.path("messages").size() - 1).path("content");
    if (!supportsAutomaticCaching
        && lastContent.path(lastContent.size() - 1) instanceof ObjectNode last) {
      cacheTarget = last;
    }
    cacheTarget.putObject("cache_control").put("type", "ephemeral");
    Map<Integer, BlockBuilder> blocks = new TreeMap<>();
    ObjectNode stopInfo = ModelHttpClient.JSON.createObjectNode();
    responseBuilder.streamResponse(
        httpClient,
        "/v1/messages",
        request,
        event -> handleEvent(event, responseBuilder, blocks, stopInfo));
    return responseBuilder.buildResponse(
        buildReplayItems(blocks, responseBuilder, builder.getPrefixDigest()));
  }

  /** A gateway without automatic caching gets the marker on the last block instead. */
  @Override
  boolean adaptRequest(ModelException error, Consumer<String> noticeListener) {
    boolean adapts = supportsAutomaticCaching && error.getErrorBody().contains("cache_control");
    supportsAutomaticCaching &= !adapts;
    return adapts;
  }

  private static boolean handleEvent(
      JsonNode event,
      ChatResponseBuilder responseBuilder,
      Map<Integer, BlockBuilder> blocks,
      ObjectNode stopInfo) {
    int index = event.path("index").asInt(0);
    JsonNode delta = event.path("delta");
    switch (event.path("type").asString("")) {
      case "content_block_start" -> {
        if (event.path("content_block") instanceof ObjectNode block) {
          var builder = new BlockBuilder(block, new LinkedHashMap<>());
          blocks.put(index, builder);
          builder.appendFields(block);
          responseBuilder.appendText(block.path("text"));
          if (block.path("type").asString("").equals("tool_use")) {
            responseBuilder.getCall(index).id = block.path("id").asString("");
            responseBuilder.getCall(index).name = block.path("name").asString("");
          }
          responseBuilder.markOutput();
        }
      }
      case "content_block_delta" -> {
        BlockBuilder builder =
            blocks.computeIfAbsent(
                index,
                _ ->
                    new BlockBuilder(
                        ModelHttpClient.JSON.createObjectNode().put("type", "text"),
                        new LinkedHashMap<>()));
        builder.appendFields(delta);
        responseBuilder.appendText(delta.path("text"));
        if (builder.block().path("type").asString("").equals("tool_use")) {
          responseBuilder.getCall(index).appendArguments(delta.path("partial_json"));
        }
      }
      case "message_delta" -> {
        if (delta instanceof ObjectNode fields && fields.hasNonNull("stop_reason")) {
          stopInfo.setAll(fields);
        }
      }
      case "message_stop" -> {
        applyStopReason(stopInfo, responseBuilder);
        return true;
      }
      default -> {}
    }
    return false;
  }

  private static void applyStopReason(JsonNode stopInfo, ChatResponseBuilder responseBuilder) {
    responseBuilder.setStopReason(
        switch (stopInfo.path("stop_reason").asString("")) {
          case "", "end_turn", "tool_use", "stop_sequence" -> StopReason.COMPLETE;
          case "max_tokens" -> StopReason.OUTPUT_LIMIT;
          case "model_context_window_exceeded" -> StopReason.CONTEXT_LIMIT;
          case "refusal" -> StopReason.REFUSAL;
          default -> StopReason.ABANDONED;
        },
        Stream.of("/stop_reason", "/stop_details/category", "/stop_details/explanation")
            .map(pointer -> stopInfo.at(pointer).asString(""))
            .filter(value -> !value.isEmpty())
            .collect(joining(": ")));
  }

  private static List<ReplayItem> buildReplayItems(
      Map<Integer, BlockBuilder> blocks, ChatResponseBuilder responseBuilder, String prefixDigest) {
    List<ReplayItem> items = new ArrayList<>();
    blocks.forEach((index, builder) -> {
      ObjectNode block = builder.block();
      builder.fields().forEach((field, value) -> block.put(field, value.toString()));
      String type = block.path("type").asString("");
      if (type.equals("tool_use")) {
        ChatResponseBuilder.ToolCallBuilder callBuilder = responseBuilder.getCall(index);
        if (callBuilder.arguments.isEmpty()) {
          callBuilder.appendArguments(block.path("input"));
        }
        ChatMessage.ModelToolCall call = callBuilder.buildCall();
        block
            .put("id", AnthropicRequestBuilder.sanitizeId(call))
            .set("input", call.getReplayableArguments());
      }
      if (type.endsWith("thinking")) {
        items.add(
            new ReplayItem(
                Protocol.ANTHROPIC_MESSAGES,
                ReplayItem.Kind.PREFIX_BOUND_REASONING,
                block,
                prefixDigest));
      } else if (!type.equals("text") || !block.path("text").asString("").isEmpty()) {
        // The server rejects an empty text block, even one that it generated.
        items.add(new ReplayItem(Protocol.ANTHROPIC_MESSAGES, ReplayItem.Kind.CONTENT, block));
      }
    });
    return items;
  }
}
