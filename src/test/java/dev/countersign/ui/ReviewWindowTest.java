package dev.countersign.ui;

import static dev.countersign.testing.FakeModel.callReadFile;
import static dev.countersign.testing.FakeModel.callRunCommand;
import static dev.countersign.testing.FakeModel.callWriteFile;
import static dev.countersign.testing.FakeModel.replyText;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.Main;
import dev.countersign.action.Json;
import dev.countersign.task.UserSimulator;
import dev.countersign.testing.FakeModel;
import dev.countersign.testing.TaskRunRecorder;
import dev.countersign.workspace.stage.StageStore;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javafx.scene.control.MenuButton;
import javafx.scene.control.MenuItem;
import javafx.scene.control.TreeView;
import javafx.scene.input.Clipboard;
import javafx.scene.input.KeyCode;
import org.junit.jupiter.api.Test;
import org.testfx.util.WaitForAsyncUtils;

class ReviewWindowTest extends ReviewWindowFixture {
  ReviewWindowTest() throws IOException {}

  private void selectMenuItem(String menu, String item) throws Exception {
    waitUntil(
        item,
        () ->
            robot.lookup(menu).queryAs(MenuButton.class).getItems().stream()
                    .anyMatch(menuItem -> item.equals(menuItem.getId()) && !menuItem.isDisable())
                && !robot.lookup(menu).query().isDisabled());
    robot.interact(() ->
        robot.lookup(menu).queryAs(MenuButton.class).getItems().stream()
            .filter(menuItem -> item.equals(menuItem.getId()))
            .forEach(MenuItem::fire));
  }

  @Test
  void partialSelectionByKeyboardIsCheckedPublishedAndUndone() throws Exception {
    testEnvironment.initRepository(
        "acceptance: {required_check: t}\nchecks: {t: 'true'}",
        "a.txt",
        ORIGINAL_TEXT,
        "mine.txt",
        "old\n");
    testEnvironment.writeFile("mine.txt", "my own edit\n");
    openWindow(
        new FakeModel(
            callWriteFile("z.txt", "z\n"),
            callReadFile("a.txt"),
            callWriteFile("a.txt", EDITED_TEXT),
            replyText("Changed `a.txt`.")));
    waitForText("Changed 2 files, 1 not mentioned");
    waitForText("Read one file");
    waitForText("second change;");
    waitForText("Check passed");
    pressKeys("#diff", KeyCode.F7);
    pressKeys("#diff", KeyCode.SPACE);
    waitForText("Check stale");
    pressKeys("#files", KeyCode.DOWN);
    pressKeys("#files", KeyCode.SPACE);
    waitForText("1 of 2 files, less one hunk");
    waitForText("Check and publish");
    clickControl("#publishButton");
    waitForText("One file published, not committed, on main");
    waitForText("mine.txt");
    assertThat(testEnvironment.readFile("a.txt"))
        .isEqualTo(ORIGINAL_TEXT.replace("line 39;", "second change;"));
    assertThat(testEnvironment.readFile("z.txt")).isNull();

    clickControl("#undoButton");
    waitForText("Put back   a.txt  +1 -1");
    clickControl("#confirmButton");
    waitForText("Undid the publish of one file.");
    assertThat(testEnvironment.runGit("status", "--short")).isEqualTo(" M mine.txt\n");
  }

  @Test
  void diffSearchesFoldedLinesCopiesAndSendsComments() throws Exception {
    testEnvironment.initRepository("", "a.txt", ORIGINAL_TEXT);
    var model = new FakeModel(callReadFile("a.txt"), callWriteFile("a.txt", EDITED_TEXT));
    openWindow(model);
    waitForText("Publish the change");
    waitForText("30 unchanged lines");
    clickControl("#findInDiff");
    enterText("#searchField", "LINE 20;");
    waitForText("line 20;");
    pressKeys("#diff", KeyCode.SHORTCUT, KeyCode.C);
    waitUntil(
        "the copied line", () -> "line 20;".equals(Clipboard.getSystemClipboard().getString()));
    pressKeys("#diff", KeyCode.ENTER);
    enterText("#commentText", "Why not this one?");
    pressKeys("#commentText", KeyCode.ENTER);
    enterText("#searchField", "absent");
    waitForText("Not in this file");
    clickControl("#sendCommentsButton");
    waitUntil(
        "the comment at the model",
        () -> model.requests.toString().contains("a.txt, line 20: line 20;\nWhy not this one?"));
  }

