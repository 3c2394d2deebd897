/**
 * Parses rule files and evaluates effects against them as a pure function. May import {@code
 * action}.
 */
@NullMarked
package dev.countersign.policy;

import org.jspecify.annotations.NullMarked;
