package dev.countersign.ui.text;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.apache.commons.lang3.math.NumberUtils;

/**
 * Renders terminal output. Foreground colors and bold are applied; every other escape sequence is
 * removed or made visible, and none can hide text.
 */
public final class TerminalRenderer {
  private static final Pattern CONTROL_SEQUENCE =
      Pattern.compile("\\e(?:\\[([0-9;?]{0,64})([A-Za-z])|\\(B)");

  /** Commands have no terminal, so most print no colors. These terms are colored instead. */
  private static final Pattern ERROR_LINE =
      Pattern.compile("\\b(ERROR|FAIL(ED|URE)?)\\b|\\berror[:\\[]");

  private static final Pattern WARNING_LINE = Pattern.compile("\\bWARN(ING)?\\b|\\bwarning:");
  private static final Pattern SUCCESS_LINE = Pattern.compile("\\b(SUCCESS(FUL)?|PASS(ED)?)\\b");

  private String color = "";
  private boolean bold;

  /** Renders complete lines. The color carries over to the next call. */
  public List<RichLine> renderOutput(String text) {
    return RichLine.splitLines(text).map(this::renderLine).toList();
  }

  private RichLine renderLine(String line) {
    String defaultColor =
        ERROR_LINE.matcher(line).find()
            ? "ansi-1"
            : WARNING_LINE.matcher(line).find()
                ? "ansi-3"
                : SUCCESS_LINE.matcher(line).find() ? "ansi-2" : "";
    List<RichSpan> spans = new ArrayList<>();
    int start = 0;
    for (MatchResult sequence : CONTROL_SEQUENCE.matcher(line).results().toList()) {
      spans.add(createSpan(line.substring(start, sequence.start()), ""));
      if ("m".equals(sequence.group(2))) {
        applyAttributes(sequence.group(1).split(";"));
      }
      start = sequence.end();
    }
    spans.add(createSpan(line.substring(start), start == 0 ? defaultColor : ""));
    return RichLine.of("terminal-line", spans);
  }

  private RichSpan createSpan(String text, String defaultColor) {
    return RichSpan.of(text, (color.isEmpty() ? defaultColor : color) + (bold ? " strong" : ""));
  }

  private void applyAttributes(String[] parameters) {
    for (int index = 0; index < parameters.length; index++) {
      int code = NumberUtils.toInt(parameters[index]);
      bold = code == 1 || (bold && code != 0 && code != 22);
      if (code == 0 || code == 39) {
        color = "";
      } else if (code == 38 || code == 48) {
        // The operands of an indexed (5) or RGB (2) color are not attributes.
        index += index + 1 < parameters.length && parameters[index + 1].equals("5") ? 2 : 4;
      } else if (code / 10 == 3 || code / 10 == 9) {
        color = "ansi-" + code % 10;
      }
    }
  }
}
