package dev.countersign.analysis.shell;

import static dev.countersign.analysis.shell.WorkingDirectoryState.union;

import dev.countersign.analysis.shell.CommandNode.AndOrList;
import dev.countersign.analysis.shell.CommandNode.AndOrStep;
import dev.countersign.analysis.shell.CommandNode.BranchCommand;
import dev.countersign.analysis.shell.CommandNode.CommandList;
import dev.countersign.analysis.shell.CommandNode.ConditionalCommand;
import dev.countersign.analysis.shell.CommandNode.ForLoop;
import dev.countersign.analysis.shell.CommandNode.FunctionDefinition;
import dev.countersign.analysis.shell.CommandNode.OpaqueCommand;
import dev.countersign.analysis.shell.CommandNode.PrefixedPipeline;
import dev.countersign.analysis.shell.CommandNode.RedirectedCommand;
import dev.countersign.analysis.shell.CommandNode.SimpleCommand;
import dev.countersign.analysis.shell.CommandNode.SubshellCommands;
import dev.countersign.analysis.shell.CommandNode.WhileLoop;
import dev.countersign.analysis.shell.ScriptParser.SyntaxTree;
import dev.countersign.workspace.stage.WorkspaceView;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Walks the syntax tree in execution order, tracking every possible working directory. */
final class SyntaxTreeWalker {
  private static final int MAX_ITERATIONS = 32;
  private static final int MAX_VALUE_LENGTH = 16_384;
  private static final Set<String> DECLARATION_BUILTINS =
      Set.of("declare", "export", "local", "readonly", "typeset", "unset");

  /** Builtins that can enable aliases or {@code extglob}, which change how later lines parse. */
  private static final Set<String> GRAMMAR_CHANGING_BUILTINS =
      Set.of("shopt", "alias", "source", ".", "eval", "trap", "builtin", "command");

  /**
   * In {@code [[ ]]}: operators that evaluate their operands, and what a POSIX shell, which has no
   * such keyword, would treat as an operator.
   */
  private static final Pattern ACTIVE_TEST =
      Pattern.compile("[$`<>;|&*?\\\\\\n{]|-[vR]\\b|-(eq|ne|lt|le|gt|ge)\\b|['\"]-|-['\"]");

  private final ParseBudget budget;
  private final Map<String, ShellWord> variables = new HashMap<>();
  private final ParsedScriptBuilder scriptBuilder = new ParsedScriptBuilder();
  private final WordExpander wordExpander;
  private final RedirectionAnalyzer redirections;
  private final WorkingDirectoryTracker directoryChanges;

  SyntaxTreeWalker(Path home, WorkspaceView view, ParseBudget budget) {
    this.budget = budget;
    this.wordExpander =
        new WordExpander(home, view, variables, scriptBuilder, budget, this::visitSubstitution);
    this.redirections = new RedirectionAnalyzer(wordExpander, scriptBuilder);
    this.directoryChanges = new WorkingDirectoryTracker(home, view, scriptBuilder);
  }

  ParsedScript analyzeScript(String source, @Nullable Path directory) throws IOException {
    var context = new ParseContext(budget);
    SyntaxTree tree = new ScriptParser(source, context).parseScript();
    WorkingDirectoryState state =
        visitCommand(tree.commands(), Set.of(Optional.ofNullable(directory)));
    context.getAmbiguity().ifPresent(scriptBuilder::markUnreadable);
    if (tree.syntaxError().isPresent()) {
      String message = tree.syntaxError().get();
      if (context.getAmbiguity().isEmpty()
          && scriptBuilder.invocations.stream().noneMatch(SyntaxTreeWalker::canChangeGrammar)) {
        boolean followsCommands =
            !(tree.commands() instanceof CommandList list && list.commands().isEmpty());
        scriptBuilder.setSyntaxError(new ParsedScript.SyntaxError(message, followsCommands));
      }
      scriptBuilder.markUnreadable(message);
      visitCommand(tree.recoveredCommands(), state.getAllDirectories());
    }
    return scriptBuilder.buildScript(tree.commands() instanceof SimpleCommand);
  }

