/** The SLF4J backend: a rotating log in the data directory, with secrets redacted. */
@NullMarked
package dev.countersign.logging;

import org.jspecify.annotations.NullMarked;
