/** A linear-time filter in front of {@link java.util.regex.Pattern}. */
@NullMarked
package dev.countersign.workspace.regex;

import org.jspecify.annotations.NullMarked;
