package dev.countersign.ui.work;

import dev.countersign.action.EnumNames;
import dev.countersign.action.TaskEvent;
import dev.countersign.action.TaskOutcome;
import dev.countersign.action.TextSanitizer;
import dev.countersign.app.session.DraftAttachmentService;
import dev.countersign.ui.kit.UiMessages;
import dev.countersign.ui.text.FileReference;
import dev.countersign.ui.text.MarkdownRenderer;
import dev.countersign.ui.text.RichLine;
import dev.countersign.ui.text.RichSpan;
import dev.countersign.ui.work.TimelineViewModel.TimelineItem;
import dev.countersign.workspace.file.RelativePaths;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import javafx.scene.layout.Region;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.lang3.Strings;
import org.kordamp.ikonli.feather.Feather;

/** Renders one message, step or notice of the timeline as rich text lines. */
final class TimelineItemRenderer {
  private static final int TAIL_LINE_COUNT = 6;
  private static final int MAX_MESSAGE_LINES = 12;
  private static final int MAX_COLLAPSED_LENGTH = 400;
  private static final int MAX_EXPANDED_LENGTH = 20_000;
  private static final Set<String> PATH_VERBS = Set.of("read", "attach", "delete");
  private static final Set<String> WRITE_VERBS = Set.of("edit", "write");

  private final Consumer<TimelineItem> onToggle;
  private final Consumer<StepsViewModel.StepRow> onRewind;
  private final Consumer<FileReference> onOpenFile;
  private final Consumer<StepItem> onOpenConsole;
  private final Function<String, Region> imageFactory;

  /**
   * A header is reused while its step runs, so that new output does not interrupt a click on it.
   */
  private final Map<StepItem, RichLine> runningHeaders = new HashMap<>();

  TimelineItemRenderer(
      Consumer<TimelineItem> onToggle,
      Consumer<StepsViewModel.StepRow> onRewind,
      Consumer<FileReference> onOpenFile,
      Consumer<StepItem> onOpenConsole,
      Function<String, Region> imageFactory) {
    this.onToggle = onToggle;
    this.onRewind = onRewind;
    this.onOpenFile = onOpenFile;
    this.onOpenConsole = onOpenConsole;
    this.imageFactory = imageFactory;
  }

  List<RichLine> renderItem(
      TimelineItem item, TimelineCheckpoints.ItemState state, boolean expanded) {
    return switch (item) {
      case TimelineViewModel.MessageItem message when message.fromUser() ->
          renderUserMessage(message, state, expanded);
      case TimelineViewModel.MessageItem message -> renderReply(message.text().get());
      case TimelineViewModel.NoticeItem notice ->
          renderBanner(notice.text(), Feather.INFO, "notice");
      case TimelineViewModel.EndItem end when end.isQuestion() ->
          renderBanner(UiMessages.get("conversation.question"), Feather.HELP_CIRCLE, "stopped");
      case TimelineViewModel.EndItem end ->
          renderBanner(
              end.reason(),
              end.outcome().isSuccess()
                  ? Feather.CHECK_CIRCLE
                  : end.outcome() == TaskOutcome.FAILED
                      ? Feather.ALERT_OCTAGON
                      : Feather.PAUSE_CIRCLE,
              EnumNames.of(end.outcome()));
      case StepItem step when step.verb.equals("ask") -> renderReply(step.subject);
      case StepItem step -> renderStep(step, state, expanded);
    };
  }

  private RichSpan createRewindLink(String key, StepsViewModel.StepRow target) {
    return RichSpan.of(UiMessages.get(key), "dim small").withAction(() -> onRewind.accept(target));
  }

  private List<RichLine> renderReply(String markdown) {
    return Stream.concat(
            MarkdownRenderer.renderMarkdown(markdown, onOpenFile).stream(), Stream.of(RichLine.GAP))
        .toList();
  }

  private List<RichLine> renderUserMessage(
      TimelineViewModel.MessageItem message,
      TimelineCheckpoints.ItemState state,
      boolean expanded) {
    List<RichLine> body = RichLine.ofPlainText(message.text().get().strip(), "prose user-line", 0);
    boolean folded = body.size() > MAX_MESSAGE_LINES && !expanded;
    List<RichLine> lines =
        new ArrayList<>(List.of(RichLine.GAP, RichLine.of("gap user-top", List.of())));
    lines.addAll(folded ? body.subList(0, TAIL_LINE_COUNT) : body);
    if (body.size() > MAX_MESSAGE_LINES) {
      lines.add(
          RichLine.of(
              "prose user-line",
              List.of(
                  RichSpan.of(
                          folded
                              ? UiMessages.get(
                                  "conversation.showMore", body.size() - TAIL_LINE_COUNT)
                              : UiMessages.get("conversation.showLess"),
                          "link")
                      .withAction(() -> onToggle.accept(message)))));
    }
    for (String mention : DraftAttachmentService.listImageMentions(message.text().get())) {
      lines.add(
          RichLine.of(
              "prose user-line uncopied",
              List.of(new RichSpan(mention, "", null, () -> imageFactory.apply(mention)))));
    }
    lines.add(RichLine.of("gap user-bottom", List.of()));
    if (state.abandoned()) {
      lines.add(
          RichLine.of(
              "message-footer uncopied",
              List.of(RichSpan.of(UiMessages.get("conversation.abandoned"), "small"))));
    } else {
      lines.add(
          state
              .target()
              .map(target ->
                  RichLine.of(
                      "message-footer uncopied",
                      List.of(createRewindLink("conversation.rewindMessage", target))))
              .orElse(RichLine.GAP));
    }
    return lines;
  }

