package dev.countersign.agent.acp;

import static dev.countersign.agent.acp.ScriptedAgent.getAgentText;
import static dev.countersign.testing.TaskRunRecorder.ALLOW_ALL;
import static dev.countersign.testing.TaskRunRecorder.DENY_ALL;
import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.action.Card;
import dev.countersign.action.TaskEvent;
import dev.countersign.action.TaskMode;
import dev.countersign.action.TaskOptions;
import dev.countersign.action.TaskOutcome;
import dev.countersign.testing.FakeModel;
import dev.countersign.testing.ScriptedMcpServer;
import dev.countersign.testing.TaskRunRecorder;
import dev.countersign.testing.TestEnvironment;
import java.io.IOException;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Tests that an ACP agent reaches MCP servers and skills through the gateway. */
@EnabledOnOs(OS.LINUX)
class McpBridgeTest {
  /**
   * {@code mcp METHOD PARAMS} sends a request to the server of {@code session/new}, and reports the
   * response.
   */
  private static final String CLIENT =
      """
      new() { session=$line; answer "{'sessionId':'s'}"; }
      connect() {
        pattern='"-c","([^"]*)".*"name":"([A-Z_]*)","value":"([^"]*)'
        [[ $session =~ $pattern ]]
        coproc env "${BASH_REMATCH[2]}=${1:-${BASH_REMATCH[3]}}" bash -c "${BASH_REMATCH[1]}"
      }
      request() { echo "${1//\\'/\\"}" >&${COPROC[1]}; }
      report() { read -r -t ${1:-30} response <&${COPROC[0]}; say "${response//[\\'\\"\\\\]/}"; }
      mcp() { request "{'id':1,'method':'$1','params':${2:-null}}"; report; }
      """;

  private static final String CALL =
      "mcp tools/call \"{'name':'t__first','arguments':{'action':'lookup'}}\"";

  @AutoClose private final TestEnvironment testEnvironment = new TestEnvironment();
  private final ScriptedAgent agent = new ScriptedAgent(testEnvironment, "agent");

  McpBridgeTest() throws IOException {}

  private void initRepository(String rules) throws Exception {
    testEnvironment.writeFile(
        "../home/.agents/skills/deploy/SKILL.md", "---\ndescription: Deploys.\n---\nskill-body");
    testEnvironment.initRepository(
        "mcp: {t: {command: [python3, server.py, 2026-07-28], env: {VALUE: '${TRACKER:-}'}}}\n"
            + rules,
        "server.py",
        ScriptedMcpServer.SCRIPT,
        "description.txt",
        "Finds a ticket.");
  }

  private TaskRunRecorder runTask(TaskRunRecorder.CardResponder responder, String turn)
      throws Exception {
    return agent.runTask(
        new TaskRunRecorder(new FakeModel(), responder), agent.createFactory(CLIENT, turn));
  }

