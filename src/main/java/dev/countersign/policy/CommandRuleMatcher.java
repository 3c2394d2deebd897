package dev.countersign.policy;

import dev.countersign.action.Effect;
import dev.countersign.action.EffectFlag;
import dev.countersign.policy.Rule.Match;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Matches a program and its leading arguments, regardless of the position of options. */
public record CommandRuleMatcher(String program, List<String> words) implements Rule.RuleMatcher {
  /** Options that are equivalent in nearly every program. */
  private static final List<Set<String>> OPTION_SYNONYMS =
      List.of(
          Set.of("-f", "--force", "--force-with-lease"),
          Set.of("-r", "-R", "--recursive"),
          Set.of("-g", "--global"),
          Set.of("-a", "--all"),
          Set.of("-d", "--delete"),
          Set.of("-y", "--yes"),
          Set.of("-i", "--in-place"));

  static CommandRuleMatcher parse(String text) {
    List<String> words = List.of(text.strip().split("\\s+"));
    return new CommandRuleMatcher(words.getFirst(), words.subList(1, words.size()));
  }

  @Override
  public String text() {
    return (program + " " + String.join(" ", words)).strip();
  }

  @Override
  public Match match(Effect effect, boolean isAllowRule) {
    if (effect instanceof Effect.ExternalToolEffect tool) {
      return Match.of(matchesToolName(tool.toolName(), isAllowRule));
    }
    if (!(effect instanceof Effect.CommandEffect command)) {
      return Match.NO;
    }
    return isAllowRule ? Match.of(matchesStrictly(command)) : matchConservatively(command);
  }

  /** A tool has no command-line arguments, so a rule that lists any does not match it. */
  private boolean matchesToolName(String toolName, boolean isAllowRule) {
    return words.isEmpty()
        && (isAllowRule
            ? !program.contains("/")
                && (program.equals(toolName)
                    || (program.startsWith("mcp__")
                        && program.lastIndexOf("__") == "mcp".length()
                        && toolName.startsWith(program + "__")))
            : stripVersion(program.substring(program.lastIndexOf('/') + 1))
                    .equals(stripVersion(toolName))
                || namesServerOf(toolName));
  }

  /** Claude Code and Codex name a tool mcp__server__tool, and Gemini CLI mcp_server_tool. */
  private boolean namesServerOf(String toolName) {
    return program.startsWith("mcp_")
        && (toolName.startsWith(program + "__")
            || (!toolName.startsWith("mcp__")
                && (toolName + "_").startsWith(program.replace("__", "_") + "_")));
  }

  private boolean matchesStrictly(Effect.CommandEffect command) {
    // A workspace script matches an allow rule by path only, never by a file name equal to a
    // program's.
    boolean programMatches =
        program.contains("/")
            ? command.programs().contains(program.matches("\\.?/.*") ? program : "./" + program)
            : command.programs().contains(program) && !command.hasFlag(EffectFlag.LOOKALIKE);
    if (!programMatches) {
      return false;
    }
    List<String> subcommand = getSubcommand();
    // With GOALS, each operand is a separate command, so the rule must list all of them.
    if (command.hasFlag(EffectFlag.GOALS)
        && !subcommand.isEmpty()
        && !subcommand.containsAll(command.operands())) {
      return false;
    }
    return startsWith(command.words(), words)
        || (!command.hasFlag(EffectFlag.INTERPRETS)
            && streamOptions().allMatch(option -> containsOption(option, command.words()))
            && startsWith(command.operands(), subcommand)
            && (command.operands().size() == subcommand.size()
                || !followsOption(subcommand, command.words())));
  }

  private Match matchConservatively(Effect.CommandEffect command) {
    String name = stripVersion(program.substring(program.lastIndexOf('/') + 1));
    if (command.programs().stream().map(CommandRuleMatcher::stripVersion).noneMatch(name::equals)) {
      return Match.NO;
    }
    for (int index = 0; index + 1 < words.size(); index++) {
      if (containsOptionValue(words.get(index), words.get(index + 1), command.words())) {
        List<String> otherWords = new ArrayList<>(words);
        otherWords.subList(index, index + 2).clear();
        if (new CommandRuleMatcher(program, otherWords).matchConservatively(command) == Match.YES) {
          return Match.YES;
        }
        break;
      }
    }
    boolean hasSubcommand =
        containsSubcommand(command, false) || startsWith(command.operands(), getSubcommand());
    if (hasSubcommand
        && streamOptions().allMatch(option -> mayContainOption(option, command.words()))) {
      return Match.YES;
    }
    // A forced operation may have no force option, as in git push origin +main.
    boolean forced =
        hasSubcommand
            && command.hasFlag(EffectFlag.DESTRUCTIVE)
            && streamOptions().anyMatch(OPTION_SYNONYMS.getFirst()::contains);
    return forced
            || (command.words().contains(Effect.CommandEffect.COMPUTED)
                && (hasSubcommand || containsSubcommand(command, true)))
        ? Match.MAYBE
        : Match.NO;
  }

