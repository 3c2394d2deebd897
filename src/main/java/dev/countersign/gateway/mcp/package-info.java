/** The client for MCP servers, whose tools the gateway offers and decides. */
@NullMarked
package dev.countersign.gateway.mcp;

import org.jspecify.annotations.NullMarked;
