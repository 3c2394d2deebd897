package dev.countersign.secrets;

import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;
import org.apache.commons.lang3.StringUtils;

/** Decides whether the value of a credential-like key is a secret. */
final class ValueClassifier {
  /** Only this many characters of a value are examined, which keeps detection linear. */
  static final int MAX_EXAMINED_LENGTH = 200;

  private static final int MIN_PASSWORD_LENGTH = 6;
  private static final int MIN_TOKEN_LENGTH = 8;
  private static final int MIN_GENERATED_LENGTH = 16;
  private static final Pattern EXAMPLE = SecretRules.compilePattern("example-value");
  private static final Pattern REFERENCE = SecretRules.compilePattern("reference-value");
  private static final Set<String> COMMON_VALUES =
      Set.copyOf(SecretRules.listWords("common-values"));
  private static final Pattern VARIABLE_NAME =
      Pattern.compile("[A-Z][A-Z0-9]*+(?:_[A-Z0-9]++)++|_\\w+_");
  private static final Pattern KEY_WORD =
      Pattern.compile("(?i)pass|pwd|secret|token|key|auth|cred");
  private static final Pattern LOWER_CASE_WORDS =
      Pattern.compile("[a-z]{8,}|[a-z]+(?:[ -][a-z]+){2,}");

  private ValueClassifier() {}

  /** How certain it is that the text after a key is a literal value, in ascending order. */
  enum Context {
    /** It may be an expression in source code. */
    CODE,
    /** It is a string, which may also be a label or a name. */
    LITERAL,
    /** It is a setting. */
    SETTING,
    /** It is in a secret file or an environment variable. */
    SECRET_FILE
  }

  enum Shape {
    WORDS,
    DIGITS,
    WORDS_AND_DIGITS,
    RANDOM
  }

  static boolean isSecret(KeyKind key, String fullValue, Context context) {
    String value = StringUtils.left(fullValue, MAX_EXAMINED_LENGTH);
    if (key == KeyKind.NONE
        || value.length() < (key == KeyKind.PASSWORD ? MIN_PASSWORD_LENGTH : MIN_TOKEN_LENGTH)
        || isExampleOrReference(value)) {
      return false;
    }
    Shape shape = getShape(value);
    boolean hasSpace = value.indexOf(' ') >= 0;
    boolean isSetting = context.compareTo(Context.SETTING) >= 0;
    if (key == KeyKind.GENERIC) {
      return shape == Shape.RANDOM
          && !hasSpace
          && (context == Context.SECRET_FILE
              || (isSetting && value.length() >= MIN_GENERATED_LENGTH));
    }
    if (context == Context.SECRET_FILE) {
      return key == KeyKind.PASSWORD
          || shape != Shape.WORDS
          || value.length() >= MIN_GENERATED_LENGTH;
    }
    if (hasSpace && (key != KeyKind.PASSWORD || isSentence(value))) {
      return false;
    }
    return switch (shape) {
      case RANDOM -> true;
      case DIGITS -> context != Context.CODE;
      case WORDS_AND_DIGITS ->
          context != Context.CODE
              && !VARIABLE_NAME.matcher(value).matches()
              && (isSetting || key == KeyKind.PASSWORD || value.length() >= MIN_GENERATED_LENGTH);
      case WORDS ->
          isSetting
              ? !VARIABLE_NAME.matcher(value).matches()
                  && (key == KeyKind.PASSWORD || value.length() >= MIN_GENERATED_LENGTH)
              : context == Context.LITERAL
                  && key == KeyKind.PASSWORD
                  && !hasSpace
                  && LOWER_CASE_WORDS.matcher(value).matches()
                  && !KEY_WORD.matcher(value).find();
    };
  }

  private static boolean isSentence(String value) {
    return KEY_WORD.matcher(value).find()
        || !(LOWER_CASE_WORDS.matcher(value).matches()
            || (StringUtils.containsAny(value, "0123456789")
                && StringUtils.countMatches(value, ' ') < 4));
  }

  static boolean isExample(String value) {
    return EXAMPLE.matcher(StringUtils.left(value, MAX_EXAMINED_LENGTH)).matches();
  }

  private static boolean isExampleOrReference(String value) {
    return COMMON_VALUES.contains(value.toLowerCase(Locale.ROOT))
        || isExample(value)
        || REFERENCE.matcher(value).matches()
        || value.chars().distinct().count() < 3;
  }

  /** Identifiers and prose change between letter case and digits rarely, and have few symbols. */
  static Shape getShape(String value) {
    int letterCount = 0;
    int digitCount = 0;
    int symbolCount = 0;
    int transitionCount = 0;
    boolean hasDigitInWord = false;
    char previous = ' ';
    for (int index = 0; index < value.length(); index++) {
      char character = value.charAt(index);
      if (Character.isDigit(character)) {
        digitCount++;
      } else if (Character.isLetter(character)) {
        letterCount++;
        boolean followsDigit = Character.isDigit(previous);
        hasDigitInWord |= followsDigit && Character.isLowerCase(character);
        if (followsDigit || (Character.isUpperCase(character) && Character.isLowerCase(previous))) {
          transitionCount++;
        }
      } else if (character < 128 && "._-/:, '".indexOf(character) < 0) {
        symbolCount++;
      }
      previous = character;
    }
    if (letterCount == 0) {
      return digitCount * 2 > value.length() ? Shape.DIGITS : Shape.WORDS;
    }
    boolean hasRandomCase =
        letterCount == value.length()
            && letterCount >= MIN_GENERATED_LENGTH
            && transitionCount >= 2
            && value.chars().filter(Character::isUpperCase).count() * 5 > letterCount * 2L;
    if (hasDigitInWord
        || hasRandomCase
        || (symbolCount > 0 && digitCount > 0)
        || (transitionCount >= 3 && transitionCount * (digitCount > 0 ? 7 : 5) > value.length())) {
      return Shape.RANDOM;
    }
    return digitCount + symbolCount > 0 ? Shape.WORDS_AND_DIGITS : Shape.WORDS;
  }
}
