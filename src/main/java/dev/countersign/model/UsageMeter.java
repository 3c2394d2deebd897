package dev.countersign.model;

import java.util.Arrays;
import java.util.Optional;
import java.util.OptionalDouble;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Extracts the token counts of one response from its stream events or its whole JSON body. */
public final class UsageMeter {
  private final Protocol protocol;
  private final ObjectNode counts = ModelHttpClient.JSON.createObjectNode();

  public UsageMeter(Protocol protocol) {
    this.protocol = protocol;
  }

  /** Counts are cumulative, so the latest value of each field replaces earlier ones. */
  public void accept(JsonNode event) {
    JsonNode usage =
        switch (protocol) {
          case OLLAMA_CHAT -> event.path("done").asBoolean(false) ? event : event.path("usage");
          case OPENAI_CHAT -> event.path("usage");
          case OPENAI_RESPONSES ->
              event.has("usage") ? event.path("usage") : event.path("response").path("usage");
          case ANTHROPIC_MESSAGES ->
              event.has("usage") ? event.path("usage") : event.path("message").path("usage");
        };
    usage.forEachEntry((field, value) -> {
      if (!value.isNull()) {
        counts.set(field, value);
      }
    });
  }

  /** Empty if no input was reported, or if a count is negative or implausibly large. */
  public Optional<ChatResponse.Usage> getUsage() {
    try {
      return Optional.of(parseUsage()).filter(usage -> usage.input() > 0);
    } catch (ArithmeticException e) {
      return Optional.empty();
    }
  }

  private ChatResponse.Usage parseUsage() {
    return switch (protocol) {
      case OLLAMA_CHAT ->
          new ChatResponse.Usage(getCount("/prompt_eval_count"), getCount("/eval_count"));
      case OPENAI_CHAT ->
          buildUsage(
              getCount("/prompt_tokens"),
              // Gemini and xAI count reasoning only in total_tokens.
              Math.max(
                  getCount("/completion_tokens"),
                  getCount("/total_tokens") - getCount("/prompt_tokens")),
              getCount(
                  "/prompt_tokens_details/cached_tokens",
                  "/prompt_cache_hit_tokens",
                  "/num_cached_tokens"),
              getCount("/prompt_tokens_details/cache_write_tokens"),
              0);
      case OPENAI_RESPONSES ->
          buildUsage(
              getCount("/input_tokens"),
              getCount("/output_tokens"),
              getCount("/input_tokens_details/cached_tokens"),
              getCount("/input_tokens_details/cache_write_tokens"),
              getCount("/input_tokens_details/cache_write_tokens_details/ttl_12h_tokens"));
      case ANTHROPIC_MESSAGES -> {
        long cacheRead = getCount("/cache_read_input_tokens");
        long cacheWrite = getCount("/cache_creation_input_tokens");
        yield buildUsage(
            getCount("/input_tokens") + cacheRead + cacheWrite,
            getCount("/output_tokens"),
            cacheRead,
            cacheWrite,
            getCount("/cache_creation/ephemeral_1h_input_tokens"));
      }
    };
  }

  /** Clamps the cache counts, so that the uncached input is never negative. */
  private ChatResponse.Usage buildUsage(
      long input, long output, long cacheRead, long cacheWrite, long longCacheWrite) {
    long read = Math.min(cacheRead, input);
    long write = Math.min(cacheWrite, input - read);
    return new ChatResponse.Usage(
        input, output, read, write, Math.min(longCacheWrite, write), parseCost());
  }

  /** OpenRouter's charge. With the user's own provider key, the upstream charge is separate. */
  private OptionalDouble parseCost() {
    double cost =
        counts.path("cost").asDouble(0)
            + (counts.path("is_byok").asBoolean(false)
                ? counts.at("/cost_details/upstream_inference_cost").asDouble(0)
                : 0);
    return cost > 0 && Double.isFinite(cost) ? OptionalDouble.of(cost) : OptionalDouble.empty();
  }

  /** Returns the largest count at any of {@code pointers}, or 0 if there is none. */
  private long getCount(String... pointers) {
    return Arrays.stream(pointers)
        .map(counts::at)
        .mapToLong(count -> {
          if (count.asDouble(0) < 0 || count.asDouble(0) > Integer.MAX_VALUE) {
            throw new ArithmeticException("token count out of range: " + count);
          }
          return count.asLong(0);
        })
        .max()
        .orElse(0);
  }
}
