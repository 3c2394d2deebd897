/** What follows a publish: status, commit and patch export. */
@NullMarked
package dev.countersign.app.publish;

import org.jspecify.annotations.NullMarked;
