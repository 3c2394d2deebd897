/** The hash-chained record of every proposal, decision, answer and result. */
@NullMarked
package dev.countersign.store.history;

import org.jspecify.annotations.NullMarked;
