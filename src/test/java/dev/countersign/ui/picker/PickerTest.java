package dev.countersign.ui.picker;

import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.agent.acp.ScriptedAgent;
import dev.countersign.app.WindowOptions;
import dev.countersign.app.session.AgentConfig;
import dev.countersign.ui.WindowFixture;
import java.io.IOException;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class PickerTest extends WindowFixture {
  PickerTest() throws IOException {}

  @Test
  void selectedAgentIsSavedAndRunsTask() throws Exception {
    var agent = new ScriptedAgent(testEnvironment, "helper");

    testEnvironment.initRepository("");
    agent.createFactory("", "echo a > a.txt; say Written.");
    testEnvironment.getApp().getAgentConfigs().saveSelection(new AgentConfig("codex", ""));
    openWindow(
        new WindowOptions(
            testEnvironment.getApp(),
            Optional.of(testEnvironment.workspaceRoot),
            Optional.empty(),
            Optional.empty()));
    waitForText("codex");
    clickControl("#modelButton");
    clickControl("Use this agent");
    waitForText("npm install -g @agentclientprotocol/codex-acp");
    enterText("#agentCommand", "helper --acp");
    clickControl("Use this agent");
    waitForText("helper");
    assertThat(app.getAgentConfigs().loadSelection()).contains(new AgentConfig("", "helper --acp"));
    enterText("#draftArea", "Go.");
    clickControl("#sendButton");
    waitForText("Written.");
    waitForText("cost unknown");
    waitForText("a.txt");
  }
}
