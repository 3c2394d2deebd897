package dev.countersign.model;

import dev.countersign.model.ChatResponseBuilder.StopReason;
import dev.countersign.model.ChatResponseBuilder.ToolCallBuilder;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** Assembles one chat completion from its chunks, with each provider's reasoning fields. */
final class ChatCompletionParser {
  /** Replay field: each call's {@code extra_content} (Gemini's signature), by call id. */
  static final String CALL_EXTRAS = "call_extra_content";

  /** Replay field: the text of Mistral's thinking parts. */
  static final String THINKING_PARTS = "thinking_parts";

  /** One element of OpenRouter's {@code reasoning_details}, whose text arrives in fragments. */
  private record DetailBuilder(ObjectNode detail, String textField, StringBuilder text) {}

  private final ChatResponseBuilder responseBuilder;
  private final Map<Integer, ToolCallBuilder> callsByIndex = new HashMap<>();
  private final Map<String, ToolCallBuilder> callsById = new HashMap<>();
  private final Map<ToolCallBuilder, JsonNode> callExtras = new LinkedHashMap<>();
  private final Map<String, StringBuilder> reasoningFields = new LinkedHashMap<>();
  private final List<DetailBuilder> details = new ArrayList<>();
  private final ObjectNode replayFields = ModelHttpClient.JSON.createObjectNode();
  private final StringBuilder refusal = new StringBuilder();
  private @Nullable ToolCallBuilder lastCall;

  ChatCompletionParser(ChatResponseBuilder responseBuilder) {
    this.responseBuilder = responseBuilder;
  }

  /** Returns false: usage may follow the finish reason, so only the end of the stream is final. */
  boolean acceptChunk(JsonNode chunk) {
    JsonNode choice = chunk.path("choices").path(0);
    JsonNode delta = choice.path("delta");
    appendContent(delta.path("content"));
    appendReasoning("reasoning_content", delta.path("reasoning_content"));
    appendReasoning("reasoning", delta.path("reasoning"));
    delta.path("reasoning_details").forEach(this::appendDetail);
    delta.path("tool_calls").forEach(this::appendCall);
    if (delta.hasNonNull("extra_content")) {
      replayFields.set("extra_content", delta.get("extra_content"));
    }
    refusal.append(delta.path("refusal").asString(""));
    String finishReason = choice.path("finish_reason").asString("");
    if (!finishReason.isEmpty()) {
      String errorMessage = choice.at("/error/message").asString("");
      responseBuilder.setStopReason(
          mapFinishReason(finishReason),
          errorMessage.isEmpty() ? finishReason : finishReason + ": " + errorMessage);
    }
    return false;
  }

  ChatResponse finish() throws ModelException {
    if (!refusal.isEmpty()) {
      responseBuilder.setStopReason(StopReason.REFUSAL, refusal.toString());
    }
    reasoningFields.forEach((field, text) -> replayFields.put(field, text.toString()));
    callExtras.forEach((call, extra) ->
        replayFields.withObjectProperty(CALL_EXTRAS).set(call.buildCall().id(), extra));
    ReplayItem.Kind kind = ReplayItem.Kind.REASONING;
    if (!details.isEmpty()) {
      // "reasoning" repeats the details as plain text.
      replayFields.remove("reasoning");
      ArrayNode array = replayFields.putArray("reasoning_details");
      for (DetailBuilder builder : details) {
        if (builder.detail().hasNonNull(builder.textField())) {
          builder.detail().put(builder.textField(), builder.text().toString());
        }
        array.add(builder.detail());
        if (builder.detail().path("format").asString("").startsWith("anthropic")) {
          kind = ReplayItem.Kind.PREFIX_BOUND_REASONING;
        }
      }
    }
    return responseBuilder.buildResponse(
        replayFields.isEmpty()
            ? List.of()
            : List.of(new ReplayItem(Protocol.OPENAI_CHAT, kind, replayFields)));
  }

