package dev.countersign.ui;

import static dev.countersign.testing.FakeModel.callRunCommand;
import static dev.countersign.testing.FakeModel.callWriteFile;
import static dev.countersign.testing.ModelServer.respondWithJsonLines;
import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.action.FileChange;
import dev.countersign.app.WindowOptions;
import dev.countersign.app.demo.DemoProject;
import dev.countersign.app.session.AgentFactory;
import dev.countersign.app.session.AgentSession;
import dev.countersign.app.session.ModelConfig;
import dev.countersign.model.ModelProvider;
import dev.countersign.testing.FakeModel;
import dev.countersign.testing.ModelServer;
import dev.countersign.testing.TaskRunRecorder;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import javafx.scene.input.KeyCode;
import org.junit.jupiter.api.Test;
import org.testfx.util.WaitForAsyncUtils;

class WindowTest extends WindowFixture {
  WindowTest() throws IOException {}

  private String getCardField(String name) throws Exception {
    return WaitForAsyncUtils.asyncFx(() -> robot.lookup("#card-" + name).queryLabeled().getText())
        .get();
  }

  @Test
  void demoShowsPlanCardsRewindAndTestValidation() throws Exception {
    openWindow(
        DemoProject.createDemo(
            testEnvironment.tempDirectory.resolve("demo"),
            testEnvironment.variables,
            Duration.ZERO));
    Path bank = testEnvironment.tempDirectory.resolve("demo/bank");
    Path account = bank.resolve("src/main/java/bank/Account.java");
    Path report = bank.resolve("src/main/java/bank/OverdraftReport.java");
    String limits = Files.readString(bank.resolve("deploy/limits.yaml"));
    try (var _ = app) {
      waitForText("Approve the plan");
      clickControl("#allowOnceButton");

      waitForText("Change dependencies");
      waitForText("scripted demo model");
      waitForText("FAIL  the whole balance can be taken");
      waitForText("exit code 0");
      waitForText("<artifactId>junit");
      assertThat(
              List.of(
                  getCardField("operation"),
                  getCardField("path"),
                  getCardField("scope"),
                  getCardField("changes"),
                  getCardField("network"),
                  getCardField("credentials"),
                  getCardField("destructive"),
                  getCardField("verification")))
          .containsExactly(
              "write", "pom.xml", "one file", "+9 -0", "none", "none", "no", "sh test.sh");
      assertThat(stage.getTitle()).startsWith("Waiting for you");
      clickControl("#allowForWorkspaceButton");

      waitForText("Delete files");
      waitForText("Refused by scope.deny");
      assertThat(getCardField("destructive")).isEqualTo("yes");
      clickControl("#allowOnceButton");

      waitForText("That sed command was a mistake");
      waitForText("Publish the change");
      clickControl("#checkpointsToggle");
      clickControl("#checkpoint-7");
      clickControl("#rewindButton");
      waitForText("Rewound to step");
      clickControl("#resumeButton");

      waitForText("Change the build");
      clickControl("#denyButton");
      waitForText("You denied: write Makefile.");
      assertThat(WaitForAsyncUtils.asyncFx(this::getVisibleTexts).get())
          .noneMatch(text -> text.contains("now refuses to overdraw"));

      enterText("#draftArea", "No Makefile, thanks.");
      clickControl("#sendButton");
      waitForText("Check passed");
      waitForText("Publish the change");
      assertThat(account).content().doesNotContain("not enough money");
      assertThat(bank.resolve("pom.xml")).content().doesNotContain("junit");
      assertThat(report).exists();
      clickControl("#evidenceTab");
      waitForText("failed, as expected");
      assertThat(robot.lookup("#originalTestsLabel").queryLabeled().getText()).isEqualTo("passed");
      clickControl("#publishButton");

      waitForText("Published 4 files.");
      assertThat(account).content().contains("if (cents > balance)", "requirePositive(cents);");
      assertThat(bank.resolve("pom.xml")).content().contains("junit-jupiter");
      assertThat(bank.resolve("deploy/limits.yaml")).hasContent(limits);
      assertThat(List.of(report, bank.resolve("Makefile"), bank.resolve("target")))
          .noneMatch(Files::exists);
      window.shutDown();
    }
  }