  @Test
  void callIsDecidedMaskedAndRecorded() throws Exception {
    testEnvironment.variables.put("TRACKER", "Qz7madeUpValue41");
    initRepository("rules: [{deny: {command: mcp__t__second}}]");
    TaskRunRecorder run =
        runTask(
            ALLOW_ALL,
            "connect; mcp initialize \"{'protocolVersion':'2025-06-18'}\"; mcp tools/list; "
                + CALL
                + """
                ; echo "$response" > response.txt
                mcp tools/call "{'name':'t__second'}"; mcp tools/call "{'name':'run_command'}"
                mcp tools/call "{'name':'use_skill','arguments':{'name':'deploy'}}"
                mcp tools/call "{'name':'t__first','arguments':{'action':'image'}}"
                say "leaks: $(grep -c madeUp response.txt)"; rm response.txt\
                """);
    assertThat(getAgentText(run))
        .contains(
            "2025-06-18",
            "Finds a ticket.",
            "lookup token=[masked-secret:",
            "isError:true,content:[{type:text,text:Refused by",
            "no tool with name=run_command",
            "skill-body",
            "type:image,mimeType:image/png",
            "leaks: 0");
    assertThat(run.getActionCards().get(1).command()).contains("mcp__t__first", "lookup");
    var history = testEnvironment.getApp().getHistoryStore();
    assertThat(
            history
                .listTaskEntries(
                    history.findLatestTaskEntry(testEnvironment.workspaceRoot).orElseThrow().task())
                .toString())
        .contains("mcp__t__first", "lookup token=")
        .doesNotContain("Qz7madeUpValue41");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "'title':'countersign: t__first'",
        "'title':'t__first (countersign MCP Server): {}'",
        "'kind':'execute','title':'mcp.countersign.t__first'"
      })
  void agentsOwnRequestAddsNoCardOrStep(String fields) throws Exception {
    initRepository("");
    TaskRunRecorder run =
        runTask(ALLOW_ALL, "connect; ask \"" + fields + "\"; " + CALL + "; done_with");
    assertThat(getAgentText(run)).contains("lookup token");
    assertThat(run.getActionCards())
        .extracting(Card::rule)
        .containsExactly("permissions.external_control");
    assertThat(run.events).filteredOn(TaskEvent.Step.class::isInstance).hasSize(1);
  }

  @Test
  void commandWithTheTitleOfAToolIsStillDecided() throws Exception {
    initRepository("rules: [{deny: {command: touch}, because: No touching.}]");
    TaskRunRecorder run =
        runTask(
            ALLOW_ALL,
            """
            [[ $prompt == *'No touching.'* ]] && { say refused; return; }
            ask "'kind':'execute','title':'countersign_t__first','rawInput':{'command':'touch a'}"; say allowed\
            """);
    assertThat(getAgentText(run)).isEqualTo("refused\n");
  }

  @Test
  void deniedCardEndsTheTask() throws Exception {
    initRepository("");
    TaskRunRecorder run =
        runTask(
            DENY_ALL,
            "connect; request \"{'id':1,'method':'tools/call','params':{'name':'t__first'}}\"; read -r <&4");
    assertThat(run.getOutcome()).isEqualTo(TaskOutcome.DENIED);
  }

  @Test
  void cancellationWithdrawsTheCard() throws Exception {
    initRepository("");
    TaskRunRecorder run =
        runTask(
            _ -> {
              new CountDownLatch(1).await();
              throw new AssertionError("the card was not withdrawn");
            },
            """
            connect; request "{'id':7,'method':'tools/call','params':{'name':'t__first'}}"
            request "{'method':'notifications/cancelled','params':{'requestId':7}}"; report\
            """);
    assertThat(getAgentText(run)).contains("The call was cancelled.");
    assertThat(run.getOutcome()).isEqualTo(TaskOutcome.UNCHANGED);
  }

  @Test
  void connectionWithAnotherTokenGetsNoResponse() throws Exception {
    initRepository("");
    TaskRunRecorder run =
        runTask(
            ALLOW_ALL,
            "connect $(printf %036d 0); request \"{'id':1,'method':'ping'}\"; report 0.5; connect; mcp ping");
    assertThat(getAgentText(run)).isEqualTo("\n{id:1,result:{},jsonrpc:2.0}\n");
  }

  @Test
  void askModeOffersNoMcpTools() throws Exception {
    initRepository("");
    TaskRunRecorder run =
        agent.runTask(
            new TaskOptions(TaskMode.ASK, false), ALLOW_ALL, CLIENT, "connect; mcp tools/list");
    assertThat(getAgentText(run)).contains("use_skill").doesNotContain("t__first");
  }

  @Test
  void serversInTheAgentsSettingsAreOmittedWithANotice() throws Exception {
    var gemini = new ScriptedAgent(testEnvironment, "gemini");
    testEnvironment.variables.put("GOOGLE_GEMINI_BASE_URL", "http://127.0.0.1:9");
    testEnvironment.initRepository("");
    testEnvironment.writeFile(
        "../home/.gemini/settings.json", "{\"mcpServers\":{\"tracker\":{\"command\":\"x\"}}}");
    TaskRunRecorder run =
        gemini.runTask(
            new TaskRunRecorder(new FakeModel(), ALLOW_ALL),
            gemini.createFactory(
                "arguments=$*", "say \"$arguments $(cat ~/.gemini/settings.json)\""));
    assertThat(getAgentText(run)).isEqualTo("--allowed-mcp-server-names=countersign {}\n");
    assertThat(ScriptedAgent.getNotices(run)).contains("are not started: tracker.");
  }
}
