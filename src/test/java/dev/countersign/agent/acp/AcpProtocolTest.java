package dev.countersign.agent.acp;

import static dev.countersign.agent.acp.ScriptedAgent.getAgentText;
import static dev.countersign.testing.TaskRunRecorder.ALLOW_ALL;
import static dev.countersign.testing.TaskRunRecorder.ONCE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.action.Card;
import dev.countersign.action.TaskOutcome;
import dev.countersign.app.session.AgentSession;
import dev.countersign.gateway.external.AgentLaunchSpec;
import dev.countersign.platform.HostEnvironment;
import dev.countersign.testing.FakeModel;
import dev.countersign.testing.TaskRunRecorder;
import dev.countersign.testing.TestEnvironment;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Tests message ids, cancellation, concurrent saves and the locations of an agent's settings. */
@Timeout(120)
class AcpProtocolTest {
  @AutoClose private final TestEnvironment testEnvironment = new TestEnvironment();
  private final ScriptedAgent agent = new ScriptedAgent(testEnvironment, "test-agent");

  AcpProtocolTest() throws IOException {}

  @Test
  void changedMessageIdStartsNewMessage() throws Exception {
    testEnvironment.initRepository("");
    TaskRunRecorder run =
        agent.runTask(
            ALLOW_ALL,
            """
            touch a; for m in 1 2 2; do update "{'sessionUpdate':'agent_message_chunk','messageId':'$m','content':{'text':'m$m'}}"; done\
            """);
    assertThat(getAgentText(run)).isEqualTo("m1\n\nm2m2");
    assertThat(run.getPublishCard().reason()).isEqualTo("m2m2");
  }

  @ParameterizedTest
  @CsvSource({"skill, 0", "web_search, 1"})
  void toolWithNoSideEffectsRaisesNoCard(String tool, int expectedCardCount) throws Exception {
    testEnvironment.initRepository("");
    TaskRunRecorder run =
        agent.runTask(
            ALLOW_ALL, "ask \"'_meta':{'toolName':'" + tool + "'}\"; done_with; say allowed");
    assertThat(getAgentText(run)).isEqualTo("allowed\n");
    assertThat(run.getActionCards()).hasSize(expectedCardCount);
  }

  @Test
  void cancelRequestWithdrawsCardAndTurnContinues() throws Exception {
    testEnvironment.initRepository("", "a.txt", "old");
    TaskRunRecorder run =
        agent.runTask(
            card -> {
              if (card.kind() == Card.Kind.ACTION) {
                testEnvironment.writeFile("a.txt", "shown");
                new CountDownLatch(1).await();
              }
              return ONCE;
            },
            """
            send "{'id':7,'method':'session/request_permission','params':{'toolCall':{'toolCallId':'t','title':'wait'},'options':[$options]}}"
            until grep -q shown a.txt; do sleep 0.02; done
            send "{'method':'\\$/cancel_request','params':{'requestId':7}}"
            read -r reply <&4; [[ $reply == *'"cancelled"'* ]] && touch b\
            """);
    assertThat(run.getActionCards()).hasSize(1);
    assertThat(run.getPublishCard().paths()).containsExactly("b");
  }

  @Test
  void ignoredSecretFileThatIsCreatedDuringATurnIsHidden() throws Exception {
    testEnvironment.initRepository("", ".gitignore", ".env\n");
    TaskRunRecorder run =
        agent.runTask(
            _ -> {
              if (testEnvironment.readFile(".env") == null) {
                testEnvironment.writeFile(".env", "A=canary");
              }
              return ONCE;
            },
            "ask \"'title':'wait'\"; say \"matches $(grep -c canary .env)\"");
    assertThat(getAgentText(run)).isEqualTo("matches 0\n");
  }

  @Test
  void saveDuringCardRestartsAgentOnCurrentFiles() throws Exception {
    testEnvironment.initRepository("", "a.txt", "old");
    TaskRunRecorder run =
        agent.runTask(
            card -> {
              if (card.kind() == Card.Kind.ACTION) {
                Files.move(
                    Files.writeString(testEnvironment.workspaceRoot.resolve("a.tmp"), "saved"),
                    testEnvironment.workspaceRoot.resolve("a.txt"),
                    StandardCopyOption.ATOMIC_MOVE);
              }
              return ONCE;
            },
            """
            cat a.txt; ask "'title':'wait'"; cat a.txt >> b.txt; [[ $prompt == *'saved a.txt'* ]] && say told\
            """);
    assertThat(testEnvironment.readFile("b.txt")).isEqualTo("saved");
    assertThat(getAgentText(run)).isEqualTo("told\n");
  }

  @Test
  void instructionsAreSentAgainAfterRefusal() throws Exception {
    testEnvironment.initRepository("");
    var factory =
        new ScriptedAgent(testEnvironment, "claude-agent-acp")
            .createFactory(
                "",
                """
                [ $loaded ] || { stop=refusal; return; }; [[ $prompt == *'under Countersign'* ]] && say briefed\
                """);
    try (AgentSession session = testEnvironment.getSessionService().startSession(factory, "Go.")) {
      assertThat(
              new TaskRunRecorder(new FakeModel(), ALLOW_ALL)
                  .runTask(session, Optional.of("Go."))
                  .getOutcome())
          .isEqualTo(TaskOutcome.STOPPED);
      assertThat(
              getAgentText(
                  new TaskRunRecorder(new FakeModel(), ALLOW_ALL)
                      .runTask(session, Optional.of("Again."))))
          .isEqualTo("briefed\n");
    }
  }

  private AgentLaunchSpec createLaunchSpec(String name, Map<String, String> variables)
      throws IOException {
    return new AgentCredentialLoader(
            AcpAgentPreset.findByName(name).orElseThrow(),
            new HostEnvironment(
                testEnvironment.homeDirectory, testEnvironment.dataDirectory, variables))
        .createLaunchSpec(List.of(name));
  }

  @ParameterizedTest
  @CsvSource({
    "claude, CLAUDE_CONFIG_DIR, .claude.json, .claude/.claude.json",
    "codex, CODEX_HOME, auth.json, .codex/auth.json",
    "gemini, GEMINI_CLI_HOME, .gemini/settings.json, .gemini/settings.json",
    "opencode, XDG_DATA_HOME, opencode/auth.json, .local/share/opencode/auth.json",
    "qwen, QWEN_HOME, settings.json, .qwen/settings.json"
  })
  void homeVariableRelocatesSettings(String name, String variable, String file, String target)
      throws Exception {
    testEnvironment.writeFile("../home/other/" + file, "{}");
    assertThat(
            createLaunchSpec(name, Map.of(variable, testEnvironment.homeDirectory + "/other"))
                .configFiles())
        .contains(new AgentLaunchSpec.ConfigFile("~/other/" + file, target, "{}"));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "[[hooks.Stop]]\nhooks = [{command = 'canary'}]",
        "hooks = {Stop = [{command = 'canary'}]}",
        "notify = ['canary']"
      })
  void hooksAreOmittedFromToml(String hooks) throws Exception {
    testEnvironment.writeFile(
        "../home/.codex/config.toml",
        "\uFEFFmodel = 'mine'\r\n" + hooks + "\n[projects.\"/a.b\"]\ntrust_level = 'trusted'");
    assertThat(createLaunchSpec("codex", Map.of()).configFiles().getFirst().text())
        .contains("mine", "/a.b", "trusted")
        .doesNotContain("canary");
  }
}
