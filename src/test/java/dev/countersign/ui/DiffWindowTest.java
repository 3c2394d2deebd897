package dev.countersign.ui;

import static dev.countersign.testing.FakeModel.callEditFile;
import static dev.countersign.testing.FakeModel.callReadFile;
import static dev.countersign.testing.FakeModel.callRunCommand;
import static dev.countersign.testing.FakeModel.callWriteFile;
import static dev.countersign.testing.FakeModel.replyText;
import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.testing.FakeModel;
import dev.countersign.testing.TestImages;
import dev.countersign.ui.kit.Command;
import dev.countersign.ui.kit.KeyBindings;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import javafx.animation.AnimationTimer;
import javafx.geometry.Bounds;
import javafx.geometry.Point2D;
import javafx.scene.Node;
import javafx.scene.Parent;
import javafx.scene.control.ToggleButton;
import javafx.scene.image.ImageView;
import javafx.scene.input.Clipboard;
import javafx.scene.input.KeyCode;
import javafx.scene.input.MouseButton;
import org.junit.jupiter.api.Test;

class DiffWindowTest extends ReviewWindowFixture {
  DiffWindowTest() throws IOException {}

  private Bounds getScreenBounds(Node node) {
    return node.localToScreen(node.getLayoutBounds());
  }

  @Test
  void fifteenFilesShowRiskyOnesFirstBesideThirtyWrappedLines() throws Exception {
    String longLine = "start " + "word ".repeat(60) + "end";
    testEnvironment.initRepository(
        "permissions: {dependencies: yes, migrations: yes}",
        "source.txt",
        longLine + "\n" + ORIGINAL_TEXT);
    openWindow(
        new FakeModel(
            callRunCommand(
                "mkdir -p app db/migration; for i in $(seq 13); do cp source.txt app/File$i.java; done; cp source.txt pom.xml; cp source.txt db/migration/V2__a.sql")));
    resizeWindow(1440, 860);
    waitForText("0 of 15 viewed");
    waitForText("Publish the change");
    waitForFile("V2__a.sql");
    List<String> treeRows =
        callOnUiThread(() -> streamCells("#files").map(Node::getAccessibleText).toList());
    assertThat(treeRows).hasSize(18).startsWith("Review first");
    assertThat(treeRows.get(1)).contains("V2__a.sql", "Database migration");
    assertThat(treeRows.get(2)).contains("pom.xml", "Dependencies");
    List<String> rows = callOnUiThread(this::getDiffRows);
    assertThat(rows).hasSizeGreaterThan(30);
    assertThat(String.join("", rows)).startsWith(longLine + "line 1;");
    robot.interact(() -> {
      double right = getScreenBounds(robot.lookup("#diff").query()).getMaxX();
      assertThat(robot.lookup("#diff").lookup(".token").<Node>queryAll())
          .filteredOn(WindowFixture::isVisibleInScene)
          .allMatch(token -> getScreenBounds(token).getMaxX() <= right);
    });
  }

  @Test
  void f7CrossesFilesAndViewedMarksLastUntilTheChangeChanges() throws Exception {
    testEnvironment.initRepository("", "a.txt", ORIGINAL_TEXT, "b.txt", "old b\n");
    openWindow(
        new FakeModel(
            callReadFile("a.txt"),
            callWriteFile("a.txt", EDITED_TEXT),
            callEditFile("b.txt", "old", "new")));
    waitForText("Publish the change");
    waitForFile("a.txt");
    pressKeys("#draftArea", KeyCode.F7);
    waitForSelectedRow("line 2;");
    moveToRow("line 39;", KeyCode.F7);
    moveToRow("old b", KeyCode.F7);
    moveToRow("line 39;", KeyCode.SHIFT, KeyCode.F7);
    robot.push(KeyCode.V);
    waitForFile("b.txt");
    robot.push(KeyCode.V);
    waitForText("2 of 2 viewed");

    restartWindow(new FakeModel(callEditFile("a.txt", "first change;", "third change;\nmore;")));
    waitForText("2 of 2 viewed");
    sendMessage("Once more.");
    waitForText("Publish the change");
    waitForText("1 of 2 viewed");
    waitForFile("a.txt");
    waitUntil(
        "a mark on the unchanged hunk only",
        () ->
            streamCells("#diff")
                .filter(cell -> cell.getPseudoClassStates().toString().contains("viewed"))
                .map(ReviewWindowFixture::getCellText)
                .filter(text -> !text.isEmpty())
                .toList()
                .equals(List.of("line 39;", "second change;")));

    robot.interact(() -> robot.lookup("#diff").query().requestFocus());
    waitForText("Since my last review (1)");
    robot.push(KeyCode.R);
    waitForText("first change;");
    assertThat(callOnUiThread(this::getDiffRows)).doesNotContain("second change;", "line 2;");
    assertThat(callOnUiThread(() -> streamCells("#files").count())).isOne();
    robot.push(KeyCode.R);
    waitForText("second change;");
    moveToRow("line 2;", KeyCode.F7);
    robot.push(KeyCode.SHIFT, KeyCode.V);
    waitForText("2 of 2 viewed");
  }

