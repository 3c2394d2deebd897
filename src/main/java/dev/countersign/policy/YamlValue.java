package dev.countersign.policy;

import dev.countersign.action.TextSanitizer;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.apache.commons.text.similarity.LevenshteinDistance;
import org.jspecify.annotations.Nullable;
import org.snakeyaml.engine.v2.api.LoadSettings;
import org.snakeyaml.engine.v2.api.lowlevel.Compose;
import org.snakeyaml.engine.v2.api.lowlevel.Parse;
import org.snakeyaml.engine.v2.events.CollectionEndEvent;
import org.snakeyaml.engine.v2.events.CollectionStartEvent;
import org.snakeyaml.engine.v2.events.DocumentStartEvent;
import org.snakeyaml.engine.v2.events.Event;
import org.snakeyaml.engine.v2.exceptions.MarkedYamlEngineException;
import org.snakeyaml.engine.v2.exceptions.ReaderException;
import org.snakeyaml.engine.v2.exceptions.YamlEngineException;
import org.snakeyaml.engine.v2.nodes.MappingNode;
import org.snakeyaml.engine.v2.nodes.Node;
import org.snakeyaml.engine.v2.nodes.NodeTuple;
import org.snakeyaml.engine.v2.nodes.ScalarNode;
import org.snakeyaml.engine.v2.nodes.SequenceNode;
import org.snakeyaml.engine.v2.nodes.Tag;
import org.snakeyaml.engine.v2.schema.CoreSchema;

/**
 * A strictly validated value in a rule file. Each error names its file, line and key.
 *
 * @param node null if the key is absent
 */
record YamlValue(String file, String key, int line, @Nullable Node node) {
  private static final int MAX_DEPTH = 12;
  private static final int MAX_NAME_LENGTH = 500;
  private static final LoadSettings SETTINGS =
      LoadSettings.builder().setSchema(new CoreSchema()).build();

  static YamlValue parse(String file, String text) {
    int lastParsedLine = 1;
    try {
      int depth = 0;
      int documentCount = 0;
      for (Event event : new Parse(SETTINGS).parseString(text)) {
        lastParsedLine = getLineNumber(event.getEndMark());
        depth +=
            event instanceof CollectionStartEvent
                ? 1
                : event instanceof CollectionEndEvent ? -1 : 0;
        if (event instanceof DocumentStartEvent && ++documentCount > 1) {
          throw new PolicyException(
              file + ":" + getLineNumber(event.getStartMark()),
              "a second document starts here. Remove the --- line.");
        }
        if (depth > MAX_DEPTH) {
          throw new PolicyException(
              file + ":" + getLineNumber(event.getStartMark()),
              "nested more than " + MAX_DEPTH + " levels deep. No key needs that.");
        }
      }
      return new YamlValue(file, "", 1, new Compose(SETTINGS).composeString(text).orElse(null));
    } catch (MarkedYamlEngineException e) {
      int noBreakSpaceIndex = text.indexOf('\u00A0');
      if (noBreakSpaceIndex >= 0) {
        throw new PolicyException(
            file + ":" + getLineNumberAt(text, noBreakSpaceIndex),
            "not valid YAML, and it contains a no-break space. Type a plain one.");
      }
      throw new PolicyException(
          file + ":" + getLineNumber(e.getProblemMark()),
          "not valid YAML ("
              + e.getProblem()
              + "). Indent with spaces, close each bracket, and put quotes around patterns that start with * or !.");
    } catch (ReaderException e) {
      throw new PolicyException(
          file + ":" + getLineNumberAt(text, text.indexOf(e.getCodePoint())),
          "contains the control character U+%04X. Remove it.".formatted(e.getCodePoint()));
    } catch (IllegalArgumentException e) {
      // The parser throws this for an escape sequence truncated by the end of the file.
      throw new PolicyException(
          file + ":" + lastParsedLine,
          "not valid YAML: a backslash in double quotes starts no whole escape. Use single quotes.");
    } catch (YamlEngineException e) {
      throw new PolicyException(file + ":1", "not valid YAML (" + e.getMessage() + ")");
    }
  }

  private static long getLineNumberAt(String text, int offset) {
    return 1
        + text.chars().limit(Math.max(0, offset)).filter(character -> character == '\n').count();
  }

  private static int getLineNumber(Optional<org.snakeyaml.engine.v2.exceptions.Mark> mark) {
    return mark.map(position -> position.getLine() + 1).orElse(1);
  }

  String getLocation() {
    return file + ":" + line;
  }

  PolicyException createError(String errorMessage) {
    return new PolicyException(
        getLocation(), (key.isEmpty() ? "the file" : key) + " " + errorMessage);
  }

  boolean isPresent() {
    return node != null;
  }

  private boolean isEmpty() {
    return node == null || node.getTag().equals(Tag.NULL);
  }

