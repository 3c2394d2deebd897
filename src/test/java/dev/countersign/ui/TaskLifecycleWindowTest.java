package dev.countersign.ui;

import static dev.countersign.testing.FakeModel.callDeleteFile;
import static dev.countersign.testing.FakeModel.callEditFile;
import static dev.countersign.testing.FakeModel.callTool;
import static dev.countersign.testing.FakeModel.callWriteFile;
import static dev.countersign.testing.FakeModel.replyText;
import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.action.ActionEvent;
import dev.countersign.action.Json;
import dev.countersign.action.SessionEvent;
import dev.countersign.app.WindowOptions;
import dev.countersign.app.session.AgentFactory;
import dev.countersign.app.session.WindowStateStore;
import dev.countersign.testing.FakeModel;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import javafx.scene.input.KeyCode;
import org.junit.jupiter.api.Test;

/** A task from its first message to its commit, across restarts and beside other tasks. */
class TaskLifecycleWindowTest extends ReviewWindowFixture {
  TaskLifecycleWindowTest() throws IOException {}

  private void runPaletteCommand(String query) throws Exception {
    robot.push(KeyCode.SHORTCUT, KeyCode.K);
    enterText("#paletteField", query);
    robot.push(KeyCode.ENTER);
  }

  private void waitForFocus(String query) throws Exception {
    waitUntil("the focus in " + query, () -> robot.lookup(query).query().isFocused());
  }

  private boolean isResumeOffered() throws Exception {
    return callOnUiThread(() -> isVisibleInScene(robot.lookup("#resumeButton").query()));
  }

  @Test
  void killedTaskShowsItsInterruptedStepAndResumes() throws Exception {
    testEnvironment.initRepository("");
    var recorder =
        testEnvironment
            .getApp()
            .getHistoryStore()
            .createWriter(testEnvironment.workspaceRoot, "killed", text -> text);
    recorder.record(new SessionEvent.TaskStarted("Go.", "fake", ""));
    recorder.recordDurably(
        new ActionEvent.Proposed(
            "run make test",
            "run",
            "make test",
            "",
            Json.MAPPER.createObjectNode(),
            "",
            true,
            "",
            ""));
    var savedTask =
        new WindowStateStore.SavedTask(
            testEnvironment.workspaceRoot.toString(),
            List.of("killed"),
            "Go.",
            "",
            "WAITING",
            null);
    testEnvironment
        .getApp()
        .createWindowStateStore()
        .saveState(new WindowStateStore.WindowState(List.of(savedTask), 0, Map.of()));
    openWindow(
        new WindowOptions(
            testEnvironment.getApp(),
            Optional.empty(),
            Optional.of(AgentFactory.of(new FakeModel(replyText("Continued.")))),
            Optional.empty()));
    waitForText("interrupted");
    clickControl("#resumeButton");
    waitForText("Continued.");
    assertThat(callOnUiThread(this::getVisibleTexts))
        .filteredOn("Continue."::equals)
        .as("the message, but not the title")
        .hasSize(1);
  }

  @Test
  void restartOffersResumeAtACardAndCommitAfterAPublish() throws Exception {
    testEnvironment.initRepository("", "old.txt", "old\n");
    openWindow(new FakeModel(callWriteFile("a.txt", "x\n"), callDeleteFile("old.txt")));
    waitForText("Delete old.txt");
    restartWindow(new FakeModel(replyText("Done.")));
    clickControl("#resumeButton");
    waitForText("Publish the change");

    restartWindow(new FakeModel());
    waitForText("Check and review");
    assertThat(isResumeOffered()).isFalse();
    clickControl("#checkButton");
    waitForText("Publish the change");
    clickControl("#publishButton");
    waitForText("not committed");

    restartWindow(new FakeModel());
    waitForText("Published ");
    waitForText("not committed");
    assertThat(isResumeOffered()).isFalse();
  }

  @Test
  void answerKeepsTheTitleAndLongPathsKeepTheFileName() throws Exception {
    testEnvironment.initRepository("");
    openWindow(
        new FakeModel(
            callTool("ask_developer", "question", "Which level?"),
            callWriteFile("directory/".repeat(8) + "OwnerController.java", "x\n")));
    waitForText("The agent is waiting for your answer.");
    sendMessage("DEBUG");
    waitForText("write  OwnerController.java");
    assertThat(callOnUiThread(this::getVisibleTexts))
        .doesNotContain("The agent is waiting for your answer.")
        .containsOnlyOnce("DEBUG");
  }

