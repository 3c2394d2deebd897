/** The built-in tool loop, with context window management and budget enforcement. */
@NullMarked
package dev.countersign.agent.loop;

import org.jspecify.annotations.NullMarked;
