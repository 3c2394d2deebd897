package dev.countersign.app.history;

import static java.util.stream.Collectors.joining;

import dev.countersign.action.ActionEvent;
import dev.countersign.action.ActionId;
import dev.countersign.action.ApprovalEvent;
import dev.countersign.action.EnumNames;
import dev.countersign.action.HistoryEvent;
import dev.countersign.action.SessionEvent;
import dev.countersign.action.TaskOutcome;
import dev.countersign.action.Verdict;
import dev.countersign.action.WriteEvent;
import dev.countersign.store.history.DecodedEntry;
import dev.countersign.store.history.HistoryEntry;
import dev.countersign.store.history.SearchFacets;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * One row of a task's timeline: an action with its first decision and its result, a card with its
 * answer, or a single entry.
 */
public record HistoryStep(List<DecodedEntry> entries) {
  /** How a step ended, for display. */
  public enum Severity {
    PLAIN,
    GOOD,
    ASKED,
    FAILED,
    REFUSED;

    /** Returns the severity of a {@link TaskSummary#outcome}. */
    public static Severity of(String outcome) {
      return EnumNames.parse(TaskOutcome.class, outcome).map(Severity::from).orElse(PLAIN);
    }

    private static Severity from(TaskOutcome outcome) {
      return switch (outcome) {
        case PUBLISHED -> GOOD;
        case UNCHANGED -> PLAIN;
        case STOPPED -> ASKED;
        case FAILED -> FAILED;
        case DENIED -> REFUSED;
      };
    }
  }

  /** Card ids repeat between the overlapping actions of a hook session. */
  private record CardKey(Optional<ActionId> actionId, String cardId) {}

  /** Groups one task's entries by action id. A later decision of an action is its own step. */
  static List<HistoryStep> groupEntries(List<DecodedEntry> entries) {
    List<HistoryStep> steps = new ArrayList<>();
    Map<ActionId, HistoryStep> openActions = new HashMap<>();
    Map<CardKey, HistoryStep> openCards = new HashMap<>();
    for (DecodedEntry decoded : entries) {
      Optional<HistoryStep> action = decoded.actionId().map(openActions::get);
      Optional<HistoryStep> parent =
          switch (decoded.event()) {
            case ActionEvent.Proposed _, ApprovalEvent.Decided _ ->
                action.filter(step -> step.getLastEvent() instanceof ActionEvent.Proposed);
            case ApprovalEvent.Answered answered ->
                Optional.ofNullable(
                    openCards.remove(new CardKey(decoded.actionId(), answered.cardId())));
            case ActionEvent.Completed _, ActionEvent.CheckResult _ ->
                decoded.actionId().map(openActions::remove);
            default -> Optional.empty();
          };
      HistoryStep step = parent.orElseGet(() -> new HistoryStep(new ArrayList<>()));
      if (parent.isEmpty()) {
        steps.add(step);
      }
      step.entries.add(decoded);
      switch (decoded.event()) {
        case ActionEvent.Proposed _, WriteEvent _ ->
            decoded.actionId().ifPresent(id -> openActions.put(id, step));
        case ApprovalEvent.CardShown shown ->
            openCards.put(new CardKey(decoded.actionId(), shown.card().id()), step);
        default -> {}
      }
    }
    return steps;
  }

  /** Returns the event that opened this step. */
  public HistoryEvent getEvent() {
    return entries.getFirst().event();
  }

  private HistoryEvent getLastEvent() {
    return entries.getLast().event();
  }

  long getFirstSequenceNumber() {
    return entries.getFirst().entry().seq();
  }

  <T> Stream<T> findEvents(Class<T> type) {
    return entries.stream().map(DecodedEntry::event).filter(type::isInstance).map(type::cast);
  }

  public String getKind() {
    return entries.getFirst().entry().kind();
  }

  public String getVerb() {
    return getEvent() instanceof ActionEvent.Proposed proposed ? proposed.tool() : getKind();
  }

  /** Returns the command, path or text of this step, unabbreviated where it was stored so. */
  public String getSubject() {
    return switch (getEvent()) {
      case ActionEvent.Proposed _ ->
          findEvents(ActionEvent.Proposed.class)
              .map(HistoryStep::describeSubject)
              .distinct()
              .collect(joining(", "));
      case SessionEvent.Replied replied -> replied.text().strip();
      case SessionEvent.TaskEnded ended -> ended.reason();
      case ApprovalEvent.Decided decided when !decided.effectDecisions().isEmpty() ->
          decided.effectDecisions().stream()
              .map(decision -> decision.effect().describe())
              .collect(joining(", "));
      case ApprovalEvent.CardShown shown -> shown.describeSubject();
      default -> entries.getFirst().entry().summary();
    };
  }

