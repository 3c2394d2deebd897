package dev.countersign.model;

import dev.countersign.model.ModelException.Billing;
import dev.countersign.model.ModelException.Kind;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Accumulates a streamed response. */
final class ChatResponseBuilder {
  /** Why the server ended a response. */
  enum StopReason {
    COMPLETE,
    OUTPUT_LIMIT,
    CONTEXT_LIMIT,
    REFUSAL,
    ABANDONED
  }

  /** A call whose parts are still arriving. */
  static final class ToolCallBuilder {
    String id = "";
    String name = "";
    final StringBuilder arguments = new StringBuilder();

    /** Accepts a fragment of JSON text, or the whole object. */
    void appendArguments(JsonNode value) {
      arguments.append(value.isObject() ? value.toString() : value.asString(""));
    }

    /** Generates an id on first use if the server sent none. */
    ChatMessage.ModelToolCall buildCall() {
      ChatMessage.ModelToolCall call =
          id.isEmpty()
              ? ChatMessage.ModelToolCall.of(name, arguments.toString())
              : new ChatMessage.ModelToolCall(id, name, arguments.toString());
      id = call.id();
      return call;
    }
  }

  private static final int MAX_DETAIL_LENGTH = 600;

  private final String authority;
  private final Consumer<String> textListener;
  private final Consumer<String> noticeListener;
  private final UsageMeter usageMeter;
  private final StringBuilder text = new StringBuilder();
  private final Map<Integer, ToolCallBuilder> calls = new LinkedHashMap<>();
  private boolean hasOutput;
  private @Nullable StopReason stopReason;
  private String stopDetail = "";

  ChatResponseBuilder(
      Protocol protocol,
      String authority,
      Consumer<String> textListener,
      Consumer<String> noticeListener) {
    this.authority = authority;
    this.textListener = textListener;
    this.noticeListener = noticeListener;
    this.usageMeter = new UsageMeter(protocol);
  }

  /** Sends {@code request} and passes each event to {@code listener}, which fills this builder. */
  void streamResponse(
      ModelHttpClient httpClient,
      String path,
      JsonNode request,
      ModelHttpClient.EventListener listener)
      throws ModelException, InterruptedException {
    try {
      httpClient.streamEvents(
          path,
          request,
          noticeListener,
          event -> {
            usageMeter.accept(event);
            return listener.accept(event);
          });
    } catch (ModelException e) {
      throw e.withBilling(hasOutput ? Billing.PARTIAL : e.getBilling(), usageMeter.getUsage());
    }
  }

  void appendText(JsonNode fragment) {
    if (fragment.isString() && !fragment.asString("").isEmpty()) {
      hasOutput = true;
      text.append(fragment.asString(""));
      textListener.accept(fragment.asString(""));
    }
  }

  int getTextLength() {
    return text.length();
  }

  /** Records that the model has generated billable output other than text and calls. */
  void markOutput() {
    hasOutput = true;
  }

  /** Returns the call with this {@code key}, which is added if it is new. */
  ToolCallBuilder getCall(int key) {
    hasOutput = true;
    return calls.computeIfAbsent(key, _ -> new ToolCallBuilder());
  }

  ToolCallBuilder addCall() {
    return getCall(calls.size());
  }

  /** A later {@link StopReason#COMPLETE} does not replace another reason. */
  void setStopReason(StopReason reason, String detail) {
    if (stopReason == null || reason != StopReason.COMPLETE) {
      stopReason = reason;
      stopDetail = StringUtils.left(detail, MAX_DETAIL_LENGTH).strip().replaceFirst("\\.$", "");
    }
  }

  /** Throws unless the response is complete or merely reached the output limit. */
  ChatResponse buildResponse(List<ReplayItem> replayItems) throws ModelException {
    return switch (stopReason) {
      case COMPLETE, OUTPUT_LIMIT ->
          new ChatResponse(
              new ChatMessage.Assistant(
                  text.toString(),
                  replayItems,
                  calls.values().stream().map(ToolCallBuilder::buildCall).toList()),
              stopReason == StopReason.OUTPUT_LIMIT,
              usageMeter.getUsage());
      case CONTEXT_LIMIT ->
          throw createFailure(
              Kind.TOO_LONG,
              "The reply from %s reached the context limit (%s).".formatted(authority, stopDetail));
      case REFUSAL ->
          throw createFailure(
              Kind.REFUSED,
              "The model at %s refused the request (%s). Rephrase the task, or choose another model."
                  .formatted(authority, stopDetail));
      case ABANDONED ->
          throw createFailure(
              Kind.BROKEN, "%s abandoned the reply (%s).".formatted(authority, stopDetail));
      case null ->
          throw createFailure(
              Kind.BROKEN,
              "The reply from %s was truncated. If this recurs, the prompt may be too long for the model."
                  .formatted(authority));
    };
  }

  private ModelException createFailure(Kind kind, String message) {
    Optional<ChatResponse.Usage> usage = usageMeter.getUsage();
    return new ModelException(kind, message)
        .withBilling(
            stopReason != null && usage.isPresent() ? Billing.COMPLETE : Billing.PARTIAL, usage);
  }
}
