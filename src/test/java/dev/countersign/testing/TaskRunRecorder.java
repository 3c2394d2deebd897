package dev.countersign.testing;

import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.action.Approver;
import dev.countersign.action.Card;
import dev.countersign.action.CardAnswer;
import dev.countersign.action.TaskEvent;
import dev.countersign.action.TaskOutcome;
import dev.countersign.app.session.AgentSession;
import dev.countersign.model.ChatMessage;
import dev.countersign.task.CancellationToken;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** Runs a task and records its cards, events and model requests. */
public final class TaskRunRecorder implements Approver {
  /** Answers cards in place of the user. */
  public interface CardResponder {
    CardAnswer answer(Card card) throws Exception;
  }

  public static final CardAnswer ONCE = new CardAnswer(CardAnswer.Choice.ONCE, "");
  public static final CardAnswer WORKSPACE = new CardAnswer(CardAnswer.Choice.WORKSPACE, "");
  public static final CardResponder ALLOW_ALL = _ -> ONCE;
  public static final CardResponder DENY_ALL = _ -> CardAnswer.DENY;
  public static final CardResponder PUBLISH_ONLY =
      card -> card.kind() == Card.Kind.PUBLISH ? ONCE : CardAnswer.DENY;

  public final FakeModel model;
  public final CancellationToken cancellationToken = new CancellationToken();
  public final List<Card> cards = new CopyOnWriteArrayList<>();
  public final List<TaskEvent> events = new CopyOnWriteArrayList<>();
  public boolean interactive;
  public TaskEvent.End endEvent;
  private final CardResponder responder;

  public TaskRunRecorder(FakeModel model, CardResponder responder) {
    this.model = model;
    this.responder = responder;
  }

  public TaskRunRecorder runTask(AgentSession session, Optional<String> message) throws Exception {
    try (ExecutorService worker =
        Executors.newSingleThreadExecutor(AgentSession.createWorkerFactory())) {
      endEvent =
          worker.submit(() -> session.runTask(message, this, events::add, cancellationToken)).get();
    }
    return this;
  }

  public TaskOutcome getOutcome() {
    return endEvent.outcome();
  }

  public List<Card> getActionCards() {
    return cards.stream().filter(card -> card.kind() == Card.Kind.ACTION).toList();
  }

  /** Returns the publish card, asserting that there is exactly one. */
  public Card getPublishCard() {
    List<Card> publishCards =
        cards.stream().filter(card -> card.kind() == Card.Kind.PUBLISH).toList();
    assertThat(publishCards)
        .as("publish cards, with the end %s and the results %s", endEvent, getToolResults())
        .hasSize(1);
    return publishCards.getFirst();
  }

  /** Returns the tool results in the last model request, without those of a stored conversation. */
  public List<String> getToolResults() {
    long storedCount =
        model.requests.stream()
            .limit(1)
            .flatMap(request -> request.messages().stream())
            .filter(ChatMessage.ToolOutput.class::isInstance)
            .count();
    return getAllToolResults().stream().skip(storedCount).toList();
  }

  /** Returns the tool results in the last model request, in order. */
  public List<String> getAllToolResults() {
    return model.requests.isEmpty()
        ? List.of()
        : model.requests.getLast().messages().stream()
            .filter(ChatMessage.ToolOutput.class::isInstance)
            .map(ChatMessage::text)
            .toList();
  }

  /** Returns all model requests as one string. */
  public String getModelInput() {
    return model.requests.toString();
  }

  @Override
  public CardAnswer requestAnswer(Card card) throws InterruptedException {
    cards.add(card);
    try {
      return responder.answer(card);
    } catch (InterruptedException e) {
      throw e;
    } catch (Exception e) {
      throw new AssertionError(e);
    }
  }

  @Override
  public boolean isPerson() {
    return interactive;
  }
}
