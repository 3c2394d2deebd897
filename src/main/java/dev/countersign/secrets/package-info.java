/** Redacts secret values from text that is sent to a model, the history or a log. */
@NullMarked
package dev.countersign.secrets;

import org.jspecify.annotations.NullMarked;
