/** Tools that run commands in the sandbox or fetch a URL. */
@NullMarked
package dev.countersign.gateway.command;

import org.jspecify.annotations.NullMarked;
