/** The command palette and the shortcut list. */
@NullMarked
package dev.countersign.ui.palette;

import org.jspecify.annotations.NullMarked;
