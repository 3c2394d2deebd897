package dev.countersign.analysis.shell;

import static dev.countersign.analysis.shell.ScriptParser.EMPTY_COMMAND;

import dev.countersign.analysis.shell.CommandNode.BranchCommand;
import dev.countersign.analysis.shell.CommandNode.CommandList;
import dev.countersign.analysis.shell.CommandNode.ForLoop;
import dev.countersign.analysis.shell.CommandNode.FunctionDefinition;
import dev.countersign.analysis.shell.CommandNode.OpaqueCommand;
import dev.countersign.analysis.shell.CommandNode.RedirectedCommand;
import dev.countersign.analysis.shell.CommandNode.SubshellCommands;
import dev.countersign.analysis.shell.CommandNode.WhileLoop;
import dev.countersign.analysis.shell.ExpansionParser.BracketKind;
import dev.countersign.analysis.shell.WordParser.WordPosition;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** The productions for commands that start with a reserved word or a parenthesis. */
record CompoundCommandParser(ScriptParser parser, SourceCursor cursor, ParseContext context) {
  private static final Set<String> OPENING_TOKENS =
      Set.of("(", "{", "[[", "if", "while", "until", "for", "select", "case");
  private static final Set<String> OTHER_RESERVED_WORDS =
      Set.of(
          "}",
          "]]",
          "!",
          "then",
          "elif",
          "else",
          "fi",
          "do",
          "done",
          "in",
          "esac",
          "function",
          "coproc");

  /** Parses one element of a pipeline. */
  CommandNode parseCommand() {
    if (cursor.acceptToken("function")) {
      return parseFunction();
    }
    return cursor.acceptToken("coproc") ? parseCoprocess() : parseCompoundOrSimpleCommand();
  }

  CommandNode parseFunctionBody() {
    parser.skipNewlines();
    return new FunctionDefinition(parseRedirectedCompound());
  }

  private CommandNode parseCompoundOrSimpleCommand() {
    return isAtReservedToken() ? parseRedirectedCompound() : parser.simpleCommands.parseCommand();
  }

  boolean isAtReservedToken() {
    return OPENING_TOKENS.contains(cursor.peekToken())
        || OTHER_RESERVED_WORDS.contains(cursor.peekToken());
  }

  private CommandNode parseRedirectedCompound() {
    CommandNode command = context.parseNested(this::parseCompound);
    List<RedirectionNode> redirections = parser.simpleCommands.parseRedirections();
    parser.hereDocuments.reportIfSeparatorMayBeLost();
    return redirections.isEmpty() ? command : new RedirectedCommand(command, redirections);
  }

  private CommandNode parseCompound() {
    String token = cursor.peekToken();
    if (!OPENING_TOKENS.contains(token)) {
      throw cursor.createUnexpectedTokenError();
    }
    cursor.expectToken(token);
    return switch (token) {
      case "(" -> parseArithmeticOrSubshell();
      case "{" -> new CommandList(List.of(parseListUntil("}")));
      case "[[" -> new ConditionalParser(parser, cursor, context).parseCommand();
      case "if" -> parseIf();
      case "while", "until" -> new WhileLoop(parseListUntil("do"), parseListUntil("done"));
      case "for" -> cursor.peekToken().equals("(") ? parseArithmeticFor() : parseFor();
      case "select" -> new OpaqueCommand(List.of(), parseFor());
      default -> parseCase();
    };
  }

  private CommandNode parseListUntil(String closingToken) {
    CommandNode list = parser.parseList();
    cursor.expectToken(closingToken);
    return list;
  }

  private CommandNode parseArithmeticOrSubshell() {
    int start = cursor.getIndex();
    if (cursor.acceptText("(")) {
      List<WordPart> parts = parser.expansions.parseBracketed(BracketKind.ARITHMETIC);
      if (cursor.acceptText(")")) {
        return new OpaqueCommand(parts, EMPTY_COMMAND);
      }
      // Bash pushes the text back and parses it as nested subshells, apart from the other lines.
      if (cursor.getRawText(start).contains("\n") || cursor.peekChar() == '\n') {
        context.reportAmbiguity("(( starts nested subshells that span lines; write ( (");
      }
      context.chargeRescan(cursor.getIndex() - start);
      cursor.setIndex(start);
    }
    return new SubshellCommands(List.of(parseListUntil(")")));
  }

