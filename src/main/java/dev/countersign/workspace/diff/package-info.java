/** Differences between two versions of a file, as counts, a patch or aligned rows. */
@NullMarked
package dev.countersign.workspace.diff;

import org.jspecify.annotations.NullMarked;
