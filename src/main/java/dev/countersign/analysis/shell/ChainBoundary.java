package dev.countersign.analysis.shell;

import java.util.ArrayList;
import java.util.List;

/**
 * A position between two top-level pipelines of a command line, at which it can be split.
 *
 * @param previousEnd the end index of the text before the boundary
 * @param nextStart the start index of the text after it
 * @param operator {@code &&}, {@code ||}, or {@code ;} for a semicolon or a newline
 */
public record ChainBoundary(int previousEnd, int nextStart, String operator) {

  /**
   * Lists the boundaries of {@code line} up to its first background job, which a split would
   * terminate. A line that bash may parse differently has none.
   */
  public static List<ChainBoundary> listBoundaries(String line) {
    var context = new ParseContext(new ParseBudget());
    var parser = new ScriptParser(line, context);
    SourceCursor cursor = parser.cursor;
    List<ChainBoundary> boundaries = new ArrayList<>();
    int listStartCount = 0;
    try {
      parser.skipNewlines();
      while (!cursor.peekToken().isEmpty()) {
        parser.parsePrefixedPipeline();
        String operator = cursor.peekToken();
        int operatorIndex = cursor.getIndex();
        if (operator.equals("&")) {
          boundaries.subList(listStartCount, boundaries.size()).clear();
          break;
        }
        boolean conditional = cursor.acceptToken("&&") || cursor.acceptToken("||");
        boolean precedesHereDocument = conditional && parser.hereDocuments.hasPendingBodies();
        if (!conditional && !operator.matches("\n?")) {
          cursor.expectToken(";");
        }
        parser.skipNewlines();
        if (!precedesHereDocument
            && !parser.hereDocuments.hasPendingBodies()
            && !cursor.peekToken().isEmpty()) {
          boundaries.add(
              conditional
                  ? new ChainBoundary(operatorIndex, cursor.getIndex(), operator)
                  : new ChainBoundary(cursor.getIndex(), cursor.getIndex(), ";"));
        }
        listStartCount = conditional ? listStartCount : boundaries.size();
      }
    } catch (ShellSyntaxException _) {
      return List.of();
    }
    return context.getAmbiguity().isPresent() ? List.of() : boundaries;
  }
}
