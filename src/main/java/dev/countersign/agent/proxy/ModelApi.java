package dev.countersign.agent.proxy;

import dev.countersign.action.Json;
import dev.countersign.model.Protocol;
import dev.countersign.model.UsageMeter;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** An API that the proxy serves, with its endpoints relative to the base URL. */
enum ModelApi {
  ANTHROPIC("(?:/v1)?/messages(?:/count_tokens)?", "anthropic/v1", Protocol.ANTHROPIC_MESSAGES),
  OPENAI_CHAT("(?:/v1)?/chat/completions", "openai/v1", Protocol.OPENAI_CHAT),
  OPENAI_RESPONSES("(?:/v1)?/responses(?:/compact)?", "openai/v1", Protocol.OPENAI_RESPONSES),
  GEMINI(
      "(?:/v1(?:alpha|beta)?)?/models/(\\w[\\w.-]*):(?:generateContent|streamGenerateContent|countTokens)",
      "google/v1beta",
      Protocol.OPENAI_CHAT);

  private final Pattern endpoints;
  private final String gatewayPath;
  private final Protocol usageProtocol;

  ModelApi(String endpoints, String gatewayPath, Protocol usageProtocol) {
    this.endpoints = Pattern.compile(endpoints);
    this.gatewayPath = gatewayPath;
    this.usageProtocol = usageProtocol;
  }

  static Optional<ModelApi> findByEndpoint(String path) {
    return Stream.of(values()).filter(api -> api.endpoints.matcher(path).matches()).findFirst();
  }

  /** Returns the API's path on a gateway that has one base URL for each API. */
  String getGatewayPath() {
    return gatewayPath;
  }

  /** Returns the model that the request is billed for; empty for a token count, which is free. */
  Optional<String> findBilledModel(String path, JsonNode body) {
    if (path.endsWith("/count_tokens") || path.endsWith(":countTokens")) {
      return Optional.empty();
    }
    Matcher endpoint = endpoints.matcher(path);
    return Optional.of(
        this == GEMINI && endpoint.matches() ? endpoint.group(1) : body.path("model").asString(""));
  }

  /** Returns the request's limit on the tokens of one candidate, or 0 if it sets none. */
  long getOutputLimit(JsonNode body) {
    return Stream.of(
            "/generationConfig/maxOutputTokens",
            "/max_tokens",
            "/max_completion_tokens",
            "/max_output_tokens")
        .mapToInt(pointer -> body.at(pointer).asInt(0))
        .reduce(0, Math::max);
  }

  long getCandidateCount(JsonNode body) {
    return Math.max(
        1, body.at(this == GEMINI ? "/generationConfig/candidateCount" : "/n").asInt(1));
  }

  UsageMeter createUsageMeter() {
    return new UsageMeter(usageProtocol);
  }

  /** Passes {@code event} to {@code meter}. Gemini's counts are renamed to those of OpenAI. */
  void meterEvent(JsonNode event, UsageMeter meter) {
    JsonNode counts = event.path("usageMetadata");
    if (this != GEMINI) {
      meter.accept(event);
    } else if (counts.has("promptTokenCount")) {
      ObjectNode converted = Json.createObject();
      converted
          .putObject("usage")
          .put("prompt_tokens", counts.path("promptTokenCount").asLong(0))
          .put("completion_tokens", counts.path("candidatesTokenCount").asLong(0))
          .put("total_tokens", counts.path("totalTokenCount").asLong(0))
          .put("num_cached_tokens", counts.path("cachedContentTokenCount").asLong(0));
      meter.accept(converted);
    }
  }
}
