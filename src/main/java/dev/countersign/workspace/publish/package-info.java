/** The only code that writes to the real workspace: under a lock and a journal, all or nothing. */
@NullMarked
package dev.countersign.workspace.publish;

import org.jspecify.annotations.NullMarked;
