package dev.countersign.cli;

import static java.util.stream.Collectors.joining;

import dev.countersign.action.Card;
import dev.countersign.action.CardAnswer;
import dev.countersign.action.EnumNames;
import dev.countersign.action.FileChange;
import dev.countersign.action.GitChanges;
import dev.countersign.action.Grant;
import dev.countersign.action.TaskEvent;
import dev.countersign.action.TextSanitizer;
import dev.countersign.workspace.diff.LineDiff;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/** Displays a task and its cards as text for an interactive user. */
final class TextFrontend implements RunCommand.Frontend {
  private final CliContext cliContext;
  private final InterruptibleLineReader input = new InterruptibleLineReader();
  private final Set<Integer> abbreviatedSteps = new HashSet<>();
  private boolean isMidLine;
  private volatile boolean isCardPending;

  TextFrontend(CliContext cliContext) {
    this.cliContext = cliContext;
  }

  /** Input typed while no card is pending is a steering message, and never answers a later card. */
  @Override
  public void startReadingInput(Consumer<String> steeringConsumer) {
    input.startReading(
        cliContext.in(),
        line -> {
          boolean isSteeringMessage = cliContext.interactive() && !isCardPending;
          if (isSteeringMessage && !line.isBlank()) {
            steeringConsumer.accept(line.strip());
          }
          return isSteeringMessage;
        });
  }

  @Override
  public synchronized void accept(TaskEvent event) {
    switch (event) {
      case TaskEvent.Started started -> printLine("Working with " + started.model());
      // The prefix distinguishes model and command output from Countersign's own.
      case TaskEvent.Text text -> printStreamed("| ", text.text());
      case TaskEvent.Output output ->
          printStreamed(
              "    | ",
              abbreviatedSteps.contains(output.step())
                  ? output
                      .text()
                      .lines()
                      .filter(line -> line.startsWith("=== "))
                      .map(line -> line + "\n")
                      .collect(joining())
                  : output.text());
      case TaskEvent.Notice notice -> printLine("! " + indentText(notice.text()));
      case TaskEvent.Step step -> {
        // For a context step, only the section labels are printed.
        if (step.verb().equals("context")) {
          abbreviatedSteps.add(step.step());
        }
        printLine("> %-6s %s".formatted(step.verb(), indentText(step.subject())));
      }
      case TaskEvent.Result result ->
          printLine(
              "    "
                  + (result.status() == TaskEvent.Status.DONE
                      ? ""
                      : EnumNames.of(result.status()) + ": ")
                  + indentText(result.detail()));
      case TaskEvent.End end ->
          printLine("\n" + EnumNames.of(end.outcome()) + ": " + indentText(end.reason()));
      case TaskEvent.Waiting _, TaskEvent.Staged _, TaskEvent.Verified _ -> {}
    }
  }

  @Override
  public CardAnswer requestAnswer(Card card) throws InterruptedException {
    printCard(card);
    isCardPending = true;
    try {
      return readAnswer(card);
    } finally {
      isCardPending = false;
    }
  }

  private CardAnswer readAnswer(Card card) throws InterruptedException {
    boolean isPublish = card.kind() == Card.Kind.PUBLISH;
    while (true) {
      if (cliContext.interactive()) {
        input.discardBufferedLines();
      }
      cliContext
          .out()
          .print(formatApprovalChoices(card) + "   [d] Deny, then an optional note\n? ");
      cliContext.out().flush();
      String[] answerParts = input.readLine().orElse("d").strip().split("\\s+", 2);
      String note = answerParts.length > 1 ? answerParts[1] : "";
      String choice = answerParts[0].toLowerCase(Locale.ROOT);
      if (choice.matches(isPublish ? "p|publish" : "o|once")
          && !(card.needsReason() && note.isEmpty())) {
        return new CardAnswer(CardAnswer.Choice.ONCE, note);
      } else if (choice.matches("w|workspace") && !card.grants().isEmpty()) {
        return new CardAnswer(CardAnswer.Choice.WORKSPACE, note);
      } else if (choice.matches("t|task") && !card.grants().isEmpty()) {
        return new CardAnswer(CardAnswer.Choice.TASK, note);
      } else if (choice.matches("v|validate") && isPublish) {
        return CardAnswer.ofTestValidationRequest();
      } else if (choice.matches("f|find") && isPublish && card.needsReason()) {
        return CardAnswer.ofBisectionRequest();
      } else if (choice.matches("e|edit") && card.kind() == Card.Kind.PLAN) {
        return readEditedPlan(card);
      } else if (choice.matches("d|deny")) {
        return new CardAnswer(CardAnswer.Choice.DENY, note);
      }
    }
  }

