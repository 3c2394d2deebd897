/** Selectable rich text: Markdown, highlighted code and terminal output. */
@NullMarked
package dev.countersign.ui.text;

import org.jspecify.annotations.NullMarked;
