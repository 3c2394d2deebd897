package dev.countersign.hook;

import dev.countersign.action.Json;
import dev.countersign.action.TextSanitizer;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/** The agents whose hooks are supported. Each has its own response format. */
public enum HookAgentType {
  CLAUDE("claude", "Claude Code", "PreToolUse", 600),
  CODEX("codex", "Codex", "PreToolUse", 600),
  GEMINI("gemini", "Gemini CLI", "BeforeTool", 60);

  /** Time reserved for JVM startup and for delivering the response. */
  private static final int MARGIN_SECONDS = 15;

  private final String key;
  private final String title;
  private final String eventName;
  private final int defaultTimeoutSeconds;

  HookAgentType(String key, String title, String eventName, int defaultTimeoutSeconds) {
    this.key = key;
    this.title = title;
    this.eventName = eventName;
    this.defaultTimeoutSeconds = defaultTimeoutSeconds;
  }

  /**
   * Returns the agent with {@code key}, or null. Avoids streams and lambdas, whose bootstrap would
   * dominate hook latency.
   */
  public static @Nullable HookAgentType findByKey(String key) {
    for (HookAgentType agent : values()) {
      if (agent.key.equals(key)) {
        return agent;
      }
    }
    return null;
  }

  /** Returns the agent's name on the command line and in rules. */
  public String getKey() {
    return key;
  }

  public String getTitle() {
    return title;
  }

  String getEventName() {
    return eventName;
  }

  /**
   * Returns the seconds after which a call is refused. It is shorter than the agent's timeout,
   * which would let the call proceed.
   */
  public int getDefaultDeadlineSeconds() {
    return computeDeadlineSeconds(defaultTimeoutSeconds);
  }

  static int computeDeadlineSeconds(int timeoutSeconds) {
    return timeoutSeconds - MARGIN_SECONDS;
  }

  /** Returns false for Codex, which treats "ask" as a hook failure and runs the tool. */
  boolean canAsk() {
    return this != CODEX;
  }

  /** Serializes {@code response} in this agent's JSON format. */
  public String formatResponse(HookResponse response) {
    // Codex also treats a plain "allow" as a hook failure.
    if (response.kind() == HookResponse.Kind.PASS
        || (this == CODEX && response.kind() == HookResponse.Kind.ALLOW)) {
      return "{}";
    }
    String decision =
        switch (response.kind()) {
          case ALLOW -> "allow";
          case ASK -> canAsk() ? "ask" : "deny";
          default -> "deny";
        };
    String reason = "Countersign: " + TextSanitizer.sanitizeText(response.reason());
    ObjectNode json = Json.createObject();
    if (this == GEMINI) {
      json.put("decision", decision).put("reason", reason);
      if (response.kind() == HookResponse.Kind.ASK) {
        // Gemini's prompt displays only this field.
        json.put("systemMessage", reason);
      }
    } else {
      json.putObject("hookSpecificOutput")
          .put("hookEventName", eventName)
          .put("permissionDecision", decision)
          .put("permissionDecisionReason", reason);
    }
    if (response.kind() == HookResponse.Kind.HALT && this != CODEX) {
      json.put("continue", false).put("stopReason", reason);
    }
    return json.toString();
  }
}
