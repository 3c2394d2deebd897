package dev.countersign.app;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.action.Json;
import dev.countersign.testing.TestEnvironment;
import dev.countersign.workspace.file.FileTrees;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Builds hook payloads in the real agents' formats, and parses the responses. */
final class HookCalls {
  /** A response as the agent interprets it. */
  record Reply(String decision, String reason) {
    static Reply of(String agent, String text) throws IOException {
      JsonNode reply = Json.MAPPER.readTree(text);
      assertThat(reply.isObject()).as(text).isTrue();
      if (reply.isEmpty()) {
        return new Reply("pass", "");
      }
      JsonNode hookOutput = reply.path("hookSpecificOutput");
      boolean isGemini = agent.equals("gemini");
      assertThat(hookOutput.path("hookEventName").asString(""))
          .isEqualTo(isGemini ? "" : "PreToolUse");
      String decision =
          (isGemini ? reply.path("decision") : hookOutput.path("permissionDecision")).asString("");
      if (agent.equals("codex")) {
        // Codex treats any other decision as a hook failure and runs the tool.
        assertThat(decision).isEqualTo("deny");
        assertThat(reply.size()).isOne();
      }
      return new Reply(
          decision.equals("deny") && !reply.path("continue").asBoolean(true) ? "halt" : decision,
          (isGemini ? reply.path("reason") : hookOutput.path("permissionDecisionReason"))
              .asString(""));
    }
  }

  private HookCalls() {}

  static String createPayload(String agent, Path directory, String tool, String input)
      throws IOException {
    ObjectNode call =
        Json.createObject()
            .put("session_id", "3d2fdc26-73a5-41d7-9261-c11c08863555")
            .put("transcript_path", "/nowhere/session.jsonl")
            .put("cwd", directory.toString())
            .put("hook_event_name", agent.equals("gemini") ? "BeforeTool" : "PreToolUse")
            .put("tool_name", tool)
            .set("tool_input", Json.MAPPER.readTree(input));
    return (switch (agent) {
          case "claude" -> call.put("permission_mode", "default").put("tool_use_id", "toolu_1");
          case "codex" ->
              call.put("turn_id", "01a2d609").put("model", "m").put("tool_use_id", "call_1");
          default -> call.put("timestamp", "2027-01-02T10:53:55.827Z");
        })
        .toString();
  }

  static String createShellPayload(String agent, Path directory, String command)
      throws IOException {
    return createPayload(
        agent,
        directory,
        agent.equals("gemini") ? "run_shell_command" : "Bash",
        Json.createObject().put("command", command).toString());
  }

  /**
   * Puts a fake claude that prints {@code version} first on PATH. Call it before the application is
   * opened.
   */
  static void installClaude(TestEnvironment environment, String version) throws IOException {
    FileTrees.setMode(
        environment.writeFile("../bin/claude", "#!/bin/sh\necho '" + version + " (Claude Code)'\n"),
        0755);
    environment.variables.put("PATH", environment.tempDirectory + "/bin:/usr/bin:/bin");
  }

  /** Runs the hook client in this process. */
  static Reply invokeHook(
      TestEnvironment environment, String agent, String payload, String... options)
      throws Exception {
    String[] arguments =
        Stream.concat(Stream.of("hook", agent), Stream.of(options)).toArray(String[]::new);
    return Reply.of(
        agent,
        new String(
            HookClient.handleInvocation(
                arguments,
                new ByteArrayInputStream(payload.getBytes(UTF_8)),
                environment.variables),
            UTF_8));
  }
}
