/** Controls, dialogs and background tasks shared by all screens. */
@NullMarked
package dev.countersign.ui.kit;

import org.jspecify.annotations.NullMarked;
