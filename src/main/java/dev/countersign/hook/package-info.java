/**
 * Answers the pre-tool hooks of agents that run outside any stage or sandbox. It maps their tool
 * calls to effects for the authorization pipeline and executes nothing. Those agents proceed when a
 * hook fails, so every failure must produce an explicit denial.
 */
@NullMarked
package dev.countersign.hook;

import org.jspecify.annotations.NullMarked;
