package dev.countersign.ui.card;

import dev.countersign.action.Card;
import dev.countersign.action.CardAnswer;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import javafx.collections.FXCollections;
import javafx.collections.ObservableList;

/** The pending cards of all tasks and hooks, oldest first. Confined to the UI thread. */
public final class CardQueue {
  /** A card with its origin and presenter. Compared by identity, because two cards can be equal. */
  public static final class PendingCard {
    final Card card;
    final BlockingQueue<CardAnswer> answerQueue = new ArrayBlockingQueue<>(1);
    private final String origin;
    private final CardPresenter presenter;

    PendingCard(Card card, String origin, CardPresenter presenter) {
      this.card = card;
      this.origin = origin;
      this.presenter = presenter;
    }

    public String getTitle() {
      return card.title();
    }

    public String getOrigin() {
      return origin;
    }

    public CardPresenter getPresenter() {
      return presenter;
    }
  }

  private final ObservableList<PendingCard> pendingCards = FXCollections.observableArrayList();

  public ObservableList<PendingCard> getPendingCards() {
    return pendingCards;
  }
}
