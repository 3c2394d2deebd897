/**
 * Wires the layers together by constructors, and offers the services that the window and the
 * terminal call.
 */
@NullMarked
package dev.countersign.app;

import org.jspecify.annotations.NullMarked;
