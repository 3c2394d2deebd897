package dev.countersign.gateway.file;

import static java.util.stream.Collectors.joining;

import dev.countersign.secrets.SecretRedactor;
import java.text.Normalizer;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.OptionalInt;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.text.similarity.LevenshteinDistance;

/**
 * Explains why {@code old} does not occur exactly once in {@code content}. Both have LF line
 * endings.
 */
record EditDiagnosis(String content, String old) {
  private static final int MAX_LINE_NUMBERS = 20;
  private static final int MAX_EDIT_DISTANCE = 20;
  private static final int MAX_EXCERPT_LINES = 30;
  private static final int MAX_EXCERPT_LINE_LENGTH = 500;
  private static final int MIN_PREFIX_LENGTH = 8;

  String explainAmbiguity() {
    List<Integer> lineNumbers = new ArrayList<>();
    int matchIndex = content.indexOf(old);
    while (matchIndex >= 0 && lineNumbers.size() < MAX_LINE_NUMBERS) {
      lineNumbers.add(getLineNumber(matchIndex));
      matchIndex = content.indexOf(old, matchIndex + 1);
    }
    List<String> distinct = lineNumbers.stream().distinct().map(String::valueOf).toList();
    return "old occurs %s%d times, at %s %s%s. Add adjacent text to old so that it occurs once."
        .formatted(
            matchIndex < 0 ? "" : "more than ",
            lineNumbers.size(),
            distinct.size() == 1 ? "line" : "lines",
            String.join(", ", distinct),
            matchIndex < 0 ? "" : " and later");
  }

  /** Names the first differing character of the closest match, and quotes its lines. */
  String explainMismatch(String replacement, UnaryOperator<String> redactor) {
    var message = new StringBuilder("old does not occur in the file.");
    if (content.contains(old)
        || (old.contains(SecretRedactor.MARKER) && !content.contains(SecretRedactor.MARKER))) {
      return message
          + " A placeholder stands for a hidden value, and matches only whole and in the file that it came from.";
    }
    int replacementIndex = content.indexOf(replacement);
    if (replacement.strip().length() >= MIN_PREFIX_LENGTH && replacementIndex >= 0) {
      message.append(" new already occurs at line " + getLineNumber(replacementIndex) + ".");
    }
    int oldStart = findSignificantIndex(old, 0);
    int fileStart = oldStart == old.length() ? -1 : findClosestMatch(old.substring(oldStart));
    if (fileStart < 0) {
      return message + " No line is similar. Read the file again.";
    }
    int lineNumber = getLineNumber(fileStart);
    String excerpt =
        content
            .lines()
            .skip(lineNumber - 1L)
            .limit(Math.min(old.lines().count() + 1, MAX_EXCERPT_LINES))
            .collect(joining("\n"));
    return message
        + describeDifference(fileStart, oldStart)
        + " The closest match is at line "
        + lineNumber
        + ":\n"
        + redactor
            .apply(excerpt)
            .lines()
            .map(line -> StringUtils.abbreviate(line, MAX_EXCERPT_LINE_LENGTH))
            .collect(joining("\n"));
  }

  static String describeCodePoint(int codePoint) {
    String name = codePoint == '\t' ? "TAB" : Character.getName(codePoint);
    return "U+%04X %s".formatted(codePoint, Objects.toString(name, "(unassigned)"));
  }

