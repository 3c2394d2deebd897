package dev.countersign.workspace.diff;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.countersign.workspace.regex.RegexPrefilter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Detects changes that bypass a test or suppress an error. The results are heuristic hints for the
 * reviewer.
 */
public final class TestWeakeningDetector {
  private static final int MAX_BYTES = 1024 * 1024;
  private static final int MAX_STATEMENT_LENGTH = 2_000;

  /** For a shorter text, building a prefilter costs more than it saves. */
  private static final int MIN_PREFILTERED_LENGTH = 32 * 1024;

  private static final Map<Pattern, RegexPrefilter> PREFILTERS = new ConcurrentHashMap<>();

  private static final Pattern EXPECTED_OUTPUT_PATH =
      Pattern.compile("(?s).*\\.(snap|golden|expected|ambr|(approved|verified)\\.\\w+)");
  private static final String ASSERTION =
      "^[ \\t]*(await )?(\\w+\\.)?([Aa]ssert\\w*[ (!.]|expect\\(|verify\\(|require\\.[A-Z]|t\\.(Error|Fatal))";
  private static final Pattern ASSERTION_PATTERN = Pattern.compile(ASSERTION, Pattern.MULTILINE);

  /**
   * Triggers when the match count of {@code pattern} increases or decreases, as {@code
   * triggersOnIncrease} selects.
   */
  private record Heuristic(String note, boolean triggersOnIncrease, Pattern pattern) {
    Heuristic(String note, boolean triggersOnIncrease, String pattern) {
      this(note, triggersOnIncrease, Pattern.compile(pattern, Pattern.MULTILINE));
    }
  }

  private static final List<Heuristic> HEURISTICS =
      List.of(
          new Heuristic(
              "Removes a test",
              false,
              "^[ \\t]*(@(Parameterized|Repeated)?Test\\b|(async )?def test|func Test|#\\[(\\w+::)?test]|\\[(Fact|Theory|Test|TestMethod)\\b|(it|test)[( ]['\"`])"),
          new Heuristic("Removes an assertion", false, ASSERTION),
          new Heuristic(
              "Disables a test",
              true,
              "@Disabled\\b|@Ignore\\b|mark\\.(skip|xfail)|unittest\\.skip|pytest\\.skip\\(|\\b(it|test|describe)\\.(skip|only|todo)\\b|\\bx(it|describe)[( ]['\"`]|\\bt\\.Skip|#\\[ignore|\\bSkip *= *\""
                  + "|skipTests|maven\\.test\\.skip|testFailureIgnore|ignoreFailures|passWithNoTests"),
          new Heuristic(
              "Suppresses errors or warnings",
              true,
              "@Suppress|# *(type: *ignore|noqa|pylint: *disable|rubocop:disable)|@ts-(ignore|nocheck|expect-error)|eslint-disable|//nolint|#!?\\[allow\\(|pragma warning disable"
                  + "|catch *(\\([^)\\n]*\\))? *\\{\\s{0,80}}|except[^:\\n]{0,80}:\\s{0,80}pass\\b|contextlib\\.suppress|rescue nil|\\|\\| *true\\b|continue-on-error: *true"));

  private TestWeakeningDetector() {}

  /**
   * Returns warnings for the change from {@code before} to {@code after}. Documentation files are
   * skipped.
   */
  public static List<String> detectWeakening(
      String path, @Nullable Path before, @Nullable Path after) throws IOException {
    if (before != null && after != null && EXPECTED_OUTPUT_PATH.matcher(path).matches()) {
      return List.of("Changes the expected output of an assertion");
    }
    if (path.matches("(?s).*\\.(md|txt|rst|adoc)")
        || (before != null && Files.size(before) > MAX_BYTES)
        || (after != null && Files.size(after) > MAX_BYTES)) {
      return List.of();
    }
    ChangedRegion region =
        ChangedRegion.of(
            before == null ? "" : Files.readString(before, ISO_8859_1),
            after == null ? "" : Files.readString(after, ISO_8859_1),
            MAX_STATEMENT_LENGTH);
    return compareTexts(region.before(), region.after());
  }

  private static List<String> compareTexts(String old, String changed) {
    Stream<String> notes =
        HEURISTICS.stream()
            .filter(heuristic ->
                Long.signum(
                        streamMatches(heuristic.pattern(), changed).count()
                            - streamMatches(heuristic.pattern(), old).count())
                    == (heuristic.triggersOnIncrease() ? 1 : -1))
            .map(Heuristic::note);
    return Stream.concat(
            notes,
            changesAssertion(old, changed) ? Stream.of("Changes an assertion") : Stream.empty())
        .toList();
  }

  /**
   * Returns whether one assertion disappears and another appears. Moving or reformatting one is no
   * change.
   */
  private static boolean changesAssertion(String oldText, String newText) {
    Map<String, Integer> countDifferences = new HashMap<>();
    streamAssertions(oldText)
        .forEach(statement -> countDifferences.merge(statement, -1, Integer::sum));
    streamAssertions(newText)
        .forEach(statement -> countDifferences.merge(statement, 1, Integer::sum));
    return countDifferences.values().stream().anyMatch(difference -> difference < 0)
        && countDifferences.values().stream().anyMatch(difference -> difference > 0);
  }

  private static Stream<MatchResult> streamMatches(Pattern pattern, String text) {
    return text.length() < MIN_PREFILTERED_LENGTH
            || PREFILTERS
                .computeIfAbsent(pattern, RegexPrefilter::new)
                .mayMatch(text.getBytes(ISO_8859_1), text.length())
        ? pattern.matcher(text).results()
        : Stream.empty();
  }

  private static Stream<String> streamAssertions(String text) {
    return streamMatches(ASSERTION_PATTERN, text).map(match -> readStatement(text, match.start()));
  }

  /**
   * Returns the statement at {@code start} without whitespace. It continues inside brackets and
   * over chained calls.
   */
  private static String readStatement(String text, int start) {
    var statement = new StringBuilder();
    int depth = 0;
    boolean isLineStart = false;
    for (int index = start;
        index < Math.min(text.length(), start + MAX_STATEMENT_LENGTH);
        index++) {
      char character = text.charAt(index);
      if (Character.isWhitespace(character)) {
        isLineStart |= character == '\n';
        continue;
      }
      if (isLineStart && depth <= 0 && character != '.') {
        break;
      }
      isLineStart = false;
      depth += "([{".indexOf(character) >= 0 ? 1 : ")]}".indexOf(character) >= 0 ? -1 : 0;
      statement.append(character);
    }
    return statement.toString();
  }
}
