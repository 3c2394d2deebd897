/** Dialogs that select a model or agent and set its price. */
@NullMarked
package dev.countersign.ui.picker;

import org.jspecify.annotations.NullMarked;
