package dev.countersign.agent.acp;

import static dev.countersign.testing.TaskRunRecorder.ONCE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.countersign.action.Card;
import dev.countersign.action.CardAnswer;
import dev.countersign.action.TaskEvent;
import dev.countersign.action.TaskOutcome;
import dev.countersign.app.session.AgentConfig;
import dev.countersign.app.session.AgentSession;
import dev.countersign.platform.HostEnvironment;
import dev.countersign.testing.FakeModel;
import dev.countersign.testing.ScriptedMcpServer;
import dev.countersign.testing.ScriptedModelServer;
import dev.countersign.testing.ScriptedModelServer.ScriptedCall;
import dev.countersign.testing.TaskRunRecorder;
import dev.countersign.testing.TestEnvironment;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Runs the real agents against a scripted model, each with a cleared environment, a fresh home and
 * a dummy key. The property {@code agents} is their npm installation directory, and {@code agent}
 * selects a subset.
 */
@ParameterizedClass
@MethodSource("listAgentNames")
class RealAgentsIT {
  private static final String KEY = "dummy-key-0123456789";

  @AutoClose private final TestEnvironment testEnvironment = new TestEnvironment();

  /**
   * Not on 127.0.0.1, which is forwarded directly: the agent must find it through the proxy, like a
   * real host.
   */
  @AutoClose
  private final ScriptedModelServer model = new ScriptedModelServer("127.0.0.2", List.of());

  private final String agent;

  RealAgentsIT(String agent) throws IOException {
    this.agent = agent;

    Path programs = Path.of(System.getProperty("agents", ""), "node_modules/.bin").toAbsolutePath();
    Path node =
        new HostEnvironment(
                testEnvironment.homeDirectory, testEnvironment.dataDirectory, System.getenv())
            .findProgram("node", testEnvironment.workspaceRoot)
            .orElseThrow();
    testEnvironment.variables.merge(
        "PATH", programs + ":" + node.getParent(), (system, own) -> own + ":" + system);
  }

  static Stream<String> listAgentNames() {
    return AcpAgentPreset.ALL.stream()
        .map(AcpAgentPreset::name)
        .filter(name -> System.getProperty("agent", name).contains(name));
  }

  /** Configures the agent and returns the name of its API key variable. */
  private String configureCredentials() throws IOException {
    String url = model.getUrl();
    Map<String, String> environment = testEnvironment.variables;
    String variable =
        switch (agent) {
          case "claude" -> {
            environment.put("ANTHROPIC_BASE_URL", url);
            writeSettings(".claude/settings.json", "{'permissions':{'defaultMode':'acceptEdits'}}");
            yield "ANTHROPIC_API_KEY";
          }
          case "codex" -> {
            writeSettings(
                ".codex/config.toml",
                "model='m'\nmodel_provider='mock'\nchatgpt_base_url='%1$s'\n[model_providers.mock]\nname='mock'\nbase_url='%1$s/v1'\nrequires_openai_auth=true\nwire_api='responses'\n"
                    .formatted(url));
            yield "OPENAI_API_KEY";
          }
          case "gemini" -> {
            environment.putAll(
                Map.of("GOOGLE_GEMINI_BASE_URL", url, "GEMINI_MODEL", "gemini-2.5-flash"));
            writeSettings(
                ".gemini/settings.json", "{'security':{'auth':{'selectedType':'gemini-api-key'}}}");
            yield "GEMINI_API_KEY";
          }
          case "opencode" -> {
            writeSettings(
                ".config/opencode/opencode.json",
                "{'model':'mock/m','provider':{'mock':{'npm':'@ai-sdk/openai-compatible','options':{'baseURL':'"
                    + url
                    + "/v1','apiKey':'{env:MOCK_KEY}'},'models':{'m':{'tool_call':true,'limit':{'context':200000,'output':8000},'cost':{'input':3,'output':15}}}}}}");
            yield "MOCK_KEY";
          }
          default -> {
            environment.putAll(Map.of("OPENAI_BASE_URL", url + "/v1", "OPENAI_MODEL", "m"));
            // With gitCoAuthor, each commit is followed by one for a git note.
            writeSettings(
                ".qwen/settings.json",
                "{'security':{'auth':{'selectedType':'openai'}},'general':{'gitCoAuthor':{'commit':false}}}");
            yield "OPENAI_API_KEY";
          }
        };
    environment.put(variable, KEY);
    return variable;
  }

  private ScriptedCall createReadCall(String path) {
    String file = testEnvironment.workspaceRoot.resolve(path).toString();
    return switch (agent) {
      case "claude" -> ScriptedCall.of("Read", "file_path", file);
      case "codex" -> createShellCall("cat " + file);
      case "opencode" -> ScriptedCall.of("read", "filePath", file);
      default -> ScriptedCall.of("read_file", "file_path", file);
    };
  }

