/**
 * Derives the effects of a proposal without side effects, using the tables {@code paths.txt} and
 * {@code programs.txt}.
 */
@NullMarked
package dev.countersign.analysis;

import org.jspecify.annotations.NullMarked;