  @Test
  void diffScrollsToTheFirstChangeInAWrappedLine() throws Exception {
    testEnvironment.initRepository("", "a.txt", "word ".repeat(2_000) + "before\n");
    openWindow(new FakeModel(FakeModel.callEditFile("a.txt", "before", "afterwards")));
    waitUntil(
        "the end of the old line",
        () -> getDiffRows().stream().anyMatch(row -> row.contains("before")));
  }

  @Test
  void stageSupportsEditRunExportPublishAndCommit() throws Exception {
    testEnvironment.initRepository("");
    openWindow(new FakeModel(callWriteFile("a.txt", "draft\n")));
    waitForText("Publish the change");
    waitForText("draft");
    clickControl("#editButton");
    enterText("#stagedText", "final\n");
    clickControl("#saveButton");
    waitForText("final");
    selectMenuItem("#moreMenu", "review-run");
    enterText("#promptInput", "cp a.txt b.txt");
    clickControl("#confirmButton");
    waitForText("2 files staged");
    selectMenuItem("#moreMenu", "review-export");
    enterText("#promptInput", testEnvironment.tempDirectory.resolve("no/such.patch").toString());
    clickControl("#confirmButton");
    waitForText("There is no directory");
    enterText("#promptInput", testEnvironment.tempDirectory.resolve("a.patch").toString());
    clickControl("#confirmButton");
    waitForText("Wrote ");
    assertThat(testEnvironment.tempDirectory.resolve("a.patch")).content().contains("+++ b/b.txt");
    clickControl("#publishButton");
    clickControl("#commitButton");
    waitForText("2 files: a.txt, b.txt");
    enterText("#branchField", "letters");
    clickControl("#confirmButton");
    waitForText("with nothing left to commit on letters");
    assertThat(testEnvironment.runGit("show", "letters:b.txt")).isEqualTo("final\n");
  }

  @Test
  void conflictingSaveIsResolvedPerHunkAndKeepsCommentsUntilThePublish() throws Exception {
    testEnvironment.initRepository("", "a.txt", ORIGINAL_TEXT);
    openWindow(new FakeModel(callReadFile("a.txt"), callWriteFile("a.txt", EDITED_TEXT)));
    waitForText("Publish the change");
    waitForFile("a.txt");
    moveToRow("line 2;", KeyCode.F7);
    addComment("Next time, a test.");
    waitForText("Send one comment");
    String saved =
        ORIGINAL_TEXT.replace("line 2;", "my change;").replace("line 20;", "my other change;");
    testEnvironment.writeFile("a.txt", saved);
    clickControl("#publishButton");
    waitForText("You saved a.txt");
    assertThat(robot.lookup("#draftArea").queryTextInputControl().getText()).isEmpty();
    clickControl("#mergeButton");
    waitForText("One conflict is left");
    assertThat(testEnvironment.readFile("a.txt")).isEqualTo(saved);
    clickControl("Keep both, mine first");
    clickControl("#acceptButton");
    clickControl("#publishButton");
    waitForText("Published one file.");
    assertThat(robot.lookup("#draftArea").queryTextInputControl().getText())
        .containsOnlyOnce("Next time, a test.");
    assertThat(testEnvironment.readFile("a.txt"))
        .isEqualTo(
            EDITED_TEXT
                .replace("first change;", "my change;\nfirst change;")
                .replace("line 20;", "my other change;"));
  }

  @Test
  void largeRenamedBinaryAndModeChangesAreDisplayed() throws Exception {
    testEnvironment.initRepository(
        "", "all.txt", "old\n".repeat(60_000), "old/Name.java", ORIGINAL_TEXT, "tool", "x\n");
    for (int file = 0; file < 30; file++) {
      testEnvironment.writeFile("z/" + file, "line\n".repeat(20_000));
    }
    openWindow(
        new FakeModel(
            callRunCommand(
                "sed -i 's/$/\\r/' z/*; sed -i s/old/new/ all.txt; mv old/Name.java Name.java; echo more >>Name.java; chmod +x tool; printf '\\0' >binary")));
    waitForText("Publish the change");
    waitForText("In 30 files only the line endings change.");
    for (Map.Entry<String, String> file :
        Map.of(
                "all.txt",
                "new",
                "Name.java",
                "Renamed from old/Name.java",
                "tool",
                "Mode 644 becomes 755",
                "binary",
                "Binary file, not shown")
            .entrySet()) {
      robot.interact(() -> {
        TreeView<Object> tree = robot.lookup("#files").query();
        IntStream.range(0, tree.getExpandedItemCount())
            .mapToObj(tree::getTreeItem)
            .toList()
            .stream()
            .filter(item -> item.getValue().toString().contains("path=" + file.getKey() + ","))
            .forEach(tree.getSelectionModel()::select);
      });
      waitForText(file.getValue());
    }
    assertThat(WaitForAsyncUtils.asyncFx(this::getVisibleTexts).get()).hasSizeLessThan(500);
  }

