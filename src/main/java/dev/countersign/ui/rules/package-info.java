/** The Rules screen: displays, dry-runs and edits the policy. */
@NullMarked
package dev.countersign.ui.rules;

import org.jspecify.annotations.NullMarked;
