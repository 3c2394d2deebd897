package dev.countersign.analysis.shell;

import java.util.Optional;
import java.util.function.Supplier;

/** The limits and diagnostics that a script's parser shares with the parsers of nested text. */
final class ParseContext {
  /** Bounds the stack of the parser and of every traversal of its tree. */
  static final int MAX_DEPTH = 64;

  private final ParseBudget budget;
  private Optional<String> ambiguity = Optional.empty();
  private int depth;

  ParseContext(ParseBudget budget) {
    this.budget = budget;
  }

  /** Every cycle in the parser's call graph passes through this method. */
  <T> T parseNested(Supplier<T> production) {
    if (depth == MAX_DEPTH) {
      throw ParseBudget.createLimitError("nesting depth", MAX_DEPTH);
    }
    chargeNode();
    depth++;
    try {
      return production.get();
    } finally {
      depth--;
    }
  }

  void chargeNode() {
    budget.consumeUnits(1);
  }

  /** Charges for text that is scanned a second time, which keeps the total time linear. */
  void chargeRescan(int characterCount) {
    budget.consumeUnits(1 + characterCount / 64);
  }

  /** Records that bash may interpret the text differently from the tree. */
  void reportAmbiguity(String reason) {
    ambiguity = ambiguity.or(() -> Optional.of(reason));
  }

  Optional<String> getAmbiguity() {
    return ambiguity;
  }
}
