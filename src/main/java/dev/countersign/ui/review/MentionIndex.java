package dev.countersign.ui.review;

import dev.countersign.action.SessionEvent;
import dev.countersign.action.TaskEvent;
import dev.countersign.action.WriteEvent;
import dev.countersign.app.history.HistoryStep;
import dev.countersign.workspace.file.RelativePaths;
import java.util.List;
import java.util.regex.Pattern;
import javafx.beans.property.IntegerProperty;
import javafx.beans.property.SimpleIntegerProperty;

/** The agent's replies since the last publish, which together account for the changed files. */
final class MentionIndex {
  /** Incremented when the replies are reloaded from the history. */
  final IntegerProperty version = new SimpleIntegerProperty();

  private final StringBuilder replies = new StringBuilder();

  void handleEvent(TaskEvent event) {
    if (event instanceof TaskEvent.Text(String text)) {
      replies.append(text);
    } else if (event instanceof TaskEvent.Waiting) {
      replies.append('\n');
    }
  }

  /** Replaces the replies with those in {@code steps}, which include the time before a restart. */
  void loadReplies(List<HistoryStep> steps) {
    replies.setLength(0);
    for (HistoryStep step : steps) {
      if (step.getEvent() instanceof SessionEvent.Replied(String text)) {
        replies.append(text).append('\n');
      } else if (step.getEvent() instanceof WriteEvent.Publish
          && step.getSeverity() == HistoryStep.Severity.GOOD) {
        replies.setLength(0);
      }
    }
    version.set(version.get() + 1);
  }

  /** Whether {@code summary} or a reply has the file's name, with or without its extension. */
  boolean isMentioned(String path, String summary) {
    String stem = RelativePaths.getFileName(path).replaceFirst("(?<=.{3})\\.[^.]+$", "");
    Pattern name = Pattern.compile("(?<!\\w)" + Pattern.quote(stem) + "(?!\\w)");
    return name.matcher(summary).find() || name.matcher(replies).find();
  }
}
