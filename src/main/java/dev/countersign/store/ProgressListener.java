package dev.countersign.store;

/** Receives the progress of a long operation, and cancels it by throwing. */
public interface ProgressListener {
  ProgressListener NONE = (_, _) -> {};

  void reportProgress(long completedCount, long totalCount);
}
