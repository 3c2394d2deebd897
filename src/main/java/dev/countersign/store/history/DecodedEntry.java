package dev.countersign.store.history;

import dev.countersign.action.ActionId;
import dev.countersign.action.HistoryEvent;
import java.util.Optional;

/**
 * A stored entry with its typed event.
 *
 * @param actionId empty if the event belongs to no action
 */
public record DecodedEntry(HistoryEntry entry, HistoryEvent event, Optional<ActionId> actionId) {
  public static DecodedEntry from(HistoryEntry entry) {
    return HistoryCodec.decode(entry);
  }
}