  /** Returns the entries of a mapping with arbitrary keys. */
  Map<String, YamlValue> asMap() {
    Map<String, YamlValue> entries = new LinkedHashMap<>();
    if (isEmpty()) {
      return entries;
    }
    if (!(node instanceof MappingNode mapping)) {
      throw createError("must be a mapping of keys to values, as in \"name: value\"");
    }
    for (NodeTuple tuple : mapping.getValue()) {
      YamlValue name = createChild(key, tuple.getKeyNode());
      var value =
          new YamlValue(
              file,
              key.isEmpty() ? name.asString() : key + "." + name.asString(),
              name.line,
              tuple.getValueNode());
      YamlValue duplicate = entries.put(name.asString(), value);
      if (duplicate != null) {
        throw value.createError(
            "is given twice (first on line " + duplicate.line + "). Merge the two.");
      }
    }
    return entries;
  }

  /** Returns a lookup function for a mapping whose keys must be in {@code allowedValues}. */
  Function<String, YamlValue> asFields(List<String> allowedValues) {
    Map<String, YamlValue> entries = asMap();
    entries.forEach((name, value) -> {
      if (!allowedValues.contains(name)) {
        throw new PolicyException(
            value.getLocation(),
            "unknown key \""
                + name
                + "\""
                + (key.isEmpty() ? "" : " in " + key)
                + ". "
                + formatSuggestion(name, allowedValues));
      }
    });
    return name -> entries.getOrDefault(name, new YamlValue(file, key + "." + name, line, null));
  }

  Function<String, YamlValue> asFields(String... allowedValues) {
    return asFields(List.of(allowedValues));
  }

  /** Returns the items of a sequence. A single value is treated as a one-item list. */
  List<YamlValue> asList() {
    if (node instanceof SequenceNode sequence) {
      return sequence.getValue().stream().map(item -> createChild(key, item)).toList();
    }
    return isEmpty() ? List.of() : List.of(this);
  }

  List<String> asStrings() {
    return asList().stream().map(YamlValue::asString).toList();
  }

  String asString() {
    if (node instanceof ScalarNode scalar && !scalar.getTag().getValue().startsWith(Tag.PREFIX)) {
      throw createError("starts with !, which YAML takes for a tag. Put quotes around it.");
    }
    if (isEmpty() || !(node instanceof ScalarNode scalar) || scalar.getValue().isBlank()) {
      throw createError(
          isEmpty() ? "is empty. Give it a value, or remove it." : "must be a single string");
    }
    return scalar.getValue().strip();
  }

  /**
   * Returns a string used for matching, rejecting curly quotes and invisible characters, which
   * would prevent every match.
   */
  String asName() {
    String text = asString();
    if (text.length() > MAX_NAME_LENGTH) {
      throw createError(
          "has an entry of more than " + MAX_NAME_LENGTH + " characters. Shorten it.");
    }
    if (text.matches("(?s)[\\x{2018}-\\x{201F}].*")) {
      throw createError("has curly quotes in " + text + ". Use straight ones.");
    }
    if (!TextSanitizer.sanitizeText(text).equals(text)) {
      throw createError(
          "has an invisible character in \"" + TextSanitizer.sanitizeText(text) + "\". Remove it.");
    }
    if (node != null && node.getTag().equals(Tag.BOOL)) {
      throw createError(
          "must contain names, not " + text + ". If that is a name, put quotes around it.");
    }
    return text;
  }

  <T> Optional<T> mapIfPresent(Function<YamlValue, T> reader) {
    return isPresent() ? Optional.of(reader.apply(this)) : Optional.empty();
  }

  /** Returns the value in lower case, which must be in {@code allowedValues}. */
  String asKeyword(List<String> allowedValues) {
    String keyword = isEmpty() ? "" : asString().toLowerCase(Locale.ROOT);
    if (!allowedValues.contains(keyword)) {
      throw createError(
          "cannot be \"" + keyword + "\". " + formatSuggestion(keyword, allowedValues));
    }
    return keyword;
  }

  boolean asBoolean() {
    return Set.of("true", "yes", "on")
        .contains(asKeyword(List.of("true", "false", "yes", "no", "on", "off")));
  }

  double asDecimal() {
    if (!asString().matches("[0-9]{1,12}(\\.[0-9]*)?|\\.[0-9]+")) {
      throw createError(
          "must be a number that is not negative, such as 5.00, not \"" + asString() + "\"");
    }
    return Double.parseDouble(asString());
  }

  int asPositiveInt() {
    if (!asString().matches("[1-9][0-9]{0,8}")) {
      throw createError("must be a whole number from 1 to 999999999, not \"" + asString() + "\"");
    }
    return Integer.parseInt(asString());
  }

  private YamlValue createChild(String name, Node child) {
    return new YamlValue(file, name, getLineNumber(child.getStartMark()), child);
  }

  private static String formatSuggestion(String provided, List<String> allowedValues) {
    var editDistance = new LevenshteinDistance(3);
    String lower = provided.toLowerCase(Locale.ROOT);
    return allowedValues.stream()
            .filter(keyword ->
                editDistance.apply(lower, keyword) >= 0
                    && editDistance.apply(lower, keyword) < keyword.length() - 1)
            .min(Comparator.comparing(keyword -> editDistance.apply(lower, keyword)))
            .map(keyword -> "Did you mean \"" + keyword + "\"? ")
            .orElse("")
        + "Choose from: "
        + String.join(", ", allowedValues)
        + ".";
  }
}
