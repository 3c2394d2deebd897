package dev.countersign.store;

import org.jspecify.annotations.Nullable;

/** The database could not be read or written. The pending action must not run. */
public final class StoreException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  public StoreException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
