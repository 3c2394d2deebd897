package dev.countersign.workspace.regex;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/**
 * Rules out the texts that a pattern cannot match, with one table lookup for each byte. It is a
 * deterministic automaton, built as the input requires, so it never backtracks. Unsupported syntax
 * and an automaton over the state limit accept the text, as does a NUL byte, so a rejected text is
 * known not to be binary. Thread-safe.
 */
public final class RegexPrefilter {
  private static final int MAX_STATE_COUNT = 4096;
  private static final int ROW_LENGTH = 256;

  /** Table entries other than these two are the offset of the next state's row. */
  private static final int UNCOMPUTED = 0;

  private static final int MAY_MATCH = -1;
  private static final int START_OFFSET = ROW_LENGTH;

  private record DfaState(BitSet nfaStates, Nfa.Context context) {}

  private final Nfa nfa;
  private final List<DfaState> states = new ArrayList<>();
  private final Map<DfaState, Integer> offsetsByState = new HashMap<>();

  /**
   * An entry is written once, so a thread that reads without the lock at worst finds it uncomputed.
   */
  private volatile int[] transitions = new int[16 * ROW_LENGTH];

  /** {@code pattern} must be compiled with {@code MULTILINE} or {@code LITERAL} at most. */
  public RegexPrefilter(Pattern pattern) {
    nfa = new Nfa(RegexParser.parsePattern(pattern).orElse(RegexNode.EMPTY));
    findOrAddState(new DfaState(new BitSet(), Nfa.Context.LINE_BREAK));
  }

  /**
   * Tests the first {@code length} of {@code bytes}, which are text in an ASCII-compatible
   * encoding.
   */
  public boolean mayMatch(byte[] bytes, int length) {
    int offset = followTransitions(transitions, bytes, length);
    if (offset == UNCOMPUTED) {
      offset = START_OFFSET;
      for (int index = 0; index < length && offset != MAY_MATCH; index++) {
        offset = getTransition(offset, bytes[index] & 0xff);
      }
    }
    // For an assertion, the end of the text is a line break.
    return offset == MAY_MATCH || getTransition(offset, '\n') == MAY_MATCH;
  }

  /**
   * Returns the last state, or an entry that is not a state. Each lookup depends on the previous
   * one, so the two halves of the text are followed at once, which nearly doubles the throughput.
   */
  private static int followTransitions(int[] table, byte[] bytes, int length) {
    int middle = length / 2;
    while (middle < length && bytes[middle++] != '\n') {}
    int first = START_OFFSET;
    int second = START_OFFSET;
    int index = 0;
    for (; middle + index < length && first > 0 && second > 0; index++) {
      first = table[first + (bytes[index] & 0xff)];
      second = table[second + (bytes[middle + index] & 0xff)];
    }
    if (second <= 0) {
      return second;
    }
    for (; index < middle && first > 0; index++) {
      first = table[first + (bytes[index] & 0xff)];
    }
    // A match may span the middle, so the first run continues until it joins the second.
    for (int replayed = START_OFFSET; index < length && first > 0; index++) {
      if (first == replayed) {
        return second;
      }
      first = table[first + (bytes[index] & 0xff)];
      replayed = table[replayed + (bytes[index] & 0xff)];
    }
    return first;
  }

  private int getTransition(int offset, int unsignedByte) {
    int entry = transitions[offset + unsignedByte];
    return entry == UNCOMPUTED ? computeTransition(offset, unsignedByte) : entry;
  }

  private synchronized int computeTransition(int offset, int unsignedByte) {
    DfaState state = states.get(offset / ROW_LENGTH - 1);
    int next =
        unsignedByte == 0
            ? MAY_MATCH
            : nfa.computeSuccessors(state.nfaStates(), state.context(), unsignedByte)
                .map(successors ->
                    findOrAddState(new DfaState(successors, state.context().advance(unsignedByte))))
                .orElse(MAY_MATCH);
    int[] table = transitions;
    table[offset + unsignedByte] = next;
    return next;
  }

  private int findOrAddState(DfaState state) {
    return offsetsByState.computeIfAbsent(
        state,
        _ -> {
          if (states.size() == MAX_STATE_COUNT) {
            return MAY_MATCH;
          }
          states.add(state);
          if ((states.size() + 1) * ROW_LENGTH > transitions.length) {
            transitions = Arrays.copyOf(transitions, 2 * transitions.length);
          }
          return states.size() * ROW_LENGTH;
        });
  }
}
