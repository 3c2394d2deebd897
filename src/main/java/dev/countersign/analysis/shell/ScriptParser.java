package dev.countersign.analysis.shell;

import dev.countersign.analysis.shell.CommandNode.AndOrList;
import dev.countersign.analysis.shell.CommandNode.AndOrStep;
import dev.countersign.analysis.shell.CommandNode.BranchCommand;
import dev.countersign.analysis.shell.CommandNode.CommandList;
import dev.countersign.analysis.shell.CommandNode.PrefixedPipeline;
import dev.countersign.analysis.shell.CommandNode.SubshellCommands;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * The entry point of the recursive-descent parser, and its productions for lists and pipelines. The
 * grammar is that of bash 5.2 with default options.
 */
final class ScriptParser {
  static final CommandNode EMPTY_COMMAND = new CommandList(List.of());

  private static final Set<String> LIST_TERMINATORS =
      Set.of("", ")", ";;", ";&", ";;&", "}", "then", "elif", "else", "fi", "do", "done", "esac");

  final SourceCursor cursor;
  final ParseContext context;
  final WordParser words;
  final ExpansionParser expansions;
  final HereDocumentReader hereDocuments;
  final SimpleCommandParser simpleCommands;
  private final CompoundCommandParser compoundCommands;

  /** The outermost commands that are complete in the current line, for error recovery. */
  private final List<CommandNode> completedCommands = new ArrayList<>();

  /**
   * The result of parsing a script.
   *
   * @param commands the complete lines before any syntax error, which bash runs
   * @param recoveredCommands what could be parsed from the line of the error onwards
   */
  record SyntaxTree(
      CommandNode commands, Optional<String> syntaxError, CommandNode recoveredCommands) {}

  ScriptParser(String text, ParseContext context) {
    this.cursor = new SourceCursor(text);
    this.context = context;
    this.words = new WordParser(this, cursor, context);
    this.expansions = new ExpansionParser(this, cursor, context);
    this.hereDocuments = new HereDocumentReader(cursor, context);
    this.simpleCommands = new SimpleCommandParser(this, cursor, context);
    this.compoundCommands = new CompoundCommandParser(this, cursor, context);
  }

  /**
   * Parsing resumes after a syntax error, because bash does so after some and an option such as
   * {@code extglob} removes others. A denied command after the error is therefore still found.
   */
  SyntaxTree parseScript() {
    List<CommandNode> commands = new ArrayList<>();
    List<CommandNode> recovered = new ArrayList<>();
    Optional<String> syntaxError = Optional.empty();
    while (!cursor.isAtEnd()) {
      int lineStart = cursor.getIndex();
      completedCommands.clear();
      try {
        (syntaxError.isEmpty() ? commands : recovered).addAll(parseLine());
      } catch (ShellSyntaxException e) {
        context.chargeNode();
        if (syntaxError.isEmpty()) {
          syntaxError =
              Optional.of("syntax error at line " + cursor.getLineNumber() + ": " + e.getReason());
        }
        recovered.addAll(completedCommands);
        if (cursor.getIndex() == lineStart && !cursor.acceptToken(cursor.peekToken())) {
          cursor.readChar();
        }
      }
    }
    return new SyntaxTree(
        joinCommands(commands), syntaxError, new BranchCommand(List.of(), recovered));
  }

  /** Parses text that bash parses only when it expands it, so that an error is not fatal. */
  CommandNode parseDeferredScript(String text) {
    context.chargeRescan(text.length());
    SyntaxTree tree = context.parseNested(new ScriptParser(text, context)::parseScript);
    if (tree.syntaxError().isEmpty()) {
      return tree.commands();
    }
    context.reportAmbiguity("a command substitution has a " + tree.syntaxError().get());
    return new CommandList(List.of(tree.commands(), tree.recoveredCommands()));
  }

  /** Parses the commands up to a closing token, of which there must be at least one. */
  CommandNode parseList() {
    skipNewlines();
    if (LIST_TERMINATORS.contains(cursor.peekToken())) {
      throw cursor.createUnexpectedTokenError();
    }
    return parseOptionalList();
  }

  CommandNode parseOptionalList() {
    List<CommandNode> commands = new ArrayList<>();
    do {
      skipNewlines();
    } while (!LIST_TERMINATORS.contains(cursor.peekToken())
        && (parseListItem(commands) || acceptNewline()));
    return joinCommands(commands);
  }

