/**
 * Read-only access to the real workspace: files, git state and ignore rules. Only {@code publish}
 * writes to it.
 */
@NullMarked
package dev.countersign.workspace;

import org.jspecify.annotations.NullMarked;
