package dev.countersign.ui.history;

import static dev.countersign.testing.FakeModel.callEditFile;
import static dev.countersign.testing.FakeModel.callReadFile;
import static dev.countersign.testing.FakeModel.callWriteFile;
import static dev.countersign.testing.FakeModel.replyText;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.action.Card;
import dev.countersign.action.CardAnswer;
import dev.countersign.testing.TaskRunRecorder;
import dev.countersign.ui.KeyboardWindowFixture;
import dev.countersign.workspace.file.FileTrees;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicInteger;
import javafx.scene.input.KeyCode;
import org.junit.jupiter.api.Test;

class FileHistoryTest extends KeyboardWindowFixture {
  FileHistoryTest() throws IOException {}

  @Test
  void pathFilterShowsTheChangesApprovalsAndCommitOfOneFile() throws Exception {
    testEnvironment.initRepository("", "pom.xml", "<version>1</version>\n");
    var reviewCount = new AtomicInteger();
    testEnvironment.runTask(
        card ->
            card.kind() != Card.Kind.PUBLISH
                ? TaskRunRecorder.WORKSPACE
                : reviewCount.getAndIncrement() == 0
                    ? new CardAnswer(CardAnswer.Choice.REQUEST_CHANGES, "Use 3.")
                    : TaskRunRecorder.ONCE,
        callEditFile("pom.xml", "1", "2"),
        callWriteFile("notes.txt", "unrelated line\n"),
        replyText("Done."),
        callEditFile("pom.xml", "2", "3"));
    testEnvironment.runGit("commit", "-qam", "Raise the version");
    testEnvironment.runTask(TaskRunRecorder.ALLOW_ALL, callReadFile("pom.xml"));
    testEnvironment.runTask(TaskRunRecorder.ALLOW_ALL, callEditFile("pom.xml", "3", "4"));
    // Releases up to 0.3.0 stored a request for changes as a denial, and no action ids.
    testEnvironment
        .getApp()
        .getDatabase()
        .update(
            "UPDATE history SET details = json_remove(replace(details, 'request_changes', 'deny'), '$.action')");
    openWindow();
    clickControl("#historyToggle");

    enterText("#filterPath", "pom.xml");
    waitForText("2 tasks changed it");
    String rows =
        callOnUiThread(() ->
            robot
                .lookup("#fileHistoryList")
                .<FilesController.Row>queryListView()
                .getItems()
                .stream()
                .map(FilesController.Row::text)
                .collect(joining("\n")));
    assertThat(rows)
        .containsSubsequence(
            "edit: Allowed by a grant for the workspace",
            "+<version>4</version>",
            "commit: Not committed",
            "card: Allowed for the workspace by a script",
            "review: Changes requested by a script: \u201CUse 3.\u201D",
            "review: Allowed once by a script",
            "-<version>1</version>",
            "+<version>3</version>",
            "commit: "
                + testEnvironment.runGit("rev-parse", "HEAD").substring(0, 10)
                + "  Raise the version")
        .doesNotContain("Denied", "unrelated line");
    assertControlsHaveAccessibleNames();

    focusWithTab("#fileHistoryList");
    robot.type(KeyCode.END, KeyCode.ENTER);
    waitForText("Rules then in force");
    clickControl("#filesToggle");
    waitForText("2 tasks changed it");
    focusWithTab("#fileHistoryList");
    robot.type(KeyCode.END);
    clickControl("#continueFileTaskButton");
    waitUntilTextHidden("Verify the chain");
    waitForText("Done.");
  }

  @Test
  void fileReferenceInAReplyOpensTheIdeByMouseAndByKeyboard() throws Exception {
    Path callsFile = Files.createFile(testEnvironment.tempDirectory.resolve("calls"));
    Path editor =
        Files.writeString(
            testEnvironment.homeDirectory.resolve("editor"),
            "#!/bin/sh\necho \"$@\" >> " + callsFile);
    FileTrees.setMode(editor, 0755);
    testEnvironment
        .initRepository("", "src/Visit.java", "")
        .runTask(
            TaskRunRecorder.ALLOW_ALL,
            replyText("| File |\n|---|\n| Gone.java:1 |\n\nSee [this line](Visit.java:44)."));
    testEnvironment.getApp().createIdeLauncher().saveCommand(editor + " {line}");
    openWindow();
    clickControl("#historyToggle");

    clickControl("this line");
    waitUntil("the IDE", () -> Files.size(callsFile) > 0);
    assertThat(callsFile)
        .hasContent("44 " + testEnvironment.workspaceRoot.resolve("src/Visit.java"));

    focusWithTab("#stepList");
    robot.type(KeyCode.END, KeyCode.UP, KeyCode.ENTER);
    waitForText("Open Gone.java:1 in the IDE");
    robot.type(KeyCode.DOWN, KeyCode.ENTER);
    waitForText("Gone.java is not a file in");
  }
}
