package dev.countersign.ui;

import static dev.countersign.testing.FakeModel.callEditFile;
import static dev.countersign.testing.FakeModel.callReadFile;
import static dev.countersign.testing.FakeModel.callWriteFile;
import static dev.countersign.testing.FakeModel.replyText;
import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.testing.FakeModel;
import java.io.IOException;
import java.util.List;
import javafx.scene.input.KeyCode;
import org.junit.jupiter.api.Test;

class CheckpointWindowTest extends WindowFixture {
  CheckpointWindowTest() throws IOException {}

  @Test
  void rewindRestoresMessageAndAbandonedStepStaysReachable() throws Exception {
    testEnvironment.initRepository("");
    openWindow(
        new FakeModel(
            callWriteFile("a.txt", "first file\n"),
            callWriteFile("b.txt", "second file\n"),
            replyText("Wrote both."),
            callWriteFile("c.txt", "third file\n"),
            replyText("Wrote c.txt.")));
    waitForText("Publish the change");
    clickControl("#stepsTab");
    clickControl("#checkpoint-1");
    waitForText("first file");
    clickControl("#checkpoint-0");
    clickControl("#rewindButton");
    waitForText("Rewound to step 0.");
    waitForText("(rewound) b.txt");
    assertThat(robot.lookup("#draftArea").queryTextInputControl().getText()).isEqualTo("Go.");

    enterText("#draftArea", "Write c.txt instead.");
    clickControl("#sendButton");
    waitForText("Publish the change");
    waitForText("third file");
    clickControl("#stepsTab");
    clickControl("#checkpoint-1");
    clickControl("#rewindButton");
    waitForText("Rewound to step 1.");
    clickControl("#changesTab");
    waitForText("first file");
    waitUntil("no later file", () -> !getVisibleTexts().contains("b.txt"));
    assertThat(testEnvironment.workspaceRoot.resolve("a.txt")).doesNotExist();
  }

  @Test
  void hunksNameTheirStepsAndRevertKeepsLaterSteps() throws Exception {
    testEnvironment.initRepository("", "a.txt", "one\n2\n3\n4\n5\nsix\n");
    openWindow(
        new FakeModel(
            callReadFile("a.txt"),
            callEditFile("a.txt", "one", "ONE"),
            callEditFile("a.txt", "six", "SIX"),
            callEditFile("a.txt", "SIX", "SEVEN"),
            replyText("Edited a.txt."),
            replyText("Finished.")));
    waitForText("Publish the change");
    waitUntil("the step links", () -> getVisibleTexts().containsAll(List.of("step 1", "step 3")));
    clickControl("step 1");
    waitForText("in this step");
    clickControl("#revertButton");
    waitForText("Reverted step 1.");

    clickControl("#checkpoint-2");
    clickControl("#revertButton");
    waitUntil(
        "the conflict",
        () -> robot.lookup("#stepErrorLabel").queryLabeled().getText().contains("a.txt"));

    clickControl("#resumeButton");
    waitForText("Publish the change");
    clickControl("#publishButton");
    waitForText("Published ");
    assertThat(testEnvironment.workspaceRoot.resolve("a.txt"))
        .hasContent("one\n2\n3\n4\n5\nSEVEN\n");
  }

  @Test
  void closedTaskContinuesFromHistory() throws Exception {
    testEnvironment.initRepository("");
    var model = new FakeModel(replyText("The first answer."), replyText("The second answer."));
    openWindow(model);
    waitForText("There is no change to review.");
    clickControl(".close-task");
    waitUntil("an empty task", () -> !getVisibleTexts().contains("The first answer."));
    robot.push(KeyCode.SHORTCUT, KeyCode.DIGIT2);
    clickControl("#continueTaskButton");
    waitForText("The first answer.");
    enterText("#draftArea", "And then?");
    clickControl("#sendButton");
    waitForText("The second answer.");
    assertThat(model.requests.getLast().messages())
        .anyMatch(message -> message.text().equals("The first answer."));

    waitUntil(
        "the end of the task",
        () ->
            robot.lookup("#stopButton").queryAll().stream()
                .noneMatch(WindowFixture::isVisibleInScene));
    clickControl(".task-row:selected-item > .close-task");
    waitUntil("an empty task", () -> !getVisibleTexts().contains("The first answer."));
    robot.push(KeyCode.SHORTCUT, KeyCode.DIGIT2);
    waitUntil(
        "both stages", () -> robot.lookup("#taskList").queryListView().getItems().size() == 2);
    robot.interact(
        () -> robot.lookup("#taskList").queryListView().getSelectionModel().selectLast());
    waitUntil(
        "the first stage",
        () -> robot.lookup("#taskTitleLabel").queryLabeled().getText().equals("Go."));
    clickControl("#continueTaskButton");
    waitForText("The first answer.");
    waitForText("The second answer.");
  }
}
