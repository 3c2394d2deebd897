package dev.countersign.gateway.file;

import dev.countersign.action.Json;
import java.io.IOException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.regex.Pattern;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;

/**
 * A Jupyter notebook's JSON with placeholders for its images and long outputs. All else is verbatim
 * and keeps its line number, so that it can be copied into an edit.
 *
 * @param omittedLines the indexes of the lines that lost content
 */
record NotebookText(List<String> lines, BitSet omittedLines) {
  private static final int MAX_TEXT_LENGTH = 2_000;
  private static final int MAX_MEDIA_LENGTH = 200;
  private static final Pattern OUTPUT_POINTER =
      Pattern.compile(
          "/cells/\\d+/(outputs/\\d+/(text|traceback|data/[^/]+)|attachments/[^/]+/[^/]+)"
              + "|/metadata/widgets");

  /** The range of a JSON value, in characters. */
  private record ValueRange(String key, int start, int end) {}

  static NotebookText parse(String json) throws IOException {
    String text = json.replace("\r\n", "\n").replace('\r', '\n');
    var result = new StringBuilder();
    var omittedLines = new BitSet();
    int lineIndex = 0;
    int copiedLength = 0;
    for (ValueRange range : findLargeOutputs(text)) {
      int firstLine = lineIndex + countLineFeeds(text, copiedLength, range.start());
      lineIndex = firstLine + countLineFeeds(text, range.start(), range.end());
      omittedLines.set(firstLine, lineIndex + 1);
      result
          .append(text, copiedLength, range.start())
          .append(
              "[%s omitted: %d characters, lines %d to %d]"
                  .formatted(
                      range.key(), range.end() - range.start(), firstLine + 1, lineIndex + 1))
          .repeat('\n', lineIndex - firstLine);
      copiedLength = range.end();
    }
    result.append(text, copiedLength, text.length());
    return new NotebookText(result.toString().lines().toList(), omittedLines);
  }

  private static List<ValueRange> findLargeOutputs(String text) throws IOException {
    List<ValueRange> ranges = new ArrayList<>();
    try (JsonParser parser = Json.MAPPER.createParser(text.toCharArray())) {
      for (JsonToken token = parser.nextToken(); token != null; token = parser.nextToken()) {
        if (token == JsonToken.PROPERTY_NAME
            && OUTPUT_POINTER
                .matcher(parser.streamReadContext().pathAsPointer().toString())
                .matches()) {
          String key = parser.currentName();
          parser.nextToken();
          int start = (int) parser.currentTokenLocation().getCharOffset();
          parser.skipChildren().finishToken();
          int end = (int) parser.currentLocation().getCharOffset();
          boolean isMedia = key.matches("(image|audio|video)/.*|application/pdf");
          if (end - start > (isMedia ? MAX_MEDIA_LENGTH : MAX_TEXT_LENGTH)) {
            ranges.add(new ValueRange(key, start, end));
          }
        }
      }
    } catch (JacksonException e) {
      // The text from a syntax error onwards, such as a merge conflict, stays verbatim.
      // Not logged: this is normal control flow.
    }
    return ranges;
  }

  private static int countLineFeeds(String text, int start, int end) {
    return (int) text.substring(start, end).chars().filter(character -> character == '\n').count();
  }
}
