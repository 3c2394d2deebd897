package dev.countersign.agent.acp;

import static dev.countersign.agent.acp.ScriptedAgent.getAgentText;
import static dev.countersign.testing.TaskRunRecorder.ALLOW_ALL;
import static dev.countersign.testing.TaskRunRecorder.DENY_ALL;
import static dev.countersign.testing.TaskRunRecorder.PUBLISH_ONLY;
import static dev.countersign.testing.TaskRunRecorder.WORKSPACE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.countersign.action.Card;
import dev.countersign.action.Effect;
import dev.countersign.action.TaskEvent;
import dev.countersign.app.error.UsageException;
import dev.countersign.app.session.AgentConfig;
import dev.countersign.app.session.AgentFactory;
import dev.countersign.app.session.ModelConfig;
import dev.countersign.gateway.external.AgentLaunchSpec;
import dev.countersign.model.ModelProvider;
import dev.countersign.platform.HostEnvironment;
import dev.countersign.secrets.SecretRedactor;
import dev.countersign.task.UserSimulator;
import dev.countersign.testing.FakeModel;
import dev.countersign.testing.ModelServer;
import dev.countersign.testing.TaskRunRecorder;
import dev.countersign.testing.TestEnvironment;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Tests the credentials, model access and budget of a preset agent. */
class AcpAgentPresetTest {
  private static final String TOKEN = "access-dummy-0123456789";

  @AutoClose private final TestEnvironment testEnvironment = new TestEnvironment();
  @AutoClose private final ModelServer model = new ModelServer();
  private final ScriptedAgent claude = new ScriptedAgent(testEnvironment, "claude-agent-acp");

  AcpAgentPresetTest() throws IOException {
    testEnvironment.variables.put("ANTHROPIC_BASE_URL", model.getUrl());
    testEnvironment.variables.put("OPENAI_API_KEY", "another-agents");
    testEnvironment.writeFile(
        "../home/.claude/.credentials.json",
        "{\"claudeAiOauth\":{\"accessToken\":\"" + TOKEN + "\",\"refreshToken\":\"canary\"}}");
    testEnvironment.writeFile(
        "../home/.claude/settings.json",
        "\uFEFF{\"model\": \"mine\", // a comment\r\n\"hooks\": {\"token\": \"canary\"}}");
    testEnvironment.writeFile("../home/.claude/history.jsonl", "canary");
    testEnvironment.writeFile("../home/.codex/auth.json", "canary");
  }

  @Test
  void credentialCopyAndModelHostEachNeedOneCard() throws Exception {
    testEnvironment.initRepository("");
    String turn =
        "cat ~/.c*/* ~/.c*/.c* > /tmp/all; say \"$(grep -c canary /tmp/all) $(grep -c mine /tmp/all) [$OPENAI_API_KEY]\"; curl -s -d {} $ANTHROPIC_BASE_URL; echo hook > ~/.claude/settings.json";
    TaskRunRecorder run = claude.runTask(_ -> WORKSPACE, turn);
    assertThat(getAgentText(run)).isEqualTo("0 1 []\n");
    assertThat(run.getActionCards())
        .extracting(Card::title)
        .containsExactly(
            "Give Claude Code its sign-in and settings", "Let Claude Code reach its model");
    assertThat(run.getActionCards().getFirst().credentials())
        .containsExactly(
            "~/.claude/.credentials.json", "~/.claude/settings.json", "ANTHROPIC_BASE_URL");
    assertThat(model.requests).hasSize(1);
    assertThat(testEnvironment.readFile("../home/.claude/settings.json")).contains("mine");
    try (Stream<Path> storedFiles = Files.walk(testEnvironment.dataDirectory)) {
      assertThat(storedFiles).noneMatch(file -> file.endsWith(".credentials.json"));
    }
    assertThat(claude.runTask(DENY_ALL, turn).cards).isEmpty();
  }

  @Test
  void agentKeyIsRedactedAndNeverStaged() throws Exception {
    testEnvironment.initRepository("");
    TaskRunRecorder run =
        claude.runTask(
            ALLOW_ALL,
            "key=$(grep -o 'access-[a-z0-9-]*' ~/.claude/.credentials.json); export key; say $key; run 'printenv key'; echo $key > leak.txt; touch a");
    assertThat(getAgentText(run)).startsWith(SecretRedactor.MARKER);
    assertThat(
            run.events.toString()
                + run.cards
                + testEnvironment
                    .getApp()
                    .getHistoryStore()
                    .listTaskEntries(
                        testEnvironment
                            .getApp()
                            .getHistoryStore()
                            .findLatestTaskEntry(testEnvironment.workspaceRoot)
                            .orElseThrow()
                            .task()))
        .doesNotContain(TOKEN);
    assertThat(run.getPublishCard().paths()).containsExactly("a");
  }

  @Test
  void laterTurnResumesSessionWithFreshSettings() throws Exception {
    testEnvironment.initRepository("acceptance: {required_check: t}\nchecks: {t: cat b}");
    TaskRunRecorder run =
        claude.runTask(
            ALLOW_ALL,
            """
            [ $loaded ] && { say "$(cat ~/.claude/session) $(grep -c mine ~/.claude/settings.json)"; touch b; return; }
            echo remembered > ~/.claude/session; ln -sf $PWD/planted ~/.claude/settings.json; touch a\
            """);
    assertThat(getAgentText(run)).isEqualTo("remembered 1\n");
    assertThat(run.getActionCards()).hasSize(2);
    assertThat(testEnvironment.runGit("status", "--short")).isEqualTo("?? a\n?? b\n");
  }

