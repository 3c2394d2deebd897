/** Streaming clients for model servers, independent of tasks, rules and every other layer. */
@NullMarked
package dev.countersign.model;

import org.jspecify.annotations.NullMarked;