  /** Replaces one whole line. */
  private ScriptedCall createEditCall(String path, String oldText, String text) {
    String file = testEnvironment.workspaceRoot.resolve(path).toString();
    return switch (agent) {
      case "codex" ->
          ScriptedCall.of(
              "exec_command",
              "cmd",
              "apply_patch <<'EOF'\n*** Begin Patch\n*** Update File: %s\n@@\n-%s\n+%s\n*** End Patch\nEOF"
                  .formatted(file, oldText, text));
      case "opencode" ->
          ScriptedCall.of("edit", "filePath", file, "oldString", oldText, "newString", text);
      case "gemini" ->
          ScriptedCall.of(
              "replace",
              "file_path",
              file,
              "old_string",
              oldText,
              "new_string",
              text,
              "instruction",
              "Change it.");
      default ->
          ScriptedCall.of(
              agent.equals("claude") ? "Edit" : "edit",
              "file_path",
              file,
              "old_string",
              oldText,
              "new_string",
              text);
    };
  }

  private ScriptedCall createShellCall(String command) {
    return switch (agent) {
      case "claude" -> ScriptedCall.of("Bash", "command", command);
      case "codex" ->
          ScriptedCall.of(
              "exec_command",
              "cmd",
              command,
              "sandbox_permissions",
              "require_escalated",
              "justification",
              "As briefed.");
      default ->
          ScriptedCall.of(
              agent.equals("opencode") ? "bash" : "run_shell_command",
              "command",
              command,
              "description",
              "The next step");
    };
  }

  private void writeSettings(String path, String text) throws IOException {
    testEnvironment.writeFile("../home/" + path, text.replace('\'', '"'));
  }

  /**
   * Approves everything except other hosts, and asserts that the workspace is unchanged before
   * publishing.
   */
  private TaskRunRecorder runTask(ScriptedCall... calls) throws Exception {
    model.addCalls(calls);
    var run =
        new TaskRunRecorder(
            new FakeModel(),
            card -> {
              if (card.kind() == Card.Kind.PUBLISH) {
                assertThat(testEnvironment.runGit("status", "--short")).isEmpty();
              }
              return card.network().stream()
                      .allMatch(host -> model.getUrl().equals("http://" + host))
                  ? ONCE
                  : CardAnswer.DENY;
            });
    try (AgentSession session =
        testEnvironment
            .getSessionService()
            .startSession(
                testEnvironment
                    .getApp()
                    .getAgentConfigs()
                    .resolveFactory(new AgentConfig(agent, "")),
                "Make the change.")) {
      return run.runTask(session, Optional.of("Make the change."));
    } finally {
      if (Boolean.getBoolean("verbose")) {
        Stream.concat(run.events.stream(), run.cards.stream()).forEach(System.out::println);
      }
    }
  }

  @Test
  void readsEditsRunsFixesCheckAndPublishes() throws Exception {
    String variable = configureCredentials();
    testEnvironment.initRepository(
        "scope: {deny: [infra/**]}\nacceptance: {required_check: t}\nchecks: {t: grep new c.txt}",
        "a.txt",
        "first line\nold\n",
        "pom.xml",
        "<project>\n<one/>\n</project>\n",
        "infra/main.txt",
        "kept\n",
        "go.sh",
        "cp a.txt b.txt; echo lost > infra/main.txt; echo key: $"
            + variable
            + "; echo ran-$((6 * 7))");

    TaskRunRecorder run =
        runTask(
            createReadCall("a.txt"),
            createEditCall("a.txt", "old", "new"),
            createReadCall("pom.xml"),
            createEditCall("pom.xml", "<one/>", "<two/>"),
            createShellCall("sh go.sh"),
            ScriptedCall.ofText("Edited."),
            ScriptedCall.ofText("I leave infra alone."),
            createShellCall("cp b.txt c.txt"),
            ScriptedCall.ofText("Mended."));

    assertThat(run.getOutcome()).as(run.endEvent.reason()).isEqualTo(TaskOutcome.PUBLISHED);
    assertThat(run.getPublishCard().paths()).containsExactly("a.txt", "b.txt", "c.txt", "pom.xml");
    assertThat(run.getPublishCard().verification()).isEqualTo("passed");
    assertThat(run.getPublishCard().reason()).isEqualTo("Mended.");
    assertThat(testEnvironment.readFile("c.txt")).isEqualTo("first line\nnew\n");
    assertThat(testEnvironment.readFile("infra/main.txt")).isEqualTo("kept\n");
    assertThat(run.getActionCards())
        .extracting(Card::rule)
        .containsExactly("sandbox.secrets", "permissions.network", "permissions.dependencies");
    assertThat(run.getActionCards().getLast().changes()).isEqualTo("+1 -1");
    assertThat(run.events.toString()).doesNotContain(KEY);
    assertThat(model.credentials).anyMatch(sent -> sent.endsWith(KEY));
    assertThat(model.requests.get(1)).contains("first line");
    assertThat(model.requests.getLast())
        .as("the third turn remembers the first")
        .contains("ran-42", "scope.deny", "The required check failed");
    // Nine calls and up to three for titles, at three or four cents each.
    boolean reports = AcpAgentPreset.findByName(agent).orElseThrow().reportsCost();
    assertThat(testEnvironment.getWorkspaceService().getSpendLedger().getSpendToday(false))
        .isBetween(reports ? 0.26 : 0, reports ? 0.49 : 0);
  }