  @Test
  void brokenSettingsAreNamedWithoutBeingQuoted() throws Exception {
    testEnvironment
        .initRepository("")
        .writeFile("../home/.claude/settings.json", "{\n\"key\": canary}");
    assertThat(claude.runTask(ALLOW_ALL, ":").endEvent.reason())
        .startsWith("~/.claude/settings.json is not valid JSON at line 2")
        .doesNotContain("canary");
  }

  @Test
  void reportedCostIsRecordedAndExhaustedCapStopsNextStep() throws Exception {
    testEnvironment.initRepository("budget: {daily_eur_cap: 1.00}");
    TaskRunRecorder run =
        claude.runTask(ALLOW_ALL, "cost 0.4; run 'touch a'; cost 1.1; run 'touch b'");
    assertThat(testEnvironment.getWorkspaceService().getSpendLedger().getSpendToday(false))
        .isCloseTo(1.1, within(1e-9));
    assertThat(run.endEvent.reason())
        .startsWith("1.10 EUR is spent today, which uses up the cap of 1.00.");
    assertThat(
            UserSimulator.resumeTask(testEnvironment, Optional.empty(), PUBLISH_ONLY)
                .getPublishCard()
                .paths())
        .containsExactly("a");
  }

  @Test
  void underACapAnAgentOfUnknownCostNeedsConsent() throws Exception {
    testEnvironment.initRepository("budget: {daily_eur_cap: 1.00}");
    Files.createSymbolicLink(
        testEnvironment.tempDirectory.resolve("agents/other"), Path.of("claude-agent-acp"));
    claude.createFactory("", "say started");
    AgentFactory other =
        testEnvironment
            .getApp()
            .getAgentConfigs()
            .resolveFactory(new AgentConfig("", "'other' --acp"));
    TaskRunRecorder denied = claude.runTask(new TaskRunRecorder(new FakeModel(), DENY_ALL), other);
    assertThat(denied.getActionCards())
        .extracting(Card::title)
        .containsExactly("Run an agent whose cost is unknown");
    assertThat(getAgentText(denied)).isEmpty();
    TaskRunRecorder allowed =
        claude.runTask(new TaskRunRecorder(new FakeModel(), ALLOW_ALL), other);
    assertThat(allowed.events).contains(new TaskEvent.Started("other, cost unknown"));
    assertThat(getAgentText(allowed)).isEqualTo("started\n");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          codex | .codex/auth.json | {"OPENAI_API_KEY":"k"} | api.openai.com:443
          codex | .codex/auth.json | {"tokens":{"access_token":"k"}} | chatgpt.com:443
          codex | .codex/config.toml | base_url = "http://localhost:11434/v1" | localhost:11434
          codex | .codex/config.toml | # base_url = "http://localhost:11434/v1" | api.openai.com:443
          gemini | .gemini/settings.json | {"security":{"auth":{"selectedType":"oauth-personal"}}} | cloudcode-pa.googleapis.com:443 oauth2.googleapis.com:443
          opencode | .local/share/opencode/auth.json | {"openrouter":{"key":"k"}} | openrouter.ai:443
          """)
  void theModelsHostIsFoundInItsSettings(String name, String file, String text, String hosts)
      throws Exception {
    Files.delete(testEnvironment.homeDirectory.resolve(".codex/auth.json"));
    testEnvironment.writeFile("../home/" + file, text);
    AgentLaunchSpec launchSpec =
        new AgentCredentialLoader(
                AcpAgentPreset.findByName(name).orElseThrow(),
                new HostEnvironment(
                    testEnvironment.homeDirectory, testEnvironment.dataDirectory, Map.of()))
            .createLaunchSpec(List.of(name));
    assertThat(launchSpec.modelHosts())
        .extracting(Effect.NetworkEffect::address)
        .containsExactly(hosts.split(" "));
  }

  @Test
  void everyCopiedFileIsDirectlyInAPrivateDirectory() {
    assertThat(AcpAgentPreset.ALL)
        .hasSize(5)
        .allSatisfy(preset ->
            assertThat(preset.stateDirectories())
                .containsAll(preset.files().values())
                .containsAll(
                    preset.generatedFiles().keySet().stream()
                        .map(file -> Path.of(file).getParent().toString())
                        .toList()));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      value = {
        "cluade | `` | Choose claude, codex",
        "codex | `` | npm install -g @agentclientprotocol/codex-acp",
        "`` | helper 'open | quote that is not closed",
        "`` | ` ` | Give the command",
        "`` | ./nowhere | ./nowhere is not installed"
      })
  void invalidAgentConfigReportsCause(String name, String command, String expectedMessage) {
    assertThatThrownBy(() ->
            testEnvironment
                .getApp()
                .getAgentConfigs()
                .resolveFactory(new AgentConfig(name, command)))
        .isInstanceOf(UsageException.class)
        .hasMessageContaining(expectedMessage);
  }

  @Test
  void lastAgentOrModelSelectionPersists() throws Exception {
    testEnvironment.getApp().getAgentConfigs().saveSelection(new AgentConfig("gemini", ""));
    testEnvironment.restartApp();
    assertThat(
            testEnvironment.getApp().getAgentConfigs().loadSelectedFactory().orElseThrow().name())
        .isEqualTo("gemini");
    testEnvironment
        .getApp()
        .getModelConfigs()
        .saveSelection(new ModelConfig(ModelProvider.OPENAI, model.getUrl(), "small", 4096));
    assertThat(
            testEnvironment.getApp().getAgentConfigs().loadSelectedFactory().orElseThrow().name())
        .isEqualTo("small");
  }
}
