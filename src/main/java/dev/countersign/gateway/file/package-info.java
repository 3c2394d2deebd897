/** Tools that read, search and edit files on the stage. */
@NullMarked
package dev.countersign.gateway.file;

import org.jspecify.annotations.NullMarked;
