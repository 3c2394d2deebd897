package dev.countersign.analysis.shell;

import dev.countersign.analysis.shell.CommandNode.SimpleCommand;
import dev.countersign.analysis.shell.RedirectionNode.WordRedirection;
import dev.countersign.analysis.shell.WordParser.WordPosition;
import dev.countersign.analysis.shell.WordPart.LiteralText;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/** The productions for simple commands and redirections. */
record SimpleCommandParser(ScriptParser parser, SourceCursor cursor, ParseContext context) {
  private static final Set<String> ARRAY_ACCEPTING_BUILTINS =
      Set.of("alias", "declare", "eval", "export", "let", "local", "readonly", "typeset");
  private static final Pattern DESCRIPTOR =
      Pattern.compile("[0-9]++|\\{[A-Za-z_]\\w*+(\\[.+])?}", Pattern.DOTALL);
  private static final Pattern SUBSCRIPTED_NAME = Pattern.compile("[A-Za-z_]\\w*+\\[");

  /** Parses a simple command, or a function definition that starts with its name. */
  CommandNode parseCommand() {
    List<AssignmentNode> assignments = new ArrayList<>();
    List<WordNode> words = new ArrayList<>();
    List<RedirectionNode> redirections = new ArrayList<>();
    WordPosition position = WordPosition.COMMAND_START;
    while (cursor.isAtWord() || isAtRedirection()) {
      Optional<WordNode> word =
          cursor.isAtWord() ? Optional.of(parser.words.parseWord(position)) : Optional.empty();
      if (word.isEmpty() || isDescriptor(word.get())) {
        redirections.add(parseRedirection(word));
        if (!assignments.isEmpty() || !words.isEmpty()) {
          position = WordPosition.ARGUMENT;
        }
        continue;
      }
      if (!redirections.isEmpty()
          && redirections.getLast() instanceof WordRedirection last
          && last.operator().startsWith("&")) {
        context.reportAmbiguity("a word follows &>, where a POSIX shell starts another command");
      }
      Optional<AssignmentNode> assignment =
          words.isEmpty() ? AssignmentNode.fromWord(word.get()) : Optional.empty();
      if (assignment.isPresent()) {
        assignments.add(assignment.get());
      } else {
        position = words.isEmpty() ? getArgumentPosition(word.get(), position) : position;
        words.add(word.get());
      }
    }
    if (assignments.isEmpty() && redirections.isEmpty()) {
      if (words.isEmpty()) {
        throw cursor.createUnexpectedTokenError();
      }
      if (words.size() == 1 && cursor.acceptToken("(")) {
        cursor.expectToken(")");
        return parser.parseFunctionBody();
      }
    }
    return new SimpleCommand(assignments, words, redirections);
  }

  /** Parses the redirections after a compound command. */
  List<RedirectionNode> parseRedirections() {
    List<RedirectionNode> redirections = new ArrayList<>();
    while (true) {
      if (isAtRedirection()) {
        redirections.add(parseRedirection(Optional.empty()));
      } else if (cursor.isAtWord()
          && (!redirections.isEmpty()
              || cursor.peekChar() == '{'
              || Character.isDigit(cursor.peekChar()))) {
        // A reserved word is recognized directly after the command, but not after a redirection.
        ShellSyntaxException error = cursor.createUnexpectedTokenError();
        WordNode word = parser.words.parseWord(WordPosition.ARGUMENT);
        if (!isDescriptor(word)) {
          throw error;
        }
        redirections.add(parseRedirection(Optional.of(word)));
      } else {
        return redirections;
      }
    }
  }

  /** Reports whether {@code word}, which ends at the cursor, belongs to a redirection operator. */
  boolean isDescriptor(WordNode word) {
    if ((cursor.peekChar() != '<' && cursor.peekChar() != '>')
        || !DESCRIPTOR.matcher(word.source()).matches()) {
      return false;
    }
    try {
      return word.source().startsWith("{") || Integer.parseInt(word.source()) >= 0;
    } catch (NumberFormatException _) {
      // Bash treats a number that overflows an int as an ordinary word.
      return false;
    }
  }

  private WordPosition getArgumentPosition(WordNode program, WordPosition position) {
    if (SUBSCRIPTED_NAME.matcher(program.source()).lookingAt()) {
      context.reportAmbiguity("the program name starts with an array subscript");
    }
    return position == WordPosition.COMMAND_START
            && ARRAY_ACCEPTING_BUILTINS.contains(program.source())
        ? WordPosition.DECLARATION
        : WordPosition.ARGUMENT;
  }

  private boolean isAtRedirection() {
    return SourceCursor.isRedirectionOperator(cursor.peekToken());
  }

  private RedirectionNode parseRedirection(Optional<WordNode> descriptor) {
    String operator = cursor.peekToken();
    cursor.expectToken(operator);
    boolean duplicates = operator.endsWith("&");
    if (duplicates && cursor.isAtWord() && cursor.acceptText("-")) {
      return new WordRedirection(
          descriptor, operator, new WordNode("-", List.of(new LiteralText("-", false))));
    }
    WordNode target = parser.words.parseWord(WordPosition.ARGUMENT);
    if (isDescriptor(target) && (!duplicates || target.source().startsWith("{"))) {
      throw new ShellSyntaxException("the redirection " + operator + " has no target");
    }
    return operator.equals("<<") || operator.equals("<<-")
        ? parser.hereDocuments.openDocument(descriptor, target, operator.equals("<<-"))
        : new WordRedirection(descriptor, operator, target);
  }
}
