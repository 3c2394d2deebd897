/** Persistent state, in one SQLite file that several processes share. */
@NullMarked
package dev.countersign.store;

import org.jspecify.annotations.NullMarked;
