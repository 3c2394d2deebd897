package dev.countersign.analysis;

import static java.util.stream.Collectors.joining;

import dev.countersign.action.EffectFlag;
import dev.countersign.action.ShellQuoting;
import dev.countersign.analysis.ProgramSpec.Trait;
import dev.countersign.analysis.shell.CommandInvocation;
import dev.countersign.analysis.shell.ParseBudget;
import dev.countersign.analysis.shell.ShellWord;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Extracts the commands and scripts that a command runs, and analyzes its other operands. */
final class NestedCommandExtractor {
  private static final Pattern ASSIGNMENT = Pattern.compile("[^=]+=.*", Pattern.DOTALL);
  private static final Pattern SCRIPT_FILE = Pattern.compile("(?=.*[./])[\\w@./-]+");

  /** Bash-only syntax, which a POSIX sh parses differently. */
  private static final Pattern BASH_ONLY = Pattern.compile("&>|\\$'|\\[\\[|\\{");

  private static final Set<String> FIND_EXEC_ACTIONS = Set.of("-exec", "-execdir", "-ok", "-okdir");
  private static final Set<String> FIND_WRITE_ACTIONS =
      Set.of("-fprint", "-fprint0", "-fprintf", "-fls");

  private final ProgramTable.ResolvedCommand resolved;
  private final EffectAccumulator accumulator;
  private final OperandAnalyzer operandAnalyzer;
  private final ParseBudget budget;
  private final List<CommandInvocation> commands = new ArrayList<>();
  private final List<String> scripts = new ArrayList<>();
  private boolean coversExecution;

  NestedCommandExtractor(
      ProgramTable.ResolvedCommand resolved,
      EffectAccumulator accumulator,
      OperandAnalyzer operandAnalyzer,
      ParseBudget budget) {
    this.resolved = resolved;
    this.accumulator = accumulator;
    this.operandAnalyzer = operandAnalyzer;
    this.budget = budget;
  }

  List<CommandInvocation> getCommands() {
    return commands;
  }

  List<String> getScripts() {
    return scripts;
  }

  /** Returns whether this command's execute permission also covers its nested commands. */
  boolean coversExecution() {
    return coversExecution;
  }

  /** Extracts the option values and operands that are shell scripts. */
  void extractShellText() {
    for (ShellWord text : resolved.arguments().values(ArgumentRole.SHELL_TEXT)) {
      accumulator.requireExecute();
      accumulator.flags.add(EffectFlag.UNREADABLE);
      addShellText(List.of(text));
    }
    if (resolved.program().operands().contains(ArgumentRole.SHELL_TEXT)) {
      addShellText(resolved.getOperands());
    }
  }

  void extractCommands(CommandInvocation invocation) throws IOException {
    ProgramSpec program = resolved.program();
    CommandInvocation localInvocation = invocation.withDirectory(operandAnalyzer.getDirectory());

    if (resolved.names().contains("find")) {
      analyzeFind(invocation);
    } else if (program.hasTrait(Trait.RUNS_SUBCOMMAND)) {
      addCommandFrom(
          resolved.subcommand().getLast(), resolved.subcommand().getLast(), localInvocation);
    } else if (program.hasTrait(Trait.SHELL)) {
      analyzeShell(localInvocation);
    } else if (program.wrappedCommandIndex() >= 0) {
      extractWrappedCommand(localInvocation);
    } else if (resolved.names().getFirst().startsWith("git-")) {
      List<ShellWord> words = new ArrayList<>(invocation.words());
      words.set(0, ShellWord.of(resolved.names().getFirst().substring(4)));
      words.addFirst(ShellWord.of("git"));
      commands.add(localInvocation.withWords(words));
      coversExecution = true;
    } else {
      operandAnalyzer.addOperands(resolved);
      if (program.hasTrait(Trait.INTERPRETER) && resolved.subcommand().isEmpty()) {
        addScriptFile(localInvocation);
      }
    }
  }

  /** Adds the git alias expansion {@code text}, followed by the remaining arguments. */
  void addAlias(String text) {
    Stream<String> remainingWords =
        Stream.concat(
            resolved.arguments().options().stream(),
            resolved.getOperands().stream().skip(1).map(ShellWord::text));
    scripts.add(
        text + remainingWords.map(word -> " " + ShellQuoting.quoteWord(word)).collect(joining()));
  }

  private void addShellText(List<ShellWord> words) {
    if (!words.stream().allMatch(ShellWord::hasText)) {
      accumulator.flags.add(EffectFlag.UNREADABLE);
    }
    scripts.add(
        words.stream().filter(ShellWord::hasText).map(ShellWord::text).collect(joining(" ")));
  }

  /** Analyzes a script passed to an interpreter as if it were executed by path. */
  private void addScriptFile(CommandInvocation invocation) {
    ShellWord file =
        resolved.getOperands().isEmpty() ? ShellWord.COMPUTED : resolved.getOperands().getFirst();
    if (file.isKnown()
        && (resolved.program().hasTrait(Trait.SHELL)
            || SCRIPT_FILE.matcher(file.text()).matches())) {
      addCommandFrom(
          file.text(), file.text().contains("/") ? file.text() : "./" + file.text(), invocation);
    }
  }

