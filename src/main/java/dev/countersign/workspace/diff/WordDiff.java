package dev.countersign.workspace.diff;

import com.github.difflib.DiffUtils;
import com.github.difflib.patch.AbstractDelta;
import com.github.difflib.patch.Chunk;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The two versions of a changed line, split into changed and unchanged segments. */
public record WordDiff(List<WordSegment> before, List<WordSegment> after) {
  private static final Pattern WORD =
      Pattern.compile("\\w+|\\s+|.", Pattern.DOTALL | Pattern.UNICODE_CHARACTER_CLASS);
  private static final int MAX_LENGTH = 1000;

  /** A substring of a line. */
  public record WordSegment(String text, boolean changed) {}

  /** Very long or dissimilar lines are not highlighted. */
  public static WordDiff of(String old, String changed) {
    var unhighlighted =
        new WordDiff(
            List.of(new WordSegment(old, false)), List.of(new WordSegment(changed, false)));
    if (old.length() > MAX_LENGTH || changed.length() > MAX_LENGTH) {
      return unhighlighted;
    }
    List<WordSegment> before = new ArrayList<>();
    List<WordSegment> after = new ArrayList<>();
    int commonLength = 0;
    for (AbstractDelta<String> delta :
        DiffUtils.diff(splitWords(old), splitWords(changed), true).getDeltas()) {
      boolean differs = delta.getType() != com.github.difflib.patch.DeltaType.EQUAL;
      before.add(toSegment(delta.getSource(), differs));
      after.add(toSegment(delta.getTarget(), differs));
      commonLength += differs ? 0 : before.getLast().text().strip().length();
    }
    return commonLength * 3 < Math.max(old.strip().length(), changed.strip().length())
        ? unhighlighted
        : new WordDiff(before, after);
  }

  /**
   * Splits the multi-line text {@code changed}. Words that differ from {@code old} are marked, or
   * whole lines where the two are long or dissimilar.
   */
  public static List<WordSegment> compareBlocks(String old, String changed) {
    List<WordSegment> words = of(old, changed).after();
    if (words.size() > 1) {
      return words;
    }
    Set<String> oldLines = Set.copyOf(old.lines().toList());
    return Stream.of(changed.splitWithDelimiters("\n", -1))
        .map(line -> new WordSegment(line, !line.isBlank() && !oldLines.contains(line)))
        .toList();
  }

  private static WordSegment toSegment(Chunk<String> chunk, boolean differs) {
    return new WordSegment(String.join("", chunk.getLines()), differs);
  }

  private static List<String> splitWords(String line) {
    return WORD.matcher(line).results().map(MatchResult::group).toList();
  }
}
