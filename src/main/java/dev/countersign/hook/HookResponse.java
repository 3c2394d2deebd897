package dev.countersign.hook;

/** A hook response, independent of any agent's format. */
public record HookResponse(Kind kind, String reason) {
  /** The decision on the tool call. */
  public enum Kind {
    /** The call has no effects; the agent's own permission flow applies. */
    PASS,
    ALLOW,
    /** The agent must prompt the developer. */
    ASK,
    DENY,
    /** A denial that also ends the agent's turn. */
    HALT
  }

  public static HookResponse createDenial(String reason) {
    return new HookResponse(Kind.DENY, reason);
  }

  /** Creates the denial for a request that was not decided within {@code timeoutSeconds}. */
  public static HookResponse createTimeoutDenial(long timeoutSeconds) {
    return createDenial(
        "There was no answer in "
            + timeoutSeconds
            + " s, so the call is refused. Ask the developer to look at the console.");
  }
}
