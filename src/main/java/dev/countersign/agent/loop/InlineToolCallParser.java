package dev.countersign.agent.loop;

import static java.util.Objects.requireNonNullElse;

import dev.countersign.action.Json;
import dev.countersign.gateway.builtin.BuiltInTools;
import dev.countersign.gateway.tool.ToolDefinition;
import dev.countersign.model.ChatMessage.ModelToolCall;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Splits a reply's text into reasoning blocks, prose and inline tool calls. It scans left to right,
 * so a call inside a reasoning block is skipped and a reasoning tag inside a call's arguments is
 * preserved. {@link InlineCallClassifier} decides whether the calls run.
 */
final class InlineToolCallParser {
  private static final int MAX_CANDIDATE_COUNT = 200;
  private static final String TOOL_NAMES =
      String.join("|", BuiltInTools.listDefinitions().stream().map(ToolDefinition::name).toList());
  private static final String THINKING_END = "</think(?:ing)?>|\\[/THINK]";
  private static final Pattern THINKING_END_TAG = Pattern.compile(THINKING_END);
  private static final Pattern TOKEN =
      Pattern.compile(
          """
          (?<!`)(?: (?<thinkingStart> <think(?:ing)?> | \\[THINK] ) | (?<thinkingEnd> %1$s ) )
          | <function=(?<xmlName> \\w* )>?
          | \\[TOOL_CALLS] \\s*+ (?<mistralName> \\w++ ) \\[ARGS] \\s*+
          | (?<!`) (?<wrapper> <tool_call> | \\[TOOL_CALLS] | \\[TOOL_REQUEST] )
          | (?<json> \\{ \\s*+ "(?:name|tool|arguments|parameters)" \\s*+ : )
          | "(?:name|tool|function)" \\s*+ : \\s*+ "(?:%2$s)"
          | (?<functionSyntax> (?:^|\\[) [\\x20`]*+ (?:%2$s) \\x20*+ (?: \\( \\s*+ (?: \\w++ \\s*+ = | ["'{] ) | \\{ ) )
          """
              .formatted(THINKING_END, TOOL_NAMES),
          Pattern.MULTILINE | Pattern.COMMENTS);
  private static final Pattern TOOL_NAME_FIELD =
      Pattern.compile("\"(?:name|tool|function)\"\\s*+:\\s*+\"(?:" + TOOL_NAMES + ")\"");
  private static final Pattern PARAMETER =
      Pattern.compile(
          "<parameter=(\\w+)>\\n?(.*?)\\n?(?=</parameter>|<parameter=|\\z)", Pattern.DOTALL);

  /**
   * Text that has the syntax of a tool call.
   *
   * @param precedingText the prose between the previous candidate and this one
   * @param tagged whether a chat template's call tag introduces it
   * @param call null if it is incomplete, has an unsupported syntax or is untagged and names no
   *     tool
   */
  record Candidate(String precedingText, boolean tagged, @Nullable ModelToolCall call) {}

  /**
   * The scan result.
   *
   * @param visibleText the reply without its reasoning blocks
   * @param trailingText the prose after the last candidate
   */
  record ParsedReply(String visibleText, List<Candidate> candidates, String trailingText) {
    List<ModelToolCall> listCalls() {
      return candidates.stream().flatMap(candidate -> Stream.ofNullable(candidate.call())).toList();
    }
  }

  private final String text;
  private final char[] characters;
  private final StringBuilder visibleText = new StringBuilder();
  private final StringBuilder prose = new StringBuilder();
  private final List<Candidate> candidates = new ArrayList<>();
  private int candidateCount;
  private boolean insideWrapper;

  private InlineToolCallParser(String text) {
    this.text = text;
    this.characters = text.toCharArray();
  }

  static ParsedReply parseReply(String text) {
    return new InlineToolCallParser(text).scanText();
  }

