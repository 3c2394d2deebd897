package dev.countersign.app.publish;

import static java.util.stream.Collectors.joining;

import dev.countersign.action.ApprovalEvent;
import dev.countersign.action.Card;
import dev.countersign.action.SessionEvent;
import dev.countersign.action.WriteEvent;
import dev.countersign.app.history.HistoryStep;
import dev.countersign.app.history.TaskHistory;
import dev.countersign.app.workspace.WorkspaceService;
import dev.countersign.task.Task;
import dev.countersign.workspace.file.PathChange;
import dev.countersign.workspace.file.RelativePaths;
import dev.countersign.workspace.publish.Publisher;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.text.WordUtils;
import org.commonmark.node.AbstractVisitor;
import org.commonmark.node.Code;
import org.commonmark.node.ListBlock;
import org.commonmark.node.Node;
import org.commonmark.node.Paragraph;
import org.commonmark.node.Text;
import org.commonmark.parser.Parser;
import org.commonmark.renderer.text.TextContentRenderer;

/** Derives a commit message from a task's request and the agent's summary, without a model call. */
public final class CommitMessageProposer {
  private static final int LINE_LENGTH = 72;
  private static final int MAX_BODY_LINES = 24;
  private static final int MAX_LISTED_PATHS = 20;
  private static final int MIN_SUBJECT_WORDS = 2;

  private static final Pattern POLITE_PREFIX =
      Pattern.compile(
          "(?i)^((please|hi|hey|ok|okay|now|(can|could|would) you|i (want|need|would like) (you )?to|let's)\\b[ ,!]*)+");
  private static final Pattern SENTENCE_END = Pattern.compile("[.!?:](\\s|$)|\\R");
  private static final Pattern CLAUSE_START =
      Pattern.compile("[,;] | \\(| (and|so|because|but|then) ");

  /** A sentence with one of these first words describes a problem, and is no commit subject. */
  private static final Pattern NOT_IMPERATIVE =
      Pattern.compile(
          "(?i)(the|a|an|i|we|my|our|it|this|there|why|what|how|when|is|are|does)\\b.*");

  /** The verbs with which a summary usually starts, and which form their past tense regularly. */
  private static final List<String> SUMMARY_VERBS =
      List.of(
          "add",
          "change",
          "convert",
          "correct",
          "create",
          "delete",
          "extract",
          "fix",
          "implement",
          "introduce",
          "migrate",
          "move",
          "refactor",
          "remove",
          "rename",
          "replace",
          "update",
          "upgrade");

  private CommitMessageProposer() {}

  /** Proposes the message for {@code publish}, from the history of the task that made it. */
  public static String proposeMessage(WorkspaceService workspace, Publisher.PublishRecord publish) {
    return proposeMessage(
        TaskHistory.of(workspace.getHistoryStore(), workspace.findPublishingTask(publish))
            .map(TaskHistory::steps)
            .orElse(List.of()),
        publish.journal().changes().stream().map(PathChange::path).toList());
  }

  private static String proposeMessage(List<HistoryStep> steps, List<String> paths) {
    List<String> requests = new ArrayList<>();
    List<String> summaries = new ArrayList<>();
    String message = proposeMessage("", "", paths);
    for (HistoryStep step : steps) {
      switch (step.getEvent()) {
        case SessionEvent.TaskStarted started when !started.summary().equals(Task.REVIEW_ONLY) ->
            requests.add(started.summary());
        case ApprovalEvent.CardShown(Card card)
            when card.kind() == Card.Kind.PUBLISH && !card.reason().equals(Card.NO_REASON) ->
            summaries.add(card.reason());
        case WriteEvent.Publish _ when step.getSeverity() == HistoryStep.Severity.GOOD -> {
          // The reply to a follow-up is short, and describes only that follow-up.
          message =
              proposeMessage(
                  requests.isEmpty() ? "" : requests.getFirst(),
                  summaries.stream().max(Comparator.comparingInt(String::length)).orElse(""),
                  paths);
          requests.clear();
          summaries.clear();
        }
        default -> {}
      }
    }
    return message;
  }

