/** The review of staged files, with publish, discard, merge, undo and commit. */
@NullMarked
package dev.countersign.ui.review;

import org.jspecify.annotations.NullMarked;
