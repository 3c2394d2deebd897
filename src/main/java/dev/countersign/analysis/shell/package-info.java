/**
 * Parses a bash command line into simple commands and redirections. {@code ScriptParser} builds the
 * syntax tree and {@code SyntaxTreeWalker} analyzes it, with no knowledge of programs other than
 * {@code cd}. A line whose behavior depends on the bash version or on run-time state is unreadable.
 */
@NullMarked
package dev.countersign.analysis.shell;

import org.jspecify.annotations.NullMarked;
