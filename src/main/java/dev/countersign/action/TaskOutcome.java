package dev.countersign.action;

/** How a task ended. */
public enum TaskOutcome {
  PUBLISHED,
  UNCHANGED,
  DENIED,
  STOPPED,
  FAILED;

  public boolean isSuccess() {
    return this == PUBLISHED || this == UNCHANGED;
  }
}
