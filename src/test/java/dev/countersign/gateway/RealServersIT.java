package dev.countersign.gateway;

import static dev.countersign.testing.FakeModel.callRunCommand;
import static dev.countersign.testing.FakeModel.callTool;
import static dev.countersign.testing.TaskRunRecorder.ALLOW_ALL;
import static dev.countersign.testing.TaskRunRecorder.PUBLISH_ONLY;
import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.action.Card;
import dev.countersign.action.TaskOutcome;
import dev.countersign.platform.HostEnvironment;
import dev.countersign.testing.TaskRunRecorder;
import dev.countersign.testing.TestEnvironment;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/**
 * Runs real MCP servers and Vite against a scripted model. The property {@code servers} is their
 * npm installation directory, whose {@code node_modules} is copied into the workspace.
 */
class RealServersIT {
  @AutoClose private final TestEnvironment environment = new TestEnvironment();

  RealServersIT() throws Exception {
    Path node =
        new HostEnvironment(environment.homeDirectory, environment.dataDirectory, System.getenv())
            .findProgram("node", environment.workspaceRoot)
            .orElseThrow();
    environment.variables.merge(
        "PATH", node.getParent().toString(), (system, own) -> own + ":" + system);
    environment.variables.put("UNRELATED", "canary");
    environment.initRepository(
        """
        mcp:
          everything: {command: [node_modules/.bin/mcp-server-everything]}
          files: {command: [node_modules/.bin/mcp-server-filesystem, .]}
        """,
        ".gitignore",
        "node_modules/\n",
        "package.json",
        "{\"type\": \"module\", \"scripts\": {\"dev\": \"vite\"}}\n",
        "index.html",
        "<h1>first version</h1>\n");
    Path modules = Path.of(System.getProperty("servers", ""), "node_modules");
    assertThat(
            new ProcessBuilder("cp", "-a", modules.toString(), environment.workspaceRoot.toString())
                .start()
                .waitFor())
        .as("exit code of copying %s", modules)
        .isZero();
  }

  @Test
  void mcpServersRunInTheSandbox() throws Exception {
    TaskRunRecorder run =
        environment.runTask(
            ALLOW_ALL,
            callTool("mcp__everything__echo", "message", "hello"),
            callTool("mcp__everything__get-env"),
            callTool("mcp__files__read_text_file", "path", "index.html"),
            callTool("mcp__files__write_file", "path", "new.txt", "content", "text"),
            callTool("mcp__everything__get-tiny-image"));

    List<String> results = run.getToolResults();
    assertThat(results.get(0)).as("%s", run.events).contains("Echo: hello");
    assertThat(results.get(1)).contains("PATH").doesNotContain("canary");
    assertThat(results.get(2)).contains("first version");
    assertThat(results.get(3)).contains("Successfully wrote");
    assertThat(run.model.requests.getLast().messages().getLast().images()).hasSize(1);
    assertThat(run.getActionCards())
        .hasSize(5)
        .map(Card::rule)
        .containsOnly("permissions.external_control");
    assertThat(run.getOutcome()).isEqualTo(TaskOutcome.UNCHANGED);
    assertThat(environment.readFile("new.txt")).isNull();
  }

  @Test
  void viteServesTheStageInTheBackground() throws Exception {
    TaskRunRecorder run =
        environment.runTask(
            PUBLISH_ONLY,
            callRunCommand("sed -i s/first/staged/ index.html"),
            callTool("run_command", "command", "npm run dev", "background", "true"),
            callRunCommand("curl -s --retry 30 --retry-connrefused --retry-delay 1 localhost:5173"),
            callTool("read_output", "id", "bg1"),
            callTool("stop_command", "id", "bg1"),
            callRunCommand(
                "node -e \"net.connect(5173, 'localhost').on('error', e => console.log(e.code))\""));

    List<String> results = run.getToolResults();
    assertThat(results.get(2)).as("%s", results).contains("staged version", "/@vite/client");
    assertThat(results.get(1) + results.get(3)).contains("VITE", "localhost:5173");
    assertThat(results.get(4)).contains("[bg1: stopped]");
    assertThat(results.get(5)).contains("ECONNREFUSED");
    assertThat(run.getActionCards()).isEmpty();
    assertThat(run.getPublishCard().paths()).containsExactly("index.html");
  }
}