  @Test
  void commentIsDisplayedBeneathItsLineAndSurvivesARestartWithTheRejections() throws Exception {
    testEnvironment.initRepository("", "a.txt", ORIGINAL_TEXT);
    openWindow(new FakeModel(callReadFile("a.txt"), callWriteFile("a.txt", EDITED_TEXT)));
    waitForText("Publish the change");
    waitForFile("a.txt");
    moveToRow("line 2;", KeyCode.F7);
    robot.push(KeyCode.SPACE);
    moveToRow("first change;", KeyCode.DOWN);
    addComment("Why?\nExplain it.");
    waitForText("Explain it.");

    restartWindow(new FakeModel());
    waitForText("less one hunk");
    waitForText("Explain it.");
    assertThat(callOnUiThread(this::getDiffRows))
        .containsSequence("first change;", "Why?", "Explain it.", "line 3;");
    moveToRow("line 2;", KeyCode.F7);
    robot.type(KeyCode.DOWN, 2);
    addComment("Edited.");
    waitForText("Edited.");
    waitForText("Send one comment");
    moveToRow("Edited.", KeyCode.DOWN);
    robot.push(KeyCode.DELETE);
    waitUntilTextHidden("Edited.");
  }

  @Test
  void draggingSelectsCharactersOrLinesToCopy() throws Exception {
    testEnvironment.initRepository("");
    openWindow(new FakeModel(callWriteFile("a.txt", "alpha beta\n\tgamma\ndelta\n")));
    waitForText("Publish the change");
    waitForFile("a.txt");
    Bounds text =
        callOnUiThread(() ->
            getScreenBounds(
                streamCells("#diff").findFirst().orElseThrow().lookupAll(".token").stream()
                    .filter(WindowFixture::isVisibleInScene)
                    .findFirst()
                    .orElseThrow()));
    dragAndCopy(text, text.getCenterX(), text.getCenterY(), "alpha");
    dragAndCopy(text, text.getCenterX(), text.getCenterY() + 20, "alpha beta\n\tgamma");
  }

  private void dragAndCopy(Bounds start, double endX, double endY, String expected)
      throws Exception {
    var mouse = robot.robotContext().getMouseRobot();
    mouse.move(new Point2D(start.getMinX() + 1, start.getCenterY()));
    mouse.press(MouseButton.PRIMARY);
    mouse.move(new Point2D(endX, endY));
    mouse.release(MouseButton.PRIMARY);
    robot.push(KeyCode.SHORTCUT, KeyCode.C);
    waitUntil(expected, () -> expected.equals(Clipboard.getSystemClipboard().getString()));
  }

  @Test
  void imagesAreDisplayedBeforeAndAfterUnlessTheyAreTooLarge() throws Exception {
    byte[] hugeImage = TestImages.createFile("png", 1, 1);
    ByteBuffer.wrap(hugeImage).putInt(16, 30_000).putInt(20, 30_000);
    Files.write(testEnvironment.workspaceRoot.resolve("huge"), hugeImage);
    Files.write(
        testEnvironment.workspaceRoot.resolve("a.png"), TestImages.createFile("png", 30, 20));
    Files.write(testEnvironment.workspaceRoot.resolve("new"), TestImages.createFile("png", 60, 40));
    testEnvironment.initRepository("");
    openWindow(new FakeModel(callRunCommand("cp new a.png; cp huge b.png")));
    waitForText("Publish the change");
    waitForText("60 × 40 px");
    assertThat(
            callOnUiThread(() ->
                robot.lookup(".image-frame > ImageView").queryAllAs(ImageView.class).stream()
                    .map(view -> view.getImage().getWidth())
                    .toList()))
        .containsExactlyInAnyOrder(30.0, 60.0);
    pressKeys("#diff", KeyCode.F7);
    waitForText("30000 × 30000 px; an image over 25 megapixels is not shown");
  }