  @Test
  void firstRunPromptsForWorkspaceTrustAndModel() throws Exception {
    testEnvironment.writeFile("pom.xml", "<project/>");
    try (var server =
        new ModelServer(
            respondWithJsonLines("{'models':[]}"),
            respondWithJsonLines("{'models':[{'name':'tiny:1b'}]}"),
            respondWithJsonLines("{}"),
            respondWithJsonLines("{}"),
            respondWithJsonLines("{'message':{'content':'Nothing to do.'},'done':true}"))) {
      testEnvironment.variables.put("OLLAMA_HOST", server.getUrl());
      openWindow(
          new WindowOptions(
              testEnvironment.getApp(), Optional.empty(), Optional.empty(), Optional.empty()));
      clickControl("#openWorkspaceButton");
      waitForText("This Maven project has no rules");
      assertThat(robot.lookup("#requiredCheck").queryTextInputControl().getText())
          .isEqualTo("mvn -B verify");
      enterText("#requiredCheck", "echo \"a: b\" # c");
      clickControl("#acceptButton");
      waitForText("trusted, balanced");
      enterText("#draftArea", "Look around.");
      assertThat(testEnvironment.getWorkspaceService().loadPolicy().policy().getCheckCommand())
          .contains("echo \"a: b\" # c");
      clickControl("#sendButton");
      waitUntil("a model name", () -> !robot.lookup("#selectButton").query().isDisabled());
      robot.interact(() -> robot.lookup("#modelName").query().requestFocus());
      robot.type(KeyCode.ENTER);
      waitForText("The server is loading tiny:1b");
      waitForText("Nothing to do.");
      waitForText("tiny:1b (local), context 32,768 tokens");
      assertThat(app.getModelConfigs().loadSelection()).map(ModelConfig::name).contains("tiny:1b");
    }
  }

  @Test
  void stopBeforeFirstTokenAndDiscardLeaveWorkspaceUnchanged() throws Exception {
    testEnvironment.initRepository("", "a.txt", "old\n");
    openWindow(
        new FakeModel(
            callWriteFile("a.txt", "new\n"),
            () -> {
              new CountDownLatch(1).await();
              throw new AssertionError();
            }));
    waitForText("One file staged");
    waitForText("Waiting for the model");
    clickControl("#stopButton");
    waitForText("You stopped the task.");
    clickControl("#discardButton");
    clickControl("#confirmButton");
    waitForText("Discarded.");
    waitUntil("the side panel to close", () -> robot.lookup("#sidePanel").tryQuery().isEmpty());
    assertThat(testEnvironment.readFile("a.txt")).isEqualTo("old\n");
    assertThat(testEnvironment.getSessionService().resumeSession(AgentFactory.of(new FakeModel())))
        .isEmpty();
    assertThat(testEnvironment.getSessionService().restoreDiscardedStage()).contains("Go.");
    try (AgentSession restored =
        testEnvironment
            .getSessionService()
            .resumeSession(AgentFactory.of(new FakeModel()))
            .orElseThrow()) {
      assertThat(restored.listStagedChanges())
          .extracting(FileChange::path)
          .containsExactly("a.txt");
    }
  }

  @Test
  void cardShowsFullCommandAndIgnoresAccidentalKeys() throws Exception {
    testEnvironment.initRepository("profile: careful\n");
    String command = "touch _a\u202Eb " + "long ".repeat(100);
    var model = new FakeModel(callRunCommand(command));
    openWindow(model);
    var enabledImmediately = new CompletableFuture<Boolean>();
    waitForText("touch _a<U+202E>b " + "long ".repeat(100));
    clickControl("#draftArea");
    waitUntil("armed buttons", () -> !robot.lookup("#allowOnceButton").query().isDisabled());
    robot.type(KeyCode.ENTER, KeyCode.SPACE, KeyCode.O, KeyCode.ESCAPE);
    assertThat(stage.getTitle()).startsWith("Waiting for you");
    robot.interact(() -> {
      robot.lookup("#card").query().setTranslateY(10);
      enabledImmediately.complete(!robot.lookup("#allowOnceButton").query().isDisabled());
    });
    assertThat(enabledImmediately).isCompletedWithValue(false);
    enterText("#noteField", "Shorter, please.");
    clickControl("#denyButton");
    waitForText("There is no change to review.");
    assertThat(model.requests.toString()).contains("Shorter, please.");
  }

