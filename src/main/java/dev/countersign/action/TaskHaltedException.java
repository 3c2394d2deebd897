package dev.countersign.action;

import static java.util.Objects.requireNonNull;

/** Stops the agent immediately and returns control to the developer. The stage is retained. */
public final class TaskHaltedException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  private final TaskOutcome outcome;

  public TaskHaltedException(TaskOutcome outcome, String message) {
    super(message, null, false, false);
    this.outcome = outcome;
  }

  public TaskOutcome getOutcome() {
    return outcome;
  }

  @Override
  public String getMessage() {
    return requireNonNull(super.getMessage());
  }
}
