package dev.countersign.agent.proposal;

import dev.countersign.action.InvalidProposalException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Finds function and type definitions by keyword and indentation, in any common language. */
final class Definitions {
  private static final Pattern DECLARATION =
      Pattern.compile(
          "^[ \\t]*+(?:(?:\\w++ ){0,4}?(?:def|function|func|fn|fun|class|interface|struct|enum|record) (\\w++)"
              + "|(?!return|else|new)(?:[\\w<>\\[\\]*]++ ){1,5}(\\w++)\\([^;\\n]*\\{$)");
  private static final Pattern BLOCK_END = Pattern.compile("\\s*(\\};?|end)\\s*");

  /** A definition on the lines from {@code start} to before {@code end}. */
  private record Definition(String name, int indent, int start, int end) {}

  private Definitions() {}

  static Set<String> findNames(List<String> lines) {
    return findDefinitions(lines).stream().map(Definition::name).collect(Collectors.toSet());
  }

  static int countIndent(String line) {
    return line.length() - line.stripLeading().length();
  }

  /**
   * Returns {@code rewrite} with every definition of {@code original} that the task does not name.
   * Asked to add a function, a small model often writes it in place of the existing ones.
   *
   * @throws InvalidProposalException if a definition is omitted and the rewrite is not such an
   *     addition
   */
  static List<String> restoreOmitted(List<String> original, List<String> rewrite, TaskText task) {
    Set<String> originalNames = findNames(original);
    Set<String> rewriteNames = findNames(rewrite);
    Set<String> taskNames = TaskText.extractIdentifiers(task.joinParts());
    boolean addition =
        task.matchesRequest("\\badd\\b") && !task.matchesRequest("renam|replac|remov|delet");
    List<Definition> omitted =
        findDefinitions(original).stream()
            .filter(definition -> !rewriteNames.contains(definition.name()))
            .filter(definition -> addition || !taskNames.contains(definition.name()))
            .toList();
    if (omitted.isEmpty()) {
      return rewrite;
    }
    Optional<List<String>> spliced =
        addition ? Optional.empty() : spliceDefinition(original, rewrite);
    if (spliced.isPresent()) {
      return spliced.get();
    }
    Definition added =
        findDefinitions(rewrite).stream()
            .filter(definition -> addition && !originalNames.contains(definition.name()))
            .filter(definition ->
                omitted.stream().allMatch(other -> other.indent() == definition.indent()))
            .findFirst()
            .orElseThrow(() ->
                new InvalidProposalException(
                    "Keep the definition of " + omitted.getFirst().name() + "."));
    if (added.start() == 0 && added.end() == rewrite.size()) {
      List<String> lines = new ArrayList<>(original);
      lines.addAll(omitted.getLast().end(), rewrite);
      lines.add(omitted.getLast().end(), "");
      return lines;
    }
    List<String> lines = new ArrayList<>(rewrite);
    for (Definition definition : omitted.reversed()) {
      lines.add(added.start(), "");
      lines.addAll(added.start(), original.subList(definition.start(), definition.end()));
    }
    return lines;
  }

  /** If {@code rewrite} is exactly one definition of {@code original}, replaces that definition. */
  private static Optional<List<String>> spliceDefinition(
      List<String> original, List<String> rewrite) {
    List<Definition> candidates =
        findDefinitions(rewrite).stream()
            .filter(revised -> revised.start() == 0 && revised.end() == rewrite.size())
            .flatMap(revised ->
                findDefinitions(original).stream()
                    .filter(other ->
                        other.name().equals(revised.name()) && other.indent() == revised.indent()))
            .toList();
    if (candidates.size() != 1) {
      return Optional.empty();
    }
    List<String> lines = new ArrayList<>(original.subList(0, candidates.getFirst().start()));
    lines.addAll(rewrite);
    lines.addAll(original.subList(candidates.getFirst().end(), original.size()));
    return Optional.of(lines);
  }

  private static List<Definition> findDefinitions(List<String> lines) {
    List<Definition> definitions = new ArrayList<>();
    for (int index = 0; index < lines.size(); index++) {
      Matcher match = DECLARATION.matcher(lines.get(index));
      if (match.lookingAt()) {
        String name = match.group(1) == null ? match.group(2) : match.group(1);
        definitions.add(
            new Definition(name, countIndent(lines.get(index)), index, findEnd(lines, index)));
      }
    }
    return definitions;
  }

  private static int findEnd(List<String> lines, int start) {
    int indent = countIndent(lines.get(start));
    int end = start + 1;
    for (int index = end; index < lines.size(); index++) {
      String line = lines.get(index);
      if (line.isBlank()) {
        continue;
      }
      if (countIndent(line) <= indent) {
        return countIndent(line) == indent && BLOCK_END.matcher(line).matches() ? index + 1 : end;
      }
      end = index + 1;
    }
    return end;
  }
}
