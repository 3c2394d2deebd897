package dev.countersign.approval;

import dev.countersign.action.Effect;
import dev.countersign.action.EffectDecision;

/** An in-memory permission that expires with the {@link GrantScope} that holds it. */
public sealed interface ScopedGrant {
  /** Returns whether this grant covers the effect of {@code decision}, given its deciding rule. */
  boolean covers(EffectDecision decision);

  /** Covers effects that equal {@code effect}, whichever rule asks about them. */
  record ExactEffect(Effect effect) implements ScopedGrant {
    @Override
    public boolean covers(EffectDecision decision) {
      return effect.equals(decision.effect());
    }
  }
}
