package dev.countersign.analysis;

import static java.util.Objects.requireNonNullElse;

import dev.countersign.analysis.ProgramSpec.OptionCategory;
import dev.countersign.analysis.shell.ShellWord;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * A program's arguments, split into options and operands.
 *
 * @param values the option values, each with its role
 * @param indexesAfterOption the indexes of operands that directly follow an option
 * @param separatorIndex the number of operands before {@code --}, or -1
 * @param ambiguous the program may parse the arguments differently
 */
record ParsedArguments(
    List<String> options,
    List<OptionValue> values,
    List<ShellWord> operands,
    Set<Integer> indexesAfterOption,
    int separatorIndex,
    boolean allowsAbbreviations,
    boolean ambiguous) {

  record OptionValue(String option, ArgumentRole role, ShellWord word) {}

  /** A temporary entry in the option list that marks an ambiguous option. */
  private static final String AMBIGUITY_MARKER = "doubt";

  /**
   * Parses {@code words}.
   *
   * @param subcommandLength the number of leading operands that form the subcommand
   */
  static ParsedArguments parse(List<ShellWord> words, ProgramSpec program, int subcommandLength) {
    List<String> options = new ArrayList<>();
    List<OptionValue> values = new ArrayList<>();
    List<ShellWord> operands = new ArrayList<>();
    Set<Integer> indexesAfterOption = new HashSet<>();
    int separatorIndex = -1;
    for (Iterator<ShellWord> remainingWords = words.iterator(); remainingWords.hasNext(); ) {
      ShellWord word = remainingWords.next();
      String text = word.text();
      boolean inWrappedCommand =
          (program.wrappedCommandIndex() >= 0 || program.hasTrait(ProgramSpec.Trait.SHELL))
              && operands.size() > subcommandLength + Math.max(0, program.wrappedCommandIndex());
      boolean assignment =
          text.indexOf('=') > 0
              && program.optionRoles().containsKey(text.substring(0, text.indexOf('=')));
      if (program.hasTrait(ProgramSpec.Trait.SHELL)
          && !inWrappedCommand
          && text.matches("\\+\\w+")) {
        options.add(AMBIGUITY_MARKER);
        readOption(word.withText(text.replace('+', '-')), remainingWords, program, options, values);
      } else if (inWrappedCommand
          || separatorIndex >= 0
          || !(assignment || (text.length() > 1 && text.startsWith("-")))) {
        if (text.startsWith("+")) {
          indexesAfterOption.add(operands.size());
        }
        operands.add(word);
      } else if (text.equals("--")) {
        separatorIndex = operands.size();
      } else if (!readOption(word, remainingWords, program, options, values)) {
        indexesAfterOption.add(operands.size());
      } else if (!values.isEmpty() && values.getLast().role() == ArgumentRole.PROGRAM) {
        operands.add(values.removeLast().word());
      }
    }
    boolean ambiguous = options.removeAll(Set.of(AMBIGUITY_MARKER));
    return new ParsedArguments(
        options,
        values,
        operands,
        indexesAfterOption,
        separatorIndex,
        program.usesGetopt(),
        ambiguous);
  }

  /**
   * Returns whether a word parsed as a value or operand would add effects as an option. It is an
   * option if an unknown option consumes the preceding word.
   */
  boolean mayContainUnparsedOption(ProgramSpec program) {
    return Stream.concat(values.stream().map(OptionValue::word), operands.stream())
        .filter(word -> word.text().startsWith("-"))
        .anyMatch(word ->
            program.hasAdditionalEffects(parse(List.of(word, ShellWord.of("x")), program, 0)));
  }

  /** Returns whether the option had a value. */
  private static boolean readOption(
      ShellWord word,
      Iterator<ShellWord> remainingWords,
      ProgramSpec program,
      List<String> options,
      List<OptionValue> values) {
    String text = word.text();
    int equalsIndex = text.indexOf('=');
    String name = equalsIndex < 0 ? text : text.substring(0, equalsIndex);
    if (text.startsWith("--")
        || !program.usesGetopt()
        || (name.length() > 2 && program.optionRoles().containsKey(name))
        || !text.startsWith("-")) {
      options.add(name);
      ArgumentRole role = program.optionRoles().get(name);
      if (role == null && program.usesGetopt()) {
        // An abbreviation may match several options. Assumes the one that accesses a file, and
        // never skips the next word as TEXT.
        role =
            program.optionRoles().entrySet().stream()
                .filter(entry ->
                    isAbbreviationOf(name, entry.getKey()) && entry.getValue() != ArgumentRole.TEXT)
                .map(Map.Entry::getValue)
                .max(Comparator.naturalOrder())
                .orElse(null);
        if (equalsIndex < 0
            && program.optionRoles().keySet().stream()
                .anyMatch(option -> isAbbreviationOf(name, option))) {
          options.add(AMBIGUITY_MARKER);
        }
      }
      if (equalsIndex >= 0 || (role != null && remainingWords.hasNext())) {
        values.add(
            new OptionValue(
                name,
                requireNonNullElse(role, ArgumentRole.UNKNOWN),
                equalsIndex >= 0
                    ? word.withText(text.substring(equalsIndex + 1))
                    : remainingWords.next()));
        return true;
      }
      return false;
    }
    for (int index = 1; index < text.length(); index++) {
      String shortOption = "-" + text.charAt(index);
      options.add(shortOption);
      ArgumentRole role = program.optionRoles().get(shortOption);
      if (role != null && (index + 1 < text.length() || remainingWords.hasNext())) {
        values.add(
            new OptionValue(
                shortOption,
                role,
                index + 1 < text.length()
                    ? word.withText(text.substring(index + 1))
                    : remainingWords.next()));
      }
      if (role != null || program.getOptions(OptionCategory.ATTACHED).contains(shortOption)) {
        return true;
      }
    }
    if (text.length() > 2 && (text.contains(".") || text.contains("/"))) {
      values.add(
          new OptionValue(
              text.substring(0, 2), ArgumentRole.UNKNOWN, word.withText(text.substring(2))));
    }
    return false;
  }

  private static boolean isAbbreviationOf(String provided, String option) {
    return provided.length() > 2 && provided.startsWith("--") && option.startsWith(provided);
  }

  boolean hasAnyOption(Set<String> expectedOptions) {
    return !expectedOptions.isEmpty()
        && options.stream()
            .anyMatch(provided ->
                expectedOptions.contains(provided)
                    || (allowsAbbreviations
                        && expectedOptions.stream()
                            .anyMatch(option -> isAbbreviationOf(provided, option))));
  }

  boolean hasOption(String... expectedOptions) {
    return hasAnyOption(Set.of(expectedOptions));
  }

  List<ShellWord> values(ArgumentRole role) {
    return values.stream().filter(value -> value.role() == role).map(OptionValue::word).toList();
  }

  boolean mayBeOptionValue(int operandIndex) {
    return indexesAfterOption.contains(operandIndex);
  }
}
