package dev.countersign.app.session;

import static dev.countersign.task.UserSimulator.runBeforeStep;
import static dev.countersign.testing.FakeModel.callDeleteFile;
import static dev.countersign.testing.FakeModel.callRunCommand;
import static dev.countersign.testing.FakeModel.callTool;
import static dev.countersign.testing.FakeModel.callWriteFile;
import static dev.countersign.testing.FakeModel.replyText;
import static dev.countersign.testing.TaskRunRecorder.ALLOW_ALL;
import static dev.countersign.testing.TaskRunRecorder.DENY_ALL;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.countersign.action.SessionEvent;
import dev.countersign.action.TaskOutcome;
import dev.countersign.cli.CliContext;
import dev.countersign.cli.MainCommand;
import dev.countersign.hook.HookAgentType;
import dev.countersign.hook.HookRequest;
import dev.countersign.store.Database;
import dev.countersign.store.history.DecodedEntry;
import dev.countersign.task.UserSimulator;
import dev.countersign.testing.FakeModel;
import dev.countersign.testing.ScriptedModelServer;
import dev.countersign.testing.TaskRunRecorder;
import dev.countersign.testing.TestEnvironment;
import dev.countersign.workspace.file.FileTrees;
import dev.countersign.workspace.stage.StageStore;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringReader;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A resume finds the right task, and one task's damaged data does not block another. */
class StorageRecoveryTest {
  @AutoClose
  private final TestEnvironment environment =
      new TestEnvironment().initRepository("profile: balanced", "a", "one\n");

  StorageRecoveryTest() throws Exception {}

