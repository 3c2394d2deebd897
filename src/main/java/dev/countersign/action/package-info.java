/**
 * The value types that all layers share, and the interfaces through which lower layers call higher
 * ones.
 */
@NullMarked
package dev.countersign.action;

import org.jspecify.annotations.NullMarked;
