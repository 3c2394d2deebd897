/** Installs hooks and routes their requests to a workspace. */
@NullMarked
package dev.countersign.app.hook;

import org.jspecify.annotations.NullMarked;
