package dev.countersign.agent.proposal;

import com.github.difflib.DiffUtils;
import com.github.difflib.patch.AbstractDelta;
import dev.countersign.action.InvalidProposalException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Merges a model's rewrite into the original lines. Incidental whitespace changes are reverted, and
 * a rewrite that omits content is rejected.
 */
final class RewriteMerger {
  /** A hunk may shrink by this many lines, as when a loop becomes one expression. */
  private static final int MAX_HUNK_SHRINKAGE = 2;

  private static final Pattern PLACEHOLDER =
      Pattern.compile(
          "(?i)\\W*+(?<=\\.\\.\\.|…).*|\\W*\\.\\.\\.\\W*|\\s*(#|//|/\\*|<!--|--).*(rest of|unchanged|existing code|remains? the same).*");

  private static final Pattern SPACE_RUN = Pattern.compile("(?<=\\S) {2,}+(?![#/])");

  private RewriteMerger() {}

  /**
   * Throws {@link InvalidProposalException} if {@code rewrite} omits content that the task should
   * keep.
   */
  static List<String> mergeLines(List<String> original, List<String> rewrite, TaskText task) {
    boolean formatting = task.matchesRequest("indent|\\btabs?\\b|space|blank|empty line|format");
    List<String> revised =
        Definitions.restoreOmitted(
            original,
            formatting
                ? rewrite
                : restoreSpacing(original, restoreIndentation(original, rewrite), task),
            task);
    Set<String> revisedLines = revised.stream().map(String::strip).collect(Collectors.toSet());
    List<String> merged = new ArrayList<>(original);
    for (AbstractDelta<String> delta : DiffUtils.diff(original, revised).getDeltas().reversed()) {
      List<String> removed = listContentLines(delta.getSource().getLines());
      List<String> added = listContentLines(delta.getTarget().getLines());
      if (removed.equals(added) && !formatting) {
        continue;
      }
      List<String> omitted =
          removed.stream().filter(line -> !revisedLines.contains(line.strip())).toList();
      boolean abbreviated = added.stream().anyMatch(PLACEHOLDER.asMatchPredicate());
      boolean shortened = added.isEmpty() || omitted.size() - added.size() > MAX_HUNK_SHRINKAGE;
      if (!omitted.isEmpty()
          && (abbreviated || (shortened && !task.requestsRemovalOf(String.join("\n", omitted))))) {
        throw new InvalidProposalException(
            "Keep this line, which was omitted: " + omitted.getFirst().strip());
      }
      int start = delta.getSource().getPosition();
      merged.subList(start, start + delta.getSource().size()).clear();
      merged.addAll(start, delta.getTarget().getLines());
    }
    return merged;
  }

  private static List<String> listContentLines(List<String> lines) {
    return lines.stream().filter(line -> !line.isBlank()).map(String::stripTrailing).toList();
  }

  /** Reverts two habits of small models: expanding tabs, and dedenting an excerpt. */
  private static List<String> restoreIndentation(List<String> original, List<String> rewrite) {
    boolean expandedTabs =
        original.stream().anyMatch(line -> line.startsWith("\t"))
            && original.stream().noneMatch(line -> line.startsWith("    "));
    String originalIndent = findFirstIndent(original);
    String prefix = findFirstIndent(rewrite).isEmpty() ? originalIndent : "";
    boolean dedented =
        !prefix.isEmpty()
            && rewrite.stream()
                .skip(1)
                .noneMatch(line -> line.length() > 8 && original.contains(line));
    return rewrite.stream()
        .map(line -> expandedTabs ? line.replaceAll("\\G {4}", "\t") : line)
        .map(line -> dedented && !line.isBlank() ? prefix + line : line)
        .toList();
  }

  /**
   * Reverts the spaces that small models insert between tokens. A new line keeps a run of spaces
   * only if the task or an original line has one.
   */
  private static List<String> restoreSpacing(
      List<String> original, List<String> rewrite, TaskText task) {
    Set<String> originalLines = Set.copyOf(original);
    Map<String, String> linesByNormalizedText = new HashMap<>();
    original.forEach(line -> linesByNormalizedText.putIfAbsent(normalizeSpacing(line), line));
    boolean keepsRuns =
        Stream.concat(original.stream(), Stream.of(task.request()))
            .anyMatch(SPACE_RUN.asPredicate());
    return rewrite.stream()
        .map(line ->
            originalLines.contains(line)
                ? line
                : linesByNormalizedText.getOrDefault(
                    normalizeSpacing(line), keepsRuns ? line : normalizeSpacing(line)))
        .toList();
  }

  private static String normalizeSpacing(String line) {
    return SPACE_RUN.matcher(line.stripTrailing()).replaceAll(" ");
  }

  private static String findFirstIndent(List<String> lines) {
    return lines.stream()
        .filter(line -> !line.isBlank())
        .findFirst()
        .map(line -> line.substring(0, line.length() - line.stripLeading().length()))
        .orElse("");
  }
}
