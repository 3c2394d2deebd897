package dev.countersign.app.session;

import dev.countersign.action.Approver;
import dev.countersign.action.Card;
import dev.countersign.action.CardAnswer;
import java.util.Optional;
import java.util.function.Supplier;

/**
 * Treats a steering message that arrived after the model's last step as a request for changes, so
 * that the publish does not ignore it.
 */
final class SteeringApprover implements Approver {
  private final Approver delegate;
  private final Supplier<Optional<String>> steeringSource;

  SteeringApprover(Approver delegate, Supplier<Optional<String>> steeringSource) {
    this.delegate = delegate;
    this.steeringSource = steeringSource;
  }

  @Override
  public CardAnswer requestAnswer(Card card) throws InterruptedException {
    Optional<String> steeringMessage =
        card.kind() == Card.Kind.PUBLISH ? steeringSource.get() : Optional.empty();
    return steeringMessage.isPresent()
        ? new CardAnswer(CardAnswer.Choice.REQUEST_CHANGES, steeringMessage.get())
        : delegate.requestAnswer(card);
  }

  @Override
  public boolean isPerson() {
    return delegate.isPerson();
  }
}
