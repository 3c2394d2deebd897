/** Trusted workspaces, accepted rule files and persistent grants. */
@NullMarked
package dev.countersign.store.trust;

import org.jspecify.annotations.NullMarked;
