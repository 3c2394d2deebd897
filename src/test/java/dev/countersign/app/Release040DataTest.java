package dev.countersign.app;

import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.agent.ConversationLog;
import dev.countersign.app.review.ReviewProgress;
import dev.countersign.app.settings.SettingsStore;
import dev.countersign.testing.CliResult;
import dev.countersign.testing.ModelServer;
import dev.countersign.testing.TestEnvironment;
import dev.countersign.workspace.file.FileTrees;
import java.io.IOException;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/**
 * Opens what version 0.4.0 stored after a published task with a commit and a directory mode, and a
 * planned task with a commit that was stopped at a deferred card.
 */
class Release040DataTest {
  private static final String PUBLISHED_TASK = "1a2f5fc59cb-f741";
  private static final String STAGED_TASK = "1a2f5fc62e3-845b";
  private static final String APPROVALS =
      "{\"id\": \"c1\", \"answer\": \"once\"}\n{\"id\": \"c2\", \"answer\": \"once\"}\n";

  @AutoClose private final TestEnvironment environment = new TestEnvironment();

  @AutoClose private final ModelServer server = new ModelServer();

  Release040DataTest() throws IOException {}

  @BeforeEach
  void extractArchive() throws Exception {
    ReleaseArchive.extractArchive(environment, "0.4.0", 2);
  }

  private CliResult runCli(String stdin, String commandLine) {
    CliResult result =
        CliResult.runCli(
            environment, stdin, (commandLine + " -C " + environment.workspaceRoot).split(" "));
    assertThat(result.exitCode()).as(result.stdout() + result.stderr()).isZero();
    return result;
  }

  private CliResult runTask(String options) {
    return runCli(
        APPROVALS,
        "run --json --provider openai --model m --url " + server.getUrl() + " " + options);
  }

  @Test
  void theHistorySettingsAndReviewInputAreRetained() throws IOException {
    assertThat(CliResult.runCli(environment, "", "audit", "verify").stdout())
        .contains("57:d9622b316b438d830104b3f5cb6ad005a306f8e9e958a2e0eff28879d166abdb");
    assertThat(environment.getApp().getSettings().getTheme()).isEqualTo(SettingsStore.Theme.DARK);
    assertThat(environment.getApp().getSettings().getFontSize()).isEqualTo(15);
    ReviewProgress progress =
        ReviewProgress.load(
            ReleaseArchive.getWorkspaceDirectory(environment, "stages").resolve(STAGED_TASK));
    assertThat(progress.comments())
        .extracting(ReviewProgress.LineComment::text)
        .containsExactly("Reword this.");
    assertThat(progress.rejections()).containsOnlyKeys("b.txt");
  }

  @Test
  void theStageKeepsItsPlanDeferredCardAndCommit() throws Exception {
    CliResult result = runTask("--resume");

    assertThat(result.getFieldValues("rule")).containsExactly("permissions.delete", "review");
    assertThat(result.stdout()).contains("\"unplanned_paths\":[\"b.txt\"]");
    assertThat(environment.runGit("log", "--format=%s").lines())
        .containsExactly("Reword", "Add zebra", "Start");
    assertThat(environment.runGit("status", "--short").lines().map(String::strip))
        .containsExactly("D gone.txt", "?? b.txt");
  }

  @Test
  void theStageIsRewound() throws Exception {
    assertThat(runCli("", "steps --json").getFieldValues("step")).hasSize(6);
    runCli("", "rewind 1");
    runTask("--resume");

    assertThat(environment.readFile("a.txt")).isEqualTo("second\n");
    assertThat(environment.runGit("status", "--short").strip()).isEqualTo("M a.txt");
  }

  @Test
  void thePublishedConversationIsRead() throws IOException {
    var log =
        new ConversationLog(
            environment.dataDirectory.resolve("conversations"), PUBLISHED_TASK, text -> text);

    assertThat(log.loadEntries(log.findLatestPosition(), "m").toString())
        .contains("Add the zebra page.", "chmod 700 private", "Added the page.");
  }

  @Test
  void thePublishIsUndoneWithItsCommitAndDirectoryMode() throws Exception {
    runCli("", "undo --yes");

    assertThat(environment.runGit("log", "--format=%s").lines()).containsExactly("Start");
    assertThat(environment.readFile("zebra.md")).isNull();
    assertThat(FileTrees.getMode(environment.workspaceRoot.resolve("private"))).isEqualTo(0755);
  }
}
