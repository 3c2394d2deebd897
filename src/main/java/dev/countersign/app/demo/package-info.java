/** A sample project and a scripted model. Everything else in the demo is the real product. */
@NullMarked
package dev.countersign.app.demo;

import org.jspecify.annotations.NullMarked;
