package dev.countersign.agent.acp;

import static java.util.stream.Collectors.joining;

import dev.countersign.action.TaskEvent;
import dev.countersign.action.TaskOptions;
import dev.countersign.app.session.AgentConfig;
import dev.countersign.app.session.AgentFactory;
import dev.countersign.app.session.AgentSession;
import dev.countersign.testing.FakeModel;
import dev.countersign.testing.TaskRunRecorder;
import dev.countersign.testing.TestEnvironment;
import dev.countersign.workspace.file.FileTrees;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;

/**
 * A small agent that speaks the protocol from a shell script. Each turn runs the test's lines, with
 * the prompt in {@code $prompt} and these functions:
 *
 * <ul>
 *   <li>{@code say TEXT} and {@code update JSON} report;
 *   <li>{@code ask JSON} asks about a tool call, and ends the turn as cancelled unless it is
 *       allowed once;
 *   <li>{@code run COMMAND} and {@code edit PATH OLD NEW} ask, and then act.
 * </ul>
 */
public final class ScriptedAgent {
  private static final String SCRIPT =
      """
      #!/bin/bash
      exec 3>&1 4<&0 >/dev/null
      send() { printf '%s\\n' "${1//\\'/\\"}" >&3; }
      answer() { send "{'id':$id,'result':$1}"; }
      update() { send "{'method':'session/update','params':{'sessionId':'s','update':$1}}"; }
      say() { update "{'sessionUpdate':'agent_message_chunk','content':{'type':'text','text':'$1\\\\n'}}"; }
      cost() { update "{'sessionUpdate':'usage_update','cost':{'amount':$1,'currency':'USD'}}"; }
      options="{'optionId':'ever','kind':'allow_always'},{'optionId':'once','kind':'allow_once'},{'optionId':'no','kind':'reject_once'}"
      ask() {
        call=$RANDOM$RANDOM
        update "{'sessionUpdate':'tool_call','toolCallId':'$call','status':'pending',$1}"
        send "{'id':'p','method':'session/request_permission','params':{'toolCall':{'toolCallId':'$call'},'options':[$options]}}"
        while read -r reply <&4 && [[ $reply != *outcome* ]]; do :; done
        [[ $reply == *'"once"'* ]] || { answer "{'stopReason':'cancelled'}"; exit; }
      }
      done_with() { update "{'sessionUpdate':'tool_call_update','toolCallId':'$call','status':'completed','content':[{'type':'content','content':{'text':'$1'}}]}"; }
      run() { ask "'kind':'execute','title':'$1','rawInput':{'command':'$1'}"; done_with "$(bash -c "$1")"; }
      edit() { ask "'kind':'edit','content':[{'type':'diff','path':'$PWD/$1','oldText':'$2','newText':'$3'}]"; sed -i "s/$2/$3/" "$1"; done_with; }
      hello() { answer "{'protocolVersion':1,'agentCapabilities':{'loadSession':true}}"; }
      new() { answer "{'sessionId':'s'}"; }
      turn() {
      TURN
      }
      SETUP
      while read -r line <&4; do
        [[ $line =~ ^\\{\\"id\\":([0-9]+) ]] && id=${BASH_REMATCH[1]}
        case $line in
          *'"initialize"'*) hello ;;
          *'"session/new"'*) new ;;
          *'"session/load"'*) loaded=yes; say replayed; answer '{}' ;;
          *'"session/set_mode"'*) answer '{}' ;;
          *'"session/prompt"'*) prompt=${line#*'"text":"'}; prompt=${prompt%'"}]'*}; prompt=${prompt//\\'/}; turn; answer "{'stopReason':'${stop:-end_turn}'}" ;;
        esac
      done
      """;

  private final TestEnvironment testEnvironment;
  private final Path program;

  /**
   * Creates an agent that is installed on PATH as {@code name}, which may be a preset's program.
   */
  public ScriptedAgent(TestEnvironment testEnvironment, String name) throws IOException {
    this.testEnvironment = testEnvironment;
    this.program =
        Files.createDirectories(testEnvironment.tempDirectory.resolve("agents")).resolve(name);
    testEnvironment.variables.merge(
        "PATH", program.getParent().toString(), (system, own) -> own + ":" + system);
  }

  /**
   * {@code setup} runs at the start, and may replace the functions {@code hello} and {@code new}.
   */
  public void installScript(String setup, String turn) throws IOException {
    Files.writeString(program, SCRIPT.replace("SETUP", setup).replace("TURN", turn));
    FileTrees.setMode(program, 0755);
  }

  public AgentFactory createFactory(String setup, String turn) throws IOException {
    installScript(setup, turn);
    return testEnvironment
        .getApp()
        .getAgentConfigs()
        .resolveFactory(new AgentConfig("", program.getFileName().toString()));
  }

  TaskRunRecorder runTask(TaskRunRecorder.CardResponder responder, String turn) throws Exception {
    return runTask(new TaskRunRecorder(new FakeModel(), responder), createFactory("", turn));
  }

  public TaskRunRecorder runTask(
      TaskOptions options, TaskRunRecorder.CardResponder responder, String turn) throws Exception {
    return runTask(options, responder, "", turn);
  }

  TaskRunRecorder runTask(
      TaskOptions options, TaskRunRecorder.CardResponder responder, String setup, String turn)
      throws Exception {
    try (AgentSession session =
        testEnvironment
            .getSessionService()
            .startSession(createFactory(setup, turn), "Make the change.")) {
      session.setOptions(options);
      return new TaskRunRecorder(new FakeModel(), responder)
          .runTask(session, Optional.of("Make the change."));
    }
  }

  TaskRunRecorder runTask(TaskRunRecorder recorder, AgentFactory agentFactory) throws Exception {
    try (AgentSession session =
        testEnvironment.getSessionService().startSession(agentFactory, "Make the change.")) {
      return recorder.runTask(session, Optional.of("Make the change."));
    }
  }

  /** Returns all text that the agent streamed. */
  static String getAgentText(TaskRunRecorder run) {
    return run.events.stream()
        .map(event -> event instanceof TaskEvent.Text(String text) ? text : "")
        .collect(joining());
  }

  static String getNotices(TaskRunRecorder run) {
    return run.events.stream()
        .map(event -> event instanceof TaskEvent.Notice(String text) ? text + "\n" : "")
        .collect(joining());
  }
}
