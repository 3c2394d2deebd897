/** The developer's settings, the IDE command, and the disk usage of the data directory. */
@NullMarked
package dev.countersign.app.settings;

import org.jspecify.annotations.NullMarked;