  private ParsedReply scanText() {
    Matcher token = TOKEN.matcher(text);
    int offset = 0;
    while (token.find(offset)) {
      appendProse(offset, token.start());
      offset = consumeToken(token);
    }
    appendProse(offset, text.length());
    if (insideWrapper) {
      addCandidate(null, text.length(), text.length());
    }
    return new ParsedReply(visibleText.toString(), List.copyOf(candidates), prose.toString());
  }

  /** Returns the offset at which scanning continues. */
  private int consumeToken(Matcher token) {
    if (token.group("thinkingStart") != null) {
      Matcher endTag = THINKING_END_TAG.matcher(text);
      return endTag.find(token.end()) ? endTag.end() : text.length();
    }
    if (token.group("thinkingEnd") != null) {
      // Some chat templates put the start tag in the prompt, so all preceding text is reasoning.
      visibleText.setLength(0);
      prose.setLength(0);
      candidates.clear();
      insideWrapper = false;
      return token.end();
    }
    if (token.group("wrapper") != null) {
      insideWrapper = true;
      visibleText.append(token.group());
      return token.end();
    }
    if (++candidateCount > MAX_CANDIDATE_COUNT) {
      // A failed parse can cost one pass over the remaining text, so their number is bounded.
      return addCandidate(null, token.start(), text.length());
    }
    if (token.group("xmlName") != null) {
      insideWrapper = true;
      return consumeXmlCall(token);
    }
    if (token.group("mistralName") != null) {
      insideWrapper = true;
      return consumeJsonCall(token, token.end(), token.group("mistralName"));
    }
    return token.group("json") != null
        ? consumeJsonCall(token, token.start(), null)
        : addCandidate(null, token.start(), token.end());
  }

  private int consumeXmlCall(Matcher token) {
    int end = text.indexOf("</function>", token.end());
    if (end < 0 || text.indexOf("<function=", token.end(), end) >= 0) {
      return addCandidate(null, token.start(), token.end());
    }
    ObjectNode arguments = Json.createObject();
    PARAMETER
        .matcher(text)
        .region(token.end(), end)
        .results()
        .forEach(parameter -> arguments.put(parameter.group(1), parameter.group(2)));
    return addCandidate(
        ModelToolCall.of(token.group("xmlName"), arguments.toString()),
        token.start(),
        end + "</function>".length());
  }

  /**
   * Parses the JSON value at {@code start}.
   *
   * @param toolName if not null, the value is the arguments object of that tool
   */
  private int consumeJsonCall(Matcher token, int start, @Nullable String toolName) {
    JsonNode value;
    int end;
    try (JsonParser parser = Json.MAPPER.createParser(characters, start, text.length() - start)) {
      value =
          Json.MAPPER
              .reader()
              .without(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
              .readTree(parser);
      end = start + (int) parser.currentLocation().getCharOffset();
    } catch (JacksonException e) {
      value = null;
      end = token.end();
    }
    if (value == null) {
      boolean namesTool = TOOL_NAME_FIELD.matcher(text).find(token.start());
      return insideWrapper || namesTool
          ? addCandidate(null, token.start(), end)
          : appendProse(token.start(), end);
    }
    JsonNode arguments =
        toolName != null ? value : value.path(value.has("arguments") ? "arguments" : "parameters");
    String name =
        requireNonNullElse(toolName, value.path(value.has("name") ? "name" : "tool").asString(""));
    if (!insideWrapper && !name.matches(TOOL_NAMES)) {
      return arguments.isObject() && !name.isEmpty()
          ? addCandidate(null, token.start(), end)
          : appendProse(token.start(), end);
    }
    return addCandidate(
        arguments.isObject() || arguments.isString()
            ? ModelToolCall.of(
                name, arguments.isObject() ? arguments.toString() : arguments.asString(""))
            : null,
        token.start(),
        end);
  }

  private int addCandidate(@Nullable ModelToolCall call, int start, int end) {
    candidates.add(new Candidate(prose.toString(), insideWrapper, call));
    visibleText.append(text, start, end);
    prose.setLength(0);
    insideWrapper = false;
    return end;
  }

  private int appendProse(int start, int end) {
    prose.append(text, start, end);
    visibleText.append(text, start, end);
    return end;
  }
}
