/**
 * The Linux backend. A process sees the workspace through the stage, system programs, toolchains
 * and private caches. It has no access to the home directory or the host environment, and reaches
 * the network only through the proxy.
 */
@NullMarked
package dev.countersign.sandbox.bubblewrap;

import org.jspecify.annotations.NullMarked;
