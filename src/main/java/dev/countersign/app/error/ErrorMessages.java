package dev.countersign.app.error;

import dev.countersign.logging.ApplicationLog;
import dev.countersign.model.ModelException;
import dev.countersign.policy.PolicyException;
import dev.countersign.store.StoreException;
import dev.countersign.workspace.file.DamagedFileException;
import dev.countersign.workspace.publish.PublishConflictException;

/** Converts exceptions to messages for the user. */
public final class ErrorMessages {
  private ErrorMessages() {}

  /** Returns true if {@code failure} was caused by the user's input or rule files. */
  public static boolean isUsageError(Throwable failure) {
    return failure instanceof PolicyException || failure instanceof UsageException;
  }

  public static boolean isStoreFailure(Throwable failure) {
    return failure instanceof StoreException;
  }

  /**
   * Returns the message of an expected {@code failure}. Any other is logged, and the result names
   * the log.
   */
  public static String describeFailure(Throwable failure) {
    boolean isExpected =
        isUsageError(failure)
            || failure instanceof StoreException
            || failure instanceof PublishConflictException
            || failure instanceof DamagedFileException
            || failure instanceof ModelException;
    return isExpected
        ? String.valueOf(failure.getMessage())
        : ApplicationLog.reportFailure(failure);
  }
}
