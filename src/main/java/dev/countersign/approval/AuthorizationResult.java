package dev.countersign.approval;

import dev.countersign.action.Decision;
import dev.countersign.action.Effect;
import dev.countersign.action.TaskHaltedException;
import dev.countersign.action.TaskOutcome;
import java.util.List;

/** The outcome of an {@link AuthorizationRequest}, after any card has been answered. */
public sealed interface AuthorizationResult {
  /** The effects may be applied. */
  record Allowed(Decision decision) implements AuthorizationResult {
    /** The result when no effect needs a new policy decision. */
    public static final Allowed WITHOUT_DECISION = new Allowed(new Decision(List.of()));
  }

  /**
   * The effects must not be applied.
   *
   * @param reason the message for the agent
   */
  record Refused(Decision decision, String reason) implements AuthorizationResult {
    /** Creates a refusal that comes from validation and not from a policy decision. */
    public Refused(String reason) {
      this(new Decision(List.of()), reason);
    }
  }

  Decision decision();

  default boolean isAllowed() {
    return this instanceof Allowed;
  }

  /** Ends the task with {@code outcome} if the request was refused. */
  default void requireAllowed(TaskOutcome outcome) {
    if (this instanceof Refused refused) {
      throw new TaskHaltedException(outcome, refused.reason());
    }
  }

  /** Returns whether a card asked about the same access to the same path as {@code file}. */
  default boolean coversEffect(Effect.FileEffect file) {
    return decision().listPendingApprovals().stream()
        .anyMatch(ask ->
            ask.effect() instanceof Effect.FileEffect asked
                && asked.access() == file.access()
                && asked.path().equals(file.path())
                && file.flags().containsAll(asked.flags()));
  }
}
