package dev.countersign.ui.card;

import dev.countersign.action.Approver;
import dev.countersign.action.Card;
import dev.countersign.action.CardAnswer;
import java.util.Objects;
import java.util.function.BiConsumer;
import javafx.application.Platform;
import javafx.beans.property.ObjectProperty;
import javafx.beans.property.ReadOnlyObjectProperty;
import javafx.beans.property.SimpleObjectProperty;
import org.jspecify.annotations.Nullable;

/**
 * Presents the cards of one tab in order, and returns each answer to the requesting thread. There
 * is no timeout.
 */
public final class CardPresenter {
  private final ObjectProperty<@Nullable Card> currentCard = new SimpleObjectProperty<>();

  private final CardQueue queue;
  private final Runnable beforeShowing;
  private CardQueue.@Nullable PendingCard visibleCard;
  private BiConsumer<Card, CardAnswer> onAnswered = (_, _) -> {};

  /**
   * Creates a presenter.
   *
   * @param beforeShowing runs on the UI thread before a card appears, to apply pending events
   */
  public CardPresenter(CardQueue queue, Runnable beforeShowing) {
    this.queue = queue;
    this.beforeShowing = beforeShowing;
  }

  public ReadOnlyObjectProperty<@Nullable Card> currentCardProperty() {
    return currentCard;
  }

  /** Sets the listener that receives each card with its answer, on the UI thread. */
  public void setOnAnswered(BiConsumer<Card, CardAnswer> listener) {
    onAnswered = listener;
  }

  /** Answers the visible card, if any. Must be called on the UI thread. */
  public void answer(CardAnswer answer) {
    CardQueue.PendingCard card = visibleCard;
    if (card != null && card.answerQueue.offer(answer)) {
      onAnswered.accept(card.card, answer);
      removeCard(card);
    }
  }

  /** Returns an approver that can be called from any thread. */
  public Approver createApprover(String origin) {
    return new Approver() {
      @Override
      public CardAnswer requestAnswer(Card card) throws InterruptedException {
        var pendingCard = new CardQueue.PendingCard(card, origin, CardPresenter.this);
        Platform.runLater(() -> {
          beforeShowing.run();
          queue.getPendingCards().add(pendingCard);
          showOldestCard();
        });
        try {
          return pendingCard.answerQueue.take();
        } finally {
          Platform.runLater(() -> removeCard(pendingCard));
        }
      }

      @Override
      public boolean isPerson() {
        return true;
      }
    };
  }

  private void removeCard(CardQueue.PendingCard card) {
    queue.getPendingCards().remove(card);
    showOldestCard();
  }

  private void showOldestCard() {
    CardQueue.PendingCard first =
        queue.getPendingCards().stream()
            .filter(card -> card.getPresenter().equals(this))
            .findFirst()
            .orElse(null);
    if (!Objects.equals(first, visibleCard)) {
      visibleCard = first;
      // Set null first, so that a card equal to the previous one still restarts the activation
      // delay.
      currentCard.set(null);

      currentCard.set(first == null ? null : first.card);
    }
  }
}
