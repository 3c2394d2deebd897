package dev.countersign.analysis.shell;

import static dev.countersign.analysis.shell.SourceCursor.END;

import dev.countersign.analysis.shell.WordPart.CommandSubstitution;
import dev.countersign.analysis.shell.WordPart.OpaqueExpansion;
import dev.countersign.analysis.shell.WordPart.ParameterReference;
import dev.countersign.analysis.shell.WordPart.ProcessSubstitution;
import java.util.List;
import java.util.regex.Pattern;

/** The productions for expansions and substitutions. */
record ExpansionParser(ScriptParser parser, SourceCursor cursor, ParseContext context) {
  private static final String SPECIAL_PARAMETERS = "?$!#@*-0123456789";

  private static final Pattern COMMENT_OR_CASE = Pattern.compile("\\s#|\\bcase\\s");

  /** The constructs that bash delimits by matching brackets. */
  enum BracketKind {
    PARAMETER(END, '}'),
    SUBSCRIPT('[', ']'),
    ARITHMETIC('(', ')'),
    /** {@code $[ ]}. */
    LEGACY_ARITHMETIC('[', ']'),
    PATTERN('(', ')');

    /** {@code END} if an opening bracket does not nest. */
    private final char opening;

    private final char closing;

    BracketKind(char opening, char closing) {
      this.opening = opening;
      this.closing = closing;
    }
  }

  /** Parses a {@code $} and the expansion that it starts, if any. */
  void parseDollar(boolean quoted, WordPartCollector parts) {
    context.chargeNode();
    cursor.readChar();
    if (cursor.acceptText("(")) {
      parts.addPart(
          cursor.peekChar() == '('
              ? parseArithmeticExpansion()
              : new CommandSubstitution(parseSubstitutionBody(), quoted));
    } else if (cursor.acceptText("{")) {
      parts.addPart(parseBracedParameter(quoted));
    } else if (cursor.acceptText("[")) {
      parts.addPart(new OpaqueExpansion(parseBracketed(BracketKind.LEGACY_ARITHMETIC)));
    } else {
      String name =
          SPECIAL_PARAMETERS.indexOf(cursor.peekChar()) >= 0
              ? String.valueOf(cursor.readChar())
              : readName();
      if (name.equals("$") && "({".indexOf(cursor.peekChar()) >= 0) {
        context.reportAmbiguity("$$ is followed by " + cursor.peekChar());
      }
      if (name.isEmpty()) {
        parts.openText(quoted).append('$');
      } else {
        parts.addPart(new ParameterReference(name, false, quoted));
      }
    }
  }

  /** Reads an identifier; the result is empty if none is at the cursor. */
  String readName() {
    var name = new StringBuilder();
    for (char next = cursor.peekChar();
        next == '_'
            || (next < 128 && Character.isLetter(next))
            || (next >= '0' && next <= '9' && !name.isEmpty());
        next = cursor.peekChar()) {
      name.append(cursor.readChar());
    }
    return name.toString();
  }

  WordPart parseProcessSubstitution() {
    boolean input = cursor.readChar() == '<';
    cursor.readChar();
    return new ProcessSubstitution(
        cursor.peekChar() == '('
            ? parseLeadingSubshell(cursor.getIndex())
            : parseSubstitutionBody(),
        input);
  }

  /**
   * Parses a command substitution between backticks.
   *
   * @param inDoubleQuotes if true, a backslash before a double quote is removed too
   */
  WordPart parseBackticks(boolean quoted, boolean inDoubleQuotes) {
    cursor.readChar();
    String escapable = inDoubleQuotes ? "$`\\\"" : "$`\\";
    var script = new StringBuilder();
    for (char next = cursor.readChar(); next != '`'; next = cursor.readChar()) {
      if (next == END) {
        throw SourceCursor.createUnterminatedError('`');
      }
      char character = next == '\\' ? cursor.readRawChar() : next;
      if (next == '\\' && escapable.indexOf(character) < 0) {
        script.append('\\');
      }
      script.append(character);
    }
    return new CommandSubstitution(parser.parseDeferredScript(script.toString()), quoted);
  }

  /** Parses from after an opening bracket through its match; returns the expansions in between. */
  List<WordPart> parseBracketed(BracketKind kind) {
    return context.parseNested(() -> {
      int start = cursor.getIndex();
      var parts = new WordPartCollector();
      for (int openCount = 1; openCount > 0; ) {
        char next = cursor.peekChar();
        if (next == END) {
          throw SourceCursor.createUnterminatedError(kind.closing);
        }
        openCount += next == kind.opening ? 1 : next == kind.closing ? -1 : 0;
        parseBracketedSegment(kind, parts);
      }
      reportContextDependentQuoting(cursor.getRawText(start));
      return parts.getParts();
    });
  }

