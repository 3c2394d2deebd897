package dev.countersign.action;

/** Answers cards: a person or an approval script. */
public interface Approver {
  /** Blocks until {@code card} is answered. An interrupt cancels the card. */
  CardAnswer requestAnswer(Card card) throws InterruptedException;

  /**
   * Returns whether a person answers. Only a person may publish when the required check has not
   * passed.
   */
  boolean isPerson();
}