  /** Adds a command that runs {@code program} with the words after {@code firstWord}. */
  private void addCommandFrom(String firstWord, String program, CommandInvocation invocation) {
    List<ShellWord> remainingWords =
        invocation.words().stream()
            .skip(1)
            .dropWhile(word -> !word.text().equals(firstWord))
            .skip(1)
            .toList();
    commands.add(
        invocation.withWords(
            Stream.concat(Stream.of(ShellWord.of(program)), remainingWords.stream()).toList()));
    coversExecution = true;
  }

  private void extractWrappedCommand(CommandInvocation outer) {
    ProgramSpec program = resolved.program();
    List<ShellWord> command =
        new ArrayList<>(
            resolved.getOperands().stream()
                .skip(program.wrappedCommandIndex())
                .dropWhile(word -> word.text().equals("-") || word.text().equals("!"))
                .toList());
    Map<String, ShellWord> assigned = new LinkedHashMap<>(outer.assignments());
    while (!command.isEmpty() && ASSIGNMENT.matcher(command.getFirst().text()).matches()) {
      ShellWord assignment = command.removeFirst();
      String[] nameAndValue = assignment.text().split("=", 2);
      assigned.put(nameAndValue[0], assignment.withText(nameAndValue[1]));
    }
    if (command.isEmpty()) {
      accumulator.requireExecute();
    } else if (program.hasTrait(Trait.APPENDS_ARGUMENTS)) {
      List<String> placeholders =
          resolved.arguments().values().stream()
              .filter(value -> value.option().equals("-I"))
              .map(value -> value.word().text())
              .toList();
      command.replaceAll(word ->
          placeholders.stream().anyMatch(word.text()::contains)
              ? new ShellWord(word.text(), ShellWord.Certainty.GUESSED)
              : word);
      command.add(ShellWord.COMPUTED);
    }
    commands.add(new CommandInvocation(command, assigned, outer.variables(), outer.directory()));
    coversExecution = !program.hasTrait(Trait.READER);
  }

  private void analyzeShell(CommandInvocation invocation) throws IOException {
    List<ShellWord> words = resolved.getOperands();
    if (resolved.arguments().hasOption("-c") && !words.isEmpty()) {
      ShellWord text = words.getFirst();
      if (!text.isKnown()
          || (!resolved.names().contains("bash") && BASH_ONLY.matcher(text.text()).find())) {
        accumulator.requireExecute();
      }
      addShellText(List.of(text));
      return;
    }
    accumulator.requireExecute();
    if (words.isEmpty()
        ? !resolved.arguments().hasOption("--version")
        : !words.getFirst().hasText()
            || words.getFirst().text().matches("-|/dev/.*|/proc/.*")
            || resolved.arguments().hasOption("-s")) {
      accumulator.flags.add(EffectFlag.UNREADABLE);
    } else if (!resolved.arguments().hasOption("-n")) {
      addScriptFile(invocation);
    }
    for (ShellWord word : words) {
      operandAnalyzer.addOperand(ArgumentRole.UNKNOWN, word);
    }
  }

  private void analyzeFind(CommandInvocation invocation) throws IOException {
    List<ShellWord> words = invocation.words();
    int index = 1;
    while (index < words.size() && words.get(index).text().matches("-[HLPEXDdsxf]+|-O[0-9]+|--")) {
      index++;
    }
    int firstPathIndex = index;
    boolean deletes = words.contains(ShellWord.of("-delete"));
    for (; index < words.size() && !words.get(index).text().matches("(?s)-.+|[(!]"); index++) {
      operandAnalyzer.addOperand(ArgumentRole.LIST, words.get(index));
      if (deletes) {
        operandAnalyzer.addOperand(ArgumentRole.DIRECTORY, words.get(index));
      }
    }
    if (index == firstPathIndex) {
      operandAnalyzer.addOperand(ArgumentRole.LIST, ShellWord.of("."));
    }
    // Checks every word, because any -exec may be the argument of the preceding test.
    for (; index < words.size(); index++) {
      String word = words.get(index).text();
      if (FIND_EXEC_ACTIONS.contains(word)) {
        extractFindCommand(
            words.subList(index + 1, words.size()),
            word.endsWith("dir") ? invocation.withDirectory(null) : invocation);
      } else if (FIND_WRITE_ACTIONS.contains(word) && index + 1 < words.size()) {
        operandAnalyzer.addOperand(ArgumentRole.WRITE, words.get(index + 1));
      }
    }
  }

  private void extractFindCommand(List<ShellWord> remainingWords, CommandInvocation invocation) {
    List<ShellWord> command = new ArrayList<>();
    for (ShellWord word : remainingWords) {
      budget.consumeUnits(1);
      // A + terminates the command only after {}.
      if (word.text().equals(";")
          || (word.text().equals("+") && !command.isEmpty() && !command.getLast().hasText())) {
        break;
      }
      command.add(
          word.text().equals("{}")
              ? ShellWord.COMPUTED
              : word.text().contains("{}")
                  ? new ShellWord(word.text(), ShellWord.Certainty.GUESSED)
                  : word);
    }
    commands.add(invocation.withWords(command));
  }
}
