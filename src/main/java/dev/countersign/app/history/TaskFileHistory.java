package dev.countersign.app.history;

import dev.countersign.action.ActionEvent;
import dev.countersign.action.ApprovalEvent;
import dev.countersign.action.Card;
import dev.countersign.action.Effect;
import dev.countersign.action.EffectDecision;
import dev.countersign.action.EnumNames;
import dev.countersign.action.FileAccess;
import dev.countersign.action.HistoryEvent;
import dev.countersign.action.RecordedChange;
import dev.countersign.action.SessionEvent;
import dev.countersign.action.WriteEvent;
import dev.countersign.app.history.HistoryStep.Severity;
import dev.countersign.store.history.TaskSummary;
import dev.countersign.workspace.git.FileCommitLog;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.commons.lang3.StringUtils;

/** What one task did to one file, oldest first. */
public record TaskFileHistory(TaskSummary task, List<FileEvent> events) {
  /** How many commits after a task's start are compared with the published version. */
  private static final int MAX_COMMIT_CANDIDATES = 20;

  /**
   * A decision, an answer, a publish or a commit. Its strings are untrusted.
   *
   * @param patch the lines of the file's diff, if this event recorded one
   */
  public record FileEvent(
      String verb, String description, Severity severity, List<DetailLine> patch) {
    FileEvent(String verb, String description, Severity severity) {
      this(verb, description, severity, List.of());
    }
  }

  static TaskFileHistory of(TaskHistory history, String path, Optional<FileCommitLog> commitLog)
      throws IOException {
    List<FileEvent> events = new ArrayList<>();
    List<HistoryStep> endSteps = history.findSteps(SessionEvent.TaskEnded.class);
    for (HistoryStep step : history.steps()) {
      if (step.getEvent() instanceof SessionEvent.TaskEnded && !step.equals(endSteps.getLast())) {
        continue;
      }
      // Repeated edits under one rule are listed once.
      describeStep(step, path)
          .filter(event -> events.isEmpty() || !events.getLast().equals(event))
          .ifPresent(events::add);
      if (step.getEvent() instanceof WriteEvent.Publish publish
          && step.getSeverity() == Severity.GOOD
          && !history.isUndone(step)
          && commitLog.isPresent()) {
        for (RecordedChange change : publish.changes()) {
          if (change.path().equals(path)) {
            events.add(
                findCommit(
                    commitLog.get(),
                    change,
                    Instant.parse(history.task().startedAt()),
                    Instant.parse(step.entries().getFirst().entry().at())));
          }
        }
      }
    }
    return new TaskFileHistory(history.task(), events);
  }

  /** Returns the paths that {@code event} writes or deletes, or proposes to. */
  static List<String> listChangedPaths(HistoryEvent event) {
    return switch (event) {
      case ApprovalEvent.Decided decided ->
          decided.effectDecisions().stream()
              .flatMap(decision -> findChangedPath(decision).stream())
              .toList();
      case WriteEvent write -> write.listPaths();
      default -> List.of();
    };
  }

  private static Optional<String> findChangedPath(EffectDecision decision) {
    return decision.effect() instanceof Effect.FileEffect file && file.access() != FileAccess.READ
        ? Optional.of(file.path())
        : Optional.empty();
  }

