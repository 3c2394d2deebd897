/** The interfaces and context that all tools share. */
@NullMarked
package dev.countersign.gateway.tool;

import org.jspecify.annotations.NullMarked;
