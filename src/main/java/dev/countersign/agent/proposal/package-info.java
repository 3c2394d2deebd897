/** The prompts and reply formats of proposal mode, in which a model edits files without tools. */
@NullMarked
package dev.countersign.agent.proposal;

import org.jspecify.annotations.NullMarked;
