package dev.countersign.agent.context;

import dev.countersign.gateway.file.ContextFileReader;
import dev.countersign.gateway.file.ContextFileReader.SourceFile;
import dev.countersign.gateway.file.ContextFileReader.TermCounts;
import dev.countersign.workspace.file.RelativePaths;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.ToIntFunction;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.commons.lang3.StringUtils;

/** Retrieves the workspace snippets most relevant to a message, by term frequency. */
public final class SnippetRetriever {
  private static final int SNIPPET_LINE_COUNT = 50;

  /** Bounds the cost in large repositories. Files with matching paths are scored first. */
  private static final int MAX_SCORED_FILES = 400;

  /** One top-ranked file is split into snippets for each this many characters of the limit. */
  private static final int CHARACTERS_PER_FILE = 400;

  private static final Pattern WORD =
      Pattern.compile("\\p{Lu}?\\p{Ll}{2,}|\\p{Lu}{3,}(?!\\p{Ll})|[0-9]{3,}");
  private static final Set<String> STOP_WORDS =
      Set.of(
          "the", "and", "for", "that", "this", "with", "from", "into", "not", "are", "was", "but",
          "can", "should", "must", "when", "then", "all", "any", "its", "has", "have", "make",
          "change", "fix", "add", "use", "please", "file", "code", "you", "new", "now");

  /** An inclusive range of a file's lines, numbered from 1. */
  public record Snippet(SourceFile source, int firstLine, int lastLine, String text) {
    public String getLabel() {
      return source.path() + ", lines " + firstLine + "-" + lastLine;
    }
  }

  private record ScoredItem<T>(T item, double score) {}

  private SnippetRetriever() {}

  /**
   * Returns the top-ranked snippets within {@code maxCharacters}, in file order.
   *
   * @param includeUnmatched if true, fills the remaining space with snippets that match no term
   */
  static List<Snippet> selectSnippets(
      String message,
      List<String> paths,
      ContextFileReader sources,
      int maxCharacters,
      boolean includeUnmatched)
      throws IOException {
    List<String> terms = extractTerms(message);
    if (terms.isEmpty() && !includeUnmatched) {
      return List.of();
    }
    Set<String> messageWords =
        Arrays.stream(message.split("[^\\w-]+"))
            .filter(word -> word.length() > 2)
            .collect(Collectors.toSet());
    ToIntFunction<String> pathScorer = path -> scorePath(path, messageWords, terms);
    List<String> candidatePaths = selectCandidatePaths(paths, pathScorer);
    List<TermCounts> termCountsList = sources.countTerms(candidatePaths, terms);
    double[] inverseFrequencies =
        IntStream.range(0, terms.size())
            .mapToDouble(term ->
                Math.log(
                    1
                        + (termCountsList.size() + 0.5)
                            / (termCountsList.stream()
                                    .filter(termCounts -> termCounts.counts().get(term) > 0)
                                    .count()
                                + 0.5)))
            .toArray();
    List<Snippet> snippets =
        sources
            .readSource(
                rankItems(candidatePaths, termCountsList, pathScorer, inverseFrequencies).stream()
                    .limit(1 + maxCharacters / CHARACTERS_PER_FILE)
                    .map(ScoredItem::item)
                    .toList())
            .stream()
            .flatMap(source -> splitIntoSnippets(source).stream())
            .toList();
    List<ScoredItem<Snippet>> candidates =
        rankItems(
            snippets,
            snippets.stream().map(snippet -> countTerms(snippet, terms)).toList(),
            snippet -> pathScorer.applyAsInt(snippet.source().path()),
            inverseFrequencies);
    double threshold =
        includeUnmatched || candidates.isEmpty() ? -1 : candidates.getFirst().score() / 2;
    List<Snippet> selected = new ArrayList<>();
    int remainingCharacters = maxCharacters;
    for (ScoredItem<Snippet> candidate : candidates) {
      int size = candidate.item().text().length() + candidate.item().getLabel().length() + 40;
      if (candidate.score() > threshold && size <= remainingCharacters) {
        selected.add(candidate.item());
        remainingCharacters -= size;
      }
    }
    selected.sort(
        Comparator.comparing((Snippet snippet) -> snippet.source().path())
            .thenComparingInt(Snippet::firstLine));
    return List.copyOf(selected);
  }

  private static List<String> extractTerms(String message) {
    return WORD.matcher(message)
        .results()
        .map(word -> stemWord(word.group().toLowerCase(Locale.ROOT)))
        .filter(term -> term.length() > 2 && !STOP_WORDS.contains(term))
        .distinct()
        .limit(40)
        .toList();
  }

