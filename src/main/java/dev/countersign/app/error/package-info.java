/** Usage errors, and the conversion of exceptions to messages for the user. */
@NullMarked
package dev.countersign.app.error;

import org.jspecify.annotations.NullMarked;
