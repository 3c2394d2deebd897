package dev.countersign.ui;

import static dev.countersign.testing.FakeModel.callEditFile;
import static dev.countersign.testing.FakeModel.callReadFile;
import static dev.countersign.testing.FakeModel.callWriteFile;
import static dev.countersign.testing.FakeModel.replyText;
import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.testing.FakeModel;
import java.io.IOException;
import javafx.scene.control.Label;
import javafx.scene.input.KeyCode;
import javafx.scene.shape.Path;
import org.junit.jupiter.api.Test;

class ReviewFeedbackWindowTest extends ReviewWindowFixture {
  ReviewFeedbackWindowTest() throws IOException {}

  @Test
  void rejectedHunkHasOneCheckStateAndReachesTheModelWithCurrentLineNumbers() throws Exception {
    testEnvironment.initRepository(
        "acceptance: {required_check: t}\nchecks: {t: 'true'}", "a.txt", ORIGINAL_TEXT);
    var model =
        new FakeModel(
            callReadFile("a.txt"),
            callWriteFile(
                "a.txt", EDITED_TEXT.replace("line 20;\n", "line 20;\nextra 1;\nextra 2;\n")));
    openWindow(model);
    waitForText("Publish the change");
    waitForText("Check passed");
    waitForFile("a.txt");
    moveToRow("line 2;", KeyCode.F7);
    moveToRow("extra 1;", KeyCode.F7);
    robot.push(KeyCode.SPACE);
    waitForText("Check stale");
    assertThat(
            callOnUiThread(() ->
                robot.lookup(".label").queryAllAs(Label.class).stream()
                    .filter(WindowFixture::isVisibleInScene)
                    .map(Label::getText)
                    .toList()))
        .filteredOn(text -> text != null && text.matches("(?is).*(passed|stale).*"))
        .containsExactly("Check stale", "Check stale");
    addComment("Not needed.");
    moveToRow("line 39;", KeyCode.F7);
    moveToRow("second change;", KeyCode.DOWN);
    addComment("Rename this.");
    clickControl("#sendCommentsButton");
    waitUntil("the feedback", () -> model.requests.toString().contains("Rename this."));
    assertThat(model.requests.getLast().toString())
        .contains(
            "a.txt, rejected line: extra 1;\nNot needed.",
            "a.txt, line 39: second change;\nRename this.",
            " line 20;\n+extra 1;\n+extra 2;\n line 21;")
        .doesNotContain("+second change;");
  }

  @Test
  void repliesBeforeARestartMentionFilesAndProvideTheCommitMessage() throws Exception {
    testEnvironment.initRepository("");
    openWindow();
    restartWindow(
        new FakeModel(
            callWriteFile("Visit.java", "class Visit {}\n"),
            callWriteFile("Silent.java", "class Silent {}\n"),
            replyText("Added a **status** field to `Visit`, with a default.")));
    waitForText("shop");
    sendMessage(
        "Please add a status to each visit, so that the reception can see which pets have arrived today.");
    waitForText("Changed 2 files, 1 not mentioned");
    restartWindow(new FakeModel(replyText("Yes.")));
    waitForText("0 of 2 viewed");
    sendMessage("Sure?");
    waitForText("Yes.");
    waitForText("Changed 2 files, 1 not mentioned");
    clickControl("#publishButton");
    clickControl("#commitButton");
    waitForText("2 files: Silent.java, Visit.java");
    robot.push(KeyCode.SHORTCUT, KeyCode.ENTER);
    waitForText("with nothing left to commit on add-a-status-to-each");
    assertThat(testEnvironment.runGit("log", "-1", "--format=%B").strip())
        .isEqualTo("Add a status to each visit\n\nAdded a status field to Visit, with a default.");
  }

  @Test
  void conflictNamesTheOtherTaskAndTheMergeMarksDifferences() throws Exception {
    testEnvironment.initRepository("", "a.txt", "int limit = 10;\n");
    openWindow(
        new FakeModel(
            callEditFile("a.txt", "10", "20"),
            replyText("Done."),
            callEditFile("a.txt", "10", "30")));
    waitForText("Publish the change");
    robot.push(KeyCode.SHORTCUT, KeyCode.T);
    waitUntilTextHidden("Publish the change");
    sendMessage("Raise the limit");
    waitForText("int limit = 30;");
    clickControl("#publishButton");
    waitForText("One file published");
    clickControl("#nextCardButton");
    clickControl("#publishButton");
    waitForText("The task “Raise the limit” published a.txt");
    waitForText("The task \"Raise the limit\" published a.txt");
    assertThat(callOnUiThread(this::getVisibleTexts)).noneMatch(text -> text.contains("You saved"));
    clickControl("#mergeButton");
    waitForText("Line 1 · From “Raise the limit”");
    waitUntil(
        "a mark as wide as the number on both changed sides",
        () ->
            robot.lookup(".merge-mark").queryAllAs(Path.class).stream()
                    .map(mark -> mark.getLayoutBounds().getWidth())
                    .filter(width -> width > 10 && width < 20)
                    .count()
                == 2);
  }
}