  private Path findOnlyEntry(String directory) throws IOException {
    return FileTrees.listEntries(environment.dataDirectory.resolve(directory)).getFirst();
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void replyGoesToTheLastTaskAndNotToAnOlderDeniedStage(boolean usesTool) throws Exception {
    environment.runTask(DENY_ALL, callWriteFile("rejected", "x\n"));
    environment.runTask(
        ALLOW_ALL,
        usesTool
            ? callTool("ask_developer", "question", "Which colour?")
            : replyText("Which colour?"));
    var model = new FakeModel(callWriteFile("button", "blue\n"));
    try (AgentSession session =
        environment
            .getSessionService()
            .resumeUnfinishedSession(AgentFactory.of(model), /* hasReply= */ true)
            .orElseThrow()) {
      TaskRunRecorder run =
          new TaskRunRecorder(model, ALLOW_ALL).runTask(session, Optional.of("Blue."));
      assertThat(run.getPublishCard().paths()).containsExactly("button");
      assertThat(run.getModelInput()).contains("Which colour?");
    }
  }

  @Test
  void damagedStageDoesNotHideAnother() throws Exception {
    environment.runTask(DENY_ALL, callWriteFile("intact", "x\n"));
    environment.runTask(DENY_ALL, callWriteFile("damaged", "x\n"));
    Files.writeString(
        FileTrees.listEntries(findOnlyEntry("stages")).getLast().resolve("stage.json"), "{");
    assertThat(environment.getSessionService().listRetainedStages()).hasSize(1);
    assertThat(
            UserSimulator.resumeTask(environment, Optional.empty(), ALLOW_ALL)
                .getPublishCard()
                .paths())
        .containsExactly("intact");
  }

  @Test
  void damagedJournalIsReportedAndDoesNotBlockAPublish() throws Exception {
    environment.runTask(ALLOW_ALL, callWriteFile("first", "x\n"));
    Files.writeString(
        Files.createDirectory(findOnlyEntry("journals").resolve("pending")).resolve("journal.json"),
        "");
    environment.restartApp();
    assertThat(environment.getApp().getRecoveryMessages())
        .singleElement()
        .asString()
        .contains("is damaged");
    assertThat(environment.runTask(ALLOW_ALL, callWriteFile("second", "x\n")).getOutcome())
        .isEqualTo(TaskOutcome.PUBLISHED);
  }

  @Test
  void stageFollowsARenamedWorkspace() throws Exception {
    Path renamedRoot = environment.tempDirectory.resolve("renamed");
    TaskRunRecorder run =
        environment.runTask(
            ALLOW_ALL,
            callDeleteFile("a"),
            runBeforeStep(
                () -> Files.move(environment.workspaceRoot, renamedRoot), callRunCommand("ls")));
    assertThat(run.endEvent.reason()).contains("was renamed, moved or deleted");
    Files.createDirectory(environment.workspaceRoot);
    assertThat(
            environment
                .getApp()
                .createSessionService(environment.getApp().openWorkspace(renamedRoot))
                .listRetainedStages())
        .extracting(StageStore.StageSummary::files)
        .containsExactly(1);
  }

  @Test
  void undoFollowsARenamedWorkspace() throws Exception {
    environment.runTask(ALLOW_ALL, callDeleteFile("a"));
    Path renamedRoot =
        Files.move(environment.workspaceRoot, environment.tempDirectory.resolve("renamed"));
    var workspace = environment.getApp().openWorkspace(renamedRoot);
    workspace.undoPublish(workspace.findLastPublish().orElseThrow());
    assertThat(renamedRoot.resolve("a")).exists();
    assertThat(workspace.findLastPublish()).isEmpty();
  }

  @Test
  void readOnlyDatabaseIsReadWithoutCreatingFiles() throws Exception {
    Path file = environment.getApp().getHost().getDataDirectory().getDatabaseFile();
    environment.restartApp();
    List<Path> entries = FileTrees.listEntries(file.getParent());
    try (var database = new Database(file, /* readOnly= */ true)) {
      assertThat(database.query("SELECT kind FROM history", row -> row.getString(1))).isNotEmpty();
      assertThat(FileTrees.listEntries(file.getParent())).isEqualTo(entries);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"nfs4", "cifs", "fuse.sshfs"})
  void networkFileSystemIsRefused(String type) {
    assertThatThrownBy(
            () -> DataDirectoryValidator.requireLocalType(environment.dataDirectory, type))
        .hasMessageContainingAll("network file system", type, "COUNTERSIGN_HOME");
  }

  @Test
  void oldCodexIsRefusedAtInstallationAndInTheHook() throws Exception {
    FileTrees.setMode(
        environment.writeFile("../bin/codex", "#!/bin/sh\necho codex-cli 0.153.3\n"), 0755);
    environment.variables.put("PATH", environment.tempDirectory.resolve("bin") + ":/usr/bin:/bin");
    environment.restartApp();
    assertThatThrownBy(() ->
            environment
                .getApp()
                .createHookInstaller()
                .planInstall("codex", false, Path.of("/bin/true")))
        .hasMessageContaining("Codex 0.153.3");
    Path transcript =
        environment.writeFile(
            "../rollout.jsonl",
            "{\"type\":\"session_meta\",\"payload\":{\"cli_version\":\"0.153.3\"}}\n");
    byte[] payload =
        "{\"hook_event_name\":\"PreToolUse\",\"cwd\":\"/\",\"tool_name\":\"Bash\",\"transcript_path\":\"%s\"}"
            .formatted(transcript)
            .getBytes(UTF_8);
    assertThatThrownBy(() -> HookRequest.parsePayload(HookAgentType.CODEX, payload))
        .hasMessageContaining("Codex 0.153.3");
    Files.writeString(transcript, Files.readString(transcript).replace("0.153.3", "0.177.4"));
    assertThat(HookRequest.parsePayload(HookAgentType.CODEX, payload).tool()).isEqualTo("Bash");
  }

  @Test
  void closedStandardOutputStopsTheModelRequests() throws Exception {
    try (var model =
        new ScriptedModelServer(
            List.of(
                ScriptedModelServer.ScriptedCall.of("write_file", "path", "b", "content", "x")))) {
      var output = new PrintWriter(new StringWriter());
      output.close();
      var context =
          new CliContext(
              new BufferedReader(new StringReader("")),
              output,
              new PrintWriter(new StringWriter()),
              environment.variables,
              false,
              _ -> {});
      MainCommand.executeCommand(
          context,
          "run",
          "-C",
          environment.workspaceRoot.toString(),
          "--json",
          "--provider",
          "openai",
          "--model",
          "scripted",
          "--url",
          model.getUrl() + "/v1",
          "Go.");
      assertThat(model.requests).hasSizeLessThan(2);
      assertThat(
              DecodedEntry.from(
                      environment
                          .getApp()
                          .getHistoryStore()
                          .findLatestTaskEntry(environment.workspaceRoot)
                          .orElseThrow())
                  .event())
          .isInstanceOfSatisfying(
              SessionEvent.TaskEnded.class,
              ended -> assertThat(ended.outcome()).isEqualTo(TaskOutcome.STOPPED));
    }
  }
}
