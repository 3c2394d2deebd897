/** The Work screen: task tabs, timeline and message input. */
@NullMarked
package dev.countersign.ui.work;

import org.jspecify.annotations.NullMarked;