  @Test
  void keyboardAloneDeniesWithANoteAndCommitsBesideTheUsersEdit() throws Exception {
    testEnvironment.initRepository("", "a.txt", ORIGINAL_TEXT, "old.txt", "x\n");
    testEnvironment.writeFile("a.txt", ORIGINAL_TEXT + "my line;\n");
    var model =
        new FakeModel(
            callDeleteFile("old.txt"),
            callEditFile("a.txt", "line 2;", "changed;"),
            replyText("Done."));
    openWindow(model);
    waitUntil(
        "the card",
        () ->
            robot
                .lookup("#denyButton")
                .tryQuery()
                .filter(button -> !button.isDisabled())
                .isPresent());
    robot.push(KeyCode.SHORTCUT, KeyCode.SHIFT, KeyCode.N);
    waitForFocus("#noteField");
    enterText("#noteField", "Keep it.");
    robot.push(KeyCode.ENTER);
    waitUntil("the review", () -> !robot.lookup("#publishButton").query().isDisabled());
    assertThat(model.requests.getLast().toString()).contains("Keep it.");
    robot.push(KeyCode.SHORTCUT, KeyCode.SHIFT, KeyCode.Y);
    waitForText("not committed");
    runPaletteCommand("commit");
    waitForText("One file: a.txt");
    robot.push(KeyCode.SHORTCUT, KeyCode.ENTER);
    waitForText("with nothing left to commit");
    assertThat(testEnvironment.runGit("diff")).contains("+my line;").doesNotContain("+changed;");
    robot.push(KeyCode.SHORTCUT, KeyCode.DIGIT2);
    robot.push(KeyCode.SHORTCUT, KeyCode.L);
    waitForFocus("#draftArea");
    runPaletteCommand("plan mode");
    waitUntil("Plan mode", () -> robot.lookup("#modeMenu").queryLabeled().getText().equals("Plan"));
    runPaletteCommand("close the task");
    waitUntilTextHidden("Go.");
  }

  @Test
  void commitStaysOnTheBranchThatAnotherTaskWorksOn() throws Exception {
    testEnvironment.initRepository("");
    openWindow(
        new FakeModel(
            callWriteFile("a.txt", "x\n"),
            replyText("Wrote a."),
            callWriteFile("b.txt", "x\n"),
            replyText("Wrote b.")));
    waitForText("Publish the change");
    robot.push(KeyCode.SHORTCUT, KeyCode.T);
    waitUntilTextHidden("Publish the change");
    sendMessage("Add b.");
    waitForText("Publish the change");
    clickControl("#publishButton");
    clickControl("#commitButton");
    waitForText("One file: b.txt");
    assertThat(robot.lookup("#branchField").queryTextInputControl().getText()).isEqualTo("main");
    enterText("#branchField", "other");
    waitForText("Another open task works on main.");
    enterText("#branchField", "main");
    clickControl("#confirmButton");
    waitForText("with nothing left to commit on main");
    robot.push(KeyCode.SHORTCUT, KeyCode.J);
    waitForText("Publish the change");
    clickControl("#publishButton");
    waitForText("not committed");
    assertThat(testEnvironment.readFile("a.txt")).isEqualTo("x\n");
  }

  @Test
  void modelDialogReturnsTheFocusToTheMessageBox() throws Exception {
    testEnvironment.initRepository("");
    openWindow();
    clickControl("#modelButton");
    waitForText("Who does the work?");
    robot.push(KeyCode.ESCAPE);
    waitForFocus("#draftArea");
  }

  @Test
  void laterPublishReplacesTheUndoOfAnEarlierTask() throws Exception {
    testEnvironment.initRepository("");
    openWindow(
        new FakeModel(
            callWriteFile("a.txt", "a\n"),
            replyText("Wrote a."),
            callWriteFile("b.txt", "b\n"),
            replyText("Wrote b.")));
    waitForText("Publish the change");
    clickControl("#publishButton");
    waitForText("not committed");
    waitForFocus("#draftArea");
    robot.push(KeyCode.SHORTCUT, KeyCode.T);
    waitUntilTextHidden("not committed");
    sendMessage("Add b.");
    waitForText("Publish the change");
    clickControl("#publishButton");
    clickControl("#commitButton");
    waitForText("The commit includes one file from earlier publishes.");
    robot.push(KeyCode.ESCAPE);
    robot.push(KeyCode.SHORTCUT, KeyCode.PAGE_UP);
    waitForText("Wrote a.");
    waitUntilTextHidden("not committed");

    testEnvironment.runGit("add", ".");
    testEnvironment.runGit("commit", "--message", "Add both");
    robot.push(KeyCode.SHORTCUT, KeyCode.DIGIT2);
    robot.push(KeyCode.SHORTCUT, KeyCode.PAGE_DOWN);
    waitForText("with nothing left to commit");
  }

  @Test
  void conflictingSaveLeavesTheTaskWaitingInsteadOfFailed() throws Exception {
    testEnvironment.initRepository("", "a.txt", "limit = 10\n", "old.txt", "old\n");
    openWindow(new FakeModel(callEditFile("a.txt", "10", "20"), callDeleteFile("old.txt")));
    waitForText("Delete old.txt");
    testEnvironment.writeFile("a.txt", "limit = 300\n");
    clickControl("#allowOnceButton");
    waitForText("Merge");
    waitUntil("the end of the task", () -> isVisibleInScene(robot.lookup("#resumeButton").query()));
    robot.push(KeyCode.SHORTCUT, KeyCode.K);
    enterText("#paletteField", "Go.");
    waitForText("shop  \u00B7  Waiting for you");
  }
}
