package dev.countersign.model;

import dev.countersign.model.ModelException.Kind;
import java.net.http.HttpHeaders;
import java.time.Duration;
import java.time.Instant;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeParseException;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.MissingNode;

/**
 * Converts error responses and error events to {@link ModelException}. Providers share no error
 * codes, so the body is matched against each provider's codes and messages.
 */
final class ErrorClassifier {
  private static final Pattern CONTEXT_OVERFLOW =
      compileAlternatives(
          "context[ _](length|size|window|limit)",
          "(prompt|input) (is )?too long",
          "exceeds the maximum number of tokens allowed",
          "input tokens exceed",
          "maximum (prompt|input|model) length",
          "reduce the length of the messages",
          "exceeded model token limit",
          "request_too_large");

  /** Sent with status 429, although one request exceeds the limit for a whole minute. */
  private static final Pattern EXCEEDS_RATE_LIMIT = compileAlternatives("request too large for");

  private static final Pattern NO_TOOLS =
      compileAlternatives(
          "(does not|doesn't) support (tool|function)",
          "no endpoints found that support tool",
          "(tools?|tool (use|calling)|function calling)\\W{0,2} (is|are) not (supported|enabled)",
          "--jinja",
          "--enable-auto-tool-choice");
  private static final Pattern REFUSAL =
      compileAlternatives(
          "\"content_filter\"",
          "(content_policy|policy_violation|bio_policy|cyber_policy|PolicyViolation)",
          "content exists risk",
          "was flagged");
  private static final Pattern QUOTA_EXHAUSTED =
      compileAlternatives(
          "insufficient[_ ](quota|balance|credits)",
          "spend(ing)?[_ ](limit|cap)",
          "API usage limits",
          "credit balance is too low");
  private static final Pattern OVERLOAD =
      compileAlternatives("overloaded", "rate[_ ]limit", "too_many_requests", "server (is )?busy");
  private static final Pattern INVALID_REQUEST =
      compileAlternatives(
          "\"(invalid_request_error|authentication_error|permission_error|billing_error)\"",
          "\"(invalid_prompt|data_residency_mismatch)\"");

  /** Gemini sends its delay in the body, as {@code google.rpc.RetryInfo}. */
  private static final Pattern RETRY_DELAY =
      Pattern.compile("\"retryDelay\":\\s*\"([0-9]{1,6})[0-9.]*s\"");

  static final String PROXY_ADVICE = " Check the user and password in https_proxy or http_proxy.";

  private static final int MAX_MESSAGE_LENGTH = 600;

  private ErrorClassifier() {}

  /** Classifies a response whose {@code status} is not 200. */
  static ModelException classifyResponse(
      String authority, int status, HttpHeaders headers, String body) {
    Duration retryAfter = parseRetryAfter(headers, body);
    Kind statusKind = classifyStatus(status);
    if (status == 429 && retryAfter.isZero() && body.contains("\"rate_limit_error\"")) {
      // Anthropic omits Retry-After only for a spend cap, which a long backoff does not clear.
      statusKind = Kind.SERVER_ERROR;
    }
    if (statusKind != Kind.TOO_LONG && headers.allValues("x-should-retry").contains("false")) {
      statusKind = Kind.REJECTED;
    }
    String advice =
        switch (status) {
          case 401, 403 -> " Check the API key in your environment.";
          case 402 -> " The account is out of credit.";
          case 404 -> " Check the server's address and the model's name.";
          case 407 -> PROXY_ADVICE;
          default -> "";
        };
    Kind kind = classifyBody(body, status, statusKind);
    return new ModelException(
        kind,
        "%s answered %d: %s.%s"
            .formatted(
                authority,
                status,
                extractMessage(body),
                kind == Kind.REFUSED ? " The provider refused the request's content." : advice),
        retryAfter,
        status,
        body);
  }

