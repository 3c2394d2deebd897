package dev.countersign.workspace.diff;

import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Finds a placeholder such as "... rest of the file unchanged ..." that replaces real lines. */
public final class ElisionDetector {
  private static final int MAX_LINE_LENGTH = 160;

  /** A comment, or a line that begins with an ellipsis or a bracket. */
  private static final Pattern PREFIX =
      Pattern.compile("\\s*(?:[#;%*(\\[\u2026]|//|/\\*|\\{/\\*|<!--|--|\\.\\.\\.(?![\\w.]))");

  private static final Pattern ELLIPSIS = Pattern.compile("\\.\\.\\.(?!\\w)|\u2026");
  private static final Pattern SUBJECT =
      Pattern.compile(
          "(?i)\\b(?:rest|remainder|remaining|existing|other|previous|original|everything else)\\b");
  private static final Pattern STATE =
      Pattern.compile(
          "(?i)\\b(?:unchanged|unmodified|omitted|truncated|(?:stays?|remains?) the same|as before|for brevity|(?:code|content|methods|functions|tests|imports) (?:go(?:es)? )?here|rest of (?:the )?(?:file|code|class))\\b");

  private ElisionDetector() {}

  /** Returns the first placeholder line that {@code after} adds to {@code before}. */
  public static Optional<String> findElision(byte[] before, byte[] after) {
    List<String> candidates =
        DecodedText.decode(after)
            .text()
            .lines()
            .filter(ElisionDetector::isPlaceholder)
            .map(String::strip)
            .toList();
    if (candidates.isEmpty()) {
      return Optional.empty();
    }
    Set<String> oldLines =
        DecodedText.decode(before).text().lines().map(String::strip).collect(Collectors.toSet());
    return candidates.stream().filter(line -> !oldLines.contains(line)).findFirst();
  }

  private static boolean isPlaceholder(String line) {
    return line.length() <= MAX_LINE_LENGTH
        && PREFIX.matcher(line).lookingAt()
        && Stream.of(ELLIPSIS, SUBJECT, STATE)
                .filter(pattern -> pattern.matcher(line).find())
                .count()
            >= 2;
  }
}
