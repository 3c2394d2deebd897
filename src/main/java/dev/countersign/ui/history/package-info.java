/** The history screen. */
@NullMarked
package dev.countersign.ui.history;

import org.jspecify.annotations.NullMarked;
