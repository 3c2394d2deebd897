package dev.countersign.action;

import java.util.List;
import java.util.regex.Pattern;

/** Escapes characters in untrusted text that could hide or reorder text, or control a terminal. */
public final class TextSanitizer {
  /**
   * Control and format characters, unusual spaces, and invisible letters and variation selectors.
   */
  private static final Pattern INVISIBLE_CHARACTER =
      Pattern.compile(
          "[\\p{Cc}\\p{Cf}\\p{Z}\\p{Cs}\\x{034F}\\x{115F}\\x{1160}\\x{2800}\\x{3164}\\x{FFA0}\\x{FE00}-\\x{FE0D}\\x{E0100}-\\x{E01EF}&&[^ \\n\\t]]");

  /** A color or cursor sequence, or the character set selection that {@code tput sgr0} prints. */
  public static final Pattern ANSI_ESCAPE = Pattern.compile("\\e(?:\\[[0-9;:?]*+[A-Za-z]|\\(B)");

  private TextSanitizer() {}

  /** Replaces each invisible character with its code point, as in {@code <U+202E>}. */
  public static String sanitizeText(String text) {
    return INVISIBLE_CHARACTER
        .matcher(text)
        .replaceAll(match -> "<U+%04X>".formatted(match.group().codePointAt(0)));
  }

  /** Also escapes line feeds, so that the result is one line. */
  public static String sanitizeLine(String text) {
    return sanitizeText(text).replace("\n", "<U+000A>");
  }

  /** Joins the first {@code maxCount} of {@code names} and appends the number of omitted ones. */
  public static String abbreviateList(List<String> names, int maxCount) {
    return String.join(", ", names.subList(0, Math.min(names.size(), maxCount)))
        + (names.size() > maxCount ? " and " + (names.size() - maxCount) + " more" : "");
  }

  /** Removes the color and cursor sequences from terminal output. */
  public static String stripEscapeSequences(String text) {
    return text.indexOf(0x1b) < 0 ? text : ANSI_ESCAPE.matcher(text).replaceAll("");
  }
}
