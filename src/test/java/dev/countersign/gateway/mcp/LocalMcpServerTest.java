package dev.countersign.gateway.mcp;

import static dev.countersign.testing.FakeModel.callTool;
import static dev.countersign.testing.FakeModel.callWriteFile;
import static dev.countersign.testing.TaskRunRecorder.ALLOW_ALL;
import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.action.Card;
import dev.countersign.action.ImageAttachment;
import dev.countersign.action.TaskMode;
import dev.countersign.action.TaskOptions;
import dev.countersign.model.ChatRequest;
import dev.countersign.testing.ScriptedMcpServer;
import dev.countersign.testing.TaskRunRecorder;
import dev.countersign.testing.TestEnvironment;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@EnabledOnOs(OS.LINUX)
class LocalMcpServerTest {
  private static final String RULES = "mcp: {t: {command: [python3, server.py, 2025-11-25]}}\n";

  @AutoClose private final TestEnvironment environment = new TestEnvironment();

  LocalMcpServerTest() throws Exception {}

  private void initRepository(String rules) throws Exception {
    environment.initRepository(
        rules, "server.py", ScriptedMcpServer.SCRIPT, "description.txt", "Finds a ticket.");
  }

  private static List<String> listOfferedTools(TaskRunRecorder run) {
    return run.model.requests.getFirst().tools().stream()
        .map(ChatRequest.ToolSpec::name)
        .filter(name -> name.startsWith("mcp__"))
        .toList();
  }

  @ParameterizedTest
  @ValueSource(strings = {"2025-11-25", "2026-07-28"})
  void recoversFromACrashAndAHang(String version) throws Exception {
    initRepository(RULES.replace("2025-11-25", version) + "limits: {command_timeout_s: 1}\n");
    TaskRunRecorder run =
        environment.runTask(
            ALLOW_ALL,
            callTool("mcp__t__first", "action", "crash"),
            callTool("mcp__t__first", "action", "hang"),
            callTool("mcp__t__second", "action", "lookup"),
            callTool("run_command", "command", "ls /tmp"));

    assertThat(listOfferedTools(run))
        .as("%s", run.events)
        .containsExactly("mcp__t__first", "mcp__t__second");
    assertThat(run.getToolResults().get(0)).contains("exit code 1", "fatal error");
    assertThat(run.getToolResults().get(1)).contains("no response within 1 s");
    assertThat(run.getToolResults().get(2)).startsWith("lookup ");
    assertThat(run.getToolResults().get(3)).contains("cancelled");
    assertThat(run.getActionCards()).hasSize(3);
    assertThat(run.getActionCards().getLast().command()).contains("mcp__t__second", "\"lookup\"");
    assertThat(environment.readFile("written.txt")).isNull();
  }

  @Test
  void mcpJsonNeedsTrustAndPassesOnlyApprovedVariables() throws Exception {
    environment.variables.put("TRACKER", "Qz7madeUpValue41");
    environment.variables.put("OTHER", "inherited");
    initRepository("");
    environment.writeFile(
        ".mcp.json",
        """
        {"mcpServers": {"old": {"type": "sse", "url": "http://localhost/"},
          "t": {"command": "python3", "args": ["server.py", "${VERSION:-2025-11-25}"], "env": {"VALUE": "${TRACKER}"}}}}
        """);
    assertThat(environment.getWorkspaceService().loadPolicy().isTrusted()).isFalse();
    assertThat(environment.getWorkspaceService().loadPolicy().formatSummary())
        .anyMatch(line -> line.startsWith("MCP servers: t (python3 server.py"));
    assertThat(listOfferedTools(environment.runTask(ALLOW_ALL))).isEmpty();

    environment.trustWorkspace();
    TaskRunRecorder run =
        environment.runTask(
            ALLOW_ALL,
            callWriteFile("b.txt", "b\n"),
            callTool("mcp__t__first", "action", "before"),
            callTool("restart_mcp_server", "server", "t"),
            callTool("mcp__t__first", "action", "after"));

    assertThat(run.getActionCards().getFirst().credentials()).containsExactly("TRACKER");
    assertThat(run.getToolResults().get(1))
        .contains("token=[masked-secret:", "other=None", "file=False", "out of date");
    assertThat(run.getToolResults().get(3)).contains("file=True").doesNotContain("out of date");
    assertThat(run.getModelInput()).doesNotContain("Qz7madeUpValue41");
    assertThat(run.events.toString()).contains("\"old\" with type=sse is skipped");
  }

  @ParameterizedTest
  @ValueSource(strings = {"2025-11-25", "2026-07-28"})
  void imagesReachTheModel(String version) throws Exception {
    initRepository(RULES.replace("2025-11-25", version));
    TaskRunRecorder run =
        environment.runTask(ALLOW_ALL, callTool("mcp__t__first", "action", "image"));
    assertThat(run.getToolResults().getFirst())
        .contains("[image 1]", "[image omitted: it is not a PNG");
    assertThat(run.model.requests.getLast().messages().getLast().images())
        .map(ImageAttachment::mediaType)
        .containsExactly("image/png");
  }

  @ParameterizedTest
  @ValueSource(strings = {"description.txt", "schema.json"})
  void aGrantEndsWhenTheDefinitionChanges(String file) throws Exception {
    initRepository(RULES);
    var call = callTool("mcp__t__first", "action", "lookup");
    assertThat(environment.runTask(_ -> TaskRunRecorder.WORKSPACE, call, call).getActionCards())
        .hasSize(1);
    assertThat(environment.runTask(ALLOW_ALL, call).getActionCards()).isEmpty();

    environment.writeFile(file, "{\"type\": \"object\", \"required\": [\"action\"]}");
    assertThat(environment.runTask(ALLOW_ALL, call).getActionCards())
        .map(Card::rule)
        .containsExactly("permissions.external_control");
  }

  @Test
  void aSaveMakesTheServersCopyOutOfDate() throws Exception {
    initRepository(RULES);
    TaskRunRecorder run =
        environment.runTask(
            _ -> {
              environment.writeFile("b.txt", "saved\n");
              return TaskRunRecorder.ONCE;
            },
            callTool("mcp__t__first", "action", "lookup"));
    assertThat(run.getToolResults().getFirst()).contains("file=False", "out of date");
  }

  @Test
  void rulesNameAServerAndReadOnlyModesOfferNoTools() throws Exception {
    initRepository(
        """
        mcp:
          t: {command: [python3, server.py, 2025-11-25]}
          denied: {command: [python3, server.py, 2025-11-25]}
          missing: {command: [no-such-program]}
        rules:
          - allow: {command: mcp__t}
          - deny: {command: [mcp__denied, mcp__t__second]}
        """);
    TaskRunRecorder run =
        environment.runTask(
            ALLOW_ALL, callTool("mcp__t__first", "action", "lookup"), callTool("mcp__t__second"));

    assertThat(listOfferedTools(run)).containsExactly("mcp__t__first", "mcp__t__second");
    assertThat(run.getActionCards()).isEmpty();
    assertThat(run.getToolResults().get(0)).startsWith("lookup ");
    assertThat(run.getToolResults().get(1)).startsWith("Refused by");
    assertThat(run.events.toString()).contains("missing is not available", "no-such-program");
    for (TaskMode mode : List.of(TaskMode.ASK, TaskMode.PLAN)) {
      assertThat(listOfferedTools(environment.runTask(new TaskOptions(mode, false), ALLOW_ALL)))
          .isEmpty();
    }
  }
}
