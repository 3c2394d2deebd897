package dev.countersign.workspace.regex;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Deque;
import java.util.List;
import java.util.Optional;

/** The nondeterministic automaton of a {@link RegexNode}, by Thompson's construction. */
final class Nfa {
  static final int ACCEPTING_STATE = 0;
  private static final int MAX_STATE_COUNT = 20_000;

  /** What precedes a position, as far as an assertion depends on it. */
  enum Context {
    LINE_BREAK,
    WORD,
    OTHER,
    NON_ASCII,
    /** An ASCII byte that may be the end of a non-ASCII character. */
    TRAILING_BYTE;

    static Context of(int unsignedByte) {
      return unsignedByte >= 0x80
          ? NON_ASCII
          : unsignedByte == '\n' || unsignedByte == '\r'
              ? LINE_BREAK
              : unsignedByte == '_' || Character.isLetterOrDigit(unsignedByte) ? WORD : OTHER;
    }

    Context advance(int unsignedByte) {
      return this == NON_ASCII && unsignedByte < 0x80 ? TRAILING_BYTE : of(unsignedByte);
    }
  }

  /** {@code condition} is a byte class, an assertion, or {@link RegexNode#EMPTY}. */
  private record State(RegexNode condition, List<Integer> successors) {}

  private final List<State> states = new ArrayList<>();
  private final int startState;

  Nfa(RegexNode node) {
    addState(RegexNode.EMPTY, List.of());
    startState = compileNode(node, ACCEPTING_STATE);
  }

  /**
   * Returns the states after {@code unsignedByte}, or empty if a match ends before it. A match may
   * start at any byte.
   */
  Optional<BitSet> computeSuccessors(BitSet currentStates, Context context, int unsignedByte) {
    var successors = new BitSet();
    var visited = new BitSet();
    Deque<Integer> pending = new ArrayDeque<>(List.of(startState));
    currentStates.stream().forEach(pending::add);
    while (!pending.isEmpty()) {
      int index = pending.pop();
      if (visited.get(index)) {
        continue;
      }
      visited.set(index);
      State state = states.get(index);
      if (state.condition() instanceof RegexNode.ByteClass(BitSet bytes)) {
        if (bytes.get(unsignedByte)) {
          successors.set(state.successors().getFirst());
        }
      } else if (!(state.condition() instanceof RegexNode.Assertion assertion)
          || mayHold(assertion, context, Context.of(unsignedByte))) {
        pending.addAll(state.successors());
      }
    }
    return visited.get(ACCEPTING_STATE) ? Optional.empty() : Optional.of(successors);
  }

  private static boolean mayHold(RegexNode.Assertion assertion, Context before, Context after) {
    return before == Context.NON_ASCII
        || before == Context.TRAILING_BYTE
        || after == Context.NON_ASCII
        || switch (assertion) {
          case LINE_START -> before == Context.LINE_BREAK;
          case LINE_END -> after == Context.LINE_BREAK;
          case WORD_BOUNDARY -> (before == Context.WORD) != (after == Context.WORD);
          case NOT_WORD_BOUNDARY -> (before == Context.WORD) == (after == Context.WORD);
        };
  }

  /**
   * Returns the state that matches {@code node} and continues at {@code next}. Past the state
   * limit, it accepts.
   */
  private int compileNode(RegexNode node, int next) {
    if (states.size() > MAX_STATE_COUNT) {
      return ACCEPTING_STATE;
    }
    return switch (node) {
      case RegexNode.ByteClass _, RegexNode.Assertion _ -> addState(node, List.of(next));
      case RegexNode.Alternation(List<RegexNode> nodes) ->
          addState(
              RegexNode.EMPTY, nodes.stream().map(branch -> compileNode(branch, next)).toList());
      case RegexNode.Repetition repetition -> compileRepetition(repetition, next);
      case RegexNode.Sequence(List<RegexNode> nodes) -> {
        int start = next;
        for (RegexNode element : nodes.reversed()) {
          start = compileNode(element, start);
        }
        yield start;
      }
    };
  }

  private int compileRepetition(RegexNode.Repetition repetition, int next) {
    int start = next;
    if (repetition.maxCount() == RegexNode.Repetition.UNBOUNDED) {
      List<Integer> successors = new ArrayList<>(List.of(next));
      start = addState(RegexNode.EMPTY, successors);
      successors.add(compileNode(repetition.node(), start));
    } else {
      for (int count = repetition.minCount(); count < repetition.maxCount(); count++) {
        start = addState(RegexNode.EMPTY, List.of(next, compileNode(repetition.node(), start)));
      }
    }
    for (int count = 0; count < repetition.minCount(); count++) {
      start = compileNode(repetition.node(), start);
    }
    return start;
  }

  private int addState(RegexNode condition, List<Integer> successors) {
    states.add(new State(condition, successors));
    return states.size() - 1;
  }
}
