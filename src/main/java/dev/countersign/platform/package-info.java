/** The host: its environment, the data directory, toolchains and operating-system differences. */
@NullMarked
package dev.countersign.platform;

import org.jspecify.annotations.NullMarked;
