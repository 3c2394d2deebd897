package dev.countersign.cli;

import dev.countersign.action.Card;
import dev.countersign.action.CardAnswer;
import dev.countersign.action.EnumNames;
import dev.countersign.action.FileChange;
import dev.countersign.action.Json;
import dev.countersign.action.ReviewAction;
import dev.countersign.action.TaskEvent;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;
import tools.jackson.databind.util.RawValue;

/** Exchanges events and answers as JSON lines, for scripts. An invalid answer is a denial. */
final class JsonFrontend implements RunCommand.Frontend {
  private final CliContext cliContext;
  private final InterruptibleLineReader input = new InterruptibleLineReader();
  private final Set<String> withdrawnCardIds = ConcurrentHashMap.newKeySet();
  private IdentityHashMap<FileChange, String> serializedFiles = new IdentityHashMap<>();

  JsonFrontend(CliContext cliContext) {
    this.cliContext = cliContext;
  }

  @Override
  public void startReadingInput(Consumer<String> steeringConsumer) {
    input.startReading(
        cliContext.in(),
        line -> {
          try {
            JsonNode steeringMessage = Json.MAPPER.readTree(line).path("steer");
            if (steeringMessage.isString()) {
              steeringConsumer.accept(steeringMessage.asString(""));
            }
            return steeringMessage.isString();
          } catch (JacksonException e) {
            return false;
          }
        });
  }

  @Override
  public void accept(TaskEvent event) {
    ObjectNode line = Json.createObject().put("event", getEventName(event));
    cliContext
        .out()
        .println(
            event instanceof TaskEvent.Waiting
                ? line
                : line.setAll(
                    event instanceof TaskEvent.Staged staged
                        ? serializeStage(staged)
                        : (ObjectNode) Json.toTree(event)));
  }

  /** Each event lists every staged file, so the JSON of the unchanged ones is reused. */
  private synchronized ObjectNode serializeStage(TaskEvent.Staged staged) {
    var tree =
        (ObjectNode)
            Json.toTree(
                new TaskEvent.Staged(
                    List.of(),
                    staged.renames(),
                    staged.scratch(),
                    staged.clashes(),
                    staged.stageDirectory()));
    var serialized = new IdentityHashMap<FileChange, String>(staged.files().size());
    var files = new StringJoiner(",", "[", "]");
    for (FileChange file : staged.files()) {
      String cached = serializedFiles.get(file);
      String json = cached == null ? Json.toTree(file).toString() : cached;
      serialized.put(file, json);
      files.add(json);
    }
    serializedFiles = serialized;
    return tree.putRawValue("files", new RawValue(files.toString()));
  }

  /** Returns the documented value of the {@code event} key. */
  private static String getEventName(TaskEvent event) {
    return switch (event) {
      case TaskEvent.Started _ -> "started";
      case TaskEvent.Waiting _ -> "waiting";
      case TaskEvent.Text _ -> "text";
      case TaskEvent.Notice _ -> "notice";
      case TaskEvent.Step _ -> "step";
      case TaskEvent.Output _ -> "output";
      case TaskEvent.Result _ -> "result";
      case TaskEvent.Staged _ -> "staged";
      case TaskEvent.Verified _ -> "verified";
      case TaskEvent.End _ -> "end";
    };
  }

  @Override
  public CardAnswer requestAnswer(Card card) throws InterruptedException {
    cliContext
        .out()
        .println(Json.createObject().put("event", "card").setAll((ObjectNode) Json.toTree(card)));
    try {
      for (Optional<String> line = input.readLine(); line.isPresent(); line = input.readLine()) {
        JsonNode reply = Json.MAPPER.readTree(line.get());
        if (!reply.isMissingNode() && !withdrawnCardIds.contains(reply.path("id").asString(""))) {
          return parseAnswer(card, reply).orElseGet(() -> denyInvalidAnswer(card));
        }
      }
      return CardAnswer.DENY;
    } catch (JacksonException e) {
      return denyInvalidAnswer(card);
    } catch (InterruptedException e) {
      withdrawnCardIds.add(card.id());
      cliContext.out().println(Json.createObject().put("event", "withdrawn").put("id", card.id()));
      throw e;
    }
  }

  private static Optional<CardAnswer> parseAnswer(Card card, JsonNode reply) {
    if (!reply.path("id").asString("").equals(card.id())) {
      return Optional.empty();
    }
    String answer = reply.path("answer").asString("");
    if (card.kind() == Card.Kind.PUBLISH && answer.equals("validate_tests")) {
      return Optional.of(CardAnswer.ofTestValidationRequest());
    }
    boolean editsPlan = card.kind() == Card.Kind.PLAN && (reply.has("plan") || reply.has("paths"));
    JsonNode paths = reply.has("paths") ? reply.path("paths") : Json.toTree(card.paths());
    if (editsPlan
        && (!paths.isArray()
            || !paths.valueStream().allMatch(JsonNode::isString)
            || (reply.has("plan") && !reply.path("plan").isString()))) {
      return Optional.empty();
    }
    List<ReviewAction> revisions =
        editsPlan
            ? List.of(
                new ReviewAction.EditPlan(
                    reply.path("plan").asString(card.plan()),
                    paths.valueStream().map(path -> path.asString("")).toList()))
            : List.of();
    return EnumNames.parse(CardAnswer.Choice.class, answer)
        .map(choice -> new CardAnswer(choice, reply.path("note").asString(""), revisions));
  }

  private CardAnswer denyInvalidAnswer(Card card) {
    cliContext.printWarning(
        "Expected {\"id\": \""
            + card.id()
            + "\", \"answer\": \"once\" | \"task\" | \"workspace\" | \"deny\"}; taking it as deny.");
    return CardAnswer.DENY;
  }

  @Override
  public boolean isPerson() {
    return false;
  }
}
