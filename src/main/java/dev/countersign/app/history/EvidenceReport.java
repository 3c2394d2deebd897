package dev.countersign.app.history;

import static dev.countersign.store.history.SearchFacets.Operation.DELETE;
import static dev.countersign.store.history.SearchFacets.Operation.EXECUTE;
import static dev.countersign.store.history.SearchFacets.Operation.NETWORK;
import static dev.countersign.store.history.SearchFacets.Operation.WRITE;
import static java.util.stream.Collectors.joining;

import dev.countersign.action.ActionEvent;
import dev.countersign.action.ApprovalEvent;
import dev.countersign.action.Card;
import dev.countersign.action.CheckStatus;
import dev.countersign.action.EnumNames;
import dev.countersign.action.SessionEvent;
import dev.countersign.action.TextSanitizer;
import dev.countersign.action.WriteEvent;
import dev.countersign.store.history.DecodedEntry;
import dev.countersign.store.history.HashChainVerifier;
import dev.countersign.store.history.HistoryEntry;
import dev.countersign.store.history.HistoryStore;
import dev.countersign.store.history.TaskSummary;
import dev.countersign.workspace.file.RelativePaths;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Formats a task's history as Markdown for a pull request. Untrusted text appears only in code
 * spans and code blocks, because code hosts link mentions, issue numbers and URLs even in escaped
 * text.
 */
public final class EvidenceReport {
  private static final Pattern BACKTICKS = Pattern.compile("`+");

  private final TaskHistory taskHistory;
  private final StringBuilder text = new StringBuilder("## Countersign evidence\n");

  private EvidenceReport(TaskHistory taskHistory) {
    this.taskHistory = taskHistory;
  }

  public static String of(
      TaskHistory taskHistory, HashChainVerifier.VerificationResult verification) {
    return new EvidenceReport(taskHistory).formatReport(verification);
  }

  private String formatReport(HashChainVerifier.VerificationResult verification) {
    TaskSummary task = taskHistory.task();
    String endReason =
        taskHistory.findSteps(SessionEvent.TaskEnded.class).reversed().stream()
            .limit(1)
            .flatMap(step -> step.findEvents(SessionEvent.TaskEnded.class))
            .filter(ended -> EnumNames.of(ended.outcome()).equals(task.outcome()))
            .map(ended -> " " + formatCodeSpan(ended.reason()))
            .findFirst()
            .orElse("");
    String headCommit =
        taskHistory.steps().getFirst().getEvent() instanceof SessionEvent.TaskStarted started
            ? started.head()
            : "";
    appendList(
        "",
        Stream.concat(
            Stream.of(
                "Outcome: "
                    + (task.outcome().isEmpty()
                        ? "no end is recorded"
                        : formatCodeSpan(task.outcome()) + endReason),
                "Agent: " + formatCodeSpan(task.agent()),
                "Workspace: "
                    + formatCodeSpan(RelativePaths.getFileName(task.workspace()))
                    + ", at commit "
                    + formatCodeSpan(headCommit),
                "Task: "
                    + formatCodeSpan(task.id())
                    + ", begun "
                    + formatCodeSpan(task.startedAt().replaceFirst("\\.[0-9]+", ""))),
            taskHistory.rules().stream()
                .map(rules ->
                    "Rules: "
                        + formatCodeSpan(rules.hash())
                        + ", from commit "
                        + formatCodeSpan(rules.commit()))));
    appendCodeBlocks(
        "What was asked",
        taskHistory.steps().stream()
            .filter(step ->
                step.getEvent() instanceof SessionEvent.TaskStarted
                    || step.getEvent() instanceof SessionEvent.Steered));
    List<HistoryStep> publishes =
        taskHistory.findSteps(WriteEvent.Publish.class).stream()
            .filter(step -> step.getSeverity() == HistoryStep.Severity.GOOD)
            .toList();
    if (task.outcome().equals(TaskSummary.SESSION)) {
      text.append(
          "\nThis agent worked on the real files. Its requests were decided, but what it then did was not seen or checked.\n");
      appendList(
          "Writes that it asked for",
          streamAgentActions()
              .filter(step -> step.hasAnyOperation(WRITE, DELETE) && !step.hasAnyOperation(EXECUTE))
              .map(EvidenceReport::formatAction));
    } else if (publishes.isEmpty()) {
      text.append("\nNothing was published.\n");
    }
    publishes.forEach(this::appendPublish);
    appendList(
        "What the developer did in the review",
        taskHistory.findSteps(SessionEvent.Revised.class).stream()
            .map(step -> formatCodeSpan(step.getSubject())));
    appendList(
        "Required check",
        taskHistory.findSteps(ActionEvent.Proposed.class).stream()
            .filter(EvidenceReport::isCheck)
            .map(step ->
                (step.getVerb().equals("baseline") ? "Without the change, " : "")
                    + formatAction(step)));
    appendList(
        "Test validation",
        taskHistory.findSteps(ActionEvent.Proposed.class).stream()
            .filter(EvidenceReport::isValidation)
            .map(EvidenceReport::formatAction));
    taskHistory.findSteps(ApprovalEvent.CardShown.class).reversed().stream()
        .map(step -> ((ApprovalEvent.CardShown) step.getEvent()).card())
        .filter(card -> card.kind() == Card.Kind.PUBLISH)
        .findFirst()
        .ifPresent(this::appendReviewEvidence);
    appendList(
        "Commands",
        streamAgentActions()
            .filter(step -> step.hasAnyOperation(EXECUTE, NETWORK))
            .map(EvidenceReport::formatAction));
    appendList(
        "Cards",
        taskHistory.findSteps(ApprovalEvent.CardShown.class).stream()
            .map(card ->
                formatCodeSpan(((ApprovalEvent.CardShown) card.getEvent()).card().title())
                    + " "
                    + formatAction(card)
                    + (card.getNote().isEmpty()
                        ? ""
                        : ", with the note " + formatCodeSpan(card.getNote()))));
    appendList(
        "Refused by the rules",
        taskHistory.steps().stream()
            .flatMap(step ->
                step.findDenyingRule().stream()
                    .map(rule ->
                        formatCodeSpan(step.getVerb() + " " + step.getSubject())
                            + " by "
                            + formatCodeSpan(rule))));
    appendList(
        "Files read",
        streamAgentActions()
            .filter(step ->
                step.getVerb().matches("(?i)read.*")
                    && step.getSeverity() == HistoryStep.Severity.GOOD)
            .map(step -> formatCodeSpan(step.getSubject()))
            .distinct());
    appendCodeBlocks(
        "The agent's last words, which nothing has checked",
        taskHistory.findSteps(SessionEvent.Replied.class).reversed().stream().limit(1));
    HistoryEntry lastEntry =
        taskHistory.steps().stream()
            .flatMap(step -> step.entries().stream())
            .map(DecodedEntry::entry)
            .max(Comparator.comparingLong(HistoryEntry::seq))
            .orElseThrow();
    appendList(
        "History",
        Stream.of(
            verification
                .errorMessage()
                .map(errorMessage -> "**The chain is broken: " + errorMessage + ".**")
                .orElse("The chain was valid when this report was written."),
            "To check this task's entries: "
                + formatCodeSpan(
                    "countersign audit verify --head "
                        + new HistoryStore.Head(lastEntry.seq(), lastEntry.hash()))));
    return text.toString();
  }

