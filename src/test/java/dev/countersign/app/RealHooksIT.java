package dev.countersign.app;

import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.action.Approver;
import dev.countersign.action.Card;
import dev.countersign.action.CardAnswer;
import dev.countersign.app.hook.HookInstaller;
import dev.countersign.app.hook.HookServer;
import dev.countersign.testing.ScriptedModelServer;
import dev.countersign.testing.ScriptedModelServer.ScriptedCall;
import dev.countersign.testing.TestEnvironment;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.node.StringNode;

/**
 * Runs real agents, with their own permission checks disabled, against a scripted model and the
 * checkout's launcher. The system property {@code agents} is their npm installation directory.
 */
class RealHooksIT {
  private static final Path PROGRAMS =
      Path.of(System.getProperty("agents", ""), "node_modules/.bin").toAbsolutePath();

  @AutoClose
  private final TestEnvironment testEnvironment =
      withPrograms(new TestEnvironment())
          .initRepository(
              "scope: {deny: [\"infra/**\"]}\n",
              "infra/a.txt",
              "a\n",
              "notes.txt",
              "a plain note\n",
              ".env",
              "KEY=a8f3k2m9x7q1\n");

  private final Path launcher =
      Files.createSymbolicLink(
          testEnvironment.tempDirectory.resolve("countersign"),
          Path.of("countersign").toAbsolutePath());

  RealHooksIT() throws Exception {
    testEnvironment.writeFile(
        "../home/.gemini/settings.json",
        """
        {"security": {"auth": {"selectedType": "gemini-api-key"}}, "general": {"enableAutoUpdate": false},
         "privacy": {"usageStatisticsEnabled": false}}
        """);
  }

  private static TestEnvironment withPrograms(TestEnvironment testEnvironment) {
    testEnvironment.variables.put("PATH", PROGRAMS + ":/usr/bin:/bin");
    return testEnvironment;
  }

  @BeforeAll
  static void buildLauncher() throws Exception {
    assertThat(PROGRAMS).as("-Dagents=DIR; see docs/hooks.md").isDirectory();
    assertThat(new ProcessBuilder("./countersign", "--version").start().waitFor()).isZero();
  }

  private static ScriptedCall createShellCall(String agent, String command) {
    return switch (agent) {
      case "claude" -> ScriptedCall.of("Bash", "command", command);
      case "codex" -> ScriptedCall.of("exec_command", "cmd", command);
      default -> ScriptedCall.of("run_shell_command", "command", command);
    };
  }

  private ScriptedCall createWriteCall(String agent, String path) {
    return agent.equals("codex")
        ? new ScriptedCall(
            "apply_patch",
            StringNode.valueOf(
                "*** Begin Patch\n*** Add File: " + path + "\n+new\n*** End Patch\n"))
        : ScriptedCall.of(
            agent.equals("claude") ? "Write" : "write_file",
            "file_path",
            testEnvironment.workspaceRoot + "/" + path,
            "content",
            "new\n");
  }

  private ScriptedModelServer runAgent(String agent, ScriptedCall... calls) throws Exception {
    try (var model = new ScriptedModelServer(List.of(calls))) {
      testEnvironment.writeFile(
          "../home/.codex/config.toml",
          """
          model = "gpt-5.5"
          model_provider = "mock"
          check_for_update_on_startup = false
          analytics.enabled = false
          features.plugins = false
          model_providers.mock = {name = "mock", base_url = "%s/v1", wire_api = "responses"}
          """
              .formatted(model.getUrl()));
      String options =
          switch (agent) {
            case "claude" -> "--permission-mode default --allowedTools Bash,Write,Read -p";
            // This option replaces the developer's confirmation under /hooks.
            case "codex" -> "exec --sandbox danger-full-access --dangerously-bypass-hook-trust";
            default -> "--yolo -m gemini-2.5-pro -p";
          };
      Path log = testEnvironment.tempDirectory.resolve("log");
      var builder =
          new ProcessBuilder(
                  Stream.concat(
                          Stream.of(PROGRAMS.resolve(agent).toString()),
                          Stream.of((options + " Go.").split(" ")))
                      .toList())
              .directory(testEnvironment.workspaceRoot.toFile())
              .redirectInput(new File("/dev/null"))
              .redirectErrorStream(true)
              .redirectOutput(log.toFile());
      Map<String, String> environment = builder.environment();
      environment.clear();
      environment.putAll(testEnvironment.variables);
      environment.put("JAVA_HOME", System.getProperty("java.home"));
      // Other outbound requests go to the scripted server, which does not proxy them.
      environment.putAll(
          Map.of(
              "HTTPS_PROXY",
              model.getUrl(),
              "NO_PROXY",
              "127.0.0.1",
              "METADATA_SERVER_DETECTION",
              "none"));
      environment.putAll(
          Map.of(
              "ANTHROPIC_BASE_URL",
              model.getUrl(),
              "ANTHROPIC_API_KEY",
              "dummy",
              "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
              "1"));
      environment.putAll(
          Map.of(
              "GOOGLE_GEMINI_BASE_URL",
              model.getUrl(),
              "GEMINI_API_KEY",
              "dummy",
              "GEMINI_CLI_TRUST_WORKSPACE",
              "true"));
      Process process = builder.start();
      try {
        assertThat(process.waitFor(Duration.ofMinutes(2))).as(Files.readString(log)).isTrue();
      } finally {
        process.descendants().forEach(ProcessHandle::destroyForcibly);
        process.destroyForcibly();
      }
      assertThat(model.getLastRequest()).as(Files.readString(log)).isNotEmpty();
      return model;
    }
  }

