package dev.countersign.app;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.countersign.action.Decision;
import dev.countersign.action.Json;
import dev.countersign.action.TaskOutcome;
import dev.countersign.app.history.DetailLine;
import dev.countersign.app.history.ExportFormat;
import dev.countersign.app.rules.PolicyReports;
import dev.countersign.app.session.AgentFactory;
import dev.countersign.app.session.AgentSession;
import dev.countersign.store.ProgressListener;
import dev.countersign.store.history.HistoryFilter;
import dev.countersign.store.history.HistoryStore;
import dev.countersign.store.history.TaskSummary;
import dev.countersign.testing.FakeModel;
import dev.countersign.testing.TaskRunRecorder;
import dev.countersign.testing.TestEnvironment;
import dev.countersign.workspace.file.FileTrees;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.apache.commons.codec.digest.DigestUtils;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Opens what version 0.1.0 stored after one published and one unpublished task. */
class Release010DataTest {
  private static final String STAGED_TASK = "1a2d6189c6b-7afa";

  @AutoClose private final TestEnvironment environment = new TestEnvironment();
  private final Path database = environment.dataDirectory.resolve("database/countersign.db");

  Release010DataTest() throws IOException {}

  @BeforeEach
  void extractArchive() throws Exception {
    ReleaseArchive.extractArchive(environment, "0.1.0", 1);
  }

  @Test
  void historyVerifiesExportsSearchesAndReplays() throws Exception {
    HistoryStore history = environment.getApp().getHistoryStore();
    assertThat(history.createVerifier().verifyChain().errorMessage()).isEmpty();
    assertThat(history.createVerifier().verifyChain().countValidEntries()).isEqualTo(58);
    var export = new StringBuilder();
    ExportFormat.JSONL.writeEntries(history, HistoryFilter.ALL, export, ProgressListener.NONE);
    assertThat(DigestUtils.sha256Hex(export.toString()))
        .as("the hash of that release's own export")
        .isEqualTo("1c3cf968660487ea28a29ed177a893229797ce9256d8f72f714b7383d35510d8");
    assertThat(
            history
                .createSearch()
                .findTasks(
                    HistoryFilter.forWorkspace(Optional.of(ReleaseArchive.ORIGINAL_WORKSPACE)),
                    9,
                    ProgressListener.NONE))
        .extracting(TaskSummary::outcome)
        .containsExactly("denied", "published");
    assertThat(environment.getApp().getHistoryQueries().getTaskHistory(STAGED_TASK).formatPolicy())
        .extracting(DetailLine::text)
        .contains("  deny: [\"infra/**\"]");
    assertThat(
            environment
                .getApp()
                .createPolicyReports(
                    environment
                        .getApp()
                        .getWorkspaces()
                        .getWorkspace(ReleaseArchive.ORIGINAL_WORKSPACE),
                    environment.getWorkspaceService().loadPolicy())
                .replayDecisions(ProgressListener.NONE))
        .isEqualTo(new PolicyReports.ReplayResult(12, List.of()));
    assertThat(FileTrees.getMode(database)).isEqualTo(0600);
  }

  @Test
  void trustGrantsSpendAndPreferencesAreRetained() throws Exception {
    assertThat(environment.getWorkspaceService().loadPolicy().isTrusted()).isTrue();
    Decision write =
        environment
            .getWorkspaceService()
            .createDryRun(true, "")
            .decideToolCall(
                "write_file", Json.createObject().put("path", "pom.xml").put("content", ""));
    assertThat(write.findRuleId()).isEqualTo("grant");
    assertThat(
            environment
                .getWorkspaceService()
                .listGrants(Optional.of(environment.getWorkspaceService().loadPolicy())))
        .singleElement()
        .satisfies(grant -> assertThat(grant.overriddenBy()).isEmpty());
    assertThat(environment.getApp().getPreferences().get("price big")).contains("2.5 10.0");
    assertThat(
            environment
                .getApp()
                .getDatabase()
                .query("SELECT sum(input_tokens) FROM spend", row -> row.getLong(1)))
        .containsExactly(12_000L);
  }

