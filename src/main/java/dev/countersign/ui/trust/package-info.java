/** The trust dialog, and the screen that lists and revokes trust and grants. */
@NullMarked
package dev.countersign.ui.trust;

import org.jspecify.annotations.NullMarked;