  /** Compares outwards from two aligned indexes: first the indentation, then the text. */
  private String describeDifference(int fileStart, int oldStart) {
    int offset = -1;
    while (offset >= -oldStart
        && content.regionMatches(fileStart + offset, old, oldStart + offset, 1)) {
      offset--;
    }
    if (offset < -oldStart) {
      offset = 0;
      while (content.regionMatches(fileStart + offset, old, oldStart + offset, 1)) {
        offset++;
      }
      if (offset > 0 && Character.isHighSurrogate(old.charAt(oldStart + offset - 1))) {
        offset--;
      }
    }
    int fileIndex = fileStart + offset;
    String expected = describeCodePoint(old.codePointAt(oldStart + offset));
    if (fileIndex < 0 || fileIndex >= content.length()) {
      return " The file %s where old has %s."
          .formatted(fileIndex < 0 ? "starts" : "ends", expected);
    }
    return " At line %d, column %d, the file has %s where old has %s%s."
        .formatted(
            getLineNumber(fileIndex),
            content.codePointCount(content.lastIndexOf('\n', fileIndex - 1) + 1, fileIndex) + 1,
            describeCodePoint(content.codePointAt(fileIndex)),
            expected,
            offset < 0 ? ", so the indentation differs" : "");
  }

  /** The index in the content that corresponds to the start of {@code searchText}, or -1. */
  private int findClosestMatch(String searchText) {
    int foldedIndex = foldText(content).indexOf(foldText(searchText));
    if (foldedIndex >= 0) {
      return findSignificantIndex(content, foldedIndex);
    }
    return findLongestPrefix(searchText).orElseGet(() -> findSimilarLine(searchText));
  }

  /** A prefix counts if it is at least half of the text, or its whole first line. */
  private OptionalInt findLongestPrefix(String searchText) {
    int low = 0;
    for (int high = searchText.length(); low < high; ) {
      int middle = (low + high + 1) >>> 1;
      if (content.contains(searchText.substring(0, middle))) {
        low = middle;
      } else {
        high = middle - 1;
      }
    }
    String prefix = searchText.substring(0, low);
    return low >= MIN_PREFIX_LENGTH && (prefix.contains("\n") || low * 2 >= searchText.length())
        ? OptionalInt.of(content.indexOf(prefix))
        : OptionalInt.empty();
  }

  private int findSimilarLine(String searchText) {
    String firstLine = StringUtils.substringBefore(searchText, '\n').strip();
    var levenshtein = new LevenshteinDistance(Math.min(MAX_EDIT_DISTANCE, firstLine.length() / 2));
    int bestIndex = -1;
    int bestDistance = Integer.MAX_VALUE;
    int lineStart = 0;
    for (String line : content.split("\n", -1)) {
      int distance = levenshtein.apply(firstLine, line.strip());
      if (distance >= 0 && distance < bestDistance) {
        bestDistance = distance;
        bestIndex = lineStart + findSignificantIndex(line, 0);
      }
      lineStart += line.length() + 1;
    }
    return bestIndex;
  }

  private int getLineNumber(int index) {
    return StringUtils.countMatches(content.substring(0, index), '\n') + 1;
  }

  /** The index of the significant character that follows {@code skipCount} others. */
  private static int findSignificantIndex(String text, int skipCount) {
    return IntStream.range(0, text.length())
        .filter(index -> isSignificant(text.charAt(index)))
        .skip(skipCount)
        .findFirst()
        .orElse(text.length());
  }

  /** The significant characters, with those that look alike made equal. */
  private static String foldText(String text) {
    var folded = new StringBuilder();
    text.chars()
        .filter(EditDiagnosis::isSignificant)
        .forEach(character -> folded.append(foldCharacter((char) character)));
    return folded.toString();
  }

  private static boolean isSignificant(int character) {
    return switch (Character.getType(character)) {
      case Character.CONTROL, Character.FORMAT, Character.NON_SPACING_MARK -> false;
      default -> !Character.isSpaceChar(character);
    };
  }

  private static char foldCharacter(char character) {
    if (character < 128) {
      return character == '"' ? '\'' : Character.toLowerCase(character);
    }
    return switch (Character.getType(character)) {
      case Character.DASH_PUNCTUATION -> '-';
      case Character.INITIAL_QUOTE_PUNCTUATION, Character.FINAL_QUOTE_PUNCTUATION -> '\'';
      default ->
          Character.toLowerCase(
              Normalizer.normalize(String.valueOf(character), Normalizer.Form.NFKD).charAt(0));
    };
  }
}
