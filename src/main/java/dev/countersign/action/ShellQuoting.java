package dev.countersign.action;

import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Quotes a string so that a POSIX shell parses it as one literal word. */
public final class ShellQuoting {
  private static final Pattern SAFE_WORD = Pattern.compile("[\\w./=:@%+,-]+");

  private ShellQuoting() {}

  public static String quoteWords(List<String> words) {
    return words.stream().map(ShellQuoting::quoteWord).collect(Collectors.joining(" "));
  }

  public static String quoteWord(String word) {
    return SAFE_WORD.matcher(word).matches() ? word : "'" + word.replace("'", "'\\''") + "'";
  }
}
