package dev.countersign.workspace.stage;

/** A rewind or revert was refused, and the stage is unchanged. The message is for the user. */
public final class CheckpointException extends Exception {
  private static final long serialVersionUID = 1L;

  CheckpointException(String message) {
    super(message);
  }
}
