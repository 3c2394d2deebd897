package dev.countersign.action;

import static java.util.Objects.requireNonNull;

/** A tool call cannot be executed and had no effect. The message is returned to the agent. */
public final class InvalidProposalException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  public InvalidProposalException(String message) {
    super(message, null, false, false);
  }

  @Override
  public String getMessage() {
    return requireNonNull(super.getMessage());
  }
}
