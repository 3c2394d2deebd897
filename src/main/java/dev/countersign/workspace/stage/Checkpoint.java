package dev.countersign.workspace.stage;

import dev.countersign.workspace.file.PathChange;
import java.util.List;
import java.util.stream.Stream;

/**
 * One step of a stage, after which its state can be restored.
 *
 * @param step the zero-based step number
 * @param parentStep the step that this one continues: the target of a rewind, otherwise the
 *     previous step
 * @param conversationPosition the position of the conversation after the step
 * @param changes what the step changed in the files that a publish would write
 */
public record Checkpoint(
    int step,
    Kind kind,
    String summary,
    int parentStep,
    int conversationPosition,
    List<PathChange> changes) {

  /** Precedes a message that the developer sends from a review. */
  public static final String CHANGE_REQUEST_PREFIX =
      "The developer did not publish the change, and says: ";

  /** The cause of a step. */
  public enum Kind {
    /** A tool call, or one turn of an external agent. */
    AGENT,
    /** An edit, a rejection or a revert by the developer. */
    DEVELOPER,
    /** The state before a message of the developer or before a rewind. */
    MARKER,
    /** A merge with files that the developer saved. */
    MERGE,
    REWIND,
    /** A publish, after which earlier steps cannot be restored. */
    PUBLISH
  }

  /** Whether this is the marker that was recorded before {@code message}. */
  public boolean precedesMessage(String message) {
    // A review adds a prefix to the message, and a report of the developer's changes may follow it.
    return kind == Kind.MARKER
        && Stream.of("", CHANGE_REQUEST_PREFIX)
            .map(prefix -> formatSummary("Before: " + prefix + message))
            .anyMatch(expected -> (summary + " ").startsWith(expected + " "));
  }

  /** Returns {@code text} as a checkpoint stores it. */
  public static String formatSummary(String text) {
    return CheckpointLog.formatSummary(text);
  }

  public List<String> listPaths() {
    return changes.stream().map(PathChange::path).toList();
  }
}
