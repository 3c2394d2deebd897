package dev.countersign.gateway.file;

import static dev.countersign.testing.FakeModel.callRunCommand;
import static dev.countersign.testing.FakeModel.callWriteFile;
import static dev.countersign.testing.TaskRunRecorder.ALLOW_ALL;
import static dev.countersign.testing.TaskRunRecorder.DENY_ALL;
import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.action.Card;
import dev.countersign.action.CardAnswer;
import dev.countersign.testing.TaskRunRecorder;
import dev.countersign.testing.TestEnvironment;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Each access to a file outside the workspace needs its own approval. */
class ExternalFileAccessTest {
  @AutoClose private final TestEnvironment fixture = new TestEnvironment();

  ExternalFileAccessTest() throws Exception {
    fixture.initRepository(
        "limits: {command_timeout_s: 2}\nscope: {deny: [locked]}", "job.sh", "cat ../other/a");
    fixture.writeFile("../other/a", "outside\n");
    fixture.writeFile("../other/.env", "canary\n");
  }

  @Test
  void mountsAPathOnlyForTheCommandThatNamesIt() throws Exception {
    TaskRunRecorder run =
        fixture.runTask(ALLOW_ALL, callRunCommand("cat ../other/a"), callRunCommand("bash job.sh"));
    assertThat(run.getActionCards()).extracting(Card::rule).containsExactly("permissions.outside");
    assertThat(run.getToolResults())
        .map(result -> result.startsWith("outside"))
        .containsExactly(true, false);
  }

  @Test
  void mountsADirectoryReadOnlyWithSecretsAndDataHidden() throws Exception {
    fixture.writeFile("job.sh", "cat ../other/a ../other/.env; ls ../data; echo x > ../other/a");
    TaskRunRecorder run =
        fixture.runTask(ALLOW_ALL, callRunCommand("ls .. > /dev/null; bash job.sh"));
    assertThat(run.getToolResults().getFirst())
        .contains("outside")
        .doesNotContain("canary", "journals");
    assertThat(fixture.readFile("../other/a")).isEqualTo("outside\n");
  }

  @Test
  void gitReadsAnApprovedRepositoryWithoutItsCredentials() throws Exception {
    fixture.runGit("clone", "-q", ".", "../lib");
    fixture.runGit(
        "-C", "../lib", "remote", "set-url", "origin", "https://user:canary@example.com/lib");
    TaskRunRecorder run =
        fixture.runTask(
            ALLOW_ALL,
            callRunCommand("git -C ../lib log --format=%H"),
            callRunCommand("grep -rh example.com/lib ../lib"));
    assertThat(run.getToolResults().getFirst())
        .contains(fixture.runGit("rev-parse", "HEAD").strip());
    assertThat(run.getToolResults().getLast()).contains("url = https://example.com/lib");
  }

  @Test
  void writesOnlyAfterApproval() throws Exception {
    fixture.runTask(DENY_ALL, callWriteFile("../other/a", "denied"));
    assertThat(fixture.readFile("../other/a")).isEqualTo("outside\n");
    TaskRunRecorder run =
        fixture.runTask(
            ALLOW_ALL,
            callRunCommand("echo more >> ../other/a"),
            callWriteFile("../other/new/b", "b"),
            callRunCommand("touch ../other/empty"));
    assertThat(run.getActionCards())
        .hasSize(3)
        .allMatch(card -> card.scope().contains("no review"));
    assertThat(
            List.of(
                fixture.readFile("../other/a"),
                fixture.readFile("../other/new/b"),
                fixture.readFile("../other/empty")))
        .containsExactly("outside\nmore\n", "b", "");
  }

  @Test
  void skippedOrKilledCommandWritesNothing() throws Exception {
    TaskRunRecorder run =
        fixture.runTask(
            ALLOW_ALL,
            callRunCommand("false && echo x > ../other/b"),
            callRunCommand("(echo half; sleep 600) > ../other/a"));
    assertThat(run.getActionCards()).hasSize(2);
    assertThat(fixture.readFile("../other/b")).isNull();
    assertThat(fixture.readFile("../other/a")).isEqualTo("outside\n");
  }

  @Test
  void deniedWorkspaceWriteDiscardsTheExternalWrite() throws Exception {
    fixture.writeFile("job.sh", "echo x | tee locked");
    assertThat(
            fixture
                .runTask(ALLOW_ALL, callRunCommand("bash job.sh > ../other/a"))
                .getToolResults()
                .getFirst())
        .contains("was dropped");
    assertThat(fixture.readFile("../other/a")).isEqualTo("outside\n");
  }

  @Test
  void writeThroughASymlinkToAnExternalPathNeedsApproval() throws Exception {
    fixture.writeFile(
        "job.sh",
        "ln -s ../other docs; ln -s " + fixture.tempDirectory.resolve("other") + " /tmp/docs");
    TaskRunRecorder run =
        fixture.runTask(
            card ->
                new CardAnswer(
                    CardAnswer.Choice.DENY, card.kind() == Card.Kind.ACTION ? "No." : ""),
            callRunCommand("bash job.sh"),
            callWriteFile("docs/a", "x"),
            callWriteFile("/tmp/docs/a", "x"));
    assertThat(run.getActionCards())
        .hasSize(2)
        .flatExtracting(Card::paths)
        .containsOnly(fixture.tempDirectory.resolve("other/a").toString());
    assertThat(fixture.readFile("../other/a")).isEqualTo("outside\n");
  }
}
