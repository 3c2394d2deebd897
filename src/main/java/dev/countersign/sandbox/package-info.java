/**
 * The {@link dev.countersign.sandbox.SandboxBackend} interface, and the process supervision that
 * its implementations share.
 */
@NullMarked
package dev.countersign.sandbox;

import org.jspecify.annotations.NullMarked;