  @Test
  void publishAfterFailedCheckRequiresReasonAndIsRecordedAsUnverified() throws Exception {
    testEnvironment.initRepository(
        "acceptance: {required_check: t}\nchecks: {t: 'test ! -e a.txt'}");
    openWindow(new FakeModel(callWriteFile("a.txt", "new\n")));
    waitForText("Publish the change");
    waitForText("Check failed");
    clickControl("#bisectButton");
    waitForText("The check first fails after step 1");
    waitUntil(
        "the second publish card", () -> isVisibleInScene(robot.lookup("#reasonField").query()));
    enterText("#reasonField", "Flaky.");
    waitUntil("an armed Publish", () -> !robot.lookup("#publishButton").query().isDisabled());
    enterText("#reasonField", " ");
    assertThat(robot.lookup("#publishButton").query().isDisabled()).isTrue();
    enterText("#reasonField", "Flaky.");
    clickControl("#publishButton");
    waitForText("Published one file.");
    assertThat(
            app.getHistoryStore()
                .streamEntries(Optional.empty())
                .filter(entry -> entry.kind().equals("publish")))
        .singleElement()
        .satisfies(entry -> assertThat(entry.details()).contains("\"verified\":false", "Flaky."));
  }

  @Test
  void runningTaskAcceptsSteeringMessage() throws Exception {
    testEnvironment.initRepository("");
    var messageSent = new CountDownLatch(1);
    var model =
        new FakeModel(() -> {
          messageSent.await();
          return FakeModel.replyText("Finished.").createReply();
        });
    openWindow(model);
    waitForText("Waiting for the model");
    enterText("#draftArea", "In French, please.");
    clickControl("#sendButton");
    waitForText("In French, please.");
    messageSent.countDown();
    waitForText("There is no change to review.");
    assertThat(model.requests.getLast().messages().getLast().text())
        .isEqualTo("In French, please.");
  }

  @Test
  void cloudModelWithDailyCapPromptsForPriceOnce() throws Exception {
    testEnvironment.initRepository("budget: {daily_eur_cap: 5}");
    // A documentation address (RFC 5737). The policy evaluates it literally; it is never contacted.
    ModelServer.ResponseWriter cloudResponse =
        respondWithJsonLines("{'remote_host':'https://192.0.2.1'}");
    ModelServer.ResponseWriter finalResponse =
        respondWithJsonLines(
            "{'message':{'content':'Done.'},'done':true,'prompt_eval_count':100000,'eval_count':0}");
    try (var server = new ModelServer(cloudResponse, finalResponse, cloudResponse, finalResponse)) {
      openWindow(
          new WindowOptions(
              testEnvironment.getApp(),
              Optional.of(testEnvironment.workspaceRoot),
              Optional.of(
                  AgentFactory.of(
                      ModelProvider.OLLAMA.createModel(
                          URI.create(server.getUrl()), "", "big", 32_768))),
              Optional.of("Go.")));
      waitForText("What does big cost?");
      enterText("#inputPriceField", "2,5");
      enterText("#outputPriceField", "10");
      clickControl("#selectButton");
      waitForText("192.0.2.1:443");
      assertThat(server.requests).hasSize(1);
      clickControl("#allowForWorkspaceButton");
      waitForText("0.25 of 5.00 EUR today");
      enterText("#draftArea", "Again.");
      clickControl("#sendButton");
      waitForText("0.50 of 5.00 EUR today");
    }
  }

  @Test
  void unpublishedStageIsRestoredAtNextStart() throws Exception {
    testEnvironment
        .initRepository("")
        .runTask(
            TaskRunRecorder.DENY_ALL,
            callWriteFile("big.txt", "x".repeat(4_000_000) + "\n" + "line\n".repeat(60_000)));
    openWindow(
        new WindowOptions(
            testEnvironment.getApp(),
            Optional.of(testEnvironment.workspaceRoot),
            Optional.of(AgentFactory.of(new FakeModel())),
            Optional.empty()));
    waitForText("Unpublished changes are waiting from: Make the change.");
    waitForText("xxxxxxxx");
    assertThat(WaitForAsyncUtils.asyncFx(this::getVisibleTexts).get())
        .hasSizeLessThan(500)
        .allMatch(text -> text.length() < 500);
    clickControl("#checkButton");
    clickControl("#publishButton");
    waitForText("Published one file.");
    assertThat(testEnvironment.readFile("big.txt")).endsWith("line\n");
  }
}