  private static List<RichLine> renderBanner(String text, Feather icon, String style) {
    List<RichLine> lines = new ArrayList<>(List.of(RichLine.GAP));
    RichLine.splitLines(text)
        .forEach(line ->
            lines.add(
                new RichLine(
                    "callout " + style,
                    1,
                    "",
                    lines.size() == 1 ? icon : null,
                    List.of(RichSpan.of(line, "")))));
    lines.add(RichLine.GAP);
    return lines;
  }

  /** A running or failed step shows its last lines while it is collapsed. */
  private List<RichLine> renderStep(
      StepItem step, TimelineCheckpoints.ItemState state, boolean expanded) {
    TaskEvent.Result result = step.result;
    boolean isBrief = result == null || result.detail().length() <= 16;
    boolean isPath = WRITE_VERBS.contains(step.verb) || PATH_VERBS.contains(step.verb);
    Runnable toggle = () -> onToggle.accept(step);

    List<RichSpan> spans = new ArrayList<>();
    spans.add(RichSpan.of(step.verb + "  ", "dim").withAction(toggle));
    spans.add(
        RichSpan.of(formatSubject(step, isPath), isPath || step.verb.equals("plan") ? "" : "mono")
            .withAction(
                WRITE_VERBS.contains(step.verb)
                    ? () -> onOpenFile.accept(new FileReference(step.subject, 0))
                    : step.isCommand() ? () -> onOpenConsole.accept(step) : toggle));
    if (result != null) {
      String elapsedTime = step.isCommand() ? step.formatElapsedTime() + "  " : "";
      spans.add(
          RichSpan.of(
              "   "
                  + elapsedTime
                  + (isBrief
                      ? Strings.CS.removeEnd(result.detail(), ": running")
                      : UiMessages.get("step." + EnumNames.of(result.status()))),
              result.status() == TaskEvent.Status.DONE ? "dim small" : "ansi-1 small"));
    } else if (step.isCommand()) {
      spans.add(
          RichSpan.of("   " + UiMessages.get("console.open"), "link small")
              .withAction(() -> onOpenConsole.accept(step)));
    }
    state
        .target()
        .ifPresent(target ->
            spans.addAll(
                List.of(
                    RichSpan.of("  \u00b7  ", "dim small"),
                    createRewindLink(
                        state.abandoned() ? "conversation.restoreStep" : "conversation.rewindStep",
                        target))));
    Feather icon =
        result == null
            ? Feather.LOADER
            : switch (result.status()) {
              case DONE -> Feather.CHECK;
              case FAILED -> Feather.X;
              case REFUSED -> Feather.SLASH;
            };
    List<RichLine> lines = new ArrayList<>();
    var header =
        new RichLine(
            "step " + (result == null ? "running" : EnumNames.of(result.status())),
            1,
            "",
            icon,
            spans);
    if (result != null) {
      runningHeaders.remove(step);
    }
    lines.add(result == null ? runningHeaders.computeIfAbsent(step, _ -> header) : header);
    String detail = result == null || isBrief ? "" : result.detail();
    if (expanded && step.verb.equals("plan")) {
      lines.addAll(renderReply(step.subject));
      lines.addAll(RichLine.ofPlainText(detail, "step-output", 1));
    } else if (expanded) {
      lines.addAll(
          RichLine.ofPlainText(
              (step.subject + "\n" + getOutputTail(step, MAX_EXPANDED_LENGTH) + detail).strip(),
              "step-output",
              1));
    } else if (result == null || result.status() != TaskEvent.Status.DONE) {
      List<RichLine> tail =
          RichLine.ofPlainText(getOutputTail(step, MAX_COLLAPSED_LENGTH).strip(), "step-output", 1);
      lines.addAll(tail.subList(Math.max(0, tail.size() - TAIL_LINE_COUNT), tail.size()));
      lines.addAll(RichLine.ofPlainText(detail, "step-output", 1));
    }
    return lines;
  }

  private static String formatSubject(StepItem step, boolean isPath) {
    String firstLine = step.subject.strip().lines().findFirst().orElse(".");
    return StringUtils.abbreviate(
        isPath
            ? RelativePaths.getFileName(firstLine)
            : step.verb.equals("plan") ? StringUtils.stripStart(firstLine, "# ") : firstLine,
        72);
  }

  /**
   * Returns at most {@code maxLength} characters, from the start of a line if one begins in them.
   */
  private static String getOutputTail(StepItem step, int maxLength) {
    String tail = step.getOutputFrom(step.getOutputLength() - maxLength);
    int startIndex =
        step.getOutputLength() > maxLength ? tail.stripTrailing().indexOf('\n') + 1 : 0;
    return TextSanitizer.stripEscapeSequences(tail.substring(startIndex));
  }
}