  private void appendReviewEvidence(Card card) {
    List<String> results = List.of(card.testsWithoutChange(), card.originalTestsWithChange());
    if (results.contains(CheckStatus.PASSED.formatLabel())
        || results.contains(CheckStatus.FAILED.formatLabel())) {
      appendList(
          "Test results on the last publish card",
          Stream.of(
              "New tests without the change: " + formatCodeSpan(card.testsWithoutChange()),
              "Original tests with the change: " + formatCodeSpan(card.originalTestsWithChange())));
    }
    appendList(
        "Staged, but not in the approved plan",
        card.unplannedPaths().stream().map(EvidenceReport::formatCodeSpan));
  }

  private static boolean isValidation(HistoryStep step) {
    return step.getVerb().equals("validate");
  }

  private void appendPublish(HistoryStep step) {
    var publish = (WriteEvent.Publish) step.getEvent();
    appendList(
        publish.verified() ? "Published, after the required check passed" : "Published unverified",
        publish.changes().stream().map(change -> formatCodeSpan(change.describe())));
    if (taskHistory.isUndone(step)) {
      text.append("\n**This publish was later undone.**\n");
    }
    if (!publish.verified()) {
      String note = publish.note();
      text.append("\nThe check: ")
          .append(formatCodeSpan(publish.verification()))
          .append(note.isEmpty() ? "" : ". The reason given: " + formatCodeSpan(note))
          .append(".\n");
    }
  }

  /** Streams the agent's proposals that no rule denied. */
  private Stream<HistoryStep> streamAgentActions() {
    return taskHistory.findSteps(ActionEvent.Proposed.class).stream()
        .filter(step -> !isCheck(step) && !isValidation(step) && step.findDenyingRule().isEmpty());
  }

  private static boolean isCheck(HistoryStep step) {
    return Set.of("check", "baseline").contains(step.getVerb());
  }

  private static String formatAction(HistoryStep step) {
    return formatCodeSpan(step.getSubject())
        + ": "
        + (step.formatResult().isEmpty()
            ? "no end is recorded"
            : formatCodeSpan(step.formatResult()));
  }

  private void appendList(String heading, Stream<String> items) {
    appendSection(heading, items.map(item -> "- " + item + "\n").collect(joining()));
  }

  private void appendCodeBlocks(String heading, Stream<HistoryStep> steps) {
    appendSection(
        heading,
        steps
            .map(step -> TextSanitizer.sanitizeText(step.getSubject()))
            .map(content ->
                createFence(content, 3)
                    + "text\n"
                    + content
                    + "\n"
                    + createFence(content, 3)
                    + "\n")
            .collect(joining("\n")));
  }

  private void appendSection(String heading, String body) {
    if (!body.isEmpty()) {
      text.append(heading.isEmpty() ? "" : "\n### " + heading + "\n").append('\n').append(body);
    }
  }

  private static String formatCodeSpan(String untrustedText) {
    String line = TextSanitizer.sanitizeLine(untrustedText).strip();
    String padding = line.contains("`") ? " " : "";
    return line.isEmpty()
        ? "none"
        : createFence(line, 1) + padding + line + padding + createFence(line, 1);
  }

  /**
   * Returns a run of backticks longer than any in {@code text}, and at least {@code minimumLength}
   * long.
   */
  private static String createFence(String text, int minimumLength) {
    return "`"
        .repeat(
            BACKTICKS
                .matcher(text)
                .results()
                .mapToInt(run -> run.group().length() + 1)
                .reduce(minimumLength, Math::max));
  }
}
