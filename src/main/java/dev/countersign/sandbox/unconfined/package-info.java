/**
 * The backend for hosts without a sandbox. A process starts in a copy of the stage and is not
 * isolated.
 */
@NullMarked
package dev.countersign.sandbox.unconfined;

import org.jspecify.annotations.NullMarked;
