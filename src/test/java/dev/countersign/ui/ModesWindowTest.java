package dev.countersign.ui;

import static dev.countersign.testing.FakeModel.callDeleteFile;
import static dev.countersign.testing.FakeModel.callEditFile;
import static dev.countersign.testing.FakeModel.callRunCommand;
import static dev.countersign.testing.FakeModel.callWriteFile;
import static dev.countersign.testing.FakeModel.replyText;
import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.app.WindowOptions;
import dev.countersign.app.session.AgentFactory;
import dev.countersign.model.ChatMessage;
import dev.countersign.testing.FakeModel;
import dev.countersign.ui.text.RichTextView;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Optional;
import javafx.scene.control.MenuButton;
import javafx.scene.control.TreeView;
import javafx.scene.input.KeyCode;
import org.eclipse.jgit.api.Git;
import org.junit.jupiter.api.Test;

class ModesWindowTest extends KeyboardWindowFixture {
  private static final FakeModel.ResponseStep PROPOSE_PLAN =
      () ->
          new ChatMessage.Assistant(
              "",
              List.of(),
              List.of(
                  new ChatMessage.ModelToolCall(
                      "call",
                      "propose_plan",
                      "{\"plan\": \"Add **a**, as in `base.txt`.\", \"paths\": [\"a.txt\"]}")));

  ModesWindowTest() throws IOException {}

  private void openIdleWindow(FakeModel model) throws Exception {
    openWindow(
        new WindowOptions(
            testEnvironment.getApp(),
            Optional.of(testEnvironment.workspaceRoot),
            Optional.of(AgentFactory.of(model)),
            Optional.empty()));
    enterText("#draftArea", "Go.");
    waitUntil("the workspace", () -> !robot.lookup("#sendButton").query().isDisabled());
  }

  private void selectMenuItem(String menuQuery, String itemQuery) throws Exception {
    clickControl(menuQuery);
    clickControl(itemQuery);
  }

  private void waitForLabel(String query, String expected) throws Exception {
    waitUntil(
        query + " to be " + expected,
        () -> robot.lookup(query).queryLabeled().getText().equals(expected));
  }

  @Test
  void askModeRefusesWritesAndIsRestoredAfterRestart() throws Exception {
    testEnvironment.initRepository("");
    var model = new FakeModel(callWriteFile("a.txt", "x"), replyText("Only read."));
    openIdleWindow(model);
    selectMenuItem("#modeMenu", "#mode-ask");
    clickControl("#sendButton");
    waitForText("Only read.");
    waitUntil("the end of the task", () -> !robot.lookup("#modeMenu").query().isDisabled());
    assertThat(model.requests.getLast().toString()).contains("Refused by mode");
    waitForLabel("#modeMenu", "Ask");
    window.shutDown();
    robot.interact(stage::hide);
    openWindow(
        new WindowOptions(
            testEnvironment.getApp(),
            Optional.empty(),
            Optional.of(AgentFactory.of(new FakeModel())),
            Optional.empty()));
    waitForText("Only read.");
    waitForLabel("#modeMenu", "Ask");
  }

  @Test
  void deferredCardIsMarkedAndDenialRemovesOnlyItsChange() throws Exception {
    testEnvironment.initRepository("", "old.txt", "old\n");
    openIdleWindow(
        new FakeModel(callDeleteFile("old.txt"), callWriteFile("a.txt", "x"), replyText("Done.")));
    selectMenuItem("#modeMenu", "#mode-defer");
    clickControl("#sendButton");
    waitForText("Deferred: this change is already staged");
    waitForText("Done.");
    clickControl("#denyButton");
    clickControl("#publishButton");
    waitUntil("the publish", () -> Files.exists(testEnvironment.workspaceRoot.resolve("a.txt")));
    assertThat(testEnvironment.workspaceRoot.resolve("old.txt")).exists();
  }

