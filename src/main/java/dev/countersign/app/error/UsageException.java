package dev.countersign.app.error;

import org.apache.commons.lang3.SystemUtils;

/** An invalid request from the user. The message states what to change. */
public final class UsageException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  public UsageException(String message) {
    super(message);
  }

  /**
   * Rejects a feature that exists only on Linux and macOS.
   *
   * @param subject the start of the message, ending in "do" or "does"
   */
  public static void throwIfWindows(String subject) {
    if (SystemUtils.IS_OS_WINDOWS) {
      throw new UsageException(
          subject + " not work on Windows itself. Choose a model, or run Countersign in WSL 2.");
    }
  }
}