  /** Classifies an error event in a stream whose status was 200. */
  static ModelException classifyEvent(String authority, JsonNode event) {
    String body = StringUtils.left(event.toString(), 64 * 1024);
    // OpenRouter, Gemini and llama.cpp put an HTTP status in error.code.
    int status = event.at("/error/code").asInt(0);
    Kind defaultKind;
    if (status >= 400 && status < 600) {
      defaultKind = classifyStatus(status);
    } else if (OVERLOAD.matcher(body).find()) {
      defaultKind = Kind.BUSY;
    } else {
      defaultKind = INVALID_REQUEST.matcher(body).find() ? Kind.REJECTED : Kind.SERVER_ERROR;
    }
    return new ModelException(
        classifyBody(body, status, defaultKind),
        authority + " reported: " + extractMessage(body) + ".",
        Duration.ZERO,
        status,
        body);
  }

  private static Kind classifyStatus(int status) {
    return switch (status) {
      case 413 -> Kind.TOO_LONG;
      case 429, 502, 503, 504, 529 -> Kind.BUSY;
      case 408, 409 -> Kind.SERVER_ERROR;
      default -> status >= 500 ? Kind.SERVER_ERROR : Kind.REJECTED;
    };
  }

  private static Kind classifyBody(String body, int status, Kind defaultKind) {
    if (QUOTA_EXHAUSTED.matcher(body).find()) {
      return Kind.REJECTED;
    }
    if (EXCEEDS_RATE_LIMIT.matcher(body).find()) {
      return Kind.TOO_LONG;
    }
    if (status == 429) {
      return defaultKind;
    }
    if (CONTEXT_OVERFLOW.matcher(body).find()) {
      return Kind.TOO_LONG;
    }
    if (NO_TOOLS.matcher(body).find()) {
      return Kind.NO_TOOLS;
    }
    return REFUSAL.matcher(body).find() ? Kind.REFUSED : defaultKind;
  }

  /** Returns the error's message, or the start of {@code body} if it has none, as with HTML. */
  static String extractMessage(String body) {
    JsonNode parsed = parseOrMissing(body);
    // Gemini wraps its error in an array.
    JsonNode root = parsed.isArray() ? parsed.path(0) : parsed;
    String message =
        Stream.of("/error/message", "/error", "/message", "/detail")
            .map(root::at)
            .filter(JsonNode::isString)
            .map(node -> node.asString(""))
            .findFirst()
            .orElse(body);
    // OpenRouter's own message is generic, and the upstream provider's is in the metadata.
    String upstream = root.at("/error/metadata/raw").asString("");
    return StringUtils.left(message + " " + upstream, MAX_MESSAGE_LENGTH)
        .strip()
        .replaceFirst("\\.$", "");
  }

  private static JsonNode parseOrMissing(String body) {
    try {
      return ModelHttpClient.JSON.readTree(body);
    } catch (JacksonException e) {
      return MissingNode.getInstance();
    }
  }

  private static Duration parseRetryAfter(HttpHeaders headers, String body) {
    try {
      Optional<String> milliseconds = headers.firstValue("retry-after-ms");
      if (milliseconds.isPresent()) {
        return Duration.ofMillis((long) Double.parseDouble(milliseconds.get()));
      }
      Matcher retryDelay = RETRY_DELAY.matcher(body);
      String value =
          headers.firstValue("Retry-After").orElse(retryDelay.find() ? retryDelay.group(1) : "0");
      return value.matches("[0-9.]+")
          ? Duration.ofMillis((long) (Double.parseDouble(value) * 1000))
          : Duration.between(
              Instant.now(), ZonedDateTime.parse(value, DateTimeFormatter.RFC_1123_DATE_TIME));
    } catch (NumberFormatException | DateTimeParseException e) {
      return Duration.ZERO;
    }
  }

  private static Pattern compileAlternatives(String... alternatives) {
    return Pattern.compile(String.join("|", alternatives), Pattern.CASE_INSENSITIVE);
  }
}
