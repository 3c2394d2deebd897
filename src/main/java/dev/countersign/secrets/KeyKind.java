package dev.countersign.secrets;

import java.util.Locale;
import java.util.regex.Pattern;

/** What the name of a key says about its value. */
enum KeyKind {
  /** A person may have chosen the value, so it may be a word. */
  PASSWORD,
  /** The value is usually generated. */
  TOKEN,
  /** The value is secret only if it is long and random. */
  GENERIC,
  NONE;

  private static final Pattern WORD_BOUNDARY = Pattern.compile("(?<=[a-z0-9])(?=[A-Z])|[._-]+");
  private static final Pattern QUALIFIERS = SecretRules.compilePattern("qualifiers");
  private static final Pattern IGNORED_KEY = SecretRules.compilePattern("ignored-key");
  private static final Pattern PASSWORD_KEY = SecretRules.compilePattern("password-key");
  private static final Pattern TOKEN_KEY = SecretRules.compilePattern("token-key");
  private static final Pattern GENERIC_KEY = SecretRules.compilePattern("generic-key");

  static KeyKind of(String key) {
    String words = WORD_BOUNDARY.matcher(key).replaceAll("_").toLowerCase(Locale.ROOT);
    String name = QUALIFIERS.matcher(words).replaceFirst("");
    // Connection strings use Pwd, while PWD is the shell's working directory.
    if (IGNORED_KEY.matcher(name).matches() && !key.equals("Pwd") && !key.equals("pwd")) {
      return NONE;
    }
    if (PASSWORD_KEY.matcher(name).matches()) {
      return PASSWORD;
    }
    if (TOKEN_KEY.matcher(name).matches()) {
      return TOKEN;
    }
    return GENERIC_KEY.matcher(name).matches() ? GENERIC : NONE;
  }
}
