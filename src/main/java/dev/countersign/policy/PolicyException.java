package dev.countersign.policy;

/**
 * Thrown for an invalid or unreadable rule file. The message names the file, the line and the fix.
 */
public final class PolicyException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  public PolicyException(String location, String errorMessage) {
    super(location + ": " + errorMessage);
  }
}
