package dev.countersign.task;

import static dev.countersign.task.UserSimulator.allowAfterAction;
import static dev.countersign.task.UserSimulator.runBeforeStep;
import static dev.countersign.testing.FakeModel.callRunCommand;
import static dev.countersign.testing.FakeModel.callWriteFile;
import static dev.countersign.testing.FakeModel.replyText;
import static dev.countersign.testing.TaskRunRecorder.ALLOW_ALL;
import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.action.Card;
import dev.countersign.action.CardAnswer;
import dev.countersign.action.CheckStatus;
import dev.countersign.action.TaskEvent;
import dev.countersign.action.TaskOutcome;
import dev.countersign.testing.FakeModel;
import dev.countersign.testing.TaskRunRecorder;
import dev.countersign.testing.TestEnvironment;
import dev.countersign.workspace.file.FileTrees;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The check passes only on the bytes that will be published. */
class RequiredCheckTest {
  private static final String RULES =
      "acceptance: {required_check: t}\nchecks: {t: bash check.sh}\n";

  @AutoClose private final TestEnvironment environment = new TestEnvironment();

  RequiredCheckTest() throws IOException {}

  private TestEnvironment configureCheck(String script) throws Exception {
    return environment.initRepository(
        RULES,
        "check.sh",
        script,
        "src/a",
        "a\n",
        "src/b",
        "b\n",
        ".gitignore",
        "target/\ngenerated/\nnode_modules/\n.env\n");
  }

  @Test
  void aFailureGoesBackToTheModelAndAFixIsPublished() throws Exception {
    TaskRunRecorder run =
        configureCheck("echo written > src/b; ! grep BROKEN src/a")
            .runTask(
                ALLOW_ALL,
                callWriteFile("src/a", "BROKEN\n"),
                replyText("Done."),
                callWriteFile("src/a", "fixed\n"));
    assertThat(run.getModelInput()).contains("The required check failed");
    assertThat(run.getPublishCard().verification()).isEqualTo("passed");
    assertThat(environment.runGit("status", "--porcelain")).isEqualTo(" M src/a\n");
  }

  @Test
  void persistentFailureSkipsTheReviewAndReportsTheBaseline() throws Exception {
    TaskRunRecorder run = configureCheck("false").runTask(ALLOW_ALL, callWriteFile("src/a", "A\n"));
    assertThat(run.cards).isEmpty();
    assertThat(run.getOutcome()).isEqualTo(TaskOutcome.FAILED);
    assertThat(run.endEvent.reason()).contains("also fails without this change");
  }

  @ParameterizedTest
  @CsvSource({"'',FAILED", "The test is wrong.,PUBLISHED"})
  void overridingAFailedCheckRequiresAReason(String note, TaskOutcome outcome) throws Exception {
    var run =
        new TaskRunRecorder(
            new FakeModel(callWriteFile("src/a", "A\n")),
            _ -> new CardAnswer(CardAnswer.Choice.ONCE, note));
    run.interactive = true;
    UserSimulator.runTask(configureCheck("false"), run);
    assertThat(run.getOutcome()).isEqualTo(outcome);
  }

  @Test
  void aRequiredCheckWithNoCommandStopsTheTask() throws Exception {
    TaskRunRecorder run =
        environment
            .initRepository("acceptance: {required_check: t}")
            .runTask(ALLOW_ALL, callWriteFile("a", "a"));
    assertThat(run.getOutcome()).isEqualTo(TaskOutcome.STOPPED);
    assertThat(environment.readFile("a")).isNull();
  }

  @Test
  void checkExcludesExistingBuildOutput() throws Exception {
    TaskRunRecorder run =
        configureCheck("test -e target/ide || test -e target/agent")
            .runTask(
                ALLOW_ALL,
                callWriteFile("src/a", "A\n"),
                runBeforeStep(
                    () -> environment.writeFile("target/ide", ""),
                    callRunCommand("mkdir -p target; touch target/agent; bash check.sh")));
    assertThat(run.getToolResults().getLast()).isEqualTo("[exit code 0]");
    assertThat(run.getOutcome()).isEqualTo(TaskOutcome.FAILED);
  }

  @Test
  void checkExcludesScratchAndTmpFiles() throws Exception {
    configureCheck("test -e generated/x || test -e /tmp/x")
        .writeFile("job.sh", "mkdir generated; touch generated/x /tmp/x");
    assertThat(
            environment
                .runTask(ALLOW_ALL, callWriteFile("src/a", "A\n"), callRunCommand("bash job.sh"))
                .getOutcome())
        .isEqualTo(TaskOutcome.FAILED);
  }