  private void parseBracketedSegment(BracketKind kind, WordPartCollector parts) {
    boolean parsesAllExpansions = kind == BracketKind.PARAMETER || kind == BracketKind.SUBSCRIPT;
    switch (cursor.peekChar()) {
      case '\\' -> {
        cursor.readChar();
        cursor.readRawChar();
      }
      case '\'' -> addQuotedSubstitutions(parser.words.parseSingleQuoted(), parts);
      case '"' -> parser.words.parseDoubleQuoted(parts);
      case '`' -> parts.addPart(parseBackticks(false, false));
      case '$' -> {
        char second = cursor.peekSecondChar();
        if (second == '\'') {
          addQuotedSubstitutions(parser.words.parseAnsiCString(), parts);
        } else if (parsesAllExpansions || (second != '{' && second != '[')) {
          parseDollar(false, parts);
        } else {
          cursor.readChar();
        }
      }
      default -> {
        if (cursor.isAtProcessSubstitution()
            && (parsesAllExpansions || kind == BracketKind.PATTERN)) {
          parts.addPart(parseProcessSubstitution());
        } else {
          cursor.readChar();
        }
      }
    }
  }

  /** In arithmetic and in <code>"${name:-'...'}"</code>, single quotes do not prevent expansion. */
  private void addQuotedSubstitutions(String content, WordPartCollector parts) {
    if (content.contains("$(") || content.contains("`")) {
      String reason = "single quotes inside an expansion contain a command substitution";
      context.reportAmbiguity(reason);
      WordParser.parseDeferredText(content, context, reason).forEach(parts::addPart);
    }
  }

  private void reportContextDependentQuoting(String source) {
    if (source.contains("`") && source.contains("\\\"")) {
      context.reportAmbiguity("an expansion contains backticks and \\\"; use $(...)");
    }
  }

  private WordPart parseBracedParameter(boolean quoted) {
    int start = cursor.getIndex();
    String name = readName();
    if (!name.isEmpty() && cursor.acceptText("}")) {
      return new ParameterReference(name, true, quoted);
    }
    boolean runsCommands = name.isEmpty() && " \t\n|".indexOf(cursor.peekChar()) >= 0;
    List<WordPart> parts = parseBracketed(BracketKind.PARAMETER);
    if (!runsCommands) {
      return new OpaqueExpansion(parts);
    }
    context.reportAmbiguity("${ followed by a blank or | runs commands only in bash 5.3 and later");
    return new CommandSubstitution(parseEnclosedScript(start), quoted);
  }

  /** Parses what follows {@code $(} if it starts with a second parenthesis. */
  private WordPart parseArithmeticExpansion() {
    int start = cursor.getIndex();
    cursor.readChar();
    List<WordPart> parts = parseBracketed(BracketKind.ARITHMETIC);
    String source = cursor.getRawText(start).replace("\\\n", "");
    if (!cursor.acceptText(")")) {
      return new CommandSubstitution(parseLeadingSubshell(start), false);
    }
    if (hasBalancedParentheses(source) && !COMMENT_OR_CASE.matcher(source).find()) {
      return new OpaqueExpansion(parts);
    }
    context.reportAmbiguity("$(( )) has a comment or unbalanced parentheses, and may run commands");
    return new CommandSubstitution(parseEnclosedScript(start), false);
  }

  /** Bash's test for arithmetic when it expands {@code $(( ))}; it skips only quoted text. */
  private static boolean hasBalancedParentheses(String source) {
    int openCount = 0;
    char quote = END;
    for (int index = 0; index < source.length(); index++) {
      char character = source.charAt(index);
      if (character == '\\' && quote != '\'') {
        index++;
      } else if (quote != END) {
        quote = character == quote ? END : quote;
      } else if (character == '\'' || character == '"') {
        quote = character;
      } else if (character == '(') {
        openCount++;
      } else if (character == ')' && --openCount == 0) {
        return index == source.length() - 1;
      }
    }
    return false;
  }

  /** Bash delimits this form of a substitution by counting parentheses, and parses it later. */
  private CommandNode parseLeadingSubshell(int start) {
    context.reportAmbiguity("a substitution starts with ((; write ( ( for a subshell");
    parseBracketed(BracketKind.ARITHMETIC);
    return parseEnclosedScript(start);
  }

  /** Parses the text from {@code start} to the closing bracket that precedes the cursor. */
  private CommandNode parseEnclosedScript(int start) {
    String source = cursor.getRawText(start);
    return parser.parseDeferredScript(source.substring(0, source.length() - 1));
  }

  private CommandNode parseSubstitutionBody() {
    return context.parseNested(
        () -> parser.hereDocuments.parseInSubstitution(parser::parseSubstitutionBody));
  }
}