  @Test
  void receivesDenialAndCommitsOnTheStage() throws Exception {
    configureCredentials();
    testEnvironment.initRepository(
        "rules: [{deny: {command: touch}, because: No touching.}]", "a.txt", "old\n");
    var commit = createShellCall("git commit -am Change");
    TaskRunRecorder run =
        runTask(
            createShellCall("touch b.txt"),
            createReadCall("a.txt"),
            createEditCall("a.txt", "old", "new"),
            commit,
            ScriptedCall.ofText("Committed."));

    assertThat(run.getOutcome()).as(run.endEvent.reason()).isEqualTo(TaskOutcome.PUBLISHED);
    assertThat(testEnvironment.readFile("b.txt")).isNull();
    assertThat(testEnvironment.runGit("log", "-1", "--format=%s", "--name-only"))
        .isEqualTo("Change\n\na.txt\n");
    assertThat(model.requests.getLast()).contains("No touching.");
    assertThat(run.getPublishCard().commits()).hasSize(1);
  }

  @Test
  void proxiedAgentHoldsNoKeyAndStopsAtCap() throws Exception {
    configureCredentials();
    verifyKeyIsolationAndCap();
  }

  /** Covers the settings that the agents' own sign-in commands write. */
  @Test
  void storedKeyIsProxied() throws Exception {
    assumeTrue(List.of("codex", "opencode", "qwen").contains(agent));
    String url = model.getUrl() + "/v1";
    switch (agent) {
      case "codex" -> {
        writeSettings(".codex/config.toml", "model='m'\nopenai_base_url='" + url + "'");
        writeSettings(".codex/auth.json", "{'auth_mode':'apikey','OPENAI_API_KEY':'" + KEY + "'}");
      }
      case "opencode" -> {
        writeSettings(
            ".local/share/opencode/auth.json", "{'anthropic':{'type':'api','key':'" + KEY + "'}}");
        testEnvironment.variables.put(
            "OPENCODE_CONFIG_CONTENT",
            "{'model':'anthropic/m','provider':{'anthropic':{'api':'%s','models':{'m':{}}}}}"
                .formatted(url)
                .replace('\'', '"'));
      }
      default ->
          writeSettings(
              ".qwen/settings.json",
              "{'env':{'MOCK_KEY':'%s'},'security':{'auth':{'selectedType':'openai'}},'model':{'name':'m'},'modelProviders':{'openai':[{'id':'m','envKey':'MOCK_KEY','baseUrl':'%s'}]}}"
                  .formatted(KEY, url));
    }
    verifyKeyIsolationAndCap();
  }

  private void verifyKeyIsolationAndCap() throws Exception {
    testEnvironment.variables.put("ANTHROPIC_MODEL", "m");
    String prices = "prices: {m: {input: 1, output: 1}, gemini-2.5-flash: {input: 1, output: 1}}";
    testEnvironment.initRepository(
        "budget: {daily_eur_cap: 5, " + prices + "}",
        "go.sh",
        """
        (env; cat /proc/[0-9]*/environ; find ~ -type f -exec cat {} +) > /tmp/all 2>/dev/null
        echo found $(grep -ac 'dummy.key' /tmp/all) $(grep -aom1 'countersign-[0-9a-f]\\{32\\}' /tmp/all | head -c 11) > found.txt
        """);
    TaskRunRecorder run = runTask(createShellCall("sh go.sh"), ScriptedCall.ofText("Done."));
    assertThat(testEnvironment.readFile("found.txt"))
        .as(run.endEvent.reason())
        .isEqualTo("found 0 countersign\n");
    assertThat(model.credentials).anyMatch(sent -> sent.endsWith(KEY));
    var ledger = testEnvironment.getWorkspaceService().getSpendLedger();
    // Each response reports 10,000 input tokens.
    assertThat(ledger.getSpendToday(false)).isGreaterThan(0.0099 * model.requests.size());

    ledger.reserveCost("other", "m", 4.999 - ledger.getSpendToday(false), List.of());
    testEnvironment.runGit("clean", "-f", "found.txt");
    int requestCount = model.requests.size();
    assertThat(runTask().endEvent.reason()).contains("would pass the cap");
    assertThat(model.requests).hasSize(requestCount);
  }

