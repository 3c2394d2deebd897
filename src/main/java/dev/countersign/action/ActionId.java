package dev.countersign.action;

import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Correlates the history entries of one action: its proposal, decisions, cards, answers and result.
 * It is unique across processes, and propagates through the thread like a tracing context:
 *
 * {@snippet :
 * try (var _ = ActionId.create().openScope()) {
 *   historyWriter.record(proposed);
 * }
 * }
 */
public record ActionId(String value) {
  private static final ThreadLocal<@Nullable ActionId> CURRENT = new ThreadLocal<>();

  /** Restores the thread's previous action id when closed. */
  public interface Scope extends AutoCloseable {
    @Override
    void close();
  }

  public static ActionId create() {
    return new ActionId(UUID.randomUUID().toString());
  }

  /** Returns the id of the calling thread's innermost open scope. */
  public static Optional<ActionId> findCurrent() {
    return Optional.ofNullable(CURRENT.get());
  }

  /** Makes this id current on the calling thread. Scopes can be nested and reopened. */
  public Scope openScope() {
    ActionId previous = CURRENT.get();
    CURRENT.set(this);
    return () -> CURRENT.set(previous);
  }
}
