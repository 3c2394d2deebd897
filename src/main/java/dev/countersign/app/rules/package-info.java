/** Loads, edits and dry-runs the rule files of a workspace. */
@NullMarked
package dev.countersign.app.rules;

import org.jspecify.annotations.NullMarked;
