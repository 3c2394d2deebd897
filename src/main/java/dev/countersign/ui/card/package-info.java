/** The queue and view of cards that await the user's answer. */
@NullMarked
package dev.countersign.ui.card;

import org.jspecify.annotations.NullMarked;
