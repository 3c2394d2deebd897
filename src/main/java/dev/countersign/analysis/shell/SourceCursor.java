package dev.countersign.analysis.shell;

import java.util.List;
import java.util.Set;

/**
 * A position in shell source text. Like bash's lexer it skips line continuations, except in the
 * methods named raw.
 */
final class SourceCursor {
  /** Returned at the end of the text. A command that contains NUL is rejected before parsing. */
  static final char END = '\0';

  private static final String METACHARACTERS = " \t\n;&|()<>\0";
  private static final int MAX_TOKEN_LENGTH = 16;

  /** An operator precedes its own prefixes. */
  private static final List<String> OPERATORS =
      List.of(
          "\n", ";;&", ";;", ";&", ";", "&&", "&>>", "&>", "&", "||", "|&", "|", "(", ")", "<<<",
          "<<-", "<<", "<&", "<>", "<", ">>", ">&", ">|", ">");

  private static final Set<String> REDIRECTION_OPERATORS =
      Set.of("&>>", "&>", "<<<", "<<-", "<<", "<&", "<>", "<", ">>", ">&", ">|", ">");

  private final String text;
  private int index;
  private int cachedTokenIndex = -1;
  private String cachedToken = "";

  SourceCursor(String text) {
    this.text = text;
  }

  static boolean isMetacharacter(char character) {
    return METACHARACTERS.indexOf(character) >= 0;
  }

  static boolean isRedirectionOperator(String token) {
    return REDIRECTION_OPERATORS.contains(token);
  }

  int getIndex() {
    return index;
  }

  void setIndex(int newIndex) {
    index = newIndex;
  }

  int getLineNumber() {
    return 1 + (int) text.chars().limit(index).filter(character -> character == '\n').count();
  }

  /** Returns the text from {@code start} to the cursor. */
  String getRawText(int start) {
    return text.substring(start, index);
  }

  boolean isAtEnd() {
    index = skipContinuations(index);
    return index >= text.length();
  }

  boolean hasRawChar() {
    return index < text.length();
  }

  char peekChar() {
    index = skipContinuations(index);
    return getChar(index);
  }

  char peekSecondChar() {
    index = skipContinuations(index);
    return getChar(skipContinuations(index + 1));
  }

  char readChar() {
    index = skipContinuations(index);
    return readRawChar();
  }

  char readRawChar() {
    return index < text.length() ? text.charAt(index++) : END;
  }

  /** Reads up to {@code terminator} or the end of the text, and stops before it. */
  String readRawUntil(char terminator) {
    int start = index;
    int end = text.indexOf(terminator, start);
    index = end < 0 ? text.length() : end;
    return getRawText(start);
  }

  /** Consumes {@code expected} if it is at the cursor. */
  boolean acceptText(String expected) {
    int end = findMatchEnd(expected);
    index = Math.max(index, end);
    return end >= 0;
  }

  boolean isAtProcessSubstitution() {
    return (peekChar() == '<' || peekChar() == '>') && peekSecondChar() == '(';
  }

  /** Skips blanks and a comment, then reports whether a word starts. */
  boolean isAtWord() {
    skipBlanks();
    return !isMetacharacter(peekChar()) || isAtProcessSubstitution();
  }

  /**
   * Skips blanks and a comment, then returns the next operator, or enough of the next word to
   * compare it with a reserved word. The result is empty at the end of the text.
   */
  String peekToken() {
    skipBlanks();
    if (cachedTokenIndex != index) {
      cachedToken = isAtWord() ? scanWordPrefix() : scanOperator();
      cachedTokenIndex = index;
    }
    return cachedToken;
  }

  boolean acceptToken(String expected) {
    return peekToken().equals(expected) && acceptText(expected);
  }

  void expectToken(String expected) {
    if (!acceptToken(expected)) {
      throw createUnexpectedTokenError();
    }
  }

  ShellSyntaxException createUnexpectedTokenError() {
    return new ShellSyntaxException(
        switch (peekToken()) {
          case "" -> "unexpected end of input";
          case "\n" -> "unexpected newline";
          default -> "unexpected token '" + peekToken() + "'";
        });
  }

  static ShellSyntaxException createUnterminatedError(char expected) {
    return new ShellSyntaxException("unexpected end of input, expected a closing " + expected);
  }

  private void skipBlanks() {
    while (peekChar() == ' ' || peekChar() == '\t') {
      index++;
    }
    if (peekChar() == '#') {
      readRawUntil('\n');
    }
  }

  private String scanOperator() {
    for (String operator : OPERATORS) {
      if (findMatchEnd(operator) >= 0) {
        return operator;
      }
    }
    return "";
  }

  private String scanWordPrefix() {
    int start = index;
    var prefix = new StringBuilder();
    while (prefix.length() < MAX_TOKEN_LENGTH
        && (!isMetacharacter(peekChar()) || isAtProcessSubstitution())) {
      prefix.append(readChar());
    }
    index = start;
    return prefix.toString();
  }

  private int findMatchEnd(String expected) {
    int end = index;
    for (int offset = 0; offset < expected.length(); offset++) {
      end = skipContinuations(end);
      if (getChar(end++) != expected.charAt(offset)) {
        return -1;
      }
    }
    return end;
  }

  private int skipContinuations(int start) {
    int end = start;
    while (getChar(end) == '\\' && getChar(end + 1) == '\n') {
      end += 2;
    }
    return end;
  }

  private char getChar(int position) {
    return position < text.length() ? text.charAt(position) : END;
  }
}