  private static boolean canChangeGrammar(CommandInvocation invocation) {
    return invocation.words().stream()
        .limit(1)
        .anyMatch(
            program -> !program.isKnown() || GRAMMAR_CHANGING_BUILTINS.contains(program.text()));
  }

  private WorkingDirectoryState visitCommand(CommandNode node, Set<Optional<Path>> directories)
      throws IOException {
    budget.consumeUnits(1 + variables.size() / 16);
    return switch (node) {
      case SimpleCommand command -> visitSimpleCommand(command, directories);
      case CommandList(List<CommandNode> commands) -> {
        WorkingDirectoryState state = WorkingDirectoryState.of(directories);
        for (CommandNode command : commands) {
          state = visitCommand(command, state.getAllDirectories());
        }
        yield state;
      }
      case AndOrList list -> visitAndOrList(list, directories);
      case SubshellCommands(List<CommandNode> commands) -> {
        for (CommandNode command : commands) {
          visitCommand(command, directories);
        }
        yield WorkingDirectoryState.of(directories);
      }
      case PrefixedPipeline(boolean negated, CommandNode command) -> {
        WorkingDirectoryState state = visitCommand(command, directories);
        yield negated ? WorkingDirectoryState.of(state.getAllDirectories()) : state;
      }
      case RedirectedCommand command -> {
        for (Optional<Path> directory : directories) {
          redirections.addAll(command.redirections(), directory.orElse(null));
        }
        yield visitCommand(command.command(), directories);
      }
      case BranchCommand command -> {
        visitWords(command.words(), directories);
        yield visitBranches(command.branches(), directories);
      }
      case WhileLoop loop -> visitLoop(List.of(loop.condition(), loop.body()), directories);
      case ForLoop loop -> visitForLoop(loop, directories);
      case ConditionalCommand command -> {
        scriptBuilder.invocations.add(
            new CommandInvocation(List.of(ShellWord.of("true")), Map.of(), Map.of(), null));
        budget.consumeUnits(command.source().length() / 256);
        if (ACTIVE_TEST.matcher(command.source()).find()) {
          scriptBuilder.markOpaque();
        }
        visitWords(command.operands(), directories);
        yield WorkingDirectoryState.of(directories);
      }
      case FunctionDefinition(CommandNode body) -> {
        scriptBuilder.markOpaque();
        scriptBuilder.markFunctionDefined();
        yield visitBranches(List.of(body), directories);
      }
      case OpaqueCommand(List<WordPart> parts, CommandNode body) -> {
        scriptBuilder.markOpaque();
        visitWords(List.of(new WordNode("", parts)), directories);
        yield visitBranches(List.of(body), directories);
      }
    };
  }

  private WorkingDirectoryState visitAndOrList(AndOrList list, Set<Optional<Path>> directories)
      throws IOException {
    WorkingDirectoryState state = visitCommand(list.first(), directories);
    for (AndOrStep step : list.steps()) {
      WorkingDirectoryState next =
          visitCommand(
              step.command(),
              step.onSuccess() || state.failed().isEmpty() ? state.succeeded() : state.failed());
      state =
          step.onSuccess()
              ? new WorkingDirectoryState(next.succeeded(), union(state.failed(), next.failed()))
              : new WorkingDirectoryState(
                  union(state.succeeded(), next.succeeded()), next.failed());
    }
    return state;
  }

  /** Each of {@code branches} may or may not run. */
  private WorkingDirectoryState visitBranches(
      List<CommandNode> branches, Set<Optional<Path>> directories) throws IOException {
    Set<Optional<Path>> reached = directories;
    for (CommandNode branch : branches) {
      reached = union(reached, visitCommand(branch, reached).getAllDirectories());
    }
    return WorkingDirectoryState.of(reached);
  }

  private WorkingDirectoryState visitLoop(List<CommandNode> body, Set<Optional<Path>> directories)
      throws IOException {
    Set<Optional<Path>> reached = visitBranches(body, directories).getAllDirectories();
    // A body that changes the working directory starts each iteration in a different one.
    return reached.equals(directories)
        ? WorkingDirectoryState.of(directories)
        : visitBranches(body, union(reached, Set.of(Optional.empty())));
  }

