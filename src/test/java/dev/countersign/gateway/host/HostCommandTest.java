package dev.countersign.gateway.host;

import static dev.countersign.testing.FakeModel.callEditFile;
import static dev.countersign.testing.FakeModel.callRunCommand;
import static dev.countersign.testing.FakeModel.callWriteFile;
import static dev.countersign.testing.TaskRunRecorder.ALLOW_ALL;
import static dev.countersign.testing.TaskRunRecorder.ONCE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.action.Card;
import dev.countersign.action.CardAnswer;
import dev.countersign.action.TaskOutcome;
import dev.countersign.testing.TaskRunRecorder;
import dev.countersign.testing.TestEnvironment;
import dev.countersign.workspace.file.FileTrees;
import java.io.IOException;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Runs git on the real repository, with a sibling bare repository as the remote. */
class HostCommandTest {
  @AutoClose private final TestEnvironment fixture = new TestEnvironment();

  HostCommandTest() throws IOException {}

  private TestEnvironment createRepositoryWithRemote(String rules) throws Exception {
    fixture.initRepository(rules, "a", "a\n", "b", "b\n", "gone", "gone\n", "sub/c", "c\n");
    fixture.runGit("init", "-q", "--bare", "../remote.git");
    fixture.runGit(
        "remote", "add", "origin", fixture.tempDirectory.resolve("remote.git").toString());
    return fixture;
  }

  private String showLastCommit() throws Exception {
    return fixture.runGit("show", "--name-status", "--format=%s");
  }

  @Test
  void aDeniedReviewCommitsNothing() throws Exception {
    TaskRunRecorder run =
        createRepositoryWithRemote("")
            .runTask(
                card -> card.kind() == Card.Kind.PUBLISH ? CardAnswer.DENY : ONCE,
                callEditFile("a", "a", "A"),
                callRunCommand("git commit -am x"));
    assertThat(run.getOutcome()).isEqualTo(TaskOutcome.DENIED);
    assertThat(showLastCommit()).startsWith("start");
  }

  @Test
  void onlyASingleInstalledProgramRunsOnTheHost() throws Exception {

    createRepositoryWithRemote("").writeFile("job.sh", "touch ../ran a");
    TaskRunRecorder run =
        fixture.runTask(
            ALLOW_ALL,
            callRunCommand("bash job.sh && git remote add other ../other.git"),
            callWriteFile("/tmp/message", "x"),
            callRunCommand("git config --file /tmp/message user.name x"));
    assertThat(run.getToolResults().getFirst()).contains("run it on its own");
    assertThat(run.getToolResults().getLast()).contains("exists only in the sandbox");
    assertThat(run.cards).isEmpty();
    assertThat(fixture.readFile("../ran")).isNull();
  }

  @Test
  void hostProgramCanCleanUpOnTimeout() throws Exception {
    FileTrees.setMode(
        fixture.writeFile(
            "../tools/bin/notify-send",
            "#!/bin/sh\ntrap 'touch ../tidied; exit' TERM\nsleep 600 & wait\n"),
        0755);
    fixture.variables.put("PATH", fixture.tempDirectory.resolve("tools/bin") + ":/usr/bin:/bin");
    TaskRunRecorder run =
        fixture
            .initRepository("limits: {command_timeout_s: 2}")
            .runTask(ALLOW_ALL, callRunCommand("notify-send hello"));
    assertThat(run.getActionCards())
        .extracting(Card::rule)
        .containsExactly("permissions.external_control");
    assertThat(run.getToolResults()).containsExactly("[timed out and was stopped]");
    assertThat(fixture.readFile("../tidied")).isEmpty();
  }

  @Test
  void pullRequestOnlyKeepsCommitsAndPushesOffTheDefaultBranch() throws Exception {
    TaskRunRecorder run =
        createRepositoryWithRemote("acceptance: {merge: pull_request_only}")
            .runTask(
                ALLOW_ALL,
                callEditFile("a", "a", "A"),
                callRunCommand("git commit -m x"),
                callRunCommand("git switch -c side"),
                callRunCommand("git commit -am y"),
                callRunCommand("git push origin side:main"),
                callRunCommand("git push origin side"));
    assertThat(run.getToolResults())
        .map(result -> result.startsWith("Refused by acceptance.merge"))
        .containsExactly(false, true, false, false, true, false);
    assertThat(fixture.runGit("log", "--format=%s", "main")).isEqualTo("start\n");
    assertThat(fixture.runGit("-C", "../remote.git", "log", "--all", "--format=%s%d"))
        .isEqualTo("y (side)\nstart\n");
  }

  @Test
  void pullRequestOnlyFollowsASwitchInTheSameLine() throws Exception {
    createRepositoryWithRemote("acceptance: {merge: pull_request_only}")
        .runTask(
            ALLOW_ALL,
            callRunCommand(
                "git switch -qc side && git commit -q --allow-empty -m x && git push -q origin HEAD"),
            callRunCommand("git switch -q main && git push -q origin HEAD"));

    assertThat(fixture.runGit("-C", "../remote.git", "log", "--all", "--format=%s%d"))
        .isEqualTo("x (side)\nstart\n");
  }
}
