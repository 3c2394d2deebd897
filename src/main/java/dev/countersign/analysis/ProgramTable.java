package dev.countersign.analysis;

import dev.countersign.action.Effect;
import dev.countersign.action.EffectFlag;
import dev.countersign.analysis.ProgramSpec.OptionCategory;
import dev.countersign.analysis.ProgramSpec.Trait;
import dev.countersign.analysis.shell.ShellWord;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The table in {@code programs.txt}. A row is parsed on the first lookup of its program. */
final class ProgramTable {
  private static final Map<String, List<Row>> ROWS = loadRows();
  private static final List<String> WILDCARD_NAMES =
      ROWS.keySet().stream().filter(name -> name.contains("*")).sorted().toList();
  private static final Map<Row, ProgramSpec> SPEC_CACHE = new ConcurrentHashMap<>();
  private static final Map<String, Entry> ENTRY_CACHE = new ConcurrentHashMap<>();

  /** Maps alternative program names to the name that rules use. */
  private static final Map<String, String> ALIASES =
      Map.of(
          "mvnw", "mvn", "mvnd", "mvn", "gradlew", "gradle", "gmake", "make", "egrep", "grep",
          "fgrep", "grep", "nodejs", "node", "bundler", "bundle", "yarnpkg", "yarn");

  private static final Pattern SUFFIX = Pattern.compile("\\.(exe|cmd|bat)$|(?<=.)@.*");
  private static final int MAX_NAME_LENGTH = 255;

  private record Row(List<List<String>> subcommand, List<String> traits) {
    ProgramSpec program() {
      return SPEC_CACHE.computeIfAbsent(this, row -> ProgramSpec.parse(row.traits));
    }

    /** Returns whether the row applies to every invocation of the program. */
    boolean isGeneral() {
      return subcommand.isEmpty()
          && program().getOptions(OptionCategory.WHEN).isEmpty()
          && !program().hasTrait(Trait.NO_OPERANDS);
    }
  }

  /**
   * The table data for a program name.
   *
   * @param refinements the rows that depend on the arguments
   */
  private record Entry(
      String baseName, List<String> names, ProgramSpec program, List<Row> refinements) {
    static Entry of(String name) {
      String baseName = getBaseName(name);
      List<Row> rows = findRows(baseName);
      Stream<String> aliases =
          ALIASES.keySet().stream().filter(alias -> baseName.equals(ALIASES.get(alias))).sorted();
      return new Entry(
          baseName,
          Stream.concat(Stream.of(name, baseName), aliases).distinct().toList(),
          rows.stream()
              .filter(Row::isGeneral)
              .map(Row::program)
              .reduce(ProgramSpec::mergeWith)
              .orElse(ProgramSpec.UNKNOWN),
          rows.stream().filter(row -> !row.isGeneral()).toList());
    }
  }

  /**
   * A command resolved against the table.
   *
   * @param names the program's name and aliases
   * @param inferredFromName the row belongs to a similarly named program, so the command may have
   *     further effects
   * @param subcommand the words that selected the row
   * @param subcommandIndex the index of the subcommand in the operands
   * @param arguments the program's arguments, with the subcommand among the operands
   */
  record ResolvedCommand(
      List<String> names,
      boolean inferredFromName,
      List<String> subcommand,
      int subcommandIndex,
      ProgramSpec program,
      ParsedArguments arguments) {
    List<ShellWord> getOperands() {
      List<ShellWord> operands = arguments.operands();
      return operands.subList(
          Math.min(
              program.flags().contains(EffectFlag.GOALS) ? 0 : subcommandIndex + subcommand.size(),
              operands.size()),
          operands.size());
    }

    /** Returns the operands for rule matching, starting with the subcommand in canonical form. */
    List<String> listRuleOperands() {
      List<String> operands = new ArrayList<>();
      arguments.operands().stream()
          .skip(program.flags().contains(EffectFlag.GOALS) ? 0 : subcommandIndex)
          .forEach(
              word -> operands.add(word.isKnown() ? word.text() : Effect.CommandEffect.COMPUTED));
      if (!program.canonicalSubcommand().isEmpty() && !operands.isEmpty()) {
        operands.removeFirst();
      }
      if (!program.canonicalSubcommand().isEmpty()) {
        operands.addFirst(program.canonicalSubcommand());
      }
      return operands;
    }

    boolean hasOption(OptionCategory category) {
      return arguments.hasAnyOption(program.getOptions(category));
    }
  }

  private ProgramTable() {}

  private static Map<String, List<Row>> loadRows() {
    Map<String, List<Row>> rows = new HashMap<>();
    for (String line : TableResourceReader.readLines("programs.txt")) {
      String[] keyAndTraits = (line + " ").split(" = ", 2);
      List<List<String>> words =
          Arrays.stream(keyAndTraits[0].split(" "))
              .map(word -> List.of(word.split("\\|")))
              .toList();
      var row =
          new Row(
              words.subList(1, words.size()),
              Arrays.stream(keyAndTraits[1].split(" ")).filter(trait -> !trait.isEmpty()).toList());
      words.getFirst().forEach(name -> rows.computeIfAbsent(name, _ -> new ArrayList<>()).add(row));
    }
    return rows;
  }

  /** Parses every row and returns the row count, so that a test detects table errors. */
  static int parseAllRows() {
    return ROWS.values().stream().flatMap(List::stream).map(Row::program).toList().size();
  }

