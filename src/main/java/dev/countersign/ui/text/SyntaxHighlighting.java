package dev.countersign.ui.text;

import dev.countersign.action.EnumNames;
import java.io.File;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import javax.swing.text.Segment;
import org.fife.ui.rsyntaxtextarea.FileTypeUtil;
import org.fife.ui.rsyntaxtextarea.Token;
import org.fife.ui.rsyntaxtextarea.TokenMaker;
import org.fife.ui.rsyntaxtextarea.TokenMakerFactory;
import org.fife.ui.rsyntaxtextarea.TokenTypes;

/** Tokenizes one version of a file for syntax highlighting. */
public final class SyntaxHighlighting {
  /** Longer lines are not highlighted. */
  public static final int MAX_LINE_LENGTH = 2_000;

  /**
   * In a longer file each line is tokenized independently, so that the first paint is not delayed.
   */
  private static final int MAX_LINES_IN_CONTEXT = 5_000;

  /** The highlight category of a token. */
  public enum TokenType {
    PLAIN,
    KEYWORD,
    TYPE,
    LITERAL,
    COMMENT
  }

  private final TokenMaker lexer;

  /** The lexer state at the start of each line, such as inside a block comment. */
  private final int[] states;

  /** Reads {@code lines} through {@code getText}, and only if the file is short. */
  public <T> SyntaxHighlighting(String path, List<T> lines, Function<T, String> getText) {
    lexer =
        TokenMakerFactory.getDefaultInstance()
            .getTokenMaker(FileTypeUtil.get().guessContentType(new File(path)));
    states = new int[lines.size() > MAX_LINES_IN_CONTEXT ? 0 : lines.size()];
    for (int index = 1; index < states.length; index++) {
      states[index] = tokenizeLine(getText.apply(lines.get(index - 1)), states[index - 1], _ -> {});
    }
  }

  /** Returns the token type of each character of {@code text}. */
  public TokenType[] getTokenTypes(int lineNumber, String text) {
    var tokenTypes = new TokenType[text.length()];
    Arrays.fill(tokenTypes, TokenType.PLAIN);
    tokenizeLine(
        text,
        lineNumber <= states.length ? states[lineNumber - 1] : TokenTypes.NULL,
        token ->
            Arrays.fill(tokenTypes, token.getOffset(), token.getEndOffset(), classifyToken(token)));
    return tokenTypes;
  }

  /** Returns the lexer state at the end of the line. */
  private int tokenizeLine(String text, int state, Consumer<Token> listener) {
    if (text.length() > MAX_LINE_LENGTH) {
      return TokenTypes.NULL;
    }
    try {
      Token token = lexer.getTokenList(new Segment(text.toCharArray(), 0, text.length()), state, 0);
      for (; ; token = token.getNextToken()) {
        if (token.isPaintable()) {
          listener.accept(token);
        }
        if (token.getNextToken() == null) {
          return token.getType();
        }
      }
    } catch (RuntimeException | Error lexerFailure) {
      // The lexers throw Error on malformed input. The line is then displayed without highlighting.
      return TokenTypes.NULL;
    }
  }

  private static TokenType classifyToken(Token token) {
    return switch (token.getType()) {
      case TokenTypes.RESERVED_WORD,
          TokenTypes.RESERVED_WORD_2,
          TokenTypes.DATA_TYPE,
          TokenTypes.LITERAL_BOOLEAN ->
          TokenType.KEYWORD;
      case TokenTypes.FUNCTION,
          TokenTypes.ANNOTATION,
          TokenTypes.PREPROCESSOR,
          TokenTypes.VARIABLE,
          TokenTypes.MARKUP_TAG_NAME,
          TokenTypes.MARKUP_TAG_ATTRIBUTE ->
          TokenType.TYPE;
      case TokenTypes.LITERAL_STRING_DOUBLE_QUOTE,
          TokenTypes.LITERAL_CHAR,
          TokenTypes.LITERAL_BACKQUOTE,
          TokenTypes.LITERAL_NUMBER_DECIMAL_INT,
          TokenTypes.LITERAL_NUMBER_FLOAT,
          TokenTypes.LITERAL_NUMBER_HEXADECIMAL,
          TokenTypes.MARKUP_TAG_ATTRIBUTE_VALUE,
          TokenTypes.REGEX ->
          TokenType.LITERAL;
      default -> token.isComment() ? TokenType.COMMENT : TokenType.PLAIN;
    };
  }

  /** Splits the line {@code text} into spans with one token type each. */
  public List<RichSpan> createSpans(int lineNumber, String text) {
    TokenType[] types = getTokenTypes(lineNumber, text);
    List<RichSpan> spans = new ArrayList<>();
    int start = 0;
    for (int end = 1; end <= types.length; end++) {
      if (end == types.length || types[end] != types[start]) {
        spans.add(RichSpan.of(text.substring(start, end), "syntax-" + EnumNames.of(types[start])));
        start = end;
      }
    }
    return spans;
  }
}
