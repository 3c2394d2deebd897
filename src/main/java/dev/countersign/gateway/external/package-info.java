/** Runs an external agent in the sandbox and authorizes its writes. */
@NullMarked
package dev.countersign.gateway.external;

import org.jspecify.annotations.NullMarked;
