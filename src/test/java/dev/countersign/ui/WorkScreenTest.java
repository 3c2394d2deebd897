package dev.countersign.ui;

import static dev.countersign.testing.FakeModel.callEditFile;
import static dev.countersign.testing.FakeModel.callReadFile;
import static dev.countersign.testing.FakeModel.callRunCommand;
import static dev.countersign.testing.FakeModel.callTool;
import static dev.countersign.testing.FakeModel.callWriteFile;
import static dev.countersign.testing.FakeModel.replyText;
import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.app.WindowOptions;
import dev.countersign.app.session.AgentFactory;
import dev.countersign.model.ChatMessage;
import dev.countersign.testing.FakeModel;
import dev.countersign.ui.text.RichTextView;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import javafx.scene.control.TextArea;
import javafx.scene.input.Clipboard;
import javafx.scene.input.KeyCode;
import org.junit.jupiter.api.Test;

class WorkScreenTest extends WorkWindowFixture {
  private static final String SOURCE =
      IntStream.rangeClosed(1, 80)
          .mapToObj(number -> "int field" + number + ";\n")
          .collect(Collectors.joining());

  WorkScreenTest() throws IOException {}

  @Test
  void markdownIsRenderedCopiedAndOpensFileReferences() throws Exception {
    testEnvironment.initRepository("", "src/Visit.java", SOURCE, "b.txt", "b\n");
    openWindow(
        new FakeModel(
            callReadFile("src/Visit.java"),
            callReadFile("b.txt"),
            replyText(
                "See `Visit.java:44`.\n\n| A | B |\n|---|---|\n| **1** | 2 |\n\n- [x] done\n\n```java\nint x;\n```")));
    waitForText("There is no change to review.");
    waitForText("Read 2 files");
    pressKeys("#timeline", KeyCode.SHORTCUT, KeyCode.A);
    robot.push(KeyCode.SHORTCUT, KeyCode.C);
    waitForClipboard("A\tB\n1\t2\n\n[x] done");
    activateLink("Copy");
    waitUntil("the copied code", () -> "int x;".equals(Clipboard.getSystemClipboard().getString()));
    activateLink("Visit.java:44");
    waitUntil(
        "line 44",
        () ->
            robot
                .lookup("#fileView")
                .<RichTextView>tryQuery()
                .filter(view -> view.getSelectedText().equals("int field44;"))
                .filter(view ->
                    view.getEstimatedScrollY() > 0 && view.allParToVisibleParIndex(43).isPresent())
                .isPresent());
  }

  @Test
  void reviewOfFifteenFilesShowsTreeAndThirtyLinesAndCountsEveryReply() throws Exception {
    testEnvironment.initRepository("", "source.txt", SOURCE);
    openWindow(
        new FakeModel(
            callRunCommand("for i in $(seq 15); do cp source.txt File$i.java; done"),
            replyText("Added File1.java and File2.java:70."),
            replyText("Yes.")));
    robot.interact(() -> {
      stage.setWidth(1440);
      stage.setHeight(860);
    });
    waitForText("Changed 15 files, 13 not mentioned");
    waitForText("int field30;");
    waitUntil(
        "30 diff lines beside the tree",
        () ->
            robot.lookup("#diff").queryListView().getHeight() >= 600
                && robot.lookup("#files").query().getLayoutBounds().getHeight() >= 600);
    activateLink("File2.java:70");
    waitForText("int field70;");
    enterText("#draftArea", "Sure?");
    clickControl("#sendButton");
    waitForText("Yes.");
    waitForText("Changed 15 files, 13 not mentioned");
  }

  @Test
  void tasksDraftsAndLayoutAreRestoredAfterRestart() throws Exception {
    testEnvironment.initRepository("");
    openWindow(new FakeModel(callWriteFile("a.txt", "staged text\n"), replyText("Wrote it.")));
    waitForText("Publish the change");
    robot.push(KeyCode.SHORTCUT, KeyCode.T);
    waitUntil(
        "the focus in the new draft",
        () ->
            robot.lookup("#sidePanel").tryQuery().isEmpty()
                && robot.lookup("#draftArea").query().isFocused());
    enterText("#draftArea", "An unsent draft");
    enterText("#taskSearch", "absent");
    waitForText("No task matches");
    clickControl("#collapseTasks");
    window.shutDown();
    robot.interact(stage::hide);

    openWindow(
        new WindowOptions(
            app,
            Optional.empty(),
            Optional.of(AgentFactory.of(new FakeModel())),
            Optional.empty()));
    waitForDraft("An unsent draft");
    waitUntil("the collapsed list", () -> !robot.lookup("#taskSearch").query().isVisible());
    pressKeys("#collapseTasks", KeyCode.SHORTCUT, KeyCode.PAGE_UP);
    waitForText("Wrote it.");
    waitForText("staged text");
  }

