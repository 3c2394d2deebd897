package dev.countersign.policy;

import dev.countersign.action.Decision;
import dev.countersign.action.Json;
import dev.countersign.app.workspace.PolicyDryRun;
import java.io.IOException;
import java.io.UncheckedIOException;

/** Evaluates actions written on one line, as a command or as {@code @tool argument}. */
public final class PolicyFixtures {
  private PolicyFixtures() {}

  public static Decision evaluateAction(PolicyDryRun dryRun, String action) {
    String[] toolAndArgument =
        action.startsWith("@")
            ? action.substring(1).split(" ", 2)
            : new String[] {"run_command", action};
    var arguments = Json.createObject();
    switch (toolAndArgument[0]) {
      case "run_command" -> arguments.put("command", toolAndArgument[1]);
      case "fetch_url" -> arguments.put("url", toolAndArgument[1]);
      case "write_file" -> arguments.put("path", toolAndArgument[1]).put("content", "x");
      default -> arguments.put("path", toolAndArgument[1]);
    }
    try {
      return dryRun.decideToolCall(toolAndArgument[0], arguments);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
