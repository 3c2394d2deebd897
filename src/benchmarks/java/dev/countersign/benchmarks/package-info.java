/**
 * Measures the product as a black box against baselines. Only {@code ./benchmark} builds this
 * package, and it connects only to its own loopback servers.
 */
@NullMarked
package dev.countersign.benchmarks;

import org.jspecify.annotations.NullMarked;
