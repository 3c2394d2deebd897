/** The entry point, which joins the command line to the window. */
@NullMarked
package dev.countersign;

import org.jspecify.annotations.NullMarked;