  static List<String> listProgramsWithTrait(String trait) {
    return ROWS.entrySet().stream()
        .filter(entry -> entry.getValue().stream().anyMatch(row -> row.traits().contains(trait)))
        .map(Map.Entry::getKey)
        .sorted()
        .toList();
  }

  static ResolvedCommand resolveCommand(String name, List<ShellWord> words) {
    Entry entry =
        ROWS.containsKey(name) ? ENTRY_CACHE.computeIfAbsent(name, Entry::of) : Entry.of(name);
    String baseName = entry.baseName();
    List<Row> rows = entry.refinements();
    ProgramSpec program = entry.program();
    if (!program.hasTrait(Trait.READER)
        && words.size() == 1
        && Set.of("--version", "--help").contains(words.getFirst().text())
        && !baseName.equals("git")) {
      // With only --version or --help, the program runs in the sandbox and has no other effects.
      rows = List.of();
      program = ProgramSpec.UNKNOWN;
    }
    ParsedArguments arguments = ParsedArguments.parse(words, program, 0);
    List<String> subcommand = List.of();
    int subcommandIndex = 0;
    ProgramSpec selectedSpec = program;
    for (Row row : rows) {
      int start = findSubcommandIndex(row, program, arguments);
      if (start < 0) {
        continue;
      }
      int end = start + row.subcommand().size();
      ProgramSpec refinedSpec = program.mergeWith(row.program());
      ParsedArguments reparsedArguments = ParsedArguments.parse(words, refinedSpec, end);
      Set<String> requiredOptions = row.program().getOptions(OptionCategory.WHEN);
      if ((requiredOptions.isEmpty() || reparsedArguments.hasAnyOption(requiredOptions))
          && !reparsedArguments.hasAnyOption(row.program().getOptions(OptionCategory.UNLESS))) {
        // Rows of a GOALS program accumulate; otherwise the last matching row applies.
        selectedSpec =
            program.flags().contains(EffectFlag.GOALS)
                ? selectedSpec.mergeWith(row.program())
                : refinedSpec;
        subcommand =
            arguments.operands().subList(start, end).stream().map(ShellWord::text).toList();
        subcommandIndex = start;
      }
    }
    return new ResolvedCommand(
        entry.names(),
        !baseName.equals(ALIASES.getOrDefault(name, name)),
        subcommand,
        subcommandIndex,
        selectedSpec,
        selectedSpec.equals(program)
            ? arguments
            : ParsedArguments.parse(words, selectedSpec, subcommandIndex + subcommand.size()));
  }

  /**
   * Returns {@code name} without its extension, and without its version if the table contains the
   * result.
   */
  private static String getBaseName(String name) {
    String withoutSuffix = SUFFIX.matcher(name).replaceFirst("");
    int end = withoutSuffix.length();
    while (end > 1 && "0123456789.".indexOf(withoutSuffix.charAt(end - 1)) >= 0) {
      end--;
    }
    return Stream.of(name, withoutSuffix, withoutSuffix.substring(0, end))
        .map(candidate -> ALIASES.getOrDefault(candidate, candidate))
        .filter(ROWS::containsKey)
        .findFirst()
        .orElse(withoutSuffix);
  }

  private static List<Row> findRows(String name) {
    return Stream.concat(
            Stream.of(name),
            WILDCARD_NAMES.stream().filter(pattern -> matchesWildcard(pattern, name)))
        .flatMap(key -> Stream.ofNullable(ROWS.get(key)))
        .findFirst()
        .orElse(List.of());
  }

  /** Returns the index of the row's subcommand in the operands, or -1. */
  private static int findSubcommandIndex(Row row, ProgramSpec program, ParsedArguments arguments) {
    List<ShellWord> operands = arguments.operands();
    if (row.program().hasTrait(Trait.NO_OPERANDS)) {
      return operands.isEmpty() ? 0 : -1;
    }
    int length = row.subcommand().size();
    for (int start = 0; start + length <= operands.size(); start++) {
      List<ShellWord> words = operands.subList(start, start + length);
      if (IntStream.range(0, length)
          .allMatch(index ->
              row.subcommand().get(index).stream()
                  .anyMatch(pattern -> matchesWildcard(pattern, words.get(index).text())))) {
        boolean lenient =
            row.program().hasTrait(Trait.READER) || row.program().hasTrait(Trait.LOCAL);
        return lenient && length > 0 && (start > 0 || arguments.mayBeOptionValue(start))
            ? -1
            : start;
      }
      // The value of an unknown option is parsed as an operand.
      if (!program.flags().contains(EffectFlag.GOALS) && !arguments.mayBeOptionValue(start)) {
        break;
      }
    }
    return -1;
  }

  private static boolean matchesWildcard(String pattern, String word) {
    int wildcardIndex = pattern.indexOf('*');
    if (wildcardIndex < 0 || word.length() > MAX_NAME_LENGTH) {
      return pattern.equals(word);
    }
    return word.startsWith(pattern.substring(0, wildcardIndex))
        && (wildcardIndex == pattern.length() - 1
            || IntStream.rangeClosed(wildcardIndex, word.length())
                .anyMatch(startIndex ->
                    matchesWildcard(
                        pattern.substring(wildcardIndex + 1), word.substring(startIndex))));
  }
}