  @Test
  void tasksAndHookShareOneCardQueue() throws Exception {
    testEnvironment.initRepository("profile: careful\n");
    openWindow(new FakeModel(callRunCommand("touch one"), callRunCommand("touch two")));
    waitForText("touch one");
    clickControl("#newTask");
    enterText("#draftArea", "And another.");
    clickControl("#sendButton");
    waitForText("touch two");
    waitForText("1 waiting elsewhere");
    clickControl("#nextCardButton");
    clickControl("#denyButton");
    waitForText("You denied");
    clickControl("#nextCardButton");
    waitForText("And another.");
    clickControl("#allowOnceButton");
    waitForText("Publish the change");

    Process hook = new ProcessBuilder(buildHookCommand()).start();
    hook.getOutputStream()
        .write(
            Json.createObject()
                .put("cwd", testEnvironment.workspaceRoot.toString())
                .put("hook_event_name", "PreToolUse")
                .put("tool_name", "Write")
                .set(
                    "tool_input",
                    Json.createObject()
                        .put("file_path", testEnvironment.workspaceRoot.resolve("h.txt").toString())
                        .put("content", "from the terminal\n"))
                .toString()
                .getBytes(UTF_8));
    hook.getOutputStream().close();
    clickControl("#hookTasks");
    waitForText("claude in shop");
    waitForText("from the terminal");
    clickControl("#allowOnceButton");
    assertThat(hook.getInputStream()).asString(UTF_8).contains("\"allow\"");
  }

  private List<String> buildHookCommand() {
    return Stream.concat(
            Stream.of(
                "env",
                "HOME=" + testEnvironment.homeDirectory,
                "COUNTERSIGN_HOME=" + testEnvironment.dataDirectory),
            UserSimulator.createJavaProcess(Main.class, "hook", "claude").command().stream())
        .toList();
  }

  @Test
  void quarantinedStageIsListedAndOpensWithItsHistory() throws Exception {
    testEnvironment.initRepository("acceptance: {required_check: t}\nchecks: {t: 'test ! -e bad'}");
    testEnvironment.runTask(
        TaskRunRecorder.DENY_ALL,
        callWriteFile("bad", "bad\n"),
        replyText("I wrote <b>bad</b> ![x](http://127.0.0.1:1/x.png) &#x202E;**now**."));
    testEnvironment.runTask(TaskRunRecorder.DENY_ALL, callWriteFile("good", "good\n"));
    openWindow();
    waitForText("Unpublished changes are waiting");
    selectMenuItem("#workspaceMenu", "work-stages");
    waitForText("Quarantined: check failed");
    clickControl("#openStage");
    waitForText("I wrote <b>bad</b> x (http://127.0.0.1:1/x.png) <U+202E>now.");
    clickControl("#discardButton");
    clickControl("#confirmButton");
    waitForText("Discarded.");
    assertThat(testEnvironment.getSessionService().listRetainedStages())
        .extracting(StageStore.StageSummary::state)
        .containsExactly(StageStore.State.DISCARDED);
  }

  @Test
  void unsentCommentMovesToDraftOnPublish() throws Exception {
    testEnvironment.initRepository("", "a.txt", ORIGINAL_TEXT);
    openWindow(new FakeModel(callReadFile("a.txt"), callWriteFile("a.txt", EDITED_TEXT)));
    waitForText("30 unchanged lines");
    pressKeys("#diff", KeyCode.F7);
    pressKeys("#diff", KeyCode.ENTER);
    enterText("#commentText", "Next time, a test.");
    pressKeys("#commentText", KeyCode.ENTER);
    clickControl("#publishButton");
    waitForText("One file published");
    waitUntil(
        "the comment in the draft",
        () ->
            robot
                .lookup("#draftArea")
                .queryTextInputControl()
                .getText()
                .contains("Next time, a test."));
  }
}
