/** Read-only access to git repositories. */
@NullMarked
package dev.countersign.workspace.git;

import org.jspecify.annotations.NullMarked;
