package dev.countersign.action;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** The history events of authorization: decisions, cards and answers. */
public sealed interface ApprovalEvent extends ActionEvent {
  /** The stored form of the context in which the rules were evaluated. */
  record DecisionContext(boolean trusted, boolean confined, String agent) {}

  /** The rules decided on a list of effects. */
  @Kind("decision")
  record Decided(
      String summary,
      @JsonProperty("policy") String policyHash,
      String commit,
      @JsonProperty("decision") Verdict verdict,
      String rule,
      @JsonProperty("standing") Optional<DecisionContext> context,
      @JsonProperty("rulings") List<EffectDecision> effectDecisions)
      implements ApprovalEvent {
    public static Decided of(
        Decision decision, PolicyProvenance provenance, DecisionContext context) {
      return new Decided(
          EnumNames.of(decision.computeVerdict())
              + " by "
              + decision.findRuleId()
              + ": "
              + decision.formatExplanation(),
          provenance.policyHash(),
          provenance.commit(),
          decision.computeVerdict(),
          decision.findRuleId(),
          Optional.of(context),
          decision.effectDecisions());
    }

    @Override
    public List<String> listPaths() {
      return effectDecisions.stream()
          .flatMap(decision ->
              decision.effect() instanceof Effect.FileEffect file
                  ? Stream.of(file.path())
                  : Stream.empty())
          .toList();
    }
  }

  /** A card was presented. */
  @Kind("card")
  record CardShown(@JsonUnwrapped Card card) implements ApprovalEvent {
    /** Returns the card's command, or else its paths, or else its hosts. */
    public String describeSubject() {
      String command = card.command();
      return command != null && !command.isEmpty()
          ? command
          : String.join(", ", card.paths().isEmpty() ? card.network() : card.paths());
    }

    @Override
    public String summary() {
      return card.title() + ": " + describeSubject();
    }

    @Override
    public List<String> listPaths() {
      return card.paths();
    }
  }

  /** How a card was resolved. The constants are stored in lower case. */
  enum Answer {
    ONCE,
    WORKSPACE,
    TASK,
    DENY,
    /** The developer changed the stage by hand, and the review continues. */
    REVISE,
    /** The staged change went back to the agent with a note. */
    REQUEST_CHANGES,
    WITHDRAWN,
    /** No console was running, so the hooked agent's own prompt decided. */
    AGENT
  }

  /** Who answered a card. */
  enum Responder {
    PERSON,
    SCRIPT
  }

  /**
   * A card was resolved.
   *
   * @param cardId unique within the action only
   * @param responder empty if nobody answered
   * @param title the card's title, or the agent's name if {@code answer} is {@code AGENT}
   */
  @Kind("answer")
  record Answered(
      @JsonProperty("card") String cardId,
      Answer answer,
      String note,
      @JsonProperty("by") Optional<Responder> responder,
      String title)
      implements ApprovalEvent {
    public static Answered of(Card card, CardAnswer cardAnswer, boolean byPerson) {
      Answer answer =
          switch (cardAnswer.choice()) {
            case ONCE -> Answer.ONCE;
            case WORKSPACE -> card.grants().isEmpty() ? Answer.ONCE : Answer.WORKSPACE;
            case TASK -> card.grants().isEmpty() ? Answer.ONCE : Answer.TASK;
            // A terminal or a script requests changes by denying a publish card with a note.
            case DENY, REQUEST_CHANGES ->
                cardAnswer.revisesStage()
                    ? Answer.REVISE
                    : card.kind() == Card.Kind.PUBLISH && !cardAnswer.note().isEmpty()
                        ? Answer.REQUEST_CHANGES
                        : Answer.DENY;
          };
      return new Answered(
          card.id(),
          answer,
          cardAnswer.note(),
          Optional.of(byPerson ? Responder.PERSON : Responder.SCRIPT),
          card.title());
    }

    public static Answered ofWithdrawn(Card card) {
      return new Answered(card.id(), Answer.WITHDRAWN, "", Optional.empty(), card.title());
    }

    /** A hook's card with no console to show it. It is denied unless the agent can prompt. */
    public static Answered ofNoConsole(String cardId, String agentName, boolean agentCanPrompt) {
      return new Answered(
          cardId,
          agentCanPrompt ? Answer.AGENT : Answer.DENY,
          "",
          Optional.empty(),
          agentCanPrompt ? agentName : "");
    }

    public String describeAnswer() {
      return switch (answer) {
        case ONCE -> "Allowed once";
        case WORKSPACE -> "Allowed for the workspace";
        case TASK -> "Allowed for the task";
        case DENY ->
            responder.isEmpty() && title.isEmpty()
                ? "Refused, because no console is running"
                : "Denied";
        case REVISE -> "Revised";
        case REQUEST_CHANGES -> "Changes requested";
        case WITHDRAWN -> "Withdrawn";
        case AGENT -> "Left to the prompt of " + title;
      };
    }

    @Override
    public String summary() {
      return answer == Answer.AGENT || title.isEmpty()
          ? describeAnswer()
          : describeAnswer() + ": " + title;
    }
  }
}