  private CommandNode parseIf() {
    List<CommandNode> branches = new ArrayList<>();
    do {
      branches.add(parseListUntil("then"));
      branches.add(parser.parseList());
    } while (cursor.acceptToken("elif"));
    if (cursor.acceptToken("else")) {
      branches.add(parser.parseList());
    }
    cursor.expectToken("fi");
    return new BranchCommand(List.of(), branches);
  }

  private CommandNode parseFor() {
    String variable = parseWord().source();
    List<WordNode> values = new ArrayList<>();
    if (!cursor.acceptToken(";")) {
      if (cursor.peekToken().equals("{")) {
        throw cursor.createUnexpectedTokenError();
      }
      boolean followsNewline = parser.acceptNewline();
      parser.skipNewlines();
      if (cursor.acceptToken("in")) {
        if (followsNewline) {
          // Inside a case command, bash takes this for the start of a pattern list.
          context.reportAmbiguity("a newline precedes the in of a for loop");
        }
        while (cursor.isAtWord()) {
          values.add(parseWord());
        }
        cursor.acceptToken(";");
      }
    }
    return new ForLoop(variable, values, parseLoopBody());
  }

  private CommandNode parseArithmeticFor() {
    if (!cursor.acceptText("((")) {
      throw cursor.createUnexpectedTokenError();
    }
    int start = cursor.getIndex();
    List<WordPart> parts = parser.expansions.parseBracketed(BracketKind.ARITHMETIC);
    long separatorCount = cursor.getRawText(start).chars().filter(code -> code == ';').count();
    if (!cursor.acceptText(")") || separatorCount != 2) {
      context.reportAmbiguity("for (( )) does not contain exactly three expressions");
    }
    cursor.acceptToken(";");
    return new OpaqueCommand(parts, new WhileLoop(EMPTY_COMMAND, parseLoopBody()));
  }

  private CommandNode parseLoopBody() {
    parser.skipNewlines();
    if (cursor.acceptToken("{")) {
      return parseListUntil("}");
    }
    cursor.expectToken("do");
    return parseListUntil("done");
  }

  private CommandNode parseCase() {
    List<WordNode> words = new ArrayList<>(List.of(parseWord()));
    List<CommandNode> branches = new ArrayList<>();
    parser.skipNewlines();
    cursor.expectToken("in");
    do {
      parser.skipNewlines();
      if (cursor.peekToken().equals("esac")) {
        break;
      }
      cursor.acceptToken("(");
      do {
        words.add(parseWord());
      } while (cursor.acceptToken("|"));
      cursor.expectToken(")");
      branches.add(parser.parseOptionalList());
    } while (cursor.acceptToken(";;") || cursor.acceptToken(";&") || cursor.acceptToken(";;&"));
    cursor.expectToken("esac");
    return new BranchCommand(words, branches);
  }

  private CommandNode parseFunction() {
    parseWord();
    int afterName = cursor.getIndex();
    if (!cursor.acceptToken("(") || !cursor.acceptToken(")")) {
      cursor.setIndex(afterName);
    }
    return parseFunctionBody();
  }

  private CommandNode parseCoprocess() {
    context.reportAmbiguity("coproc is not analyzed");
    int start = cursor.getIndex();
    Optional<WordNode> name = Optional.empty();
    if (cursor.isAtWord() && !isAtReservedToken()) {
      name = Optional.of(parser.words.parseWord(WordPosition.COMMAND_START));
      if (!isAtReservedToken()) {
        name = Optional.empty();
        context.chargeRescan(cursor.getIndex() - start);
        cursor.setIndex(start);
      }
    }
    return new OpaqueCommand(
        name.map(WordNode::parts).orElse(List.of()), parseCompoundOrSimpleCommand());
  }

  private WordNode parseWord() {
    return parser.words.parseWord(WordPosition.ARGUMENT);
  }
}