  private WorkingDirectoryState visitForLoop(ForLoop loop, Set<Optional<Path>> directories)
      throws IOException {
    List<ShellWord> values = wordExpander.expandWords(loop.values(), getOnlyDirectory(directories));
    scriptBuilder.invocations.add(
        new CommandInvocation(
            List.of(), Map.of(loop.variable(), ShellWord.COMPUTED), Map.of(), null));
    Set<Optional<Path>> reached = directories;
    for (ShellWord value :
        values.isEmpty() || values.size() > MAX_ITERATIONS ? List.of(ShellWord.COMPUTED) : values) {
      variables.put(loop.variable(), value);
      reached = visitLoop(List.of(loop.body()), reached).getAllDirectories();
    }
    return WorkingDirectoryState.of(reached);
  }

  private WorkingDirectoryState visitSimpleCommand(
      SimpleCommand command, Set<Optional<Path>> directories) throws IOException {
    var state = new WorkingDirectoryState(Set.of(), Set.of());
    for (Optional<Path> directory : directories) {
      WorkingDirectoryState next =
          directoryChanges.applyCommand(addInvocation(command, directory.orElse(null)), directory);
      state =
          new WorkingDirectoryState(
              union(state.succeeded(), next.succeeded()), union(state.failed(), next.failed()));
    }
    return state;
  }

  /** Records {@code command} as run in {@code directory}, and returns its expanded words. */
  private List<ShellWord> addInvocation(SimpleCommand command, @Nullable Path directory)
      throws IOException {
    List<WordNode> arguments = command.words();
    Map<String, ShellWord> assigned = new LinkedHashMap<>();
    boolean declares =
        !arguments.isEmpty() && DECLARATION_BUILTINS.contains(arguments.getFirst().source());
    boolean persistent = arguments.isEmpty() || declares;
    for (AssignmentNode assignment : command.assignments()) {
      addAssignment(assignment, directory, assigned, persistent);
    }
    if (declares) {
      scriptBuilder.markOpaque();
      for (WordNode argument : arguments) {
        Optional<AssignmentNode> assignment = AssignmentNode.fromWord(argument);
        if (assignment.isPresent()) {
          addAssignment(assignment.get(), directory, assigned, true);
        } else {
          wordExpander.expandValue(argument.parts(), directory);
        }
      }
    }
    redirections.addAll(command.redirections(), directory);
    List<ShellWord> expanded =
        declares ? List.of() : wordExpander.expandCommand(arguments, directory);
    scriptBuilder.invocations.add(
        new CommandInvocation(expanded, assigned, Map.copyOf(variables), directory));
    return expanded;
  }

  /** A {@code persistent} assignment sets a shell variable, and not only the command's. */
  private void addAssignment(
      AssignmentNode assignment,
      @Nullable Path directory,
      Map<String, ShellWord> assigned,
      boolean persistent)
      throws IOException {
    ShellWord expanded = wordExpander.expandValue(assignment.value(), directory);
    ShellWord value =
        assignment.appends() || expanded.text().length() > MAX_VALUE_LENGTH
            ? ShellWord.COMPUTED
            : expanded;
    assigned.put(assignment.name(), value);
    if (persistent) {
      variables.put(assignment.name(), value);
    }
  }

  /** Visits the substitutions in words whose values are not needed. */
  private void visitWords(List<WordNode> nodes, Set<Optional<Path>> directories)
      throws IOException {
    for (Optional<Path> directory : directories) {
      for (WordNode node : nodes) {
        wordExpander.expandValue(node.parts(), directory.orElse(null));
      }
    }
  }

  private void visitSubstitution(CommandNode body, @Nullable Path directory) throws IOException {
    visitCommand(body, Set.of(Optional.ofNullable(directory)));
  }

  private static @Nullable Path getOnlyDirectory(Set<Optional<Path>> directories) {
    return directories.size() == 1 ? directories.iterator().next().orElse(null) : null;
  }
}
