/** Drives another agent over the Agent Client Protocol, version 1. The gateway runs its process. */
@NullMarked
package dev.countersign.agent.acp;

import org.jspecify.annotations.NullMarked;