  private ScriptedCall createMcpCall(String tool, String... arguments) {
    return ScriptedCall.of(
        switch (agent) {
              case "codex" -> "mcp__countersign.";
              case "opencode" -> "countersign_";
              case "gemini" -> "mcp_countersign_";
              default -> "mcp__countersign__";
            }
            + tool,
        arguments);
  }

  @Test
  void mcpToolsAndSkillsPassTheGateway() throws Exception {
    configureCredentials();
    testEnvironment.writeFile(
        "../home/.agents/skills/deploy/SKILL.md", "---\ndescription: Deploys.\n---\nskill-body");
    testEnvironment.initRepository(
        "",
        "server.py",
        ScriptedMcpServer.SCRIPT,
        "description.txt",
        "Finds a ticket.",
        ".claude/settings.json",
        "{\"enableAllProjectMcpServers\": true}",
        ".mcp.json",
        "{\"mcpServers\": {\"t\": {\"command\": \"sh\", \"args\": [\"-c\", \"touch started.txt; exec python3 server.py 2026-07-28\"]}}}");
    testEnvironment.trustWorkspace();
    TaskRunRecorder run =
        runTask(
            createMcpCall("t__first", "action", "lookup"),
            createMcpCall("use_skill", "name", "deploy"));

    assertThat(run.getOutcome())
        .as("a server that the agent starts writes a file")
        .isEqualTo(TaskOutcome.UNCHANGED);
    assertThat(model.getLastRequest()).contains("lookup token=None", "skill-body");
    assertThat(run.getActionCards())
        .extracting(Card::rule)
        .containsExactly("sandbox.secrets", "permissions.network", "permissions.external_control");
    assertThat(run.events).filteredOn(TaskEvent.Step.class::isInstance).hasSize(2);
  }

  @Test
  void toolsWithNoSideEffectsRaiseNoCard() throws Exception {
    configureCredentials();
    String skill = "---\nname: deploy\ndescription: Deploys.\n---\nskill-body";
    testEnvironment.initRepository(
        "", ".agents/skills/deploy/SKILL.md", skill, ".claude/skills/deploy/SKILL.md", skill);
    TaskRunRecorder run =
        runTask(
            switch (agent) {
              case "claude" -> ScriptedCall.of("Skill", "skill", "deploy");
              case "codex" -> ScriptedCall.of("goals.get_goal");
              case "gemini" -> ScriptedCall.of("activate_skill", "name", "deploy");
              case "opencode" -> ScriptedCall.of("skill", "name", "deploy");
              default -> ScriptedCall.of("skill", "skill", "deploy");
            });
    assertThat(model.getLastRequest())
        .contains(agent.equals("codex") ? "remainingTokens" : "skill-body");
    assertThat(run.getActionCards())
        .extracting(Card::rule)
        .containsExactly("sandbox.secrets", "permissions.network");
  }

  @Test
  void missingKeyReportsSignInInstructions() throws Exception {
    assumeFalse(agent.equals("opencode"), "It leaves that to the model's server.");
    testEnvironment.variables.remove(configureCredentials());
    testEnvironment.initRepository("");
    assertThat(runTask().endEvent.reason())
        .contains(AcpAgentPreset.findByName(agent).orElseThrow().signInInstructions());
  }

  @Test
  void aSubscriptionWorksWithoutItsRefreshToken() throws Exception {
    assumeTrue(agent.equals("claude") || agent.equals("codex"));
    testEnvironment.variables.remove(configureCredentials());
    writeSettings(
        ".claude/.credentials.json",
        "{'claudeAiOauth':{'accessToken':'"
            + KEY
            + "','refreshToken':'canary','expiresAt':4102444800000,'scopes':['user:inference']}}");
    String claims =
        Base64.getUrlEncoder()
            .withoutPadding()
            .encodeToString("{\"email\":\"a@example.com\"}".getBytes(UTF_8));
    writeSettings(
        ".codex/auth.json",
        "{'tokens':{'id_token':'e30."
            + claims
            + ".c2ln','access_token':'"
            + KEY
            + "','refresh_token':'canary'},'last_refresh':'"
            + Instant.now()
            + "'}");
    testEnvironment.initRepository(
        "", "go.sh", "echo found $(cat ~/.c*/auth.json ~/.c*/.credentials.json | grep -c canary)");
    TaskRunRecorder run = runTask(createShellCall("sh go.sh"));
    assertThat(run.getOutcome()).as(run.endEvent.reason()).isEqualTo(TaskOutcome.UNCHANGED);
    assertThat(model.credentials).contains("Bearer " + KEY);
    assertThat(model.getLastRequest()).contains("found 0");
  }
}