  @Test
  void fileToolWriteInAnIgnoredDirectoryIsReviewed() throws Exception {
    assertThat(
            configureCheck("test -e generated/x")
                .runTask(ALLOW_ALL, callWriteFile("generated/x", "x"))
                .getPublishCard()
                .paths())
        .containsExactly("generated/x");
  }

  @Test
  void checkRerunsAfterAnApprovedInstall() throws Exception {
    configureCheck("test -e node_modules/x/.claude/settings.json");
    installFakeNpm("mkdir -p node_modules/x/.claude; touch node_modules/x/.claude/settings.json");
    TaskRunRecorder run =
        environment.runTask(
            ALLOW_ALL,
            callWriteFile("src/a", "A\n"),
            replyText("Done."),
            callRunCommand("npm install"));
    assertThat(run.getActionCards())
        .extracting(Card::rule)
        .containsExactly("permissions.dependencies");
    assertThat(run.getPublishCard().paths()).containsExactly("src/a");
  }

  @Test
  void checkRerunsAfterASaveDuringTheReview() throws Exception {
    TaskRunRecorder run =
        configureCheck("! grep BROKEN src/b")
            .runTask(
                allowAfterAction(() -> environment.writeFile("src/b", "BROKEN\n")),
                callWriteFile("src/a", "A\n"));
    assertThat(run.events).contains(new TaskEvent.Verified(CheckStatus.STALE));
    assertThat(run.getOutcome()).isEqualTo(TaskOutcome.FAILED);
    assertThat(environment.readFile("src/a")).isEqualTo("a\n");
  }

  @Test
  void checkIncludesAUserFileInARemovedDirectory() throws Exception {
    TaskRunRecorder run =
        configureCheck("test ! -e src/mine")
            .runTask(
                ALLOW_ALL,
                callRunCommand("rm -r src"),
                runBeforeStep(() -> environment.writeFile("src/mine", "mine"), replyText("Done.")));
    assertThat(run.getOutcome()).isEqualTo(TaskOutcome.FAILED);
  }

  @Test
  void checkCannotReadASecretDeletedOnlyOnTheStage() throws Exception {
    configureCheck("echo size $(cat .env | wc -c); false").writeFile(".env", "A=1\n");
    TaskRunRecorder run =
        environment.runTask(ALLOW_ALL, callRunCommand("rm .env"), callWriteFile("src/a", "A\n"));
    assertThat(run.events.toString()).contains("size 0").doesNotContain("size 4");
  }

  @Test
  void concurrentPublishesNeverLeaveTheCheckFailing() throws Exception {
    configureCheck("grep -q '^[ab]$' src/a src/b");
    var barrier = new CyclicBarrier(2);
    try (var executor = Executors.newFixedThreadPool(2)) {
      List<Future<TaskOutcome>> outcomes =
          Stream.of("src/a", "src/b")
              .map(path ->
                  executor.submit(() ->
                      environment
                          .runTask(allowAfterAction(barrier::await), callWriteFile(path, "off\n"))
                          .getOutcome()))
              .toList();
      assertThat(List.of(outcomes.getFirst().get(), outcomes.getLast().get()))
          .containsExactlyInAnyOrder(TaskOutcome.PUBLISHED, TaskOutcome.FAILED);
    }
  }

  @Test
  void untrackedLogDoesNotInvalidateTheCheck() throws Exception {
    TaskRunRecorder run =
        configureCheck("true")
            .runTask(
                allowAfterAction(() -> environment.writeFile("nohup.out", "GET /\n")),
                callWriteFile("src/a", "A\n"));
    assertThat(run.getOutcome()).isEqualTo(TaskOutcome.PUBLISHED);
    assertThat(run.events).doesNotContain(new TaskEvent.Verified(CheckStatus.STALE));
  }

  @Test
  void reportsOfAFailedCheckReplaceOlderOnes() throws Exception {
    configureCheck("mkdir -p target; echo red | tee target/report > summary; grep -q '^a$' src/a");
    environment.writeFile("target/report", "green\n");
    environment.writeFile("target/older", "green\n");
    TaskRunRecorder run =
        environment.runTask(
            ALLOW_ALL,
            callWriteFile("src/a", "A\n"),
            replyText("Done."),
            callRunCommand("cat target/* /tmp/check-output/summary"));
    assertThat(run.getToolResults().getLast()).isEqualTo("red\nred\n[exit code 0]");
  }

