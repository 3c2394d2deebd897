package dev.countersign.secrets;

import dev.countersign.action.LiteralSet;
import dev.countersign.secrets.ValueClassifier.Context;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Finds secret values of credential-like keys, in any common settings or source syntax. */
final class AssignmentScanner {
  private static final int MAX_KEY_LENGTH = 100;
  private static final int MAX_SEPARATOR_LENGTH = 120;
  private static final LiteralSet STEMS = new LiteralSet(SecretRules.listWords("stems"), true);
  private static final Pattern SEPARATOR =
      Pattern.compile(
          """
          (?x) (?<pair> ["']?[\\ \\t]*+,?\\r?\\n[-+\\ \\t]*+["']?value["']?:[\\ \\t]*+
                      | ["'],?\\s++["']?value["']?[=:][\\ \\t]*+
                      | :\\ [>|][-+]?\\r?\\n[-+]?[\\ \\t]++ )
          | (?<element> (?:["']|</(?:name|key)>\\s*+<(?:value|string))?>\\s*+(?:<!\\[CDATA\\[)? )
          | (?:\\\\?["'])?]?(?::\\ ?(?:str|[sS]tring)(?=\\ =))?[\\ \\t]*+(?<operator>:=|\\?=|=>|=(?!=|~\\ )|:(?!:))[\\ \\t]*+
          | (?<argument> ["'],\\s*+(?=["']) )
          | (?<space> [\\ \\t]++ )
          """);
  private static final Pattern SCHEME =
      Pattern.compile("(?i)(?:Bearer|Basic|Token) (?=[\\w.~+/=-]{12})");
  private static final Pattern VARIABLE =
      Pattern.compile("\\$[A-Za-z_][\\w.]*+(?:->.*|\\[.*|:\\w+|/.*)?");
  private static final Pattern EXPRESSION =
      Pattern.compile(
          "[-&*!@:(\\[{]*+(?:[A-Za-z_$][\\w$]*+(?:[?!]?\\.|::|->))*+(?<name>[A-Za-z_$][\\w$]*+)(?<call>[(\\[<{\"'].*)?[!?)\\]}]*+");
  private static final Pattern ENVIRONMENT_KEY = Pattern.compile("[A-Z][A-Z0-9_]++");
  private static final Pattern LINE_END = Pattern.compile("[ \\t]*+(?:[\\r\\n]|\\z|(?<=\\s)#)");

  private final String text;
  private final Context fileContext;

  /**
   * @param fileContext the minimum context of every value in {@code text}
   */
  AssignmentScanner(String text, Context fileContext) {
    this.text = text;
    this.fileContext = fileContext;
  }

  List<SecretSpan> findSecrets() {
    List<SecretSpan> spans = new ArrayList<>();
    BitSet stemIndexes = STEMS.findIndexes(text);
    int scannedEnd = 0;
    for (int index = stemIndexes.nextSetBit(0);
        index >= 0;
        index = stemIndexes.nextSetBit(scannedEnd)) {
      int start = index;
      while (start > scannedEnd && isKeyCharacter(start - 1)) {
        start--;
      }
      int end = index;
      while (isKeyCharacter(end)) {
        end++;
      }
      Optional<SecretSpan> span =
          end - start <= MAX_KEY_LENGTH ? findValue(start, end) : Optional.empty();
      span.ifPresent(spans::add);
      scannedEnd = span.isPresent() ? span.get().end() : end;
    }
    return spans;
  }

  private Optional<SecretSpan> findValue(int keyStart, int keyEnd) {
    Matcher separator = createMatcher(SEPARATOR, keyEnd);
    if (!separator.lookingAt()) {
      return Optional.empty();
    }
    String key = text.substring(keyStart, keyEnd);
    char beforeKey = getCharacter(keyStart - 1);
    boolean isOption = key.startsWith("--");
    boolean isEnvironmentKey =
        ENVIRONMENT_KEY.matcher(key.startsWith("-") ? key.substring(1) : key).matches();
    boolean isElement = separator.group("element") != null;
    if ((separator.group("space") != null
            && !isOption
            && !text.startsWith("ENV ", keyStart - 4)
            && !(fileContext == Context.SECRET_FILE && key.equals("password"))
            && !(fileContext != Context.CODE && beforeKey == '\n' && key.contains("."))
            && !key.equals("requirepass"))
        || (separator.group("argument") != null
            && !isOption
            && getCharacter(keyStart - 2) != '('
            && !text.startsWith("( ", keyStart - 3))
        || (isElement && "<>\"':".indexOf(beforeKey) < 0)) {
      return Optional.empty();
    }
    KeyKind kind = KeyKind.of(key);
    if (kind == KeyKind.NONE) {
      return Optional.empty();
    }
    int start = separator.end();
    if (isElement) {
      return acceptValue(
          kind,
          start,
          separator.group().endsWith("[") ? "]" : "<",
          isOption ? Context.CODE : Context.LITERAL,
          false);
    }
    String operator = separator.group("operator");
    boolean isTight = "=".equals(operator) && separator.group().length() == 1;
    if (text.startsWith("${", keyStart - 2) && ":".equals(operator)) {
      int defaultStart = "-=".indexOf(getCharacter(start)) >= 0 ? start + 1 : start;
      return "?+".indexOf(getCharacter(start)) >= 0
          ? Optional.empty()
          : acceptValue(kind, defaultStart, "}", Context.LITERAL, false);
    }
    int quoteIndex = getCharacter(start) == '\\' ? start + 1 : start;
    char quote = getCharacter(quoteIndex);
    if (quote == '"' || quote == '\'' || quote == '`') {
      return acceptValue(
          kind,
          quoteIndex + 1,
          quoteIndex > start ? "\\" : String.valueOf(quote),
          isTight && isEnvironmentKey ? Context.SETTING : Context.LITERAL,
          quote == '\'' && !isOption);
    }
    return findUnquotedValue(kind, key, beforeKey, separator, isTight && isEnvironmentKey);
  }