  static String proposeMessage(String request, String summary, List<String> paths) {
    String body = formatSummary(summary);
    return findSubject(request)
            .or(() -> findSubject(toImperative(body)))
            .orElseGet(() -> describePaths(paths))
        + "\n\n"
        + (body.split("\\s+").length > 3 ? body : listPaths(paths));
  }

  /** Returns the first sentence of {@code request}, or as many of its clauses as fit. */
  private static Optional<String> findSubject(String request) {
    String sentence =
        SENTENCE_END
            .split(POLITE_PREFIX.matcher(request.strip()).replaceFirst("") + " ", 2)[0]
            .replace("`", "")
            .strip();
    int end =
        sentence.length() <= LINE_LENGTH
            ? sentence.length()
            : CLAUSE_START
                .matcher(sentence)
                .results()
                .mapToInt(MatchResult::start)
                .filter(offset ->
                    offset <= LINE_LENGTH && hasBalancedParentheses(sentence.substring(0, offset)))
                .max()
                .orElse(0);
    return Optional.of(
            StringUtils.capitalize(StringUtils.stripEnd(sentence.substring(0, end), ",;")))
        .filter(subject -> subject.split(" ").length >= MIN_SUBJECT_WORDS)
        .filter(subject -> !NOT_IMPERATIVE.matcher(subject).matches());
  }

  /** Rewrites "I have fixed X" as "fix X". Returns an empty string for any other opening. */
  private static String toImperative(String summary) {
    String[] words =
        summary.replace('\n', ' ').replaceFirst("^I(['\u2019]ve| have)? ", "").split(" ", 2);
    return SUMMARY_VERBS.stream()
        .filter(
            verb -> words.length == 2 && words[0].equalsIgnoreCase(verb.replaceFirst("e?$", "ed")))
        .findFirst()
        .map(verb -> verb + " " + words[1])
        .orElse("");
  }

  private static boolean hasBalancedParentheses(String text) {
    return StringUtils.countMatches(text, '(') == StringUtils.countMatches(text, ')');
  }

  private static String describePaths(List<String> paths) {
    String subject =
        "Update " + paths.stream().map(RelativePaths::getFileName).collect(joining(", "));
    return subject.length() <= LINE_LENGTH
        ? subject.strip()
        : "Update " + (paths.size() == 1 ? "one file" : paths.size() + " files");
  }

  private static String listPaths(List<String> paths) {
    return paths.stream().limit(MAX_LISTED_PATHS).map(path -> "- " + path).collect(joining("\n"))
        + (paths.size() > MAX_LISTED_PATHS
            ? "\n- and " + (paths.size() - MAX_LISTED_PATHS) + " more"
            : "");
  }

  /**
   * Returns the leading paragraphs and lists as wrapped plain text, without tables and questions.
   */
  private static String formatSummary(String markdown) {
    var renderer = TextContentRenderer.builder().build();
    List<String> blocks = new ArrayList<>();
    long lineCount = 0;
    Node document = Parser.builder().build().parse(markdown);
    // The renderer would put inline code in quotation marks.
    document.accept(
        new AbstractVisitor() {
          @Override
          public void visit(Code code) {
            code.insertAfter(new Text(code.getLiteral()));
            code.unlink();
          }
        });
    for (Node block = document.getFirstChild(); block != null; block = block.getNext()) {
      String text = renderer.render(block).strip();
      if (block instanceof ListBlock) {
        text = text.lines().map(line -> wrapText(line, "\n  ")).collect(joining("\n"));
      } else if (block instanceof Paragraph && !text.startsWith("|") && !text.endsWith("?")) {
        text = wrapText(text.replace('\n', ' '), "\n");
      } else {
        continue;
      }
      lineCount += text.lines().count();
      if (lineCount > MAX_BODY_LINES) {
        break;
      }
      blocks.add(text);
    }
    return String.join("\n\n", blocks);
  }

  private static String wrapText(String text, String lineSeparator) {
    return WordUtils.wrap(text, LINE_LENGTH + 1 - lineSeparator.length(), lineSeparator, false);
  }
}
