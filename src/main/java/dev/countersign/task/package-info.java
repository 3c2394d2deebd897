/**
 * One lifecycle for any driver: work on the stage, the required check, the review, the publish. May
 * import every layer below it but {@code model}.
 */
@NullMarked
package dev.countersign.task;

import org.jspecify.annotations.NullMarked;
