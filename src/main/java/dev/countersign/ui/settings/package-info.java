/** The Settings screen, and the settings that apply to the whole window. */
@NullMarked
package dev.countersign.ui.settings;

import org.jspecify.annotations.NullMarked;
