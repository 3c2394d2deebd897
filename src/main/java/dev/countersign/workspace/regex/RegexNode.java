package dev.countersign.workspace.regex;

import java.util.BitSet;
import java.util.List;

/** A regular expression over bytes. */
sealed interface RegexNode {
  RegexNode EMPTY = new Sequence(List.of());

  /** Matches one of {@code bytes}, which are unsigned. */
  record ByteClass(BitSet bytes) implements RegexNode {
    static ByteClass ofRange(int first, int last) {
      var bytes = new BitSet();
      bytes.set(first, last + 1);
      return new ByteClass(bytes);
    }
  }

  record Sequence(List<RegexNode> nodes) implements RegexNode {}

  record Alternation(List<RegexNode> nodes) implements RegexNode {}

  record Repetition(RegexNode node, int minCount, int maxCount) implements RegexNode {
    static final int UNBOUNDED = Integer.MAX_VALUE;
  }

  /** A condition on the bytes before and after a position. */
  enum Assertion implements RegexNode {
    LINE_START,
    LINE_END,
    WORD_BOUNDARY,
    NOT_WORD_BOUNDARY
  }
}
