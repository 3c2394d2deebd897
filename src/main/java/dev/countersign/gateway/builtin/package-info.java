/** The built-in tools, one class each, and their registration. */
@NullMarked
package dev.countersign.gateway.builtin;

import org.jspecify.annotations.NullMarked;
