package dev.countersign.policy;

import dev.countersign.action.Json;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.snakeyaml.engine.v2.api.Load;
import org.snakeyaml.engine.v2.api.LoadSettings;
import org.snakeyaml.engine.v2.api.lowlevel.Compose;
import org.snakeyaml.engine.v2.common.FlowStyle;
import org.snakeyaml.engine.v2.exceptions.Mark;
import org.snakeyaml.engine.v2.nodes.MappingNode;
import org.snakeyaml.engine.v2.nodes.Node;
import org.snakeyaml.engine.v2.nodes.NodeTuple;
import org.snakeyaml.engine.v2.nodes.ScalarNode;
import org.snakeyaml.engine.v2.nodes.SequenceNode;
import org.snakeyaml.engine.v2.nodes.Tag;
import org.snakeyaml.engine.v2.schema.CoreSchema;

/** Appends an entry to a list in a rule file's text, preserving comments and formatting. */
public final class RuleTextEditor {
  private static final LoadSettings SETTINGS =
      LoadSettings.builder().setSchema(new CoreSchema()).build();

  private final String text;
  private final String entry;

  /** If true, {@code entry} is the value itself, not an item of a list. */
  private final boolean scalar;

  private RuleTextEditor(String text, String entry, boolean scalar) {
    this.scalar = scalar;
    this.text = text;
    this.entry = entry;
  }

  /**
   * Returns {@code text} with {@code entry} in the list at {@code keys}, which is created if
   * absent.
   *
   * @param text a valid rule file with LF line endings
   * @param entry one line of YAML: a quoted string or a single key-value pair
   * @throws PolicyException if the list or a mapping above it has an anchor
   */
  public static String appendEntry(String text, List<String> keys, String entry) {
    Object value = new Load(SETTINGS).loadFromString(text);
    for (String key : keys) {
      value = value instanceof Map<?, ?> mapping ? mapping.get(key) : null;
    }
    if (value instanceof List<?> items
        && items.contains(new Load(SETTINGS).loadFromString(entry))) {
      return text;
    }
    return editText(text, keys, entry, false);
  }

  /** Like {@link #appendEntry}, but sets the value at {@code keys} to the YAML {@code value}. */
  public static String setScalar(String text, List<String> keys, String value) {
    return editText(text, keys, value, true);
  }

  private static String editText(String text, List<String> keys, String entry, boolean scalar) {
    var editor =
        new RuleTextEditor(
            text.isEmpty() || text.endsWith("\n") ? text : text + "\n", entry, scalar);
    return new Compose(SETTINGS)
        .composeString(editor.text)
        .filter(MappingNode.class::isInstance)
        .map(root -> editor.appendToNode(root, keys))
        .orElseGet(() -> editor.text + editor.formatBlock(keys, 0));
  }

  private String appendToNode(Node node, List<String> keys) {
    if (node.getAnchor().isPresent()) {
      throw new PolicyException(
          "line " + (node.getStartMark().orElseThrow().getLine() + 1),
          "this value has an anchor, so an entry would also apply to its aliases. Add it by hand.");
    }
    int start = getOffset(node.getStartMark());
    if (node instanceof MappingNode mapping && !keys.isEmpty()) {
      for (NodeTuple tuple : mapping.getValue()) {
        if (tuple.getKeyNode() instanceof ScalarNode key
            && key.getValue().equals(keys.getFirst())) {
          return appendToNode(tuple.getValueNode(), keys.subList(1, keys.size()));
        }
      }
      return mapping.getFlowStyle() == FlowStyle.FLOW
          ? insertText(
              text.indexOf('{', start) + 1,
              formatFlowPair(keys) + (mapping.getValue().isEmpty() ? "" : ", "))
          : appendBlock(node, keys);
    }
    if (node instanceof SequenceNode sequence) {
      return sequence.getFlowStyle() == FlowStyle.FLOW
          ? insertText(
              text.indexOf('[', start) + 1, entry + (sequence.getValue().isEmpty() ? "" : ", "))
          : appendBlock(node, keys);
    }
    int end = getOffset(node.getEndMark());
    if (scalar || node.getTag().equals(Tag.NULL)) {
      return text.substring(0, start)
          + (start == end ? " " : "")
          + formatFlowValue(keys)
          + text.substring(end);
    }
    // A single value stands for a list of one item.
    String existingItem =
        Json.toTree(
                new Load(SETTINGS)
                    .loadFromString(" ".repeat(getColumn(node)) + text.substring(start, end)))
            .toString();
    int lineEnd = findContentEnd(node);
    return text.substring(0, start)
        + "["
        + existingItem
        + ", "
        + entry
        + "]"
        + text.substring(text.charAt(lineEnd - 1) == '\n' ? lineEnd - 1 : lineEnd);
  }

  private String appendBlock(Node collection, List<String> keys) {
    return insertText(
        text.indexOf('\n', findContentEnd(collection) - 1) + 1,
        formatBlock(keys, getColumn(collection)));
  }

  /** The end mark of a block collection is after the comments that precede the next key. */
  private int findContentEnd(Node node) {
    return switch (node) {
      case MappingNode mapping when mapping.getFlowStyle() == FlowStyle.BLOCK ->
          findLastChildEnd(node, mapping.getValue().getLast().getValueNode());
      case SequenceNode sequence when sequence.getFlowStyle() == FlowStyle.BLOCK ->
          findLastChildEnd(node, sequence.getValue().getLast());
      default -> getOffset(node.getEndMark());
    };
  }

  /** An alias has the marks of its anchor, so the parent's end mark is used for it. */
  private int findLastChildEnd(Node parent, Node child) {
    return child.getAnchor().isPresent()
        ? text.lastIndexOf('\n', getOffset(parent.getEndMark()) - 1) + 1
        : findContentEnd(child);
  }

  private String formatBlock(List<String> keys, int column) {
    if (scalar && keys.size() == 1) {
      return " ".repeat(column) + formatFlowPair(keys) + "\n";
    }
    return " ".repeat(column)
        + (keys.isEmpty()
            ? "- " + entry + "\n"
            : keys.getFirst() + ":\n" + formatBlock(keys.subList(1, keys.size()), column + 2));
  }

  private String formatFlowPair(List<String> keys) {
    return keys.getFirst() + ": " + formatFlowValue(keys.subList(1, keys.size()));
  }

  private String formatFlowValue(List<String> keys) {
    return keys.isEmpty() ? (scalar ? entry : "[" + entry + "]") : "{" + formatFlowPair(keys) + "}";
  }

  private String insertText(int offset, String insertion) {
    return text.substring(0, offset) + insertion + text.substring(offset);
  }

  private int getOffset(Optional<Mark> mark) {
    return text.offsetByCodePoints(0, mark.orElseThrow().getIndex());
  }

  private static int getColumn(Node node) {
    return node.getStartMark().orElseThrow().getColumn();
  }
}
