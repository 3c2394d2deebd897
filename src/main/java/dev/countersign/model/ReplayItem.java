package dev.countersign.model;

import tools.jackson.databind.JsonNode;

/**
 * Part of an assistant message in the server's own format, which later requests send back
 * unchanged. A client ignores the items of other protocols.
 *
 * @param value the block or item as received; never mutated
 * @param prefixDigest the digest of the request that produced the item, or empty if not recorded
 */
public record ReplayItem(Protocol protocol, Kind kind, JsonNode value, String prefixDigest) {
  /** Determines which edits of the conversation an item survives. */
  public enum Kind {
    /** Duplicates the message's text or one of its calls, and preserves their order. */
    CONTENT,
    /** Reasoning or a signature that stays valid when earlier messages change. */
    REASONING,
    /** Reasoning whose signature covers the system prompt, the tools and all earlier messages. */
    PREFIX_BOUND_REASONING
  }

  public ReplayItem(Protocol protocol, Kind kind, JsonNode value) {
    this(protocol, kind, value, "");
  }
}