  private static Optional<FileEvent> describeStep(HistoryStep step, String path) {
    Optional<EffectDecision> decision =
        step.findEvents(ApprovalEvent.Decided.class)
            .flatMap(decided -> decided.effectDecisions().stream())
            .filter(candidate -> findChangedPath(candidate).equals(Optional.of(path)))
            .max(Comparator.comparing(EffectDecision::verdict));
    if (decision.isPresent()) {
      return Optional.of(describeDecision(step, decision.get()));
    }
    List<DetailLine> patch =
        step.getEvent() instanceof HistoryEvent.WithPatch event
            ? selectFileLines(event.patch(), path)
            : List.of();
    if (patch.isEmpty() && !step.getEvent().listPaths().contains(path)) {
      return Optional.empty();
    }
    boolean finished = step.getSeverity() == Severity.GOOD;
    return Optional.ofNullable(
        switch (step.getEvent()) {
          case ApprovalEvent.CardShown(Card card)
              when !Set.of("read", "reveal").contains(card.operation()) ->
              new FileEvent(
                  card.kind() == Card.Kind.PUBLISH ? "review" : "card",
                  StringUtils.defaultIfEmpty(step.formatResult(), "Not answered")
                      + (card.kind() == Card.Kind.PUBLISH ? "" : " (" + card.title() + ")")
                      + (step.getNote().isEmpty() ? "" : ": \u201C" + step.getNote() + "\u201D"),
                  step.getSeverity());
          case WriteEvent.Publish publish ->
              new FileEvent(
                  "publish",
                  finished
                      ? "Published; required check: " + publish.verification()
                      : "The publish did not finish",
                  step.getSeverity(),
                  patch);
          case WriteEvent.Undo _ ->
              new FileEvent(
                  "undo",
                  finished ? "The publish was undone" : "The undo did not finish",
                  finished ? Severity.ASKED : Severity.FAILED);
          case WriteEvent.Commit commit when finished ->
              new FileEvent(
                  "commit", "Committed from the window, on " + commit.branch(), Severity.GOOD);
          case WriteEvent.StateWrite _ ->
              new FileEvent(
                  "state",
                  "Written without a review, as part of the state zone",
                  step.getSeverity());
          case SessionEvent.TaskEnded _ ->
              new FileEvent("end", "Left unpublished", Severity.ASKED, patch);
          case SessionEvent.StageDiscarded _ ->
              new FileEvent("discard", "The unpublished change was discarded", Severity.PLAIN);
          case SessionEvent.Revised _, SessionEvent.ConflictDropped _, SessionEvent.Rewound _ ->
              new FileEvent(step.getVerb(), step.getSubject(), Severity.PLAIN, patch);
          default -> null;
        });
  }

  private static FileEvent describeDecision(HistoryStep step, EffectDecision decision) {
    String source =
        switch (decision.rule()) {
          case "grant" -> "a grant for the workspace";
          case EffectDecision.TASK_GRANT_RULE_ID -> "a grant for the task";
          default -> "the rule " + decision.rule();
        };
    String verb =
        step.getEvent() instanceof ActionEvent.Proposed
            ? step.getVerb()
            : EnumNames.of(((Effect.FileEffect) decision.effect()).access());
    return switch (decision.verdict()) {
      case ALLOW ->
          decision.rule().equals(EffectDecision.DEFERRED_RULE_ID)
              ? new FileEvent(verb, "Staged, with its card deferred", Severity.ASKED)
              : step.getSeverity() == Severity.GOOD || step.getSeverity() == Severity.PLAIN
                  ? new FileEvent(verb, "Allowed by " + source, Severity.GOOD)
                  : new FileEvent(
                      verb,
                      "Allowed by " + source + ", but the action ended: " + step.formatResult(),
                      step.getSeverity());
      case ASK -> new FileEvent(verb, "Approval required by " + source, Severity.ASKED);
      case DENY -> new FileEvent(verb, "Refused by " + source, Severity.REFUSED);
    };
  }

  private static List<DetailLine> selectFileLines(String patch, String path) {
    return PatchFormatter.parsePatch(patch).stream()
        .dropWhile(line -> line.style() != DetailLine.Style.FILE || !line.text().equals(path))
        .skip(1)
        .takeWhile(line -> line.style() != DetailLine.Style.FILE)
        .toList();
  }

  /** Compares content, so that it also finds a commit from a terminal or from the stage. */
  private static FileEvent findCommit(
      FileCommitLog log, RecordedChange change, Instant taskStart, Instant publishTime)
      throws IOException {
    Optional<FileCommitLog.Commit> nextCommit = Optional.empty();

    for (FileCommitLog.Commit commit :
        log.listCommitsSince(taskStart).stream().limit(MAX_COMMIT_CANDIDATES).toList()) {
      String contentHash = log.computeContentHash(commit);
      if (contentHash.equals(change.after().hash())) {
        return new FileEvent("commit", formatCommit(commit), Severity.GOOD);
      }
      if (nextCommit.isEmpty() && commit.time().isAfter(publishTime)) {
        nextCommit = Optional.of(commit);
      }
    }
    return new FileEvent(
        "commit",
        nextCommit
            .map(commit ->
                "This exact version was not found. The file\u2019s next commit is "
                    + formatCommit(commit))
            .orElse("Not committed on any local branch"),
        Severity.PLAIN);
  }

  private static String formatCommit(FileCommitLog.Commit commit) {
    return commit.id().substring(0, 10) + "  " + commit.subject();
  }
}
