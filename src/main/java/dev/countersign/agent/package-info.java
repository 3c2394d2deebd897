/** The drivers that propose actions. May import every layer below it. */
@NullMarked
package dev.countersign.agent;

import org.jspecify.annotations.NullMarked;
