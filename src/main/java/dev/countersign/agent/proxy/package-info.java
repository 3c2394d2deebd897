/** The model proxy, which holds an external agent's API key and meters its requests. */
@NullMarked
package dev.countersign.agent.proxy;

import org.jspecify.annotations.NullMarked;
