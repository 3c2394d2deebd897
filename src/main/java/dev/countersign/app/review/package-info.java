/** The state of an unfinished review: viewed marks, the last reviewed versions, and file risks. */
@NullMarked
package dev.countersign.app.review;

import org.jspecify.annotations.NullMarked;
