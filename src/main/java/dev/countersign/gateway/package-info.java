/**
 * The single entry point for a task's actions: authorization, execution, observation of writes, and
 * recording.
 */
@NullMarked
package dev.countersign.gateway;

import org.jspecify.annotations.NullMarked;
