package dev.countersign.ui.palette;

import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.app.workspace.WorkspaceService;
import dev.countersign.testing.FakeModel;
import dev.countersign.ui.KeyboardWindowFixture;
import java.io.IOException;
import java.nio.file.Files;
import javafx.scene.input.KeyCode;
import org.junit.jupiter.api.Test;

class CommandPaletteTest extends KeyboardWindowFixture {
  CommandPaletteTest() throws IOException {}

  @Test
  void paletteRunsCommandsAndOpensTasksAndWorkspaces() throws Exception {
    testEnvironment.initRepository("");
    WorkspaceService billing =
        testEnvironment
            .getApp()
            .openWorkspace(Files.createDirectory(testEnvironment.tempDirectory.resolve("billing")));
    billing.trustRules(billing.loadPolicy());
    openWindow(new FakeModel(FakeModel.replyText("The first reply.")));
    waitForText("The first reply.");

    runFromPalette("hist");
    waitForText("Verify the chain");
    runFromPalette("find");
    waitUntil(
        "the focus in the search field", () -> robot.lookup("#historySearch").query().isFocused());

    runFromPalette("workspace billing");
    waitUntil("the other workspace", () -> stage.getTitle().startsWith("billing"));
    waitUntilTextHidden("The first reply.");
    runFromPalette("task Go. shop");
    waitForText("The first reply.");
  }

  @Test
  void paletteShortcutDoesNotPublishAndEscapeRestoresTheFocus() throws Exception {
    testEnvironment.initRepository("");
    openWindow(new FakeModel(FakeModel.callWriteFile("a.txt", "a")));
    waitUntil(
        "the Publish button",
        () ->
            robot
                .lookup("#publishButton")
                .tryQuery()
                .filter(button -> isVisibleInScene(button) && !button.isDisabled())
                .isPresent());
    robot.interact(() -> robot.lookup("#draftArea").query().requestFocus());

    robot.push(KeyCode.CONTROL, KeyCode.SHIFT, KeyCode.P);
    enterText("#paletteField", "publish");
    waitForText("Nothing matches.");
    robot.type(KeyCode.ENTER, KeyCode.ESCAPE);
    waitUntil("the focus in the message box", () -> robot.lookup("#draftArea").query().isFocused());
    assertThat(testEnvironment.readFile("a.txt")).isNull();

    robot.type(KeyCode.F1);
    waitForText("Ctrl+Shift+Y");
    robot.type(KeyCode.ESCAPE);
    robot.push(KeyCode.CONTROL, KeyCode.SLASH);
    waitForText("Keyboard shortcuts");
    robot.type(KeyCode.ESCAPE);
    waitUntil("the Publish button", () -> !robot.lookup("#publishButton").query().isDisabled());
    robot.push(KeyCode.CONTROL, KeyCode.SHIFT, KeyCode.Y);
    waitUntil("the publish", () -> testEnvironment.readFile("a.txt") != null);
  }

  private void runFromPalette(String query) throws Exception {
    robot.push(KeyCode.CONTROL, KeyCode.K);
    enterText("#paletteField", query);
    robot.type(KeyCode.ENTER);
  }
}
