package dev.countersign.ui.work;

import dev.countersign.action.TaskEvent;
import dev.countersign.workspace.stage.Checkpoint;
import java.util.Set;
import org.apache.commons.lang3.time.DurationFormatUtils;
import org.apache.commons.lang3.time.StopWatch;
import org.jspecify.annotations.Nullable;

/** A tool call in the timeline, with the tail of its output. */
final class StepItem implements TimelineViewModel.TimelineItem {
  private static final int MAX_OUTPUT_LENGTH = 500_000;

  final String verb;
  final String subject;

  /** The summary of the checkpoint that this step records if it changes the stage. */
  final String checkpointSummary;

  /** Null while the step runs. */
  TaskEvent.@Nullable Result result;

  /** Stops only this command; null if that takes stopping the task. */
  @Nullable Runnable stopAction;

  /** Null for a step that was restored from the history. */
  private @Nullable StopWatch stopWatch;

  private final StringBuilder output = new StringBuilder();
  private long droppedLength;

  StepItem(String verb, String subject) {
    this.verb = verb;
    this.subject = subject;
    this.checkpointSummary = Checkpoint.formatSummary(verb + " " + subject);
  }

  boolean isCommand() {
    return Set.of("run", "check", "baseline", "bisect").contains(verb);
  }

  void startTimer() {
    stopWatch = StopWatch.createStarted();
  }

  /** Excludes the time in which a card waits. */
  void setTimerSuspended(boolean suspended) {
    if (stopWatch != null && stopWatch.isSuspended() != suspended) {
      if (suspended) {
        stopWatch.suspend();
      } else {
        stopWatch.resume();
      }
    }
  }

  void finishStep(TaskEvent.Result stepResult) {
    result = stepResult;
    if (stopWatch != null) {
      stopWatch.stop();
    }
  }

  /** Returns minutes and seconds, or an empty string if the step was not timed. */
  String formatElapsedTime() {
    return stopWatch == null
        ? ""
        : DurationFormatUtils.formatDuration(stopWatch.getDuration().toMillis(), "m:ss");
  }

  void appendOutput(String text) {
    output.append(text);
    if (output.length() > 2 * MAX_OUTPUT_LENGTH) {
      trimOutput(MAX_OUTPUT_LENGTH);
    }
  }

  void trimOutput(int maxLength) {
    int excess = output.length() - maxLength;
    if (excess > 0) {
      droppedLength += excess;
      output.delete(0, excess).trimToSize();
    }
  }

  /** Returns the total length of the output, including what was dropped. */
  long getOutputLength() {
    return droppedLength + output.length();
  }

  /** Returns the retained output from {@code offset}, which counts dropped characters too. */
  String getOutputFrom(long offset) {
    return output.substring((int) Math.max(0, offset - droppedLength));
  }
}
