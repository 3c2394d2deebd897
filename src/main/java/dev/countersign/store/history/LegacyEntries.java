package dev.countersign.store.history;

import dev.countersign.action.ActionEvent;
import dev.countersign.action.ActionId;
import dev.countersign.action.ApprovalEvent;
import dev.countersign.action.Card;
import dev.countersign.action.HistoryEvent;
import dev.countersign.action.Json;
import dev.countersign.action.SessionEvent;
import dev.countersign.action.WriteEvent;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.lang3.StringUtils;
import tools.jackson.databind.node.ObjectNode;
import tools.jackson.databind.node.StringNode;

/**
 * The part of {@link HistoryCodec} that derives the fields which versions 0.1.0 to 0.3.0 did not
 * store. It is the only code that reads a summary, and it matches those versions' fixed wording.
 */
final class LegacyEntries {
  private static final Pattern RESULT_SUMMARY = Pattern.compile("(\\S+): (.*)", Pattern.DOTALL);
  private static final String AGENT_PROMPT_PREFIX = "Left to the prompt of ";

  /** How many unfinished actions are searched for a result's action. */
  private static final int MAX_OPEN_ACTIONS = 20;

  private record OpenAction(ActionId id, String tool) {}

  private LegacyEntries() {}

  /** Adds to {@code fields} what the current version would have stored for {@code entry}. */
  static void addMissingFields(HistoryEntry entry, ObjectNode fields) {
    String summary = entry.summary();
    switch (entry.kind()) {
      case "proposal" -> {
        fields.putIfAbsent("tool", StringNode.valueOf(StringUtils.substringBefore(summary, " ")));
        fields.putIfAbsent(
            "subject", StringNode.valueOf(StringUtils.substringAfter(summary, " ").strip()));
        fields.putIfAbsent("arguments", Json.createObject());
        fields.put("asked", fields.path("asked").asBoolean(true));
      }
      case "result" -> {
        if (!fields.has("detail")) {
          Matcher matcher = RESULT_SUMMARY.matcher(summary);
          boolean hasTool = matcher.matches();
          fields.put("tool", hasTool ? matcher.group(1) : "");
          fields.put("detail", hasTool ? matcher.group(2) : summary);
        }
      }
      case "answer" -> {
        if (!fields.has("title")) {
          fields.put(
              "title",
              StringUtils.substringAfter(
                  summary, summary.startsWith(AGENT_PROMPT_PREFIX) ? AGENT_PROMPT_PREFIX : ": "));
          if (summary.startsWith("Allowed once")) {
            // "workspace" was stored even if the card offered no grant.
            fields.put("answer", "once");
          }
        }
      }
      default -> {}
    }
  }

  /**
   * Assigns action ids to the entries of one task that have none, from their order. Actions can
   * nest, and some never get a result. An entry whose action is uncertain gets no id.
   */
  static List<DecodedEntry> inferActionIds(List<DecodedEntry> entries) {
    List<DecodedEntry> correlated = new ArrayList<>();
    Deque<OpenAction> openActions = new ArrayDeque<>();
    // The latest proposal, while only its decision, card and answer have followed it.
    Optional<ActionId> pendingId = Optional.empty();
    for (DecodedEntry decoded : entries) {
      if (decoded.actionId().isPresent()) {
        correlated.add(decoded);
        pendingId = Optional.empty();
        continue;
      }
      Optional<ActionId> previousId = pendingId;
      String kind = decoded.entry().kind();
      Optional<ActionId> id =
          switch (decoded.event()) {
            case ActionEvent.Proposed proposed -> openAction(openActions, decoded, proposed.tool());
            case WriteEvent _ -> openAction(openActions, decoded, kind);
            case ApprovalEvent.Decided _ ->
                previousId.filter(
                    _ -> correlated.getLast().event() instanceof ActionEvent.Proposed);
            case ActionEvent.CheckResult _ -> findAction(openActions, kind);
            case ActionEvent.Completed completed ->
                findAction(openActions, completed.tool()).or(() -> previousId);
            default -> Optional.empty();
          };
      switch (decoded.event()) {
        case ActionEvent.Proposed proposed -> pendingId = id.filter(_ -> proposed.asked());
        case ApprovalEvent.Decided _ -> pendingId = id;
        case ApprovalEvent _ -> {}
        case WriteEvent _ -> pendingId = Optional.empty();
        case SessionEvent.TaskStarted _ -> {
          openActions.clear();
          pendingId = Optional.empty();
        }
        default -> {
          id.ifPresent(closedId -> openActions.removeIf(action -> action.id().equals(closedId)));
          pendingId = Optional.empty();
        }
      }
      correlated.add(
          new DecodedEntry(decoded.entry(), inferChangeRequest(decoded.event(), correlated), id));
    }
    return correlated;
  }

  /** A request for changes was stored as a denial of the publish card, with a note. */
  private static HistoryEvent inferChangeRequest(
      HistoryEvent event, List<DecodedEntry> previousEntries) {
    if (event instanceof ApprovalEvent.Answered answered
        && answered.answer() == ApprovalEvent.Answer.DENY
        && !answered.note().isEmpty()) {
      for (DecodedEntry previous : previousEntries.reversed()) {
        if (previous.event() instanceof ApprovalEvent.CardShown(Card card)
            && card.id().equals(answered.cardId())) {
          return card.kind() != Card.Kind.PUBLISH
              ? event
              : new ApprovalEvent.Answered(
                  answered.cardId(),
                  ApprovalEvent.Answer.REQUEST_CHANGES,
                  answered.note(),
                  answered.responder(),
                  answered.title());
        }
      }
    }
    return event;
  }

  private static Optional<ActionId> openAction(
      Deque<OpenAction> openActions, DecodedEntry first, String tool) {
    var id = new ActionId("entry-" + first.entry().seq());
    openActions.addFirst(new OpenAction(id, tool));
    if (openActions.size() > MAX_OPEN_ACTIONS) {
      openActions.removeLast();
    }
    return Optional.of(id);
  }

  private static Optional<ActionId> findAction(Deque<OpenAction> openActions, String tool) {
    return openActions.stream()
        .filter(action -> action.tool().equals(tool))
        .map(OpenAction::id)
        .findFirst();
  }
}
