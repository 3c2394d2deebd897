package dev.countersign.ui.text;

import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.kordamp.ikonli.Ikon;

/**
 * One paragraph of a {@link RichTextView}.
 *
 * @param indent the nesting depth; {@code marker} or {@code icon} is drawn in its last level
 */
public record RichLine(
    String styleClasses, int indent, String marker, @Nullable Ikon icon, List<RichSpan> spans) {
  public static final RichLine GAP = of("gap", List.of());
  private static final Pattern CHUNK_PATTERN = Pattern.compile(".{1,2000}|^$", Pattern.DOTALL);

  public static RichLine of(String styleClasses, List<RichSpan> spans) {
    return new RichLine(styleClasses, 0, "", null, spans);
  }

  /** Splits {@code text} at line ends, and a line that is too long to lay out into chunks. */
  public static Stream<String> splitLines(String text) {
    return text.lines()
        .flatMap(line -> CHUNK_PATTERN.matcher(line).results().map(MatchResult::group));
  }

  public static List<RichLine> ofPlainText(String text, String styleClasses, int indent) {
    return splitLines(text)
        .map(line -> new RichLine(styleClasses, indent, "", null, List.of(RichSpan.of(line, ""))))
        .toList();
  }

  public String getText() {
    return spans.stream().map(RichSpan::text).collect(Collectors.joining());
  }

  public RichLine withStyleClass(String styleClass) {
    return new RichLine(styleClasses + " " + styleClass, indent, marker, icon, spans);
  }
}
