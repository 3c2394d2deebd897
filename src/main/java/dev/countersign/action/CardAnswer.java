package dev.countersign.action;

import java.util.List;

/**
 * The developer's answer to a card.
 *
 * @param note may be empty
 * @param revisions for a publish card: with an approval, the changes to exclude; with a denial and
 *     no note, the actions to apply before the review continues
 */
public record CardAnswer(Choice choice, String note, List<ReviewAction> revisions) {
  public static final CardAnswer DENY = new CardAnswer(Choice.DENY, "");

  /** The choices on a card, and the reply to a publish card that requests changes. */
  public enum Choice {
    ONCE,
    WORKSPACE,
    /** Offered only on a card that has grants; on any other it equals {@link #ONCE}. */
    TASK,
    DENY,
    REQUEST_CHANGES
  }

  public CardAnswer {
    note = note.strip();
    revisions = List.copyOf(revisions);
  }

  public CardAnswer(Choice choice, String note) {
    this(choice, note, List.of());
  }

  public boolean allowsAction() {
    return choice == Choice.ONCE || choice == Choice.WORKSPACE || choice == Choice.TASK;
  }

  /** Returns whether the answer only applies {@code revisions} and leaves the card undecided. */
  public boolean revisesStage() {
    return !allowsAction() && note.isEmpty() && !revisions.isEmpty();
  }

  /** Approves a plan card with the developer's own {@code text} and {@code paths}. */
  public static CardAnswer ofEditedPlan(String text, List<String> paths) {
    return new CardAnswer(Choice.ONCE, "", List.of(new ReviewAction.EditPlan(text, paths)));
  }

  /** Answers a publish card by requesting test validation, after which the card is shown again. */
  public static CardAnswer ofTestValidationRequest() {
    return new CardAnswer(Choice.DENY, "", List.of(new ReviewAction.ValidateTests()));
  }

  /** Answers a publish card by requesting a bisection, after which the card is shown again. */
  public static CardAnswer ofBisectionRequest() {
    return new CardAnswer(Choice.DENY, "", List.of(new ReviewAction.FindFailingStep()));
  }
}