  @Test
  void questionWaitsInTheQueueAndStoppedCommandOffersResume() throws Exception {
    testEnvironment.initRepository("");
    var model =
        new FakeModel(
            callTool("ask_developer", "question", "Which **one**?"),
            callRunCommand(
                "seq 100000; printf '\\033[32mlast\\033[0m\\033]0;title\\007\\n'; sleep 99"),
            replyText("Resumed."));
    openWindow(model);
    waitForText("Which one?");
    waitForText("Waiting for you");
    waitUntil("the title", () -> stage.getTitle().startsWith("Waiting for you"));
    clickControl("#newTask");
    clickControl("#nextCardButton");
    enterText("#draftArea", "The first.");
    clickControl("#sendButton");
    activateLink("Show the console");
    waitUntil(
        "the live tail",
        () ->
            robot
                .lookup("#consoleOutput")
                .<RichTextView>tryQuery()
                .filter(view ->
                    view.getLines().stream()
                        .anyMatch(line ->
                            line.getText().equals("last<U+001B>]0;title<U+0007>")
                                && line.spans().stream()
                                    .anyMatch(span -> span.styleClasses().equals("ansi-2"))))
                .isPresent());
    enterText("#consoleSearch", "99999");
    waitForText("1 of 1");
    clickControl("#consoleStop");
    clickControl("#resumeButton");
    waitForText("Resumed.");
  }

  @Test
  void composerCompletesAttachesFoldsAndRecalls() throws Exception {
    testEnvironment.initRepository(
        "", "docs/notes.txt", "attached content\n", ".env", "API_TOKEN=s3cr3t-value-12345\n");
    var model = new FakeModel(replyText("Ready."), replyText("Seen."));
    openWindow(model);
    waitForText("There is no change to review.");
    TextArea draft = robot.lookup("#draftArea").query();
    double initialHeight = draft.getHeight();
    robot.interact(() -> draft.appendText("@not"));
    waitForText("notes.txt");
    pressKeys("#draftArea", KeyCode.TAB);
    waitForDraft("@docs/notes.txt ");
    String suffix = "@.env" + "\nat frame".repeat(40);
    robot.interact(() -> draft.appendText(suffix));
    waitUntil("a taller draft", () -> draft.getHeight() > 2 * initialHeight);
    clickControl("#sendButton");
    waitForText("Seen.");
    waitForText("Show 35 more lines");
    waitForText(".env was not attached");
    assertThat(model.requests.getLast().toString())
        .contains("=== docs/notes.txt ===\nattached content")
        .doesNotContain("s3cr3t");
    pressKeys("#draftArea", KeyCode.UP);
    waitForDraft("@docs/notes.txt " + suffix);
  }

  @Test
  void cardLeadsWithTheDerivedChangeAndEnterSendsTheNote() throws Exception {
    testEnvironment.initRepository("", "pom.xml", "<project>\n</project>\n");
    FakeModel.ResponseStep edit =
        callEditFile(
            "pom.xml",
            "<project>",
            "<project><dependencies><dependency><groupId>org.flywaydb</groupId><artifactId>flyway-core</artifactId><version>11.8.2</version></dependency></dependencies>");
    var model =
        new FakeModel(
            () ->
                new ChatMessage.Assistant(
                    "It runs the migration.", List.of(), edit.createReply().calls()),
            callEditFile(
                "pom.xml",
                "<project>",
                "<project><build/><dependency><groupId>a</groupId><artifactId>b</artifactId></dependency>"));
    openWindow(model);
    waitForText("Add org.flywaydb:flyway-core 11.8.2 to pom.xml");
    robot.interact(() -> stage.setWidth(1440));
    waitForText("Ctrl+Shift+O");
    waitUntil(
        "the reply as the reason",
        () ->
            robot.lookup("#card-reason").queryLabeled().getText().equals("It runs the migration."));
    enterText("#noteField", "Another way.");
    waitUntil("an enabled Deny", () -> !robot.lookup("#denyButton").query().isDisabled());
    pressKeys("#noteField", KeyCode.ENTER);
    waitForText("Change pom.xml, adding one line and removing 1");
    assertThat(model.requests.toString()).contains("Another way.");
  }
}