  void skipNewlines() {
    while (cursor.peekToken().equals("\n")) {
      acceptNewline();
    }
  }

  /** Consumes a newline and the bodies of the here-documents that its line opened. */
  boolean acceptNewline() {
    if (!cursor.acceptToken("\n")) {
      return false;
    }
    hereDocuments.readBodies();
    return true;
  }

  private List<CommandNode> parseLine() {
    List<CommandNode> commands = new ArrayList<>();
    boolean separated = true;
    while (!acceptNewline() && !cursor.isAtEnd()) {
      if (!separated) {
        throw cursor.createUnexpectedTokenError();
      }
      separated = parseListItem(commands);
    }
    return commands;
  }

  /** Adds an and-or list to {@code commands}; returns whether {@code ;} or {@code &} ended it. */
  private boolean parseListItem(List<CommandNode> commands) {
    CommandNode command = parseAndOrList();
    boolean background = cursor.acceptToken("&");
    commands.add(background ? new SubshellCommands(List.of(command)) : command);
    boolean separated = background || cursor.acceptToken(";");
    if (separated) {
      hereDocuments.reportIfSeparatorMayBeLost();
    }
    return separated;
  }

  private CommandNode parseAndOrList() {
    CommandNode first = parsePrefixedPipeline();
    List<AndOrStep> steps = new ArrayList<>();
    for (String operator = cursor.peekToken();
        cursor.acceptToken("&&") || cursor.acceptToken("||");
        operator = cursor.peekToken()) {
      skipNewlines();
      steps.add(new AndOrStep(operator.equals("&&"), parsePrefixedPipeline()));
    }
    return steps.isEmpty() ? first : new AndOrList(first, steps);
  }

  CommandNode parsePrefixedPipeline() {
    boolean negated = false;
    boolean prefixed = false;
    while (true) {
      if (cursor.acceptToken("!")) {
        negated = true;
      } else if (!acceptTimeKeyword()) {
        break;
      }
      prefixed = true;
    }
    if (!prefixed) {
      return parsePipeline();
    }
    boolean empty = Set.of("", ";", "\n").contains(cursor.peekToken());
    return new PrefixedPipeline(negated, empty ? EMPTY_COMMAND : parsePipeline());
  }

  /** Parses from after {@code $(} or {@code <(} through the closing parenthesis. */
  CommandNode parseSubstitutionBody() {
    int start = cursor.getIndex();
    // Bash 5.2 does not recognize the time keyword here until it runs the substitution.
    if (acceptTimeKeyword() && compoundCommands.isAtReservedToken()) {
      context.reportAmbiguity("a substitution starts with time and a compound command");
    }
    cursor.setIndex(start);
    CommandNode body = parseOptionalList();
    cursor.expectToken(")");
    return body;
  }

  /** With other options, {@code time} is left as a program name: a POSIX shell runs it as one. */
  private boolean acceptTimeKeyword() {
    int start = cursor.getIndex();
    if (!cursor.acceptToken("time")) {
      return false;
    }
    cursor.acceptToken("-p");
    cursor.acceptToken("--");
    if (cursor.peekToken().startsWith("-")) {
      cursor.setIndex(start);
      return false;
    }
    return true;
  }

  private CommandNode parsePipeline() {
    List<CommandNode> commands = new ArrayList<>(List.of(parseCommand()));
    while (cursor.acceptToken("|") || cursor.acceptToken("|&")) {
      boolean followsNewline = acceptNewline();
      skipNewlines();
      if (followsNewline && cursor.peekToken().equals("time")) {
        context.reportAmbiguity("time follows a pipe and a newline, and may be a keyword there");
      }
      commands.add(parseCommand());
    }
    return commands.size() == 1 ? commands.getFirst() : new SubshellCommands(commands);
  }

  private CommandNode parseCommand() {
    int completedCount = completedCommands.size();
    CommandNode command = compoundCommands.parseCommand();
    completedCommands.subList(completedCount, completedCommands.size()).clear();
    completedCommands.add(command);
    return command;
  }

  /** Parses what follows {@code name ()}. */
  CommandNode parseFunctionBody() {
    return compoundCommands.parseFunctionBody();
  }

  private static CommandNode joinCommands(List<CommandNode> commands) {
    return commands.size() == 1 ? commands.getFirst() : new CommandList(commands);
  }
}
