package dev.countersign.app.history;

import dev.countersign.action.ApprovalEvent;
import dev.countersign.action.HistoryEvent;
import dev.countersign.action.SessionEvent;
import dev.countersign.action.WriteEvent;
import dev.countersign.app.history.DetailLine.Style;
import dev.countersign.app.workspace.PolicySnapshot;
import dev.countersign.policy.PolicyException;
import dev.countersign.policy.RuleFiles;
import dev.countersign.store.history.DecodedEntry;
import dev.countersign.store.history.HistoryEntry;
import dev.countersign.store.history.HistoryStore;
import dev.countersign.store.history.TaskSummary;
import dev.countersign.store.trust.WorkspaceTrustStore;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * A task reconstructed from its history entries.
 *
 * @param rules each version of the rules under which its decisions were made, in order
 */
public record TaskHistory(TaskSummary task, List<HistoryStep> steps, List<PolicyVersion> rules) {
  /**
   * The rules in effect from one entry on.
   *
   * @param commit the commit that contained them, or "uncommitted"
   * @param files empty if their text is not in the history
   */
  public record PolicyVersion(
      long firstSeq, String hash, String commit, Optional<RuleFiles> files) {}

  public static Optional<TaskHistory> of(HistoryStore history, String task) {
    List<DecodedEntry> entries = task.isEmpty() ? List.of() : history.decodeTask(task);
    if (entries.isEmpty()) {
      return Optional.empty();
    }
    List<PolicyVersion> rules = new ArrayList<>();
    for (DecodedEntry decoded : entries) {
      if (decoded.event() instanceof ApprovalEvent.Decided decided
          && !decided.policyHash().isEmpty()
          && (rules.isEmpty() || !rules.getLast().hash().equals(decided.policyHash()))) {
        HistoryEntry entry = decoded.entry();
        rules.add(
            new PolicyVersion(
                entry.seq(),
                decided.policyHash(),
                decided.commit(),
                history.findRules(Path.of(entry.workspace()), decided.policyHash())));
      }
    }
    return Optional.of(
        new TaskHistory(
            TaskSummary.of(entries, entries), HistoryStep.groupEntries(entries), rules));
  }

  boolean isUndone(HistoryStep publish) {
    return publish.getEvent() instanceof WriteEvent.Publish published
        && findSteps(WriteEvent.Undo.class).stream()
            .anyMatch(undo ->
                undo.getSeverity() == HistoryStep.Severity.GOOD
                    && undo.getFirstSequenceNumber() > publish.getFirstSequenceNumber()
                    && undo.getEvent().equals(new WriteEvent.Undo(published.changes())));
  }

  List<HistoryStep> findSteps(Class<? extends HistoryEvent> eventType) {
    return steps.stream().filter(step -> eventType.isInstance(step.getEvent())).toList();
  }

  /** Formats each recorded patch: published, dropped, or still staged at the last end. */
  public List<DetailLine> formatChanges() {
    List<DetailLine> lines = new ArrayList<>();
    List<HistoryStep> endSteps = findSteps(SessionEvent.TaskEnded.class);
    for (HistoryStep step : steps) {
      String patch = step.getEvent() instanceof HistoryEvent.WithPatch event ? event.patch() : "";
      if (!patch.isEmpty()
          && !(step.getEvent() instanceof SessionEvent.TaskEnded
              && !step.equals(endSteps.getLast()))) {
        String title =
            switch (step.getEvent()) {
              case WriteEvent.Publish _ ->
                  step.getSeverity() == HistoryStep.Severity.GOOD
                      ? (isUndone(step) ? "Published and later undone" : "Published")
                      : "A publish that did not finish";
              case SessionEvent.TaskEnded _ -> "Left unpublished";
              default -> step.getSubject();
            };
        lines.add(
            new DetailLine(
                Style.HEADING, "", title + ", at entry " + step.getFirstSequenceNumber()));
        lines.addAll(PatchFormatter.parsePatch(patch));
      }
    }
    return lines;
  }

  /** Formats the summary and the text of each policy version. */
  public List<DetailLine> formatPolicy() {
    List<DetailLine> lines = new ArrayList<>();
    for (PolicyVersion version : rules) {
      lines.add(
          new DetailLine(
              Style.HEADING,
              "",
              rules.size() == 1
                  ? "In force during this task"
                  : "In force from entry " + version.firstSeq()));
      version
          .files()
          .ifPresent(files -> {
            try {
              for (String summaryLine :
                  new PolicySnapshot(
                          files, files.parsePolicy(), WorkspaceTrustStore.State.TRUSTED, "")
                      .formatSummary()) {
                String[] labelAndValue = summaryLine.split(": ", 2);
                lines.add(new DetailLine(Style.FACT, labelAndValue[0], labelAndValue[1]));
              }
            } catch (PolicyException e) {
              lines.add(
                  new DetailLine(Style.FACT, "Not valid today", String.valueOf(e.getMessage())));
            }
          });
      lines.add(new DetailLine(Style.FACT, "Commit", version.commit()));
      lines.add(new DetailLine(Style.FACT, "Hash", version.hash()));
      lines.addAll(
          version
              .files()
              .map(EntryDetailsFormatter::of)
              .orElse(List.of(new DetailLine(Style.FACT, "Text", "not in the history"))));
    }
    return lines;
  }
}
