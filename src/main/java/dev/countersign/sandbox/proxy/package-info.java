/**
 * The network proxy of the sandbox. Each connection blocks until the authorizer of the process that
 * opened it has decided.
 */
@NullMarked
package dev.countersign.sandbox.proxy;

import org.jspecify.annotations.NullMarked;
