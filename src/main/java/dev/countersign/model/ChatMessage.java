package dev.countersign.model;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import com.fasterxml.jackson.annotation.Nulls;
import dev.countersign.action.ImageAttachment;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;

/** One turn of a conversation. Jackson serializes it without the derived components. */
@JsonTypeInfo(use = JsonTypeInfo.Id.NAME, property = "role")
@JsonSubTypes({
  @JsonSubTypes.Type(value = ChatMessage.User.class, name = "user"),
  @JsonSubTypes.Type(value = ChatMessage.Assistant.class, name = "assistant"),
  @JsonSubTypes.Type(value = ChatMessage.ToolOutput.class, name = "tool")
})
@JsonIgnoreProperties("bytes")
public sealed interface ChatMessage {
  /** The size that an image counts for: about 5,000 tokens, which providers charge at most. */
  int IMAGE_BYTES = 10_000;

  String text();

  default List<ImageAttachment> images() {
    return List.of();
  }

  /** Replaces the text and the images of a user message or a tool result. */
  default ChatMessage withInput(String newText, List<ImageAttachment> newImages) {
    return this instanceof ToolOutput output
        ? new ToolOutput(output.call(), newText, output.failed(), newImages)
        : new User(newText, newImages);
  }

  /** The size in UTF-8 bytes, precomputed because every request sums it. */
  long bytes();

  static long countUtf8Bytes(String text) {
    return text.getBytes(UTF_8).length;
  }

  record User(
      String text,
      @JsonInclude(JsonInclude.Include.NON_EMPTY) List<ImageAttachment> images,
      long bytes)
      implements ChatMessage {
    public User(String text) {
      this(text, List.of());
    }

    @JsonCreator
    public User(
        @JsonProperty("text") String text,
        @JsonProperty("images") @JsonSetter(nulls = Nulls.AS_EMPTY) List<ImageAttachment> images) {
      this(text, List.copyOf(images), countUtf8Bytes(text) + (long) images.size() * IMAGE_BYTES);
    }
  }

  /**
   * A response of the model.
   *
   * @param replayItems its reasoning, signatures and block order; empty for a synthesized message.
   *     They describe {@code text} and {@code calls}, so change those through {@link #withContent}.
   */
  record Assistant(String text, List<ReplayItem> replayItems, List<ModelToolCall> calls, long bytes)
      implements ChatMessage {
    @JsonCreator
    public Assistant(
        @JsonProperty("text") String text,
        @JsonProperty("replayItems") List<ReplayItem> replayItems,
        @JsonProperty("calls") List<ModelToolCall> calls) {
      this(
          text,
          List.copyOf(replayItems),
          List.copyOf(calls),
          countUtf8Bytes(text)
              + replayItems.stream()
                  .filter(item -> item.kind() != ReplayItem.Kind.CONTENT)
                  .mapToLong(item -> countUtf8Bytes(item.value().toString()))
                  .sum()
              + calls.stream()
                  .mapToLong(call -> countUtf8Bytes(call.id() + call.name() + call.arguments()))
                  .sum());
    }

    /** Replaces the text and the calls, and retains the reasoning. */
    public Assistant withContent(String newText, List<ModelToolCall> newCalls) {
      return new Assistant(newText, filterOut(ReplayItem.Kind.CONTENT), newCalls);
    }

    /**
     * Drops the reasoning that an edit of an earlier message invalidates. Reasoning that a server
     * requires on every later request is retained.
     */
    public Assistant withoutSignedThinking() {
      return new Assistant(text, filterOut(ReplayItem.Kind.PREFIX_BOUND_REASONING), calls);
    }

    List<ReplayItem> selectReplayItems(Protocol protocol) {
      return replayItems.stream().filter(item -> item.protocol() == protocol).toList();
    }

    private List<ReplayItem> filterOut(ReplayItem.Kind kind) {
      return replayItems.stream().filter(item -> item.kind() != kind).toList();
    }
  }

  record ToolOutput(
      ModelToolCall call,
      String text,
      boolean failed,
      @JsonInclude(JsonInclude.Include.NON_EMPTY) List<ImageAttachment> images,
      long bytes)
      implements ChatMessage {
    public ToolOutput(ModelToolCall call, String text, boolean failed) {
      this(call, text, failed, List.of());
    }

    @JsonCreator
    public ToolOutput(
        @JsonProperty("call") ModelToolCall call,
        @JsonProperty("text") String text,
        @JsonProperty("failed") boolean failed,
        @JsonProperty("images") @JsonSetter(nulls = Nulls.AS_EMPTY) List<ImageAttachment> images) {
      this(
          call,
          text,
          failed,
          List.copyOf(images),
          countUtf8Bytes(text) + (long) images.size() * IMAGE_BYTES);
    }
  }

  /**
   * A tool call with the model's raw {@code arguments}, which may be invalid JSON.
   *
   * @param parsed the arguments, if they are one JSON object
   */
  @JsonIgnoreProperties("parsed")
  record ModelToolCall(String id, String name, String arguments, Optional<JsonNode> parsed) {
    @JsonCreator
    public ModelToolCall(
        @JsonProperty("id") String id,
        @JsonProperty("name") String name,
        @JsonProperty("arguments") String arguments) {
      this(id, name, arguments, parse(arguments));
    }

    /**
     * Creates a call with a generated id. Some chat templates require exactly nine letters and
     * digits.
     */
    public static ModelToolCall of(String name, String arguments) {
      return new ModelToolCall(
          "c%08x".formatted(ThreadLocalRandom.current().nextInt()), name, arguments);
    }

    private static Optional<JsonNode> parse(String arguments) {
      try {
        return Optional.of(ModelHttpClient.JSON.readTree(arguments.isBlank() ? "{}" : arguments))
            .filter(JsonNode::isObject);
      } catch (JacksonException e) {
        return Optional.empty();
      }
    }

    /**
     * Returns the arguments, or an empty object if they are invalid, since servers reject invalid
     * arguments in a history.
     */
    JsonNode getReplayableArguments() {
      return parsed.orElseGet(ModelHttpClient.JSON::createObjectNode);
    }

    /** {@link #getReplayableArguments} as text, in the model's own formatting. */
    String getReplayableText() {
      return getReplayableArguments().isEmpty() ? "{}" : arguments;
    }
  }
}
