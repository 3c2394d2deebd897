package dev.countersign.agent.proposal;

import dev.countersign.workspace.file.RelativePaths;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.commons.lang3.StringUtils;

/**
 * The request that a change must fulfil.
 *
 * @param history earlier messages of the conversation, or an empty string
 * @param request the developer's latest message
 * @param checkReport the report of the failed required check, or an empty string
 */
public record TaskText(String history, String request, String checkReport) {
  private static final Pattern IDENTIFIER = Pattern.compile("[\\p{L}_$][\\p{L}\\p{N}_$]*+");
  private static final Pattern QUOTED_WORD = Pattern.compile("['\"`](\\p{L}++)['\"`]");
  private static final Pattern PATH_TOKEN = Pattern.compile("[\\p{L}\\p{N}_./-]++");
  private static final Pattern REMOVAL_VERB =
      Pattern.compile(
          "(?i)\\b(remov|delet|drop|strip|get rid|simplif|shorten|rewrit|refactor|inlin|dedup|clean)");

  static Set<String> extractIdentifiers(String text) {
    return IDENTIFIER.matcher(text).results().map(MatchResult::group).collect(Collectors.toSet());
  }

  /** Returns all parts as one text, for retrieval. */
  public String joinParts() {
    return String.join("\n", request, checkReport, history);
  }

  /** Returns the tokens of the request that could be file paths. */
  public List<String> listPathTokens() {
    return PATH_TOKEN
        .matcher(request)
        .results()
        .map(match -> match.group().replaceFirst("^\\./", "").replaceFirst("\\.$", ""))
        .filter(token -> token.matches(".*\\.\\p{Alpha}\\w*|[A-Z][a-z]+file"))
        .filter(token -> !token.matches("e\\.g|i\\.e") && FileSelection.isValidPath(token))
        .distinct()
        .limit(FileSelection.MAX_FILES)
        .toList();
  }

  boolean mentionsPath(String path) {
    List<String> tokens = listPathTokens();
    return tokens.contains(path) || tokens.contains(RelativePaths.getFileName(path));
  }

  /** True for "delete a.txt", and false for "delete the loop in a.txt". */
  boolean mentionsWholeFile(String path) {
    return mentionsPath(path)
        && !Pattern.compile(
                "(?i)\\b(in|from|of|inside)\\s+(the\\s+)?(file\\s+)?\\S*%1$s|%1$s\\W*(,|:|'s|has\\b|contains\\b)"
                    .formatted(Pattern.quote(RelativePaths.getFileName(path))))
            .matcher(request)
            .find();
  }

  /** True for "create a module a.py", and false for "call console.log". */
  boolean requestsCreationOf(String path) {
    return matchesRequest(
        "\\b((create|new|generate)( \\S+){0,5}|(add|write|make)( an?)?|(file|script|module|class),?( called| named)?) \\W?"
            + Pattern.quote(path));
  }

  /** Whether the request asks for a removal and shares a term with {@code removedText}. */
  boolean requestsRemovalOf(String removedText) {
    String lowerCaseText = removedText.toLowerCase(Locale.ROOT);
    return REMOVAL_VERB.matcher(request).find()
        && extractIdentifiers(request.toLowerCase(Locale.ROOT)).stream()
            .anyMatch(term -> term.length() > 3 && lowerCaseText.contains(term));
  }

  /**
   * Returns a quoted word of a spelling correction that is in {@code original}, if {@code revised}
   * has every quoted word as often as before.
   */
  Optional<String> findUncorrectedWord(String original, String revised) {
    List<String> words =
        QUOTED_WORD.matcher(request).results().map(match -> match.group(1)).toList();
    return matchesRequest("typo|spel")
            && words.stream()
                .allMatch(word ->
                    StringUtils.countMatches(original, word)
                        == StringUtils.countMatches(revised, word))
        ? words.stream().filter(original::contains).findFirst()
        : Optional.empty();
  }

  boolean isQuestion() {
    return matchesRequest("\\?|^\\s*(what|why|how|where|which|explain|describe)\\b");
  }

  boolean matchesRequest(String regex) {
    return Pattern.compile(regex, Pattern.CASE_INSENSITIVE).matcher(request).find();
  }

  /** Formats the parts for a prompt, with {@code label} before the request. */
  String formatTask(String label) {
    return (history.isEmpty() ? "" : "Earlier messages, for reference:\n" + history + "\n\n")
        + label
        + request
        + (checkReport.isEmpty() ? "" : "\n\nThe last edit was not correct. " + checkReport);
  }
}
