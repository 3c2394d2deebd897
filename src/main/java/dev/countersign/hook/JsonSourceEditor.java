package dev.countersign.hook;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.countersign.action.Json;
import dev.countersign.workspace.diff.ByteStrings;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.exc.StreamReadException;
import tools.jackson.core.json.JsonReadFeature;
import tools.jackson.core.util.DefaultIndenter;
import tools.jackson.core.util.DefaultPrettyPrinter;
import tools.jackson.core.util.Separators;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.ObjectReader;
import tools.jackson.databind.node.StringNode;

/**
 * Edits JSON source text, preserving its formatting, comments, line endings and byte-order mark.
 * Removing an appended value restores the original bytes.
 */
final class JsonSourceEditor {
  private static final String BYTE_ORDER_MARK = ByteStrings.of("\uFEFF");

  /**
   * A JSON value and its source offsets.
   *
   * @param name its key, or empty in an array
   * @param memberStart the offset of its key, or of the value if it has no key
   */
  record Node(
      String name, JsonToken kind, int memberStart, int start, int end, List<Node> children) {
    Optional<Node> findMember(String key) {
      return children.stream().filter(child -> child.name.equals(key)).findFirst();
    }
  }

  /** The source decoded as ISO-8859-1, so that offsets are byte offsets. */
  private final String text;

  private final ObjectReader reader;
  private final Node root;

  /**
   * Parses {@code bytes}.
   *
   * @throws JacksonException unless they are one JSON value with no duplicate key
   */
  JsonSourceEditor(byte[] bytes, boolean allowsComments) throws IOException {
    this(
        new String(bytes, ISO_8859_1),
        allowsComments
            ? Json.MAPPER.reader().with(JsonReadFeature.ALLOW_JAVA_COMMENTS)
            : Json.MAPPER.reader());
  }

  private JsonSourceEditor(String text, ObjectReader reader) throws IOException {
    this.text = text;
    this.reader = reader;
    String parsed =
        text.startsWith(BYTE_ORDER_MARK) ? "   " + text.substring(BYTE_ORDER_MARK.length()) : text;
    try (JsonParser parser = reader.createParser(parsed.toCharArray())) {
      if (parser.nextToken() == null) {
        throw new StreamReadException(parser, "expected a JSON value, found end of input");
      }
      root = parseNode(parser, "", getTokenOffset(parser));
      if (parser.nextToken() != null) {
        throw new StreamReadException(parser, "unexpected content after the top-level JSON value");
      }
    }
  }

  private static Node parseNode(JsonParser parser, String name, int from) throws IOException {
    JsonToken kind = parser.currentToken();
    int start = getTokenOffset(parser);
    List<Node> children = new ArrayList<>();
    while (kind.isStructStart() && !parser.nextToken().isStructEnd()) {
      int childFrom = getTokenOffset(parser);
      String key = "";
      if (parser.currentToken() == JsonToken.PROPERTY_NAME) {
        key = parser.currentName();
        parser.nextToken();
      }
      children.add(parseNode(parser, key, childFrom));
    }
    parser.finishToken();
    int end =
        kind.isStructStart()
            ? getTokenOffset(parser) + 1
            : kind == JsonToken.VALUE_STRING
                ? (int) parser.currentLocation().getCharOffset()
                : start + parser.getString().length();
    return new Node(name, kind, from, start, end, children);
  }

  private static int getTokenOffset(JsonParser parser) {
    return (int) parser.currentTokenLocation().getCharOffset();
  }

  Node getRoot() {
    return root;
  }

  byte[] toBytes() {
    return text.getBytes(ISO_8859_1);
  }

  /** Returns whether the container {@code node} has only whitespace, and no comment. */
  boolean isEmptyContainer(Node node) {
    return text.substring(node.start() + 1, node.end() - 1).isBlank();
  }

  JsonNode parseValue(Node node) throws IOException {
    return reader.readTree(ByteStrings.decodeUtf8(text.substring(node.start(), node.end())));
  }

