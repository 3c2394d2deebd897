/** Builds the workspace context and project rules for a model's prompt. */
@NullMarked
package dev.countersign.agent.context;

import org.jspecify.annotations.NullMarked;
