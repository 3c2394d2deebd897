package dev.countersign.model;

import static java.util.stream.Collectors.joining;

import dev.countersign.model.ChatResponseBuilder.StopReason;
import java.net.URI;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;
import tools.jackson.databind.node.StringNode;

/**
 * Ollama's own protocol, the only one in which the context size can be set and silent truncation
 * turned off.
 */
final class OllamaClient extends HttpChatModel {
  private static final URI CLOUD = URI.create("https://ollama.com");

  private int contextTokens;

  OllamaClient(URI server, String name, ModelHttpClient httpClient, int contextTokens) {
    super(server, name, httpClient);
    this.contextTokens = contextTokens;
    applyLimits(contextTokens, contextTokens);
  }

  /** A model with a cloud tag is forwarded to Ollama's cloud without being pulled. */
  static Optional<URI> findCloudHostByTag(String name) {
    return name.matches("(?i).*:(.*-)?cloud") ? Optional.of(CLOUD) : Optional.empty();
  }

  @Override
  public ModelInfo fetchInfo() throws ModelException, InterruptedException {
    if (findCloudHostByTag(name).isPresent()) {
      return new ModelInfo(OptionalInt.of(contextTokens), findCloudHostByTag(name));
    }
    JsonNode showResponse =
        httpClient.requestJson(
            "/api/show", ModelHttpClient.JSON.createObjectNode().put("model", name));
    boolean lacksTools = lacksCapability(showResponse, "tools");
    setAcceptsImages(!lacksCapability(showResponse, "vision"));
    JsonNode modelInfo = showResponse.path("model_info");
    contextTokens =
        Math.min(
            contextTokens,
            modelInfo
                .path(modelInfo.path("general.architecture").asString("") + ".context_length")
                .asInt(contextTokens));
    applyLimits(contextTokens, contextTokens);
    String remote = showResponse.path("remote_host").asString("");
    boolean forwarded =
        !remote.isEmpty() || !showResponse.path("remote_model").asString("").isEmpty();
    return new ModelInfo(
        OptionalInt.of(contextTokens),
        forwarded
            ? Optional.of(remote.matches("https?://[\\w.:-]+/?") ? URI.create(remote) : CLOUD)
            : Optional.empty(),
        lacksTools,
        !forwarded && mustLoad());
  }

  private static boolean lacksCapability(JsonNode showResponse, String expected) {
    return showResponse.has("capabilities")
        && showResponse
            .path("capabilities")
            .valueStream()
            .noneMatch(capability -> capability.asString("").equals(expected));
  }

  /** A model that is loaded with another context size is loaded again. */
  private boolean mustLoad() throws InterruptedException {
    try {
      return httpClient
          .requestJson("/api/ps", null)
          .path("models")
          .valueStream()
          .noneMatch(loaded ->
              Set.of(name, name + ":latest").contains(loaded.path("name").asString(""))
                  && loaded.path("context_length").asInt(contextTokens) == contextTokens);
    } catch (ModelException e) {
      return false;
    }
  }

  @Override
  Protocol getProtocol() {
    return Protocol.OLLAMA_CHAT;
  }

  @Override
  ChatResponse sendPrompt(
      ChatRequest prompt, int maxOutputTokens, ChatResponseBuilder responseBuilder)
      throws ModelException, InterruptedException {
    ObjectNode request =
        ChatCompletionRequestBuilder.buildRequest(
            name,
            prompt,
            ChatMessage.ModelToolCall::getReplayableArguments,
            (message, entry) -> {
              message
                  .images()
                  .forEach(image -> entry.withArrayProperty("images").add(image.data()));
              if (message instanceof ChatMessage.ToolOutput toolOutput) {
                entry.put("tool_name", toolOutput.call().name());
              } else if (message instanceof ChatMessage.Assistant assistant
                  && !assistant.selectReplayItems(Protocol.OLLAMA_CHAT).isEmpty()) {
                entry.put(
                    "thinking",
                    assistant.selectReplayItems(Protocol.OLLAMA_CHAT).stream()
                        .map(item -> item.value().asString(""))
                        .collect(joining()));
              }
            });
    ObjectNode options =
        request
            .put("truncate", false)
            .put("shift", false)
            .putObject("options")
            .put("num_ctx", contextTokens)
            .put("num_predict", maxOutputTokens);
    // Only proposal mode sets a temperature. Its replies copy text, which a penalty corrupts.
    prompt
        .temperature()
        .ifPresent(value -> options.put("temperature", value).put("repeat_penalty", 1));
    Optional.ofNullable(prompt.replySchema())
        .filter(_ -> findCloudHostByTag(name).isEmpty())
        .ifPresent(schema -> request.set("format", schema));
    var thinking = new StringBuilder();
    responseBuilder.streamResponse(
        httpClient, "/api/chat", request, chunk -> handleChunk(chunk, responseBuilder, thinking));
    return responseBuilder.buildResponse(
        thinking.isEmpty()
            ? List.of()
            : List.of(
                new ReplayItem(
                    Protocol.OLLAMA_CHAT,
                    ReplayItem.Kind.REASONING,
                    StringNode.valueOf(thinking.toString()))));
  }

  private static boolean handleChunk(
      JsonNode chunk, ChatResponseBuilder responseBuilder, StringBuilder thinking) {
    responseBuilder.appendText(chunk.at("/message/content"));
    if (!thinking.append(chunk.at("/message/thinking").asString("")).isEmpty()) {
      responseBuilder.markOutput();
    }
    for (JsonNode toolCall : chunk.at("/message/tool_calls")) {
      ChatResponseBuilder.ToolCallBuilder call = responseBuilder.addCall();
      call.id = toolCall.path("id").asString("");
      call.name = toolCall.at("/function/name").asString("");
      call.appendArguments(toolCall.at("/function/arguments"));
    }
    boolean isDone = chunk.path("done").asBoolean(false);
    if (isDone) {
      String reason = chunk.path("done_reason").asString("");
      responseBuilder.setStopReason(
          switch (reason) {
            case "", "stop" -> StopReason.COMPLETE;
            case "length" -> StopReason.OUTPUT_LIMIT;
            default -> StopReason.ABANDONED;
          },
          reason);
    }
    return isDone;
  }
}
