/**
 * The authorization pipeline: evaluates the policy, records the decision, and shows a card when the
 * policy asks.
 */
@NullMarked
package dev.countersign.approval;

import org.jspecify.annotations.NullMarked;
