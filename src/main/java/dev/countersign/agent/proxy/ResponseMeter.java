package dev.countersign.agent.proxy;

import dev.countersign.model.ChatResponse;
import dev.countersign.model.UsageMeter;
import java.util.Optional;
import tools.jackson.databind.JsonNode;

/** Reads the usage from the lines of one response: server-sent events or one JSON document. */
final class ResponseMeter {
  private static final int MAX_DOCUMENT_LENGTH = 64 * 1024 * 1024;

  private final ModelApi api;
  private final UsageMeter meter;
  private final StringBuilder document = new StringBuilder();
  private long characterCount;
  private boolean hasFinalCounts = true;

  ResponseMeter(ModelApi api) {
    this.api = api;
    this.meter = api.createUsageMeter();
  }

  void acceptLine(String line) {
    characterCount += line.length();
    if (line.startsWith("data:")) {
      JsonNode event = ModelProxy.parseJson(line.substring("data:".length()));
      api.meterEvent(event, meter);
      // Anthropic reports the input at the start of a stream, and the output only at its end.
      switch (event.path("type").asString("")) {
        case "message_start" -> hasFinalCounts = false;
        case "message_delta" -> hasFinalCounts = true;
        default -> {}
      }
    } else if (document.length() < MAX_DOCUMENT_LENGTH) {
      document.append(line).append('\n');
    }
  }

  /** Returns the reported usage. What is not reported is estimated, up to {@code worstCase}. */
  ChatResponse.Usage computeUsage(ChatResponse.Usage worstCase) {
    JsonNode body = ModelProxy.parseJson(document.toString());
    if (body.isArray()) {
      body.forEach(event -> api.meterEvent(event, meter));
    } else {
      api.meterEvent(body, meter);
    }
    Optional<ChatResponse.Usage> reported = meter.getUsage();
    if (reported.isPresent() && hasFinalCounts) {
      return reported.get();
    }
    ChatResponse.Usage input = reported.orElse(worstCase);
    return new ChatResponse.Usage(
        input.input(),
        Math.min(worstCase.output(), characterCount / 2),
        input.cacheRead(),
        input.cacheWrite(),
        input.longCacheWrite(),
        input.costUsd());
  }
}
