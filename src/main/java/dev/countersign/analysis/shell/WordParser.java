package dev.countersign.analysis.shell;

import static dev.countersign.analysis.shell.SourceCursor.END;

import dev.countersign.analysis.shell.ExpansionParser.BracketKind;
import dev.countersign.analysis.shell.WordPart.AnsiCString;
import dev.countersign.analysis.shell.WordPart.ArraySubscript;
import dev.countersign.analysis.shell.WordPart.LocaleMarker;
import dev.countersign.analysis.shell.WordPart.OpaqueExpansion;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/** The productions for words and quoting. */
record WordParser(ScriptParser parser, SourceCursor cursor, ParseContext context) {
  private static final Pattern ARRAY_ASSIGNMENT =
      Pattern.compile("[A-Za-z_]\\w*+(\\[.*])?\\+?=", Pattern.DOTALL);

  /** Where a word stands, which determines the brackets that are part of it. */
  enum WordPosition {
    ARGUMENT,
    /** Accepts {@code name[subscript]} and {@code name=(array)}. */
    COMMAND_START,
    /** After a builtin such as {@code declare}; accepts {@code name=(array)}. */
    DECLARATION,
    /** Accepts a leading {@code [subscript]}. */
    ARRAY_ELEMENT,
    /** Accepts patterns such as {@code @(a|b)}. */
    EXTENDED_GLOB,
    /** Accepts {@code |} and parentheses. */
    REGULAR_EXPRESSION
  }

  WordNode parseWord(WordPosition position) {
    if (!cursor.isAtWord() && !isAtRegexOperator(position)) {
      throw cursor.createUnexpectedTokenError();
    }
    context.chargeNode();
    int start = cursor.getIndex();
    var parts = new WordPartCollector();
    parseSubscript(position, parts);
    parseSegments(position, parts);
    if ((position == WordPosition.COMMAND_START || position == WordPosition.DECLARATION)
        && cursor.peekChar() == '('
        && ARRAY_ASSIGNMENT.matcher(getSource(start)).matches()) {
      parts.addPart(context.parseNested(this::parseArray));
      parseSegments(position, parts);
    }
    return new WordNode(getSource(start), parts.getParts());
  }

  /** Parses {@code '...'} and returns its content. */
  String parseSingleQuoted() {
    cursor.readChar();
    String content = cursor.readRawUntil('\'');
    if (cursor.readRawChar() == END) {
      throw SourceCursor.createUnterminatedError('\'');
    }
    return content;
  }

  /** Parses {@code $'...'} and returns its undecoded content. */
  String parseAnsiCString() {
    cursor.acceptText("$'");
    var content = new StringBuilder();
    for (char next = cursor.readRawChar(); next != '\''; next = cursor.readRawChar()) {
      if (next == END) {
        throw SourceCursor.createUnterminatedError('\'');
      }
      content.append(next);
      if (next == '\\') {
        content.append(cursor.readRawChar());
      }
    }
    return content.toString();
  }

  void parseDoubleQuoted(WordPartCollector parts) {
    cursor.readChar();
    parseExpandableText('"', parts);
    if (cursor.readChar() == END) {
      throw SourceCursor.createUnterminatedError('"');
    }
  }

  /**
   * Parses text in which only {@code $}, backticks and backslashes are special.
   *
   * @param terminator a double quote, or {@code END} for the body of a here-document
   */
  void parseExpandableText(char terminator, WordPartCollector parts) {
    parts.openText(true);
    for (char next = cursor.peekChar();
        next != terminator && next != END;
        next = cursor.peekChar()) {
      switch (next) {
        case '$' -> parser.expansions.parseDollar(true, parts);
        case '`' -> parts.addPart(parser.expansions.parseBackticks(true, terminator == '"'));
        case '\\' -> {
          cursor.readChar();
          char escaped = cursor.readRawChar();
          if (escaped == END || (escaped != terminator && "$`\\".indexOf(escaped) < 0)) {
            parts.openText(true).append('\\');
          }
          if (escaped != END) {
            parts.openText(true).append(escaped);
          }
        }
        default -> parts.openText(true).append(cursor.readChar());
      }
    }
  }

