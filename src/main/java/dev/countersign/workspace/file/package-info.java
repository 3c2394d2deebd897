/** File versions, content-addressed blobs and file tree operations. */
@NullMarked
package dev.countersign.workspace.file;

import org.jspecify.annotations.NullMarked;
