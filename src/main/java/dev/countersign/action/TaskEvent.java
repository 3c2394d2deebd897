package dev.countersign.action;

import com.fasterxml.jackson.annotation.JsonIgnore;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A progress event from a task's worker thread to the window or the terminal. The component names
 * are the keys of {@code run --json}.
 */
public sealed interface TaskEvent {
  /** The model is ready. {@code model} is its display name. */
  record Started(String model, @JsonIgnore int contextTokens) implements TaskEvent {
    /** For a model whose context size is unknown. */
    public Started(String model) {
      this(model, 0);
    }
  }

  /** A request was sent to the model. */
  record Waiting() implements TaskEvent {}

  /** The next chunk of the model's reply. */
  record Text(String text) implements TaskEvent {}

  /** A message from Countersign, not from the model. */
  record Notice(String text) implements TaskEvent {}

  /** An action or a run of the required check began. Steps may nest. */
  record Step(int step, String verb, String subject) implements TaskEvent {}

  /**
   * More output of a running step. {@code styledText} is the same text with its color sequences.
   */
  record Output(int step, String text, @JsonIgnore String styledText) implements TaskEvent {
    public Output(int step, String text) {
      this(step, text, text);
    }
  }

  record Result(int step, Status status, String detail) implements TaskEvent {}

  /**
   * The current content of the stage. {@code scratch} and the merge conflicts are empty while the
   * agent runs.
   */
  record Staged(
      List<FileChange> files,
      List<FileChange.Rename> renames,
      List<String> scratch,
      List<MergeConflict> clashes,
      @JsonIgnore @Nullable Path stageDirectory)
      implements TaskEvent {
    public static final Staged EMPTY = new Staged(List.of(), List.of(), List.of(), List.of(), null);
  }

  record Verified(CheckStatus verification) implements TaskEvent {}

  /**
   * The task returned control to the developer. Always the last event.
   *
   * @param task the id that continues the conversation, or an empty string
   */
  record End(TaskOutcome outcome, String reason, String task) implements TaskEvent {
    public End(TaskOutcome outcome, String reason) {
      this(outcome, reason, "");
    }
  }

  /** How a step ended. */
  enum Status {
    DONE,
    FAILED,
    REFUSED
  }
}