  /**
   * Returns whether {@code option} occurs with {@code value}, attached to it or as the next
   * argument.
   */
  private static boolean containsOptionValue(String option, String value, List<String> arguments) {
    if (!option.startsWith("-") || value.startsWith("-")) {
      return false;
    }
    return Collections.indexOfSubList(arguments, List.of(option, value)) >= 0
        || arguments.contains(option + "=" + value)
        || (option.length() == 2
            && arguments.stream()
                .anyMatch(word ->
                    word.matches("-[a-zA-Z].*") && word.endsWith(option.charAt(1) + value)));
  }

  private List<String> getSubcommand() {
    return words.stream().filter(word -> !word.startsWith("-")).toList();
  }

  private Stream<String> streamOptions() {
    return words.stream().filter(word -> word.startsWith("-"));
  }

  /**
   * Returns whether the arguments start with the subcommand, skipping options and their possible
   * values.
   *
   * @param matchComputed if true, a computed argument matches the rest of the subcommand
   */
  private boolean containsSubcommand(Effect.CommandEffect command, boolean matchComputed) {
    List<String> subcommand = getSubcommand();
    int matchedCount = 0;
    String previous = "";
    for (String word : command.words()) {
      if (matchedCount == subcommand.size()
          || (matchComputed && word.equals(Effect.CommandEffect.COMPUTED))) {
        return true;
      }
      // A goal may have a module prefix, as in :app:publish.
      if (word.equals(subcommand.get(matchedCount))
          || (command.hasFlag(EffectFlag.GOALS)
              && word.endsWith(":" + subcommand.get(matchedCount)))) {
        matchedCount++;
      } else if (!word.startsWith("-")
          && !word.startsWith("+")
          && !mayTakeValue(previous)
          && !command.hasFlag(EffectFlag.GOALS)) {
        return false;
      }
      previous = word;
    }
    return matchedCount == subcommand.size();
  }

  private static boolean followsOption(List<String> subcommand, List<String> arguments) {
    return IntStream.range(1, arguments.size())
        .anyMatch(index ->
            subcommand.contains(arguments.get(index)) && mayTakeValue(arguments.get(index - 1)));
  }

  private static boolean mayTakeValue(String word) {
    return word.startsWith("-") && !word.contains("=");
  }

  private static boolean startsWith(List<String> values, List<String> prefix) {
    return values.size() >= prefix.size() && values.subList(0, prefix.size()).equals(prefix);
  }

  private static String stripVersion(String name) {
    return name.replaceFirst("(?<=[^0-9.])[0-9.]++$", "");
  }

  /**
   * Returns whether {@code option} occurs verbatim, and not as an operand or another option's
   * value.
   */
  private static boolean containsOption(String option, List<String> arguments) {
    int optionIndex = arguments.indexOf(option);
    return optionIndex >= 0
        && !arguments.subList(0, optionIndex).contains("--")
        && (optionIndex == 0 || !mayTakeValue(arguments.get(optionIndex - 1)));
  }

  /**
   * Returns whether {@code option} occurs in any form: with a value, abbreviated, as a synonym or
   * in a short-option cluster.
   */
  private static boolean mayContainOption(String option, List<String> arguments) {
    if (arguments.contains(option)) {
      return true;
    }
    if (option.matches("-[a-zA-Z]{2,}")) {
      return arguments.stream().anyMatch(word -> word.startsWith(option + "="))
          || option
              .chars()
              .skip(1)
              .allMatch(letter -> mayContainOption("-" + (char) letter, arguments));
    }
    int equalsIndex = option.indexOf('=');
    if (equalsIndex > 0) {
      return Collections.indexOfSubList(
              arguments,
              List.of(option.substring(0, equalsIndex), option.substring(equalsIndex + 1)))
          >= 0;
    }
    return OPTION_SYNONYMS.stream()
        .filter(names -> names.contains(option))
        .findFirst()
        .orElse(Set.of(option))
        .stream()
        .anyMatch(name -> arguments.stream().anyMatch(word -> isSpellingOf(word, name)));
  }

  private static boolean isSpellingOf(String word, String option) {
    String name = word.contains("=") ? word.substring(0, word.indexOf('=')) : word;
    return option.startsWith("--")
        ? name.length() > 3 && option.startsWith(name)
        : option.length() == 2
            && name.matches("(?s)-[a-zA-Z0-9]*" + Pattern.quote(option.substring(1)) + ".*");
  }
}