  private static String describeSubject(ActionEvent.Proposed proposed) {
    String subject = proposed.subject();
    // Up to 0.3.0, the subject of an unmapped hook tool was the JSON of its arguments.
    return proposed
        .arguments()
        .path("command")
        .asString(
            subject.startsWith("{\"") && !proposed.workingDirectory().isEmpty()
                ? EntryDetailsFormatter.formatItem(proposed.arguments())
                : subject);
  }

  /** Returns the result in a few words, or an empty string if none was recorded. */
  public String formatResult() {
    String result = describeResult();
    return getEvent() instanceof ActionEvent.Proposed proposed && !proposed.asked()
        ? (result.isEmpty() ? "" : result + ", ") + "without asking"
        : result;
  }

  private String describeResult() {
    if (getLastEvent() instanceof ApprovalEvent.Decided decided) {
      return EnumNames.of(decided.verdict()) + " by " + decided.rule();
    }
    if (entries.size() == 1) {
      return "";
    }
    return switch (getLastEvent()) {
      case ApprovalEvent.Answered answered ->
          answered.describeAnswer()
              + answered
                  .responder()
                  .map(responder -> " by a " + EnumNames.of(responder))
                  .orElse("");
      case ActionEvent.CheckResult check ->
          (check.passed() ? "passed" : "failed") + ", exit code " + check.exitCode();
      case ActionEvent.Completed completed ->
          findDenyingRule()
              .map(rule -> "refused by " + rule)
              .orElse(
                  getEvent() instanceof ActionEvent.Proposed
                      ? completed.detail()
                      : EnumNames.of(completed.status()));
      default -> "";
    };
  }

  /** Whether the action's end was recorded, which a kill of the process prevents. */
  public boolean hasResult() {
    return getLastEvent() instanceof ActionEvent.Completed
        || getLastEvent() instanceof ActionEvent.CheckResult;
  }

  /** Returns the recorded output of the command or check, or an empty string. */
  public String getOutput() {
    return switch (getLastEvent()) {
      case ActionEvent.Completed completed -> completed.output();
      case ActionEvent.CheckResult check -> check.output();
      default -> "";
    };
  }

  /** Also matches by effect, because each agent has its own tool names. */
  boolean hasAnyOperation(SearchFacets.Operation... operations) {
    return entries.stream()
        .anyMatch(decoded ->
            !Collections.disjoint(
                SearchFacets.of(decoded, decoded).operations(), List.of(operations)));
  }

  Optional<String> findDenyingRule() {
    return findEvents(ApprovalEvent.Decided.class)
        .filter(decided -> decided.verdict() == Verdict.DENY)
        .map(ApprovalEvent.Decided::rule)
        .findFirst();
  }

  /** Returns the note of the card's answer, or an empty string. */
  public String getNote() {
    return getLastEvent() instanceof ApprovalEvent.Answered answered ? answered.note() : "";
  }

  public Severity getSeverity() {
    return switch (getLastEvent()) {
      case ApprovalEvent.Answered answered ->
          switch (answered.answer()) {
            case ONCE, WORKSPACE, TASK -> Severity.GOOD;
            case DENY -> Severity.REFUSED;
            case REQUEST_CHANGES, WITHDRAWN, AGENT -> Severity.ASKED;
            case REVISE -> Severity.PLAIN;
          };
      case ActionEvent.Completed completed ->
          switch (completed.status()) {
            case DONE, ALLOWED -> Severity.GOOD;
            case FAILED -> Severity.FAILED;
            case REFUSED -> Severity.REFUSED;
          };
      case ApprovalEvent.Decided decided ->
          switch (decided.verdict()) {
            case ALLOW -> Severity.GOOD;
            case ASK -> Severity.ASKED;
            case DENY -> Severity.REFUSED;
          };
      case ActionEvent.CheckResult check -> check.passed() ? Severity.GOOD : Severity.FAILED;
      case SessionEvent.TaskEnded ended -> Severity.from(ended.outcome());
      default -> Severity.PLAIN;
    };
  }

  /** Returns the details of each entry, without the fields that every decision repeats. */
  public List<DetailLine> formatDetails() {
    List<DetailLine> lines = new ArrayList<>();
    for (DecodedEntry decoded : entries) {
      HistoryEntry entry = decoded.entry();
      lines.add(
          new DetailLine(DetailLine.Style.HEADING, "", "#" + entry.seq() + "  " + entry.kind()));
      lines.add(new DetailLine(DetailLine.Style.FACT, "Summary", entry.summary()));
      lines.addAll(
          EntryDetailsFormatter.formatEntry(
              decoded,
              decoded.event() instanceof ApprovalEvent.Decided
                  ? List.of("policy", "commit", "standing", "decision", "rule")
                  : List.of()));
    }
    return lines;
  }
}
