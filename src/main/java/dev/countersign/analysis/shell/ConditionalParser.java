package dev.countersign.analysis.shell;

import dev.countersign.analysis.shell.CommandNode.ConditionalCommand;
import dev.countersign.analysis.shell.WordParser.WordPosition;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;

/** The productions for the expression in {@code [[ ]]}. */
record ConditionalParser(ScriptParser parser, SourceCursor cursor, ParseContext context) {
  private static final Pattern UNARY_OPERATOR = Pattern.compile("-[a-hknoprstuvwxzGLNORS]");
  private static final Pattern BINARY_OPERATOR =
      Pattern.compile("[<>]|==?|!=|=~|-(eq|ne|lt|le|gt|ge|nt|ot|ef)");
  private static final Set<String> TERM_TERMINATORS = Set.of("]]", "&&", "||", ")");

  /** Parses what follows {@code [[}. */
  CommandNode parseCommand() {
    int start = cursor.getIndex();
    List<WordNode> operands = parseExpression();
    cursor.expectToken("]]");
    return new ConditionalCommand(cursor.getRawText(start), operands);
  }

  private List<WordNode> parseExpression() {
    List<WordNode> operands = new ArrayList<>();
    do {
      do {
        parser.skipNewlines();
      } while (cursor.acceptToken("!"));
      parseTerm(operands);
      parser.skipNewlines();
    } while (cursor.acceptToken("&&") || cursor.acceptToken("||"));
    return operands;
  }

  private void parseTerm(List<WordNode> operands) {
    if (cursor.acceptToken("(")) {
      operands.addAll(context.parseNested(this::parseExpression));
      cursor.expectToken(")");
      return;
    }
    WordNode first = parseOperand(WordPosition.ARGUMENT);
    operands.add(first);
    String operator = cursor.peekToken();
    if (UNARY_OPERATOR.matcher(first.source()).matches()) {
      operands.add(parseOperand(WordPosition.ARGUMENT));
    } else if (BINARY_OPERATOR.matcher(operator).matches()) {
      cursor.expectToken(operator);
      operands.add(
          parseOperand(
              switch (operator) {
                case "=~" -> WordPosition.REGULAR_EXPRESSION;
                case "=", "==", "!=" -> WordPosition.EXTENDED_GLOB;
                default -> WordPosition.ARGUMENT;
              }));
    } else if (!TERM_TERMINATORS.contains(operator)) {
      throw cursor.createUnexpectedTokenError();
    }
  }

  private WordNode parseOperand(WordPosition position) {
    if (cursor.peekToken().equals("]]")) {
      throw cursor.createUnexpectedTokenError();
    }
    WordNode operand = parser.words.parseWord(position);
    if (parser.simpleCommands.isDescriptor(operand)) {
      throw cursor.createUnexpectedTokenError();
    }
    return operand;
  }
}
