/** The command line. It parses, calls {@code app} and prints; it has no rules of its own. */
@NullMarked
package dev.countersign.cli;

import org.jspecify.annotations.NullMarked;
