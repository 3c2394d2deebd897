package dev.countersign.app.history;

import static java.util.stream.Collectors.joining;

import dev.countersign.action.ActionEvent;
import dev.countersign.action.ApprovalEvent;
import dev.countersign.action.Effect;
import dev.countersign.action.Json;
import dev.countersign.action.WorkspaceEvent;
import dev.countersign.app.history.DetailLine.Style;
import dev.countersign.policy.RuleFiles;
import dev.countersign.store.history.DecodedEntry;
import dev.countersign.store.history.HistoryEntry;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.apache.commons.lang3.StringUtils;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;
import tools.jackson.databind.node.StringNode;

/**
 * Formats an entry's details as lines. The layout follows the JSON structure, so a new event kind
 * needs no code here.
 */
public final class EntryDetailsFormatter {
  /** The keys of an edit's old and new text, in built-in tools and in hooked agents. */
  private static final List<List<String>> EDIT_KEY_PAIRS =
      List.of(List.of("old", "replacement"), List.of("old_string", "new_string"));

  private final List<DetailLine> fieldLines = new ArrayList<>();
  private final List<DetailLine> blockLines = new ArrayList<>();

  private EntryDetailsFormatter() {}

  /** Returns the details of {@code entry}, without those that its summary repeats. */
  public static List<DetailLine> of(HistoryEntry entry) {
    return formatEntry(DecodedEntry.from(entry), List.of());
  }

  static List<DetailLine> formatEntry(DecodedEntry decoded, List<String> omittedKeys) {
    if (decoded.event() instanceof WorkspaceEvent.RulesStored rules) {
      return of(new RuleFiles(rules.base(), rules.workspace()));
    }
    JsonNode details = decoded.entry().parseDetailsOrText();
    if (details instanceof ObjectNode fields) {
      fields.remove(omittedKeys).remove("action");
      switch (decoded.event()) {
        case ActionEvent.Proposed proposed when proposed.asked() ->
            fields.remove(List.of("asked", "subject")).set("input", parseInput(proposed.input()));
        case ActionEvent.Completed _ -> fields.remove(List.of("tool", "detail"));
        case ApprovalEvent.Answered _ -> fields.remove("title");
        default -> {}
      }
    }
    return of(details);
  }

  /** An external tool's input is stored as text, which is JSON unless it was truncated. */
  private static JsonNode parseInput(String input) {
    try {
      return Json.MAPPER.readTree(input);
    } catch (JacksonException _) {
      return StringNode.valueOf(input);
    }
  }

  /** Returns the one-line fields first, then effect decisions, output and diffs. */
  static List<DetailLine> of(JsonNode details) {
    var formatter = new EntryDetailsFormatter();
    formatter.addValue("", details);
    formatter.fieldLines.addAll(formatter.blockLines);
    return formatter.fieldLines;
  }

  /** Returns the text of each rule file with line numbers. */
  public static List<DetailLine> of(RuleFiles rules) {
    Map<String, String> files =
        new LinkedHashMap<>(
            rules.base().isEmpty() ? Map.of() : Map.of(RuleFiles.BASE, rules.base()));
    files.putAll(rules.workspace());
    List<DetailLine> lines = new ArrayList<>();
    files.forEach((name, text) -> {
      lines.add(new DetailLine(Style.FILE, "", name));
      List<String> rows = text.lines().toList();
      IntStream.range(0, rows.size())
          .forEach(row ->
              lines.add(new DetailLine(Style.SAME, Integer.toString(row + 1), rows.get(row))));
    });
    return lines;
  }