  @Test
  void editedPlanReachesTheModelAndUnplannedFilesAreFlagged() throws Exception {
    testEnvironment.initRepository("", "base.txt", "the referenced line\n");
    var model =
        new FakeModel(
            PROPOSE_PLAN,
            callWriteFile("a.txt", "x"),
            callWriteFile("docs/b.md", "x"),
            replyText("Done."));
    openIdleWindow(model);
    selectMenuItem("#modeMenu", "#mode-plan");
    clickControl("#sendButton");
    waitForText("Approve the plan");
    waitForText("Add a, as in base.txt.");
    robot.interact(() -> {
      RichTextView view = robot.lookup("#planPreviewPane .rich-text").query();
      view.moveTo(view.getText().indexOf("base.txt") + 1);
      view.requestFocus();
    });
    robot.push(KeyCode.ENTER);
    waitForText("the referenced line");
    clickControl("#editPlanButton");
    waitUntil("the focus in the plan", () -> robot.lookup("#planArea").query().isFocused());
    assertThat(robot.lookup("#planArea").queryTextInputControl().getText())
        .isEqualTo("Add **a**, as in `base.txt`.");
    assertThat(robot.lookup("#planPathsArea").queryTextInputControl().getText()).isEqualTo("a.txt");
    enterText("#planArea", "Only the manual.");
    enterText("#planPathsArea", " docs/ \n\n");
    waitForText("Approve as edited");
    waitForLabel("#modeMenu", "Plan");
    clickControl("#allowOnceButton");
    waitForText("One file is not in the plan");
    waitForLabel("#modeMenu", "Edit");
    assertThat(model.requests.getLast().toString()).contains("Only the manual.\nPaths: docs/");
    waitUntil(
        "the flag on a.txt",
        () ->
            robot.lookup(".tree-cell").queryAll().stream()
                .map(cell -> String.valueOf(cell.getAccessibleText()))
                .filter(text -> text.contains("Not in the plan"))
                .map(text -> text.split(" ", 2)[0])
                .toList()
                .equals(List.of("a.txt")));
    clickControl("#publishButton");
    waitForLabel("#modeMenu", "Edit");
  }

  @Test
  void allowForTaskCoversTheNextEditAndStoresNoGrant() throws Exception {
    testEnvironment.initRepository("", "pom.xml", "1\n");
    openWindow(
        new FakeModel(
            callEditFile("pom.xml", "1", "2"),
            callEditFile("pom.xml", "2", "3"),
            replyText("Done."),
            callEditFile("pom.xml", "3", "4")));
    waitForText("Allow once");
    assertThat(
            callOnUiThread(() ->
                robot
                        .lookup("#moreChoicesMenu")
                        .<MenuButton>query()
                        .getItems()
                        .getFirst()
                        .isDisable()
                    == robot.lookup("#allowOnceButton").query().isDisabled()))
        .isTrue();
    selectMenuItem("#moreChoicesMenu", "#allowForTaskItem");
    clickControl("#publishButton");
    waitUntil("the end of the task", () -> !robot.lookup("#modeMenu").query().isDisabled());
    assertThat(testEnvironment.workspaceRoot.resolve("pom.xml")).hasContent("3");
    enterText("#draftArea", "Again.");
    clickControl("#sendButton");
    waitForText("Allow once");
  }

  @Test
  void evidenceTabValidatesTestsOnRequest() throws Exception {
    testEnvironment.initRepository(
        "acceptance: {required_check: tests}\nchecks: {tests: 'sh tests/a.sh'}",
        "a.txt",
        "one\n",
        "tests/a.sh",
        "grep -q one a.txt\n");
    openWindow(
        new FakeModel(
            callEditFile("a.txt", "one", "two"),
            callEditFile("tests/a.sh", "one", "two"),
            replyText("Done.")));
    clickControl("#evidenceTab");
    waitForLabel("#checkResultLabel", "passed");
    waitForLabel("#newTestsLabel", "not run");
    clickControl("#validateButton");
    waitForText("The new tests fail without the change.");
    waitForLabel("#newTestsLabel", "failed, as expected");
    waitForLabel("#originalTestsLabel", "failed");
    selectMenuItem("#moreMenu", "#review-rejectAll");
    waitForLabel("#newTestsLabel", "stale");
  }

  @Test
  void commitsTabShowsEachDiffAndCommitsAloneCanBePublished() throws Exception {
    testEnvironment.initRepository("", "a.txt", "one\n");
    String commit = "git -c user.name=Test -c user.email=test@example.com commit -qam ";
    openWindow(
        new FakeModel(
            callRunCommand(
                "echo interim > a.txt && "
                    + commit
                    + "First && echo one > a.txt && "
                    + commit
                    + "Second"),
            replyText("Done.")));
    clickControl("#allowOnceButton");
    waitForText("Commits  2");
    waitForText("One ref would move");
    waitUntil("the first diff", () -> getVisibleTexts().contains("interim"));
    robot.interact(
        () -> robot.lookup("#commitTree").<TreeView<?>>query().getSelectionModel().select(3));
    waitUntil(
        "the second commit in the tree and above the diff",
        () ->
            getVisibleTexts().stream().filter(text -> text.matches("\\p{XDigit}{8} Second")).count()
                == 2);
    clickControl("#publishButton");
    waitUntil(
        "the published commit",
        () -> {
          try (var git = Git.open(testEnvironment.workspaceRoot.toFile())) {
            return git.log().call().iterator().next().getShortMessage().equals("Second");
          }
        });
  }
}
