package dev.countersign.approval;

import dev.countersign.action.Approver;
import dev.countersign.action.Card;
import dev.countersign.action.CardAnswer;
import org.jspecify.annotations.Nullable;

/**
 * Lets another thread withdraw the cards of one request. The requesting thread is interrupted only
 * while it waits for an answer, so no file or database operation is aborted.
 */
public final class CardWithdrawal {
  /** Bound while the request is being authorized. */
  public static final ScopedValue<CardWithdrawal> CURRENT = ScopedValue.newInstance();

  private @Nullable Thread waitingThread;
  private boolean withdrawn;

  public synchronized void withdraw() {
    if (!withdrawn && waitingThread != null) {
      waitingThread.interrupt();
    }
    withdrawn = true;
  }

  public synchronized boolean isWithdrawn() {
    return withdrawn;
  }

  /** Throws {@code InterruptedException} if the current request is withdrawn before the answer. */
  static CardAnswer requestAnswer(Approver approver, Card card) throws InterruptedException {
    if (!CURRENT.isBound()) {
      return approver.requestAnswer(card);
    }
    CardWithdrawal withdrawal = CURRENT.get();
    withdrawal.beginWait();
    try {
      return approver.requestAnswer(card);
    } finally {
      withdrawal.endWait();
    }
  }

  private synchronized void beginWait() throws InterruptedException {
    if (withdrawn) {
      throw new InterruptedException("the request was withdrawn");
    }
    waitingThread = Thread.currentThread();
  }

  private synchronized void endWait() {
    waitingThread = null;
    if (withdrawn) {
      // Clears an interrupt that arrived together with the answer.
      Thread.interrupted();
    }
  }
}