  /**
   * Returns the index of the line that best matches {@code message}: a term counts less the more
   * lines contain it. Without a match it is the last line.
   */
  public static int findBestLine(String message, List<String> lines) {
    List<String> lowerCaseLines =
        lines.stream().map(line -> line.toLowerCase(Locale.ROOT)).toList();
    List<String> terms = new ArrayList<>(extractTerms(message));
    // A whole identifier or a short number is more specific than the words that it contains.
    Arrays.stream(message.toLowerCase(Locale.ROOT).split("\\W+"))
        .filter(word -> word.length() > 1 && !STOP_WORDS.contains(word))
        .distinct()
        .limit(40)
        .map(word -> "\\b" + word + "\\b")
        .forEach(terms::add);
    double[] scores = new double[lines.size()];
    for (String term : terms) {
      Pattern pattern = Pattern.compile(term);
      int[] matchingLines =
          IntStream.range(0, lines.size())
              .filter(index -> pattern.matcher(lowerCaseLines.get(index)).find())
              .toArray();
      for (int index : matchingLines) {
        scores[index] += Math.min(term.length(), 16) / Math.sqrt(matchingLines.length);
      }
    }
    int bestIndex = lines.size() - 1;
    for (int index = 0; index < scores.length; index++) {
      bestIndex = scores[index] > scores[bestIndex] ? index : bestIndex;
    }
    return bestIndex;
  }

  private static TermCounts countTerms(Snippet snippet, List<String> terms) {
    String lowerCaseText = snippet.text().toLowerCase(Locale.ROOT);
    return new TermCounts(
        lowerCaseText.length(),
        terms.stream().map(term -> StringUtils.countMatches(lowerCaseText, term)).toList());
  }

  /** Sorts {@code items} by descending BM25 score plus path score. */
  private static <T> List<ScoredItem<T>> rankItems(
      List<T> items,
      List<TermCounts> termCountsList,
      ToIntFunction<T> pathScorer,
      double[] inverseFrequencies) {
    double averageSize = termCountsList.stream().mapToInt(TermCounts::size).average().orElse(0) + 1;
    List<ScoredItem<T>> scored = new ArrayList<>();
    for (int index = 0; index < items.size(); index++) {
      TermCounts termCounts = termCountsList.get(index);
      double score = 2.0 * pathScorer.applyAsInt(items.get(index));
      for (int term = 0; term < inverseFrequencies.length; term++) {
        int count = termCounts.counts().get(term);
        score +=
            inverseFrequencies[term]
                * count
                / (count + 0.3 + 0.9 * termCounts.size() / averageSize);
      }
      scored.add(new ScoredItem<>(items.get(index), score));
    }
    scored.sort(Comparator.<ScoredItem<T>>comparingDouble(ScoredItem::score).reversed());
    return scored;
  }

  /** Returns the relevance of {@code path} to the message, ignoring file content. */
  private static int scorePath(String path, Set<String> messageWords, List<String> terms) {
    int score =
        messageWords.contains(StringUtils.substringBefore(RelativePaths.getFileName(path), '.'))
            ? 3
            : 0;
    String lowerCaseText = path.toLowerCase(Locale.ROOT);
    for (String term : terms) {
      score += lowerCaseText.contains(term) ? 1 : 0;
    }
    return score;
  }

  private static List<String> selectCandidatePaths(
      List<String> paths, ToIntFunction<String> pathScorer) {
    int[] scores = paths.parallelStream().mapToInt(pathScorer).toArray();
    List<String> selectedPaths = new ArrayList<>();
    for (int targetScore = Arrays.stream(scores).max().orElse(0); targetScore >= 0; targetScore--) {
      for (int index = 0;
          index < scores.length && selectedPaths.size() < MAX_SCORED_FILES;
          index++) {
        if (scores[index] == targetScore) {
          selectedPaths.add(paths.get(index));
        }
      }
    }
    return selectedPaths;
  }

  /** Strips common suffixes, so that "withdrawals" matches "withdraw". */
  private static String stemWord(String word) {
    return word.length() > 5 && !STOP_WORDS.contains(word)
        ? word.replaceFirst("(als?|ing|ed|es|s)$", "")
        : word;
  }

  private static List<Snippet> splitIntoSnippets(SourceFile source) {
    List<String> lines = source.text().lines().toList();
    return IntStream.iterate(0, start -> start < lines.size(), start -> start + SNIPPET_LINE_COUNT)
        .mapToObj(start -> {
          int end = Math.min(lines.size(), start + SNIPPET_LINE_COUNT);
          return new Snippet(source, start + 1, end, String.join("\n", lines.subList(start, end)));
        })
        .toList();
  }
}
