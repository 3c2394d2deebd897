package dev.countersign.model;

import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/** A way in which an OpenAI-compatible server deviates, with the error that reveals it. */
enum OpenAiQuirk {
  NEEDS_MAX_COMPLETION_TOKENS("max_completion_tokens"),
  /** DeepSeek: on every assistant message, even if empty. */
  NEEDS_REASONING_CONTENT(
      "reasoning_content.{0,80}(must be passed|missing)|missing.{0,20}reasoning_content"),
  /** Gemini: also on calls that another model made. */
  NEEDS_THOUGHT_SIGNATURE("missing.{0,20}thought_signature"),
  /** Mistral: exactly nine letters and digits. */
  NEEDS_SHORT_CALL_IDS("tool call id.{0,120}length.{0,6}9"),
  /** Mistral: an assistant message must separate a tool message from a user message. */
  NEEDS_REPLY_AFTER_TOOL("role\\W+user\\W+after role\\W+tool"),
  REJECTS_TEMPERATURE("temperature", "temperature"),
  REJECTS_STREAM_OPTIONS("stream_options", "stream_options"),
  REJECTS_CACHE_CONTROL("cache_control", "cache_control"),
  REJECTS_INCLUDE("encrypted content is not supported|['\"]include['\"]", "include"),
  REJECTS_REPLY_SCHEMA("response_format|json_schema|text\\.format", "response_format", "text"),
  /** The server streams reasoning but does not accept it as input, or it is another provider's. */
  REJECTS_REASONING_FIELDS(
      "(reasoning(_content|_details)?|extra_content)\\b.{0,100}(unsupported|not (permitted|allowed))"
          + "|(unknown|unrecognized|extra_forbidden).{0,100}(reasoning(_content|_details)?|extra_content)\\b");

  private final String errorRegex;

  @SuppressWarnings("ImmutableEnumChecker") // List.of is immutable.
  private final List<String> rejectedParameters;

  OpenAiQuirk(String errorRegex, String... rejectedParameters) {
    this.errorRegex = errorRegex;
    this.rejectedParameters = List.of(rejectedParameters);
  }

  /** The top-level request fields to omit. */
  List<String> getRejectedParameters() {
    return rejectedParameters;
  }

  /** Returns the quirks that follow from the host and the model name, before any request. */
  static Set<OpenAiQuirk> predictQuirks(String host, String model) {
    Set<OpenAiQuirk> quirks = EnumSet.noneOf(OpenAiQuirk.class);
    String lowercaseModel = model.toLowerCase(Locale.ROOT);
    if (host.matches("(.*\\.)?api\\.openai\\.com|.*\\.openai\\.azure\\.com")) {
      quirks.add(NEEDS_MAX_COMPLETION_TOKENS);
    }
    if (host.equals("api.deepseek.com")) {
      quirks.add(NEEDS_REASONING_CONTENT);
    }
    if (lowercaseModel.matches("(models/)?gemini-[3-9].*")) {
      quirks.add(NEEDS_THOUGHT_SIGNATURE);
    }
    return quirks;
  }

  /** Returns the first quirk outside {@code knownQuirks} that {@code errorBody} reveals. */
  static Optional<OpenAiQuirk> detectQuirk(String errorBody, Set<OpenAiQuirk> knownQuirks) {
    return Arrays.stream(values())
        .filter(quirk -> !knownQuirks.contains(quirk))
        .filter(quirk -> Pattern.compile("(?i)" + quirk.errorRegex).matcher(errorBody).find())
        .findFirst();
  }
}