  private Optional<SecretSpan> findUnquotedValue(
      KeyKind kind, String key, char beforeKey, Matcher separator, boolean isVariable) {
    int start = skipScheme(separator.end());
    String operator = separator.group("operator");
    boolean isTight = "=".equals(operator) && separator.group().length() == 1;
    boolean isParameter = isTight && "?&;".indexOf(beforeKey) >= 0;
    boolean isInString = isParameter || "\"'`".indexOf(beforeKey) >= 0 || start > separator.end();
    String terminators = " \t" + (isInString ? "\"'`\\" : "") + (isParameter ? "&;<" : "");
    int end = findEnd(start, terminators, ValueClassifier.MAX_EXAMINED_LENGTH);
    boolean endsLine = createMatcher(LINE_END, end).lookingAt();
    boolean isFileSetting = fileContext != Context.CODE && endsLine;
    int valueEnd = end;
    while (!isFileSetting && valueEnd > start && ",;\"'`".indexOf(text.charAt(valueEnd - 1)) >= 0) {
      valueEnd--;
    }
    String value = text.substring(start, valueEnd);
    boolean isWholeLine = endsLine && valueEnd == end;
    Context context;
    if (isVariable
        || (isTight && isWholeLine && key.contains(".") && !key.matches("(self|this)\\..*"))) {
      context = valueEnd == end || isInString ? Context.SETTING : Context.CODE;
    } else if (":".equals(operator) || separator.group("pair") != null) {
      context = isWholeLine || start > separator.end() ? Context.LITERAL : Context.CODE;
    } else {
      context =
          isParameter || (isTight && (isWholeLine || key.startsWith("-")))
              ? Context.LITERAL
              : Context.CODE;
    }
    if (isFileSetting || fileContext == Context.SECRET_FILE) {
      context = raiseToFileContext(context);
    }
    if (VARIABLE.matcher(value).matches()
        || (context != Context.SECRET_FILE && isExpression(value, context))
        || !ValueClassifier.isSecret(kind, value, context)) {
      return Optional.empty();
    }
    boolean isTruncated = end - start == ValueClassifier.MAX_EXAMINED_LENGTH;
    return Optional.of(
        new SecretSpan(start, isTruncated ? findEnd(start, terminators, text.length()) : valueEnd));
  }

  /**
   * A call, a member access or an identifier, unless it has a name that no programmer would choose.
   */
  private static boolean isExpression(String value, Context context) {
    Matcher expression = EXPRESSION.matcher(value);
    if (!expression.matches()) {
      return context != Context.SETTING && value.matches("[(\\[{<|>!*&/\\\\].*|.*[(\\[{]");
    }
    if (ValueClassifier.getShape(expression.group("name")) == ValueClassifier.Shape.RANDOM) {
      return false;
    }
    if (expression.group("call") != null) {
      return context == Context.CODE || value.matches(".*[()\\[\\]{}>\"']");
    }
    return context == Context.CODE
        || (context == Context.LITERAL && value.matches("[&*!].*|.*[._)\\]}].*"));
  }

  private Optional<SecretSpan> acceptValue(
      KeyKind kind, int valueStart, String terminator, Context context, boolean isVerbatim) {
    int start = skipScheme(valueStart);
    int examinedEnd = findEnd(start, terminator, ValueClassifier.MAX_EXAMINED_LENGTH);
    String value = text.substring(start, examinedEnd).stripTrailing();
    if (((!isVerbatim || value.matches("\\$[A-Z_]+")) && VARIABLE.matcher(value).matches())
        || value.startsWith(" ")
        || !ValueClassifier.isSecret(kind, value, raiseToFileContext(context))) {
      return Optional.empty();
    }
    boolean isTruncated = examinedEnd - start == ValueClassifier.MAX_EXAMINED_LENGTH;
    return Optional.of(
        new SecretSpan(
            start,
            isTruncated ? findEnd(start, terminator, text.length()) : start + value.length()));
  }

  private Context raiseToFileContext(Context context) {
    return context.compareTo(fileContext) < 0 ? fileContext : context;
  }

  private int skipScheme(int start) {
    Matcher scheme = createMatcher(SCHEME, start);
    return scheme.lookingAt() ? scheme.end() : start;
  }

  /** Returns the index of the first unescaped terminator or line end, within {@code maxLength}. */
  private int findEnd(int start, String terminators, int maxLength) {
    int end = start;
    while (end - start < maxLength && getCharacter(end) != '\n' && getCharacter(end) != '\r') {
      char character = text.charAt(end);
      if (terminators.indexOf(character) >= 0
          && !(character == '"' && getCharacter(end - 1) == '\\')) {
        break;
      }
      end++;
    }
    return end;
  }

  private Matcher createMatcher(Pattern pattern, int start) {
    return pattern
        .matcher(text)
        .region(start, Math.min(text.length(), start + MAX_SEPARATOR_LENGTH));
  }

  /** Returns a line feed for an {@code index} outside the text. */
  private char getCharacter(int index) {
    return index >= 0 && index < text.length() ? text.charAt(index) : '\n';
  }

  private boolean isKeyCharacter(int index) {
    char character = getCharacter(index);
    return character < 128
        && (Character.isLetterOrDigit(character)
            || character == '_'
            || character == '.'
            || character == '-');
  }
}
