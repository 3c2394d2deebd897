package dev.countersign.secrets;

import dev.countersign.action.LiteralSet;
import dev.countersign.secrets.SecretRules.LiteralRule;
import dev.countersign.secrets.ValueClassifier.Context;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Detects secrets by content alone, in linear time. {@link SecretRedactor} also knows the values in
 * the workspace's files and the environment.
 */
public final class SecretDetector {
  private static final List<LiteralRule> TOKEN_RULES = SecretRules.listLiteralRules("token");
  private static final List<LiteralRule> PASSWORD_RULES = SecretRules.listLiteralRules("password");
  private static final List<LiteralRule> TOKEN_POSITION_RULES =
      SecretRules.listLiteralRules("token-position");
  private static final String PRIVATE_KEY_LITERAL = "PRIVATE KEY";
  private static final LiteralSet LITERALS =
      new LiteralSet(
          Stream.concat(
                  Stream.of(PRIVATE_KEY_LITERAL),
                  Stream.of(TOKEN_RULES, PASSWORD_RULES, TOKEN_POSITION_RULES)
                      .flatMap(List::stream)
                      .map(LiteralRule::literal))
              .toList(),
          false);
  private static final Pattern PRIVATE_KEY_HEADER =
      Pattern.compile("BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----");

  /** A line may be quoted or escaped, and may have the prefix that a patch, grep or cat -n adds. */
  private static final Pattern PRIVATE_KEY_LINE =
      Pattern.compile(
          "(?:\\\\[rn]|[\\s\"',]|\\+(?=\\s)|(?<=\\n)[-+]|[A-Z][\\w-]{1,20}: [^\\n\\\\]{1,100}+"
              + "|(?<=\\n)[^\\s:]{1,200}[:-][0-9]{1,7}[:-]|(?<=\\n)[^\\s:]{1,200}+:|[0-9]{1,7}\\t){1,200}+"
              + "([A-Za-z0-9+/=]++)(?=[\\s\\\\\"']|\\z)");

  private static final int MIN_KEY_LINE_LENGTH = 40;

  private SecretDetector() {}

  public static boolean containsSecret(String text) {
    return !findSpans(text, Context.CODE).isEmpty();
  }

  /**
   * Tests whether {@code value} is a secret as the value of the variable, header or key {@code
   * name}.
   */
  public static boolean isSecretAssignment(String name, String value) {
    return (ValueClassifier.isSecret(
                KeyKind.of(name), value.replaceFirst("^(Bearer|Basic|Token) ", ""), Context.SETTING)
            && !value.matches("(\\w+ )?\\$\\w+"))
        || containsSecret(value);
  }

  /** Returns the distinct secret values in {@code text}. */
  public static List<String> findSecrets(String text) {
    return findSpans(text, Context.CODE).stream()
        .map(span -> span.extractValue(text))
        .distinct()
        .toList();
  }

  /** The spans are unordered, may overlap, and never contain a line ending. */
  static List<SecretSpan> findSpans(String text, Context context) {
    List<SecretSpan> spans = new ArrayList<>(new AssignmentScanner(text, context).findSecrets());
    Set<String> literals = LITERALS.countMatches(text).keySet();
    addMatches(
        spans,
        text,
        literals,
        TOKEN_RULES,
        value -> !value.contains("EXAMPLE") && !value.matches("(?i).*x{12}.*"));
    addMatches(
        spans,
        text,
        literals,
        PASSWORD_RULES,
        value ->
            !value.matches("\\$\\w+")
                && ValueClassifier.isSecret(KeyKind.PASSWORD, value, Context.SETTING));
    addMatches(
        spans,
        text,
        literals,
        TOKEN_POSITION_RULES,
        value -> ValueClassifier.isSecret(KeyKind.TOKEN, value, Context.LITERAL));
    if (literals.contains(PRIVATE_KEY_LITERAL)) {
      addPrivateKeyLines(spans, text);
    }
    return spans;
  }

  private static void addMatches(
      List<SecretSpan> spans,
      String text,
      Set<String> literals,
      List<LiteralRule> rules,
      Predicate<String> isSecret) {
    for (LiteralRule rule : rules) {
      if (literals.contains(rule.literal())) {
        Matcher matcher = rule.pattern().get().matcher(text);
        int group = matcher.groupCount();
        while (matcher.find()) {
          if (isSecret.test(matcher.group(group))) {
            spans.add(new SecretSpan(matcher.start(group), matcher.end(group)));
          }
        }
      }
    }
  }

  /** Each line is a span of its own, so that masking preserves line numbers. */
  private static void addPrivateKeyLines(List<SecretSpan> spans, String text) {
    Matcher header = PRIVATE_KEY_HEADER.matcher(text);
    Matcher line = PRIVATE_KEY_LINE.matcher(text).useTransparentBounds(true);
    while (header.find()) {
      int position = header.end();
      while (line.region(position, text.length()).lookingAt()) {
        boolean isLastLine = line.group(1).length() < MIN_KEY_LINE_LENGTH;
        if (!isLastLine || position > header.end()) {
          spans.add(new SecretSpan(line.start(1), line.end(1)));
        }
        if (isLastLine) {
          break;
        }
        position = line.end();
      }
    }
  }
}
