/** Approved commands that run on the host, outside the sandbox. */
@NullMarked
package dev.countersign.gateway.host;

import org.jspecify.annotations.NullMarked;
