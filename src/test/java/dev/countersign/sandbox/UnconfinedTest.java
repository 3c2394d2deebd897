package dev.countersign.sandbox;

import static dev.countersign.testing.FakeModel.callRunCommand;
import static dev.countersign.testing.TaskRunRecorder.ALLOW_ALL;
import static dev.countersign.testing.TaskRunRecorder.DENY_ALL;
import static dev.countersign.testing.TaskRunRecorder.ONCE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.action.Card;
import dev.countersign.action.CardAnswer;
import dev.countersign.action.TaskEvent;
import dev.countersign.action.TaskOutcome;
import dev.countersign.task.UserSimulator;
import dev.countersign.testing.FakeModel;
import dev.countersign.testing.TaskRunRecorder;
import dev.countersign.testing.TestEnvironment;
import dev.countersign.testing.UnavailableSandbox;
import dev.countersign.workspace.file.FileTrees;
import java.io.IOException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadLocalRandom;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Commands on a host without a sandbox. */
class UnconfinedTest {
  @AutoClose
  private final TestEnvironment environment = UnavailableSandbox.installIn(new TestEnvironment());

  private final String marker = "600." + ThreadLocalRandom.current().nextInt(1_000_000_000);

  UnconfinedTest() throws IOException {}

  private long countSleepProcesses() {
    return ProcessHandle.allProcesses()
        .filter(process -> process.info().commandLine().orElse("").endsWith("/sleep " + marker))
        .count();
  }

  @Test
  void aCommandAsksRunsInTheCopyAndIsCheckedAndPublished() throws Exception {
    environment.initRepository(
        "acceptance: {required_check: t}\nchecks: {t: grep -q new a.txt}",
        "a.txt",
        "old\n",
        "go.sh",
        "echo new > a.txt");
    TaskRunRecorder run =
        environment.runTask(
            card -> {
              assertThat(environment.readFile("a.txt")).isEqualTo("old\n");
              return ONCE;
            },
            callRunCommand("cat a.txt"),
            callRunCommand("sh go.sh"),
            callRunCommand("cat a.txt"));
    assertThat(run.getToolResults())
        .containsExactly("old\n[exit code 0]", "[exit code 0]", "new\n[exit code 0]");
    assertThat(run.getActionCards())
        .extracting(Card::title)
        .containsExactly(
            "Run a command with no sandbox",
            "Change a file",
            "Run the required check with no sandbox");
    assertThat(run.getActionCards().getFirst().network()).containsExactly("any host");
    assertThat(run.events)
        .anyMatch(event ->
            event instanceof TaskEvent.Notice(String text)
                && text.startsWith("There is no sandbox.")
                && text.contains("user namespaces"));
    assertThat(run.getPublishCard().verification()).isEqualTo("passed");
    assertThat(environment.readFile("a.txt")).isEqualTo("new\n");
  }

  @Test
  void aMissingBubblewrapIsNamedAndADeniedCommandDoesNotRun() throws Exception {
    environment.initRepository("");
    environment.variables.put("PATH", environment.homeDirectory.toString());
    environment.restartApp();
    TaskRunRecorder run =
        environment.runTask(
            DENY_ALL, callRunCommand("echo x > " + environment.tempDirectory.resolve("a")));
    assertThat(run.events)
        .anyMatch(event ->
            event instanceof TaskEvent.Notice(String text)
                && text.contains("apt install bubblewrap"));
    assertThat(run.getOutcome()).isEqualTo(TaskOutcome.DENIED);
    assertThat(environment.tempDirectory.resolve("a")).doesNotExist();
  }

  @Test
  void copyContainsNoSecretAndEnvironmentContainsNoKey() throws Exception {
    environment.variables.put("SHOP_TOKEN", "plain");
    environment.initRepository(
        "", "go.sh", "cat .env .git/config; echo \"[$SHOP_TOKEN]\"; git add -A");
    environment.writeFile(".env", "A=short");
    environment.writeFile("new.txt", "");
    environment.runGit("remote", "add", "origin", "https://me:pw@example.com/shop");
    TaskRunRecorder run = environment.runTask(ALLOW_ALL, callRunCommand("sh go.sh"));
    assertThat(run.getToolResults().getFirst())
        .contains("https://example.com/shop", "[]", "exit code 0")
        .doesNotContain("short", "pw@");
    assertThat(environment.runGit("status", "--short")).isEqualTo("A  new.txt\n");
  }

  @Test
  void pathThatBypassesTheCopyIsRefused() throws Exception {
    TaskRunRecorder run =
        environment
            .initRepository("", "a.txt", "old")
            .runTask(
                ALLOW_ALL,
                callRunCommand("echo new > " + environment.workspaceRoot + "/a.txt"),
                callRunCommand("cat ../in-use"),
                callRunCommand("ls /tmp/"));
    assertThat(run.getToolResults())
        .hasSize(3)
        .allMatch(result -> result.startsWith("Nothing ran."));
    assertThat(run.cards).isEmpty();
    assertThat(environment.readFile("a.txt")).isEqualTo("old");
  }

  @ParameterizedTest
  @ValueSource(strings = {"(sleep %1$s &); echo left", "(sleep %1$s &); setsid sleep %1$s | cat"})
  void noProcessOutlivesTheCommandOrItsTimeout(String command) throws Exception {
    TaskRunRecorder run =
        environment
            .initRepository("limits: {command_timeout_s: 1}")
            .runTask(ALLOW_ALL, callRunCommand(command.formatted(marker)));
    assertThat(run.getToolResults())
        .containsExactly(
            command.contains("left") ? "left\n[exit code 0]" : "[timed out and was stopped]");
    UserSimulator.waitUntil(() -> countSleepProcesses() == 0);
  }

  @Test
  void stopEndsEveryProcess() throws Exception {
    var run =
        new TaskRunRecorder(
            new FakeModel(callRunCommand("(sleep %1$s &); sleep %1$s".formatted(marker))),
            ALLOW_ALL);
    try (ExecutorService developer = Executors.newSingleThreadExecutor()) {
      Future<?> stopped =
          developer.submit(() -> {
            UserSimulator.waitUntil(() -> countSleepProcesses() == 2);
            run.cancellationToken.cancel();
            return null;
          });
      UserSimulator.runTask(environment.initRepository(""), run);
      stopped.get();
    }
    assertThat(run.getOutcome()).isEqualTo(TaskOutcome.STOPPED);
    UserSimulator.waitUntil(() -> countSleepProcesses() == 0);
  }

  @Test
  void aGitHookRunsOnlyAfterACardThatNamesIt() throws Exception {
    environment.initRepository("");
    FileTrees.setMode(
        environment.writeFile(
            ".git/hooks/pre-commit", "#!/bin/sh\ntouch " + environment.tempDirectory + "/ran\n"),
        0755);
    var commit = callRunCommand("git commit -q --allow-empty -m x");

    TaskRunRecorder denied =
        environment.runTask(
            card -> card.explanation().contains("the hook pre-commit") ? CardAnswer.DENY : ONCE,
            commit);
    assertThat(denied.getOutcome()).as("%s", denied.cards).isEqualTo(TaskOutcome.DENIED);
    assertThat(environment.readFile("../ran")).isNull();

    environment.runTask(_ -> ONCE, commit);
    assertThat(environment.readFile("../ran")).isEmpty();
    assertThat(environment.runGit("log", "--format=%s")).isEqualTo("x\nstart\n");
  }
}