  @Test
  void ideOpensTheRealFileAtTheCorrespondingLine() throws Exception {
    testEnvironment.initRepository("", "a.txt", ORIGINAL_TEXT);
    Path argumentsFile = testEnvironment.tempDirectory.resolve("arguments");
    Path ide =
        Files.writeString(
            testEnvironment.tempDirectory.resolve("ide"),
            "#!/bin/sh\necho \"$@\" >" + argumentsFile + "\n");
    assertThat(ide.toFile().setExecutable(true)).isTrue();
    testEnvironment.getApp().createIdeLauncher().saveCommand(ide + " {file}:{line}");
    openWindow(
        new FakeModel(callReadFile("a.txt"), callWriteFile("a.txt", "one\ntwo\n" + EDITED_TEXT)));
    waitForText("Publish the change");
    waitForFile("a.txt");
    moveToRow("line 40;", KeyCode.END);
    robot.push(KeyCode.F4);
    waitUntil(
        "the IDE's arguments",
        () ->
            Files.exists(argumentsFile) && Files.readString(argumentsFile).endsWith("a.txt:40\n"));
  }

  @Test
  void diffIsSideBySideAtFullHdAndWhenMaximizedInASmallWindow() throws Exception {
    testEnvironment.initRepository("", "a.txt", ORIGINAL_TEXT, "b.txt", "old\n");
    openWindow(
        new FakeModel(
            callReadFile("a.txt"),
            callWriteFile("a.txt", EDITED_TEXT),
            callEditFile("b.txt", "old", "new")));
    waitForText("Publish the change");
    waitForFile("a.txt");
    // With a second task, the task list reduces the width of the diff.
    robot.push(KeyCode.SHORTCUT, KeyCode.T);
    robot.interact(
        () -> KeyBindings.findAction(stage.getScene(), Command.PREVIOUS_TASK).orElseThrow().run());
    // A height of 1080 would overflow the frame buffer of the headless screen.
    resizeWindow(1920, 720);
    waitUntil("side-by-side rows", () -> getDiffRows().contains("line 2;|first change;"));
    resizeWindow(1280, 720);
    waitUntil("unified rows", () -> getDiffRows().contains("first change;"));
    robot.interact(() -> robot.lookup("#maximizeToggle").<ToggleButton>query().fire());
    waitUntil("side-by-side rows", () -> getDiffRows().contains("line 2;|first change;"));
  }

  @Test
  void narrowReviewOfAFailedCheckIsUnifiedUnclippedAndIdle() throws Exception {
    testEnvironment.initRepository(
        "acceptance: {required_check: t}\nchecks: {t: 'test ! -e z'}", "a.txt", ORIGINAL_TEXT);
    openWindow(
        new FakeModel(
            callReadFile("a.txt"),
            callWriteFile("a.txt", EDITED_TEXT),
            callWriteFile("z", "z\n"),
            replyText("Done.")));
    resizeWindow(1000, 700);
    waitForText("Publish unverified");
    waitForFile("a.txt");
    moveToRow("line 2;", KeyCode.F7);
    addComment("A comment adds a button.");
    waitForText("Send one comment");
    assertThat(callOnUiThread(this::getDiffRows)).containsSubsequence("line 2;", "first change;");
    robot.interact(() -> {
      Bounds panel = getScreenBounds(robot.lookup("#sidePanel").query());
      assertThat(robot.lookup("#reviewPane").query().getLayoutBounds().getHeight()).isLessThan(100);
      assertThat(panel.getMaxX()).isLessThanOrEqualTo(stage.getX() + stage.getWidth());
      assertThat(robot.lookup(".review-footer").lookup(".button").<Node>queryAll())
          .filteredOn(WindowFixture::isVisibleInScene)
          .hasSize(5)
          .allMatch(button -> panel.contains(getScreenBounds(button)));
    });
    waitUntilLayoutIsIdle();
  }

  /** A layout pass that requests another would repaint an idle window in every frame. */
  private void waitUntilLayoutIsIdle() throws Exception {
    var idleFrameCount = new AtomicInteger();
    Node panel = robot.lookup("#sidePanel").query();
    var timer =
        new AnimationTimer() {
          @Override
          public void handle(long now) {
            boolean dirty =
                panel.lookupAll("*").stream()
                    .anyMatch(node ->
                        node instanceof Parent parent
                            && isVisibleInScene(node)
                            && parent.isNeedsLayout());
            idleFrameCount.set(dirty ? 0 : idleFrameCount.get() + 1);
          }
        };
    robot.interact(timer::start);
    try {
      waitUntil("five frames without a layout pass", () -> idleFrameCount.get() >= 5);
    } finally {
      robot.interact(timer::stop);
    }
  }
}