  private synchronized void printFiles(List<FileChange> files) {
    for (FileChange file : files) {
      printLine(
          "\n=== "
              + EnumNames.of(file.status())
              + " "
              + TextSanitizer.sanitizeLine(file.path())
              + file.notes().stream()
                  .map(note -> "  (" + TextSanitizer.sanitizeLine(note) + ")")
                  .collect(joining()));
      try {
        printLine(LineDiff.of(file.before(), file.after()).formatPatch().stripTrailing());
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }

  /** Diffs are printed first, so that the card is directly above the prompt. */
  private synchronized void printCard(Card card) {
    GitChanges gitChanges = card.getGitChanges();
    for (GitChanges.NewCommit commit : gitChanges.commits()) {
      printLine("\n### commit " + TextSanitizer.sanitizeLine(commit.describe()));
      printFiles(commit.files());
    }
    if (!gitChanges.index().isEmpty()) {
      printLine("\n### index");
      printFiles(gitChanges.index());
    }
    if (!gitChanges.formatLines().isEmpty() && !card.files().isEmpty()) {
      printLine("\n### work tree");
    }
    printFiles(card.files());
    printLine("\n== " + card.title() + (card.deferred() ? " (deferred)" : "") + " ==");
    printField("Operation", card.operation());
    if (card.command() != null) {
      printField("Command", card.command());
    }
    if (card.kind() == Card.Kind.PLAN) {
      printField("Plan", card.plan());
    }
    printField("Path", card.paths());
    if (!card.unplannedPaths().isEmpty()) {
      printField("Not in plan", card.unplannedPaths());
    }
    printField("Scope", card.scope());
    printField("Changes", card.changes());
    card.getGitChanges().formatLines().forEach(line -> printField("Git", line));
    printField("Network", card.network());
    printField("Credentials", card.credentials());
    printField("Destructive", card.destructive() ? "YES" : "no");
    printField("Verification", card.verification());
    printField("Agent says", card.reason());
    printField("Asked by", card.rule() + "\n" + card.explanation());
    if (!card.grants().isEmpty()) {
      printField("[w] stores", card.grants().stream().map(Grant::describe).toList());
    }
  }

  private static String formatApprovalChoices(Card card) {
    return switch (card.kind()) {
      case PUBLISH ->
          (card.needsReason()
                  ? "[p] Publish, then your reason   [f] Find the failing step"
                  : "[p] Publish")
              + "   [v] Validate the tests";
      case PLAN -> "[o] Approve   [e] Edit and approve";
      case ACTION ->
          "[o] Allow once"
              + (card.grants().isEmpty()
                  ? ""
                  : "   [t] Allow for this task   [w] Allow for workspace");
    };
  }

  /** The end of input before both parts are complete is a denial. */
  private CardAnswer readEditedPlan(Card card) throws InterruptedException {
    Optional<List<String>> text = readBlock("the plan");
    Optional<List<String>> paths =
        text.isEmpty() ? Optional.empty() : readBlock("the paths, one on each line");
    if (text.isEmpty() || paths.isEmpty()) {
      return CardAnswer.DENY;
    }
    return CardAnswer.ofEditedPlan(
        text.get().isEmpty() ? card.plan() : String.join("\n", text.get()),
        paths.get().isEmpty()
            ? card.paths()
            : paths.get().stream().map(String::strip).filter(path -> !path.isEmpty()).toList());
  }

  private Optional<List<String>> readBlock(String subject) throws InterruptedException {
    cliContext.printLine(
        "Type "
            + subject
            + ", then a line with only a period. A period alone keeps the agent's version.");
    List<String> lines = new ArrayList<>();
    for (Optional<String> line = input.readLine(); line.isPresent(); line = input.readLine()) {
      if (line.get().strip().equals(".")) {
        return Optional.of(lines);
      }
      lines.add(line.get());
    }
    return Optional.empty();
  }

  private void printField(String label, List<String> values) {
    printField(
        label,
        values.isEmpty()
            ? "none"
            : values.stream().map(TextSanitizer::sanitizeLine).collect(joining("\n")));
  }

  private void printField(String label, String value) {
    printLine("  %-13s %s".formatted(label, value.replace("\n", "\n" + " ".repeat(16))));
  }

  private static String indentText(String text) {
    return text.strip().replace("\n", "\n         ");
  }

  private void printStreamed(String prefix, String text) {
    for (String chunk :
        text.isEmpty() ? new String[0] : text.replace("\r\n", "\n").splitWithDelimiters("\n", 0)) {
      cliContext.out().print((isMidLine ? "" : prefix) + TextSanitizer.sanitizeText(chunk));
      isMidLine = !chunk.equals("\n");
    }
    cliContext.out().flush();
  }

  private void printLine(String text) {
    cliContext.printLine((isMidLine ? "\n" : "") + text);
    isMidLine = false;
  }

  @Override
  public boolean isPerson() {
    return cliContext.interactive();
  }
}
