package dev.countersign.action;

/**
 * Appends to the history. A failure throws, so that nothing runs unrecorded. An {@link ActionEvent}
 * is stored with the calling thread's current {@link ActionId}.
 */
public interface HistoryWriter {
  /** Stores {@code event} so that it survives a process crash. */
  void record(HistoryEvent event);

  /** Stores {@code event} so that it and all earlier entries also survive a power failure. */
  void recordDurably(HistoryEvent event);
}