  /**
   * Appends {@code value} to the object {@code parent}, or to the array {@code parent} if {@code
   * name} is empty.
   */
  JsonSourceEditor appendValue(Node parent, String name, JsonNode value) throws IOException {
    String key = name.isEmpty() ? "" : StringNode.valueOf(name) + ": ";
    if (parent.children().isEmpty()) {
      String parentIndent = getIndentAt(parent.memberStart());
      String item =
          detectLineEnding()
              + parentIndent
              + detectIndentUnit()
              + key
              + formatValue(value, parentIndent + detectIndentUnit());

      return replaceRange(
          parent.start() + 1, parent.start() + 1, item + detectLineEnding() + parentIndent);
    }
    Node last = parent.children().getLast();
    String indent = getIndentAt(last.memberStart());
    return replaceRange(
        last.end(),
        last.end(),
        ","
            + (startsLine(last)
                ? detectLineEnding() + indent + key + formatValue(value, indent)
                : " " + key + ByteStrings.of(value.toString())));
  }

  JsonSourceEditor replaceValue(Node node, JsonNode value) throws IOException {
    return replaceRange(
        node.start(),
        node.end(),
        startsLine(node)
            ? formatValue(value, getIndentAt(node.memberStart()))
            : ByteStrings.of(value.toString()));
  }

  /**
   * Removes {@code child}, its comma and its leading whitespace. Adjacent comments are retained.
   */
  JsonSourceEditor removeChild(Node parent, Node child) throws IOException {
    int index = parent.children().indexOf(child);
    int from = child.memberStart();
    // A line comment needs its terminating newline.
    if (!text.substring(index == 0 ? parent.start() : parent.children().get(index - 1).end(), from)
        .contains("//")) {
      while (Character.isWhitespace(text.charAt(from - 1))) {
        from--;
      }
    }
    if (parent.children().size() == 1) {
      String closing = detectLineEnding() + getIndentAt(parent.memberStart());
      boolean hasClosingLine = text.startsWith(closing, child.end());
      return replaceRange(from, child.end() + (hasClosingLine ? closing.length() : 0), "");
    }
    if (index == 0) {
      int commaOffset = findCommaAfter(child);
      return replaceRange(from, commaOffset + 1, text.substring(child.end(), commaOffset));
    }
    int commaOffset = findCommaAfter(parent.children().get(index - 1));
    return replaceRange(commaOffset, child.end(), text.substring(commaOffset + 1, from));
  }

  private int findCommaAfter(Node node) {
    Matcher gap =
        Pattern.compile("(?s)(?:\\s++|//[^\\n]*+|/\\*.*?\\*/)*+")
            .matcher(text)
            .region(node.end(), text.length());
    return gap.lookingAt() ? gap.end() : node.end();
  }

  private JsonSourceEditor replaceRange(int from, int to, String inserted) throws IOException {
    return new JsonSourceEditor(text.substring(0, from) + inserted + text.substring(to), reader);
  }

  private String formatValue(JsonNode value, String indent) throws IOException {
    var indenter = new DefaultIndenter(detectIndentUnit(), detectLineEnding() + indent);
    var printer =
        new DefaultPrettyPrinter(
                Separators.createDefaultInstance()
                    .withObjectNameValueSpacing(Separators.Spacing.AFTER))
            .withObjectIndenter(indenter)
            .withArrayIndenter(indenter);
    return ByteStrings.of(Json.MAPPER.writer().with(printer).writeValueAsString(value));
  }

  private boolean startsLine(Node node) {
    return text.substring(text.lastIndexOf('\n', node.memberStart()) + 1, node.memberStart())
        .isBlank();
  }

  private String getIndentAt(int offset) {
    int start = text.lastIndexOf('\n', offset) + 1;
    int end = start;
    while (text.charAt(end) == ' ' || text.charAt(end) == '\t') {
      end++;
    }
    return text.substring(start, end);
  }

  private String detectIndentUnit() {
    return root.children().stream()
        .filter(this::startsLine)
        .map(child -> getIndentAt(child.memberStart()))
        .filter(indent -> !indent.isEmpty())
        .findFirst()
        .orElse("  ");
  }

  private String detectLineEnding() {
    return text.contains("\r\n") ? "\r\n" : "\n";
  }
}
