/** The cost of model calls. */
@NullMarked
package dev.countersign.store.spend;

import org.jspecify.annotations.NullMarked;
