/** Training runs for the JVM's ahead-of-time cache. No other package imports this one. */
@NullMarked
package dev.countersign.aot;

import org.jspecify.annotations.NullMarked;