  private void addValue(String name, JsonNode value) {
    if (value.isNull() || (value.isContainer() ? value.isEmpty() : value.asString("").isEmpty())) {
      return;
    }
    if (value.isObject()) {
      addFields(name, value);
    } else if (value.isArray()) {
      addItems(name, value);
    } else if (name.equals("patch")) {
      blockLines.addAll(PatchFormatter.parsePatch(value.asString("")));
    } else if (Set.of("output", "content").contains(name)
        || value.asString("").strip().contains("\n")) {
      addHeading(name);
      List.of(value.asString("").split("\r?\n"))
          .forEach(text -> blockLines.add(new DetailLine(Style.CODE, "", text)));
    } else {
      fieldLines.add(
          new DetailLine(
              Style.FACT,
              formatLabel(name),
              value.isBoolean()
                  ? (value.asBoolean(false) ? "yes" : "no")
                  : value.asString("").strip()));
    }
  }

  private void addFields(String name, JsonNode object) {
    List<String> editKeys =
        EDIT_KEY_PAIRS.stream()
            .filter(pair -> pair.stream().allMatch(object::has))
            .findFirst()
            .orElse(List.of());
    object.forEachEntry((field, value) -> {
      boolean isUnbounded = value.asLong(0) == Integer.MAX_VALUE;
      if (!isUnbounded && !editKeys.contains(field)) {
        addValue(
            Set.of("", "arguments", "standing").contains(name) ? field : name + " " + field, value);
      }
    });
    if (!editKeys.isEmpty()) {
      addHeading("edit");
      blockLines.addAll(
          PatchFormatter.diffFragments(
              object.path(editKeys.getFirst()).asString(""),
              object.path(editKeys.getLast()).asString("")));
    }
  }

  private void addItems(String name, JsonNode items) {
    if (items.path(0).has("verdict")) {
      addHeading("effects");
      items.forEach(effectDecision ->
          blockLines.add(
              new DetailLine(
                  Style.FACT,
                  effectDecision.path("verdict").asString(""),
                  formatEffectDecision(effectDecision))));
      return;
    }
    String label = formatLabel(name);
    for (JsonNode item : items) {
      fieldLines.add(new DetailLine(Style.FACT, label, formatItem(item)));
      label = "";
    }
  }

  private static String formatEffectDecision(JsonNode effectDecision) {
    return formatEffect(effectDecision)
        + " \u2013 "
        + effectDecision.path("rule").asString("")
        + ": "
        + effectDecision.path("why").asString("");
  }

  private static String formatEffect(JsonNode effectDecision) {
    try {
      return Json.MAPPER.convertValue(effectDecision.required("effect"), Effect.class).describe();
    } catch (JacksonException _) {
      return formatItem(effectDecision.path("effect"));
    }
  }

  /**
   * Formats {@code item} on one line: a file change as its path and status, anything else as its
   * values.
   */
  static String formatItem(JsonNode item) {
    if (item.has("path") && item.has("added")) {
      return "%s (%s, +%d -%d)"
              .formatted(
                  item.path("path").asString(""),
                  item.path("status").asString(""),
                  item.path("added").asInt(0),
                  item.path("removed").asInt(0))
          + item.path("notes")
              .valueStream()
              .map(note -> "; " + note.asString(""))
              .collect(joining());
    }
    if (item.has("path") && item.path("after").has("kind")) {
      Predicate<String> isAbsent =
          side -> item.path(side).path("kind").asString("").equals("absent");
      return item.path("path").asString("")
          + (isAbsent.test("before")
              ? " (added)"
              : isAbsent.test("after") ? " (deleted)" : " (modified)");
    }
    return item.isContainer()
        ? item.valueStream()
            .map(EntryDetailsFormatter::formatItem)
            .filter(text -> !text.isEmpty())
            .collect(joining(", "))
        : item.isNull() ? "" : item.asString("");
  }

  private void addHeading(String name) {
    blockLines.add(new DetailLine(Style.HEADING, "", formatLabel(name)));
  }

  private static String formatLabel(String name) {
    return StringUtils.capitalize(
        name.replaceAll("(?<=[a-z])(?=[A-Z])|_", " ").toLowerCase(Locale.ROOT));
  }
}