  /** An unknown reason, such as DeepSeek's {@code insufficient_system_resource}, is no success. */
  private static StopReason mapFinishReason(String finishReason) {
    String reason = finishReason.toLowerCase(Locale.ROOT).replaceFirst("(?s):.*", "");
    return switch (reason) {
      case "stop", "tool_calls", "tool_call", "function_call", "eos", "eos_token" ->
          StopReason.COMPLETE;
      case "end_turn", "tool_use", "stop_sequence", "complete" -> StopReason.COMPLETE;
      case "length", "max_tokens" -> StopReason.OUTPUT_LIMIT;
      case "model_length", "model_context_window_exceeded" -> StopReason.CONTEXT_LIMIT;
      case "content_filter", "refusal", "safety", "recitation", "prohibited_content", "sensitive" ->
          StopReason.REFUSAL;
      default -> StopReason.ABANDONED;
    };
  }

  /** Mistral sends a list of typed parts where others send a string. */
  private void appendContent(JsonNode content) {
    responseBuilder.appendText(content);
    for (JsonNode part : content) {
      responseBuilder.appendText(part.path("text"));
      part.path("thinking").forEach(inner -> appendReasoning(THINKING_PARTS, inner.path("text")));
    }
  }

  /** An empty string is recorded too, because DeepSeek requires it back. */
  private void appendReasoning(String field, JsonNode fragment) {
    if (fragment.isString()) {
      reasoningFields
          .computeIfAbsent(field, _ -> new StringBuilder())
          .append(fragment.asString(""));
      if (!fragment.asString("").isEmpty()) {
        responseBuilder.markOutput();
      }
    }
  }

  private void appendDetail(JsonNode fragment) {
    if (!(fragment instanceof ObjectNode fields)) {
      return;
    }
    responseBuilder.markOutput();
    String type = fields.path("type").asString("");
    boolean continuesLast =
        !details.isEmpty()
            && !type.equals("reasoning.encrypted")
            && details.getLast().detail().path("type").equals(fields.path("type"))
            && details.getLast().detail().path("index").equals(fields.path("index"))
            && details.getLast().detail().path("signature").asString("").isEmpty();
    if (!continuesLast) {
      String textField = type.equals("reasoning.summary") ? "summary" : "text";
      details.add(new DetailBuilder(fields.deepCopy(), textField, new StringBuilder()));
    }
    DetailBuilder builder = details.getLast();
    builder.text().append(fields.path(builder.textField()).asString(""));
    fields.forEachEntry((field, value) -> {
      if (!value.isNull()) {
        builder.detail().set(field, value);
      }
    });
  }

  private void appendCall(JsonNode fragment) {
    String id = fragment.path("id").asString("");
    String functionName = fragment.at("/function/name").asString("");
    JsonNode index = fragment.path("index");
    ToolCallBuilder call = index.isNumber() ? callsByIndex.get(index.asInt(0)) : lastCall;
    if (call != null && !id.isEmpty() && !call.id.isEmpty() && !id.equals(call.id)) {
      // Gemini gives every call index 0, so a new id with a name starts a new call.
      call = callsById.getOrDefault(id, functionName.isEmpty() ? call : null);
    } else if (call != null && startsNewCall(call, functionName, fragment)) {
      call = null;
    }
    if (call == null) {
      call = responseBuilder.addCall();
    }
    if (call.id.isEmpty() && !id.isEmpty() && callsById.putIfAbsent(id, call) == null) {
      call.id = id;
    }
    call.name = call.name.isEmpty() ? functionName : call.name;
    call.appendArguments(fragment.at("/function/arguments"));
    if (fragment.hasNonNull("extra_content")) {
      callExtras.put(call, fragment.get("extra_content"));
    }
    callsByIndex.put(index.asInt(0), call);
    lastCall = call;
  }

  /** Without distinct ids, a named object after complete arguments is the next call. */
  private static boolean startsNewCall(
      ToolCallBuilder call, String functionName, JsonNode fragment) {
    JsonNode arguments = fragment.at("/function/arguments");
    return !functionName.isEmpty()
        && (arguments.isObject() || arguments.asString("").startsWith("{"))
        && !call.arguments.isEmpty()
        && new ChatMessage.ModelToolCall("", "", call.arguments.toString()).parsed().isPresent();
  }
}
