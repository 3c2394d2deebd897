package dev.countersign.analysis.shell;

import dev.countersign.analysis.shell.RedirectionNode.HereDocument;
import dev.countersign.analysis.shell.WordPart.AnsiCString;
import dev.countersign.analysis.shell.WordPart.LiteralText;
import dev.countersign.analysis.shell.WordPart.ParameterReference;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.commons.lang3.StringUtils;

/** Queues the here-documents of a line, and reads their bodies after its newline. */
final class HereDocumentReader {
  /** Bash's own limit. */
  private static final int MAX_PENDING_COUNT = 16;

  private final SourceCursor cursor;
  private final ParseContext context;
  private List<PendingDocument> pendingDocuments = new ArrayList<>();
  private boolean inSubstitution;
  private boolean substitutionHasDocument;

  private record PendingDocument(
      HereDocument node, String delimiter, boolean quoted, boolean stripsTabs) {}

  HereDocumentReader(SourceCursor cursor, ParseContext context) {
    this.cursor = cursor;
    this.context = context;
  }

  /** The delimiter is {@code word} after quote removal, with no expansion. */
  HereDocument openDocument(Optional<WordNode> descriptor, WordNode word, boolean stripsTabs) {
    if (pendingDocuments.size() >= MAX_PENDING_COUNT) {
      throw new ShellSyntaxException(
          "more than " + MAX_PENDING_COUNT + " here-documents in a line");
    }
    var delimiter = new StringBuilder();
    boolean quoted = false;
    boolean exact = !StringUtils.containsAny(word.source(), "\n\u0001\u007f");
    for (WordPart part : word.parts()) {
      switch (part) {
        case LiteralText literal -> {
          delimiter.append(literal.text());
          quoted |= literal.quoted();
        }
        case AnsiCString(String content) -> {
          delimiter.append(content);
          quoted = true;
          exact &= !content.contains("\\");
        }
        case ParameterReference(String name, boolean braced, boolean _) ->
            delimiter.append(braced ? "${" + name + "}" : "$" + name);
        default -> exact = false;
      }
    }
    if (!exact) {
      context.reportAmbiguity(
          "a here-document delimiter contains a substitution or a control character");
    }
    substitutionHasDocument = inSubstitution;
    var node = new HereDocument(descriptor, new ArrayList<>());
    pendingDocuments.add(new PendingDocument(node, delimiter.toString(), quoted, stripsTabs));
    return node;
  }

  boolean hasPendingBodies() {
    return !pendingDocuments.isEmpty();
  }

  /** Reads the pending bodies, starting at the cursor. */
  void readBodies() {
    while (!pendingDocuments.isEmpty()) {
      PendingDocument document = pendingDocuments.removeFirst();
      String body = readBody(document);
      document
          .node()
          .body()
          .addAll(
              document.quoted()
                  ? List.of(new LiteralText(body, true))
                  : WordParser.parseDeferredText(
                      body,
                      context,
                      "a here-document has an invalid expansion (<<'EOF' keeps its body literal)"));
    }
  }

  /** A newline in a substitution does not start the bodies that are pending outside it. */
  CommandNode parseInSubstitution(Supplier<CommandNode> production) {
    List<PendingDocument> outerDocuments = pendingDocuments;
    boolean outerInSubstitution = inSubstitution;
    boolean outerHasDocument = substitutionHasDocument;
    substitutionHasDocument = false;
    pendingDocuments = new ArrayList<>();
    inSubstitution = true;
    try {
      CommandNode body = production.get();
      reportIfPending();
      outerDocuments.addAll(0, pendingDocuments);
      return body;
    } finally {
      pendingDocuments = outerDocuments;
      inSubstitution = outerInSubstitution;
      substitutionHasDocument = outerHasDocument;
    }
  }

  /**
   * Called after a separator or a compound command. Bash 5.2 prints a substitution's tree and
   * parses that text again, and after a here-document the text can lack a {@code ;}, which turns
   * the next command into arguments.
   */
  void reportIfSeparatorMayBeLost() {
    if (substitutionHasDocument) {
      context.reportAmbiguity(
          "a substitution has ; or & or a compound command after a here-document; use newlines");
    }
  }

  /** Called where bash versions disagree on the line at which a pending body starts. */
  void reportIfPending() {
    if (!pendingDocuments.isEmpty()) {
      context.reportAmbiguity("a here-document's operator and body are in different parentheses");
    }
  }

  /** As in bash, the end of the text also ends a body. */
  private String readBody(PendingDocument document) {
    var body = new StringBuilder();
    String delimiter = document.delimiter();
    while (cursor.hasRawChar()) {
      int lineStart = cursor.getIndex();
      String fullLine = readLine(document.quoted());
      String line = document.stripsTabs() ? StringUtils.stripStart(fullLine, "\t") : fullLine;
      if (line.equals(delimiter) || fullLine.equals(delimiter)) {
        break;
      }
      // In a substitution, bash also ends the body at a prefix match if a ")" follows on the line.
      if (inSubstitution
          && line.startsWith(delimiter)
          && line.indexOf(')', delimiter.length()) >= 0) {
        if (line.charAt(delimiter.length()) != ')'
            || !pendingDocuments.isEmpty()
            || cursor.getRawText(lineStart).contains("\\\n")) {
          context.reportAmbiguity("a here-document line starts with the delimiter and contains )");
        }
        context.chargeRescan(cursor.getIndex() - lineStart);
        cursor.setIndex(lineStart + fullLine.length() - line.length() + delimiter.length());
        break;
      }
      body.append(line).append('\n');
    }
    return body.toString();
  }

  /** Consumes a line and its newline. Unless {@code quoted}, continuation lines are joined. */
  private String readLine(boolean quoted) {
    var line = new StringBuilder();
    while (true) {
      String segment = cursor.readRawUntil('\n');
      boolean hasNewline = cursor.readRawChar() == '\n';
      int backslashCount = segment.length() - StringUtils.stripEnd(segment, "\\").length();
      if (quoted || backslashCount % 2 == 0) {
        return line.append(segment).toString();
      }
      if (!hasNewline || !cursor.hasRawChar()) {
        context.reportAmbiguity("an unterminated here-document ends with a backslash");
      }
      line.append(segment, 0, segment.length() - 1);
    }
  }
}
