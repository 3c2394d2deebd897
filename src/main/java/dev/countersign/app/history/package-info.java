/** Presents the history: entry details, task timelines, exports and the evidence report. */
@NullMarked
package dev.countersign.app.history;

import org.jspecify.annotations.NullMarked;
