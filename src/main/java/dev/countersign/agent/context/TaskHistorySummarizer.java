package dev.countersign.agent.context;

import dev.countersign.action.ActionEvent;
import dev.countersign.action.ApprovalEvent;
import dev.countersign.action.HistoryEvent;
import dev.countersign.action.SessionEvent;
import dev.countersign.store.history.DecodedEntry;
import dev.countersign.store.history.HistoryEntry;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;

/** Summarizes an earlier task's history for a model that resumes it. */
public final class TaskHistorySummarizer {
  private static final int MAX_CHARACTERS = 6_000;
  private static final int MAX_LINE_LENGTH = 600;

  private TaskHistorySummarizer() {}

  /**
   * Includes every user message in full, and the latest other entries up to {@code MAX_CHARACTERS}.
   */
  public static String summarizeHistory(List<HistoryEntry> entries, List<String> stagedPaths) {
    Deque<String> lines = new ArrayDeque<>();
    int remainingCharacters = MAX_CHARACTERS;
    for (HistoryEntry entry : entries.reversed()) {
      HistoryEvent event = DecodedEntry.from(entry).event();
      String line =
          switch (event) {
            case SessionEvent.TaskStarted _, SessionEvent.Steered _ ->
                "The developer: " + entry.summary();
            case SessionEvent.Replied replied -> "You: " + replied.text();
            case ActionEvent.Proposed _ -> "You proposed: " + entry.summary();
            case ApprovalEvent.Answered answered when !answered.note().isEmpty() ->
                "  " + entry.summary() + ", with the note: " + answered.note();
            case ActionEvent.Completed _,
                ActionEvent.CheckCompleted _,
                ApprovalEvent.Answered _,
                SessionEvent.TaskEnded _ ->
                "  " + entry.summary();
            default -> "";
          };
      if (event instanceof SessionEvent.TaskStarted || event instanceof SessionEvent.Steered) {
        lines.addFirst(line);
      } else if (!line.isEmpty() && remainingCharacters > 0) {
        lines.addFirst(line.substring(0, Math.min(line.length(), MAX_LINE_LENGTH)));
        remainingCharacters -= lines.getFirst().length();
      }
    }
    return "You are resuming a task. So far:\n"
        + String.join("\n", lines)
        + "\n"
        + (stagedPaths.isEmpty()
            ? ""
            : "Already changed on the stage: " + String.join(", ", stagedPaths) + "\n")
        + "\n";
  }
}
