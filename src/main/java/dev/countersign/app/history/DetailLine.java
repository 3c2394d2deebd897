package dev.countersign.app.history;

/**
 * One line of an entry's details or of a patch. Its strings are untrusted and must be sanitized for
 * display.
 *
 * @param label a field name or a line number
 */
public record DetailLine(Style style, String label, String text) {
  /** The type of a line. */
  public enum Style {
    TITLE,
    HEADING,
    FACT,
    CODE,
    FILE,
    HUNK,
    SAME,
    ADDED,
    REMOVED
  }

  /** Returns the line as text for a terminal or the clipboard. */
  public String toPlainText() {
    return switch (style) {
      case FACT -> label.isEmpty() ? "  " + text : label + ": " + text;
      case SAME -> " " + text;
      case ADDED -> "+" + text;
      case REMOVED -> "-" + text;
      default -> text;
    };
  }
}