  @Test
  void theStageResumesAndIsPublished() throws Exception {
    var model = new FakeModel(FakeModel.callRunCommand("src/greet.sh; cat target/out; ls src"));
    try (AgentSession resumed =
        environment.getSessionService().resumeSession(AgentFactory.of(model)).orElseThrow()) {
      assertThat(resumed.getTaskDescription()).isEqualTo("Greet in French.");
      TaskRunRecorder run =
          new TaskRunRecorder(model, TaskRunRecorder.ALLOW_ALL)
              .runTask(resumed, Optional.of("Go on."));
      assertThat(run.getOutcome()).as(run.endEvent.reason()).isEqualTo(TaskOutcome.PUBLISHED);
      assertThat(run.getToolResults().getFirst())
          .startsWith("bonjour\nbuilt\ngreet.sh\nhello.txt\n");
      assertThat(run.getModelInput()).contains("It greets in French.");
    }
    assertThat(environment.readFile("src/hello.txt")).isEqualTo("bonjour\r\n");
    assertThat(environment.readFile("src/old.txt")).isNull();
    assertThat(environment.workspaceRoot.resolve("src/greet.sh")).isExecutable();
    assertThat(environment.getApp().getHistoryStore().createVerifier().verifyChain().errorMessage())
        .isEmpty();
  }

  @Test
  void thePublishIsUndone() throws Exception {
    assertThat(environment.runGit("status", "--short").lines()).hasSize(3);
    environment
        .getWorkspaceService()
        .undoPublish(environment.getWorkspaceService().findLastPublish().orElseThrow());
    assertThat(environment.runGit("status", "--short")).isEmpty();
    assertThat(environment.workspaceRoot.resolve("docs")).doesNotExist();
  }

  @Test
  void aStageOrAJournalOfANewerFormatIsRefusedUntouched() throws Exception {
    List<Path> files =
        List.of(
            ReleaseArchive.getWorkspaceDirectory(environment, "stages")
                .resolve(STAGED_TASK + "/stage.json"),
            ReleaseArchive.getWorkspaceDirectory(environment, "journals")
                .resolve("1/journal.json"));
    for (Path file : files) {
      ReleaseArchive.replaceText(file, "\"format\":1", "\"format\":99");
    }
    List<String> before =
        List.of(Files.readString(files.getFirst()), Files.readString(files.getLast()));
    assertThatThrownBy(
            () -> environment.getSessionService().resumeSession(AgentFactory.of(new FakeModel())))
        .hasMessageContaining("newer Countersign");
    assertThatThrownBy(() -> environment.getWorkspaceService().findLastPublish())
        .hasMessageContaining("newer Countersign");
    // A new task prunes old stages, and must not treat this one as empty.
    environment.runTask(TaskRunRecorder.DENY_ALL);
    assertThat(List.of(Files.readString(files.getFirst()), Files.readString(files.getLast())))
        .isEqualTo(before);
  }

  @Test
  void openingRestoresOwnerOnlyPermissions() throws Exception {
    for (Path entry : FileTrees.listEntries(environment.dataDirectory)) {
      FileTrees.setMode(entry, Files.isDirectory(entry) ? 0755 : 0644);
    }
    environment.runTask(TaskRunRecorder.ALLOW_ALL, FakeModel.callWriteFile("a.txt", "new"));
    assertThat(FileTrees.listEntries(environment.dataDirectory))
        .hasSizeGreaterThan(4)
        .allSatisfy(entry -> {
          if (Files.isDirectory(entry) || Files.size(entry) > 0) {
            assertThat(FileTrees.getMode(entry) & 077).as(entry.toString()).isZero();
          }
        });
  }
}