  /**
   * Parses {@code text} as bash does when it expands a here-document. An error fails only that
   * expansion, so it is reported as an ambiguity with {@code errorPrefix}.
   */
  static List<WordPart> parseDeferredText(String text, ParseContext context, String errorPrefix) {
    context.chargeRescan(text.length());
    return context.parseNested(() -> {
      var parts = new WordPartCollector();
      try {
        new ScriptParser(text, context).words.parseExpandableText(END, parts);
      } catch (ShellSyntaxException e) {
        context.reportAmbiguity(errorPrefix + ": " + e.getReason());
      }
      return parts.getParts();
    });
  }

  private void parseSegments(WordPosition position, WordPartCollector parts) {
    while (true) {
      char next = cursor.peekChar();
      if (cursor.isAtProcessSubstitution()) {
        parts.addPart(parser.expansions.parseProcessSubstitution());
      } else if (isAtPatternGroup(position)) {
        cursor.acceptText(next == '(' ? "(" : next + "(");
        parts.addPart(new OpaqueExpansion(parser.expansions.parseBracketed(BracketKind.PATTERN)));
      } else if (SourceCursor.isMetacharacter(next) && !isAtRegexOperator(position)) {
        return;
      } else {
        parseSegment(next, parts);
      }
    }
  }

  private void parseSegment(char next, WordPartCollector parts) {
    switch (next) {
      case '\'' -> parts.openText(true).append(parseSingleQuoted());
      case '"' -> parseDoubleQuoted(parts);
      case '`' -> parts.addPart(parser.expansions.parseBackticks(false, false));
      case '\\' -> {
        cursor.readChar();
        char escaped = cursor.readRawChar();
        if (escaped == END) {
          context.reportAmbiguity("the command ends with a backslash");
        }
        parts.openText(true).append(escaped == END ? '\\' : escaped);
      }
      case '$' -> {
        switch (cursor.peekSecondChar()) {
          case '\'' -> parts.addPart(new AnsiCString(parseAnsiCString()));
          case '"' -> {
            cursor.readChar();
            parts.addPart(new LocaleMarker());
          }
          default -> parser.expansions.parseDollar(false, parts);
        }
      }
      default -> parts.openText(false).append(cursor.readChar());
    }
  }

  private boolean isAtRegexOperator(WordPosition position) {
    return position == WordPosition.REGULAR_EXPRESSION
        && (cursor.peekChar() == '(' || cursor.peekChar() == '|');
  }

  private boolean isAtPatternGroup(WordPosition position) {
    return (position == WordPosition.REGULAR_EXPRESSION && cursor.peekChar() == '(')
        || (position == WordPosition.EXTENDED_GLOB
            && "@*+?!".indexOf(cursor.peekChar()) >= 0
            && cursor.peekSecondChar() == '(');
  }

  /** A subscript extends to its closing bracket, across blanks and operators. */
  private void parseSubscript(WordPosition position, WordPartCollector parts) {
    String name = position == WordPosition.COMMAND_START ? parser.expansions.readName() : "";
    if (!name.isEmpty()) {
      parts.openText(false).append(name);
    }
    if ((!name.isEmpty() || position == WordPosition.ARRAY_ELEMENT) && cursor.acceptText("[")) {
      parts.addPart(new ArraySubscript(parser.expansions.parseBracketed(BracketKind.SUBSCRIPT)));
    }
  }

  private WordPart parseArray() {
    cursor.readChar();
    List<WordPart> parts = new ArrayList<>();
    try {
      while (!cursor.acceptToken(")")) {
        if (cursor.peekToken().equals("\n")) {
          parser.hereDocuments.reportIfPending();
          parser.skipNewlines();
        } else {
          parts.addAll(parseWord(WordPosition.ARRAY_ELEMENT).parts());
        }
      }
    } catch (ShellSyntaxException e) {
      // After this error bash discards the line and runs the following ones.
      context.reportAmbiguity("an array assignment has a syntax error: " + e.getReason());
      throw e;
    }
    return new OpaqueExpansion(parts);
  }

  private String getSource(int start) {
    return cursor.getRawText(start).replace("\\\n", "");
  }
}
