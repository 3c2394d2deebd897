package dev.countersign.agent.proposal;

import dev.countersign.action.InvalidProposalException;
import dev.countersign.action.Json;
import dev.countersign.agent.context.ProjectRules;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Formats and parses the code blocks and JSON objects of proposal mode. */
final class ReplyText {
  private static final Pattern OPENING_FENCE = Pattern.compile(" {0,3}(`{3,}+)[^`]*");
  private static final Pattern BACKTICKS = Pattern.compile("`+");
  private static final Pattern THINKING = Pattern.compile("(?s)\\A\\s*<think>.*?(</think>|\\z)");

  private ReplyText() {}

  /** The fence is longer than any backtick run in {@code text}, which cannot end the block. */
  static String formatBlock(String label, String text) {
    int longestRun =
        BACKTICKS.matcher(text).results().mapToInt(run -> run.group().length()).max().orElse(0);
    String fence = "`".repeat(Math.max(3, longestRun + 1));
    return "%s\n%s\n%s\n%2$s\n\n".formatted(label, fence, ProjectRules.flagImitatedRules(text));
  }

  static String stripThinking(String reply) {
    return THINKING.matcher(reply).replaceFirst("");
  }

  /**
   * Returns the lines of each complete code block.
   *
   * @param nestedFences if true, the first block extends to the last closing fence
   */
  static List<List<String>> parseBlocks(String reply, boolean nestedFences) {
    List<String> lines = List.of(stripThinking(reply).split("\r?\n"));
    List<List<String>> blocks = new ArrayList<>();
    for (int start = 0; start < lines.size(); start++) {
      Matcher opening = OPENING_FENCE.matcher(lines.get(start));
      if (opening.matches()) {
        int end = -1;
        for (int index = start + 1; index < lines.size() && (end < 0 || nestedFences); index++) {
          end = lines.get(index).strip().equals(opening.group(1)) ? index : end;
        }
        if (end < 0) {
          break;
        }
        blocks.add(lines.subList(start + 1, end));
        start = end;
      }
    }
    return blocks;
  }

  /** Parses a reply that is one JSON value, optionally in a code block. */
  static JsonNode parseJson(String reply) {
    String text = stripThinking(reply).strip();
    List<List<String>> blocks = text.startsWith("```") ? parseBlocks(text, true) : List.of();
    try {
      return Json.MAPPER.readTree(blocks.isEmpty() ? text : String.join("\n", blocks.getFirst()));
    } catch (JacksonException e) {
      throw new InvalidProposalException("The reply is not one JSON object.");
    }
  }

  /** Creates the schema of an object with exactly {@code fields}, each of type string. */
  static ObjectNode createObjectSchema(String... fields) {
    ObjectNode schema =
        Json.createObject().put("type", "object").put("additionalProperties", false);
    for (String field : fields) {
      schema.withArrayProperty("required").add(field);
      schema.withObjectProperty("properties").putObject(field).put("type", "string");
    }
    return schema;
  }

  /** Requires exactly {@code fields}: an array for "files" and "edits", a string for any other. */
  static void requireFields(JsonNode object, String... fields) {
    boolean valid = object.isObject() && object.size() == fields.length;
    for (String field : fields) {
      JsonNode value = object.path(field);
      valid &= field.matches("files|edits") ? value.isArray() : value.isString();
    }
    if (!valid) {
      throw new InvalidProposalException(
          "An object must have exactly these fields: " + String.join(", ", fields) + ".");
    }
  }
}
