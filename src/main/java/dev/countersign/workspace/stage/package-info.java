/** The copy-on-write view that an agent works on. It writes only in the data directory. */
@NullMarked
package dev.countersign.workspace.stage;

import org.jspecify.annotations.NullMarked;
