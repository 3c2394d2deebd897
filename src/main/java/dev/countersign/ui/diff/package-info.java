/** The virtualized diff view of one file: side by side or unified, with highlighting and search. */
@NullMarked
package dev.countersign.ui.diff;

import org.jspecify.annotations.NullMarked;