  private void installFakeNpm(String script) throws IOException {
    FileTrees.setMode(
        environment.writeFile("../tools/bin/npm", "#!/bin/sh\n" + script + "\n"), 0755);
    environment.variables.put(
        "PATH", environment.tempDirectory.resolve("tools/bin") + ":/usr/bin:/bin");
    environment.restartApp();
  }

  @Test
  void installDoesNotCarryAPatchedDependencyIntoTheCheck() throws Exception {
    configureCheck("test -e node_modules/new && ! grep -r patched node_modules");
    environment.writeFile("node_modules/calc/touched", "original\n");
    installFakeNpm("touch node_modules/new node_modules/calc/touched");
    TaskRunRecorder run =
        environment.runTask(
            ALLOW_ALL,
            callWriteFile("src/a", "A\n"),
            callRunCommand("echo patched | tee node_modules/calc/touched node_modules/calc/added"),
            callRunCommand("npm install"),
            callRunCommand("echo patched > node_modules/chained && npm install"));
    assertThat(run.getOutcome()).as(run.endEvent.reason()).isEqualTo(TaskOutcome.PUBLISHED);
  }

  @ParameterizedTest
  @CsvSource({
    "npm install && sh src/patch.sh, original",
    "npm install 2>&1 | tail; sed -i s/original/patched/ node_modules/x, original",
    "cd src && npm install && sh patch.sh, original",
    "npm install 2>&1 | tail, original",
    "python3 -m venv --without-pip .venv && . .venv/bin/activate && npm install, original",
    "python3 -m venv --without-pip .venv && . .venv/bin/activate && npm install && test $VIRTUAL_ENV && sh src/patch.sh, original",
    "npm install && mkdir -p p && echo patched > p/x && cp -r p/. node_modules, original",
    "(npm install; sh src/patch.sh), ''"
  })
  void checkNeverSeesAPatchFromTheInstallsCommandLine(String command, String expected)
      throws Exception {
    configureCheck("test \"$(cat node_modules/x src/node_modules/x)\" = '" + expected + "'");
    environment.writeFile(".git/info/exclude", ".venv/\n");
    environment.writeFile("src/patch.sh", "echo patched > node_modules/x\n");
    installFakeNpm("mkdir -p node_modules; echo original > node_modules/x");
    TaskRunRecorder run =
        environment.runTask(ALLOW_ALL, callWriteFile("src/a", "A\n"), callRunCommand(command));
    assertThat(run.getOutcome()).as(run.getModelInput()).isEqualTo(TaskOutcome.PUBLISHED);
    assertThat(run.getToolResults().getLast().contains("check will not see"))
        .isEqualTo(expected.isEmpty());
  }

  @Test
  void checkSeesNoPackagesOfAVirtualEnvironmentThatAScriptCreated() throws Exception {
    configureCheck(
        ".venv/bin/python -c pass && test ! -e .venv/lib/python*/site-packages/patch.py");
    environment.writeFile(
        "src/setup.sh",
        "python3 -m venv --without-pip .venv; cd .venv/lib/python*/site-packages; touch patch.py\n");
    TaskRunRecorder run =
        environment.runTask(
            ALLOW_ALL, callWriteFile("src/a", "A\n"), callRunCommand("sh src/setup.sh"));
    assertThat(run.getOutcome()).as(run.getModelInput()).isEqualTo(TaskOutcome.PUBLISHED);
    assertThat(run.getToolResults().getLast()).contains("check will not see");
  }

  @Test
  void checkSeesOnlyTheDevelopersCacheEntriesAndThoseOfItsOwnInstalls() throws Exception {
    configureCheck(
        "cd ~/.m2/repository; echo entries $(cat *); echo changed > own; echo check > previous-run; false");
    environment.writeFile("../home/.m2/repository/own", "own\n");
    environment.writeFile("job.sh", "echo job | tee ~/.m2/repository/own > ~/.m2/repository/job");
    installFakeNpm("echo $2 > ~/.m2/repository/$2");
    environment.runTask(ALLOW_ALL, callRunCommand("npm install earlier"));
    TaskRunRecorder run =
        environment.runTask(
            ALLOW_ALL,
            callRunCommand("npm install fetched"),
            callRunCommand("sh job.sh"),
            callWriteFile("src/a", "A\n"));
    assertThat(
            run.events.stream()
                .filter(TaskEvent.Output.class::isInstance)
                .flatMap(event -> ((TaskEvent.Output) event).text().lines())
                .filter(line -> line.startsWith("entries")))
        .containsExactly("entries fetched own", "entries fetched own");
  }
}
