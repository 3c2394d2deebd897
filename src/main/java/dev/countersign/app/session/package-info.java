/** Agent sessions and the configuration of their models and agents. */
@NullMarked
package dev.countersign.app.session;

import org.jspecify.annotations.NullMarked;
