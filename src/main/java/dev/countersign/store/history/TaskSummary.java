package dev.countersign.store.history;

import dev.countersign.action.ActionEvent;
import dev.countersign.action.ApprovalEvent;
import dev.countersign.action.EnumNames;
import dev.countersign.action.HistoryEvent;
import dev.countersign.action.SessionEvent;
import java.util.List;
import java.util.Optional;

/**
 * The list view of all entries with one task id.
 *
 * @param startedAt the timestamp of the first entry
 * @param agent empty if none was recorded
 * @param outcome the last {@code TaskOutcome}, or a later "undone", "discarded" or "restored";
 *     "session" for a hook session; empty if no end is recorded
 */
public record TaskSummary(
    String id, String workspace, String startedAt, String title, String agent, String outcome) {
  public static final String SESSION = "session";

  /** Builds the summary from a task's {@code first} and {@code last} entries, each oldest first. */
  public static TaskSummary of(List<DecodedEntry> first, List<DecodedEntry> last) {
    DecodedEntry start =
        first.stream()
            .filter(decoded -> decoded.event() instanceof SessionEvent.TaskStarted)
            .findFirst()
            .orElse(first.getFirst());
    HistoryEntry entry = start.entry();
    String agent =
        switch (start.event()) {
          case SessionEvent.TaskStarted started -> started.agent();
          case ApprovalEvent.Decided decided ->
              decided.context().map(ApprovalEvent.DecisionContext::agent).orElse("");
          default -> "";
        };
    String outcome =
        last.reversed().stream()
            .flatMap(decoded -> findOutcome(decoded.event()).stream())
            .findFirst()
            .filter(name -> !name.isEmpty())
            .orElse(entry.task().startsWith("hook:") ? SESSION : "");
    return new TaskSummary(
        entry.task(),
        entry.workspace(),
        first.getFirst().entry().at(),
        entry.summary(),
        agent,
        outcome);
  }

  /** Returns the outcome that {@code event} sets; an empty string means that the task resumed. */
  private static Optional<String> findOutcome(HistoryEvent event) {
    return switch (event) {
      case SessionEvent.TaskEnded ended -> Optional.of(EnumNames.of(ended.outcome()));
      case SessionEvent.StageDiscarded _ -> Optional.of("discarded");
      case SessionEvent.StageRestored _ -> Optional.of("restored");
      case ActionEvent.Completed completed
          when completed.tool().equals("undo") && completed.status() == ActionEvent.Status.DONE ->
          Optional.of("undone");
      case SessionEvent.TaskStarted _, ApprovalEvent.Decided _ -> Optional.of("");
      default -> Optional.empty();
    };
  }
}