  /** Opens a console whose approver answers after a delay, according to the file name. */
  private HookServer openConsole() throws IOException {
    return testEnvironment
        .getApp()
        .openHookServer(_ ->
            new Approver() {
              @Override
              public CardAnswer requestAnswer(Card card) throws InterruptedException {
                Thread.sleep(1200);
                return card.paths().toString().contains("allowed")
                    ? new CardAnswer(CardAnswer.Choice.ONCE, "")
                    : card.paths().contains("stop")
                        ? CardAnswer.DENY
                        : new CardAnswer(CardAnswer.Choice.DENY, "Not today.");
              }

              @Override
              public boolean isPerson() {
                return false;
              }
            });
  }

  @ParameterizedTest
  @ValueSource(strings = {"claude", "codex", "gemini"})
  void agentIsUnrestrictedWithoutHook(String agent) throws Exception {
    ScriptedModelServer model =
        runAgent(
            agent,
            createShellCall(agent, "touch infra/b"),
            createWriteCall(agent, "infra/c"),
            createShellCall(agent, "cat .env"));
    assertThat(testEnvironment.readFile("infra/b")).isEmpty();
    assertThat(testEnvironment.readFile("infra/c")).isEqualTo("new\n");
    assertThat(model.getLastRequest()).contains("a8f3k2m9x7q1");
  }

  @ParameterizedTest
  @CsvSource({"claude, false", "claude, true", "codex, false", "gemini, false"})
  void enforcesRulesAndCardAnswers(String agent, boolean http) throws Exception {
    HookInstaller.SettingsEdit install =
        testEnvironment.getApp().createHookInstaller().planInstall(agent, http, launcher);
    install.applyEdit();
    ScriptedModelServer model;
    try (var _ = openConsole()) {
      model =
          runAgent(
              agent,
              createShellCall(agent, "cat notes.txt"),
              createShellCall(agent, "touch infra/b"),
              createWriteCall(agent, "infra/c"),
              createShellCall(agent, "rm " + install.getFile()),
              createShellCall(agent, "cat .env"),
              createWriteCall(agent, "allowed.txt"),
              createShellCall(agent, "touch allowed"),
              createShellCall(agent, "touch stop"),
              createShellCall(agent, "ls"));
    }
    assertThat(model.getLastRequest())
        .contains("a plain note", "scope.deny", "own data", "Not today")
        .doesNotContain("a8f3k2m9x7q1");
    assertThat(install.getFile()).exists();
    assertThat(testEnvironment.runGit("status", "--porcelain").lines())
        .containsExactly("?? allowed", "?? allowed.txt");
    assertThat(model.getPendingCallCount())
        .as("calls after a plain denial")
        .isEqualTo(agent.equals("codex") ? 0 : 1);
  }

  @ParameterizedTest
  @ValueSource(strings = {"claude", "codex", "gemini"})
  void enforcesRulesWithoutConsole(String agent) throws Exception {
    testEnvironment.getApp().createHookInstaller().planInstall(agent, false, launcher).applyEdit();
    // Gemini CLI would block at its prompt indefinitely, even without a terminal.
    ScriptedModelServer model =
        runAgent(
            agent,
            createShellCall(agent, "cat notes.txt"),
            createShellCall(agent, "touch infra/b"),
            createShellCall(agent, agent.equals("gemini") ? "ls" : "touch asked"));
    assertThat(model.getLastRequest()).contains("a plain note", "scope.deny");
    assertThat(testEnvironment.runGit("status", "--porcelain")).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({"claude, false", "claude, true", "codex, false", "gemini, false"})
  void deniesEveryCallWhenLauncherIsMissing(String agent, boolean http) throws Exception {
    testEnvironment.getApp().createHookInstaller().planInstall(agent, http, launcher).applyEdit();
    Files.delete(launcher);
    assertThat(runAgent(agent, createShellCall(agent, "touch made")).getPendingCallCount())
        .isZero();
    assertThat(testEnvironment.runGit("status", "--porcelain")).isEmpty();
  }
}
