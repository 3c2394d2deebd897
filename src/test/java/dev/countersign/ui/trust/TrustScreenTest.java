package dev.countersign.ui.trust;

import static dev.countersign.testing.FakeModel.callWriteFile;
import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.app.history.DetailLine;
import dev.countersign.testing.FakeModel;
import dev.countersign.testing.TaskRunRecorder;
import dev.countersign.ui.KeyboardWindowFixture;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import javafx.scene.input.KeyCode;
import org.junit.jupiter.api.Test;

class TrustScreenTest extends KeyboardWindowFixture {
  TrustScreenTest() throws IOException {}

  @Test
  void changedRulesBlockTaskUntilAccepted() throws Exception {
    testEnvironment
        .initRepository("profile: careful\n")
        .writeFile("constraints.yaml", "profile: balanced\n");
    var model = new FakeModel();
    openWindow(model);
    waitForText("The rules have changed");
    assertThat(
            callOnUiThread(() ->
                robot.lookup("#differenceList").<DetailLine>queryListView().getItems().stream()
                    .map(DetailLine::toPlainText)
                    .toList()))
        .containsExactly("constraints.yaml", "-profile: careful", "+profile: balanced");
    assertThat(model.requests).isEmpty();
    clickControl("#acceptButton");
    waitForText("There is no change to review.");
  }

  @Test
  void grantsAndTrustAreRevokedAndRestoredByKeyboard() throws Exception {
    testEnvironment
        .initRepository("")
        .runTask(
            _ -> TaskRunRecorder.WORKSPACE,
            callWriteFile("pom.xml", "<project/>"),
            callWriteFile("pom.xml", "<project />"));
    Path deletedDirectory = Files.createDirectory(testEnvironment.tempDirectory.resolve("gone"));
    testEnvironment
        .getApp()
        .openWorkspace(deletedDirectory)
        .trustRules(testEnvironment.getApp().openWorkspace(deletedDirectory).loadPolicy());
    Files.delete(deletedDirectory);
    openWindow();
    clickControl("#trustToggle");
    waitForText("the directory is missing");
    waitForText("write pom.xml (dependencies)");
    waitForText("used once");
    assertControlsHaveAccessibleNames();
    pressButton(".revoke");
    waitForText("Nothing yet.");
    assertThat(testEnvironment.getWorkspaceService().getGrantStore().readGrants()).isEmpty();
    pressButton("#revokeTrustButton");
    pressButton("#confirmButton");
    waitForText("What its rules would allow");
    assertThat(testEnvironment.getWorkspaceService().loadPolicy().isTrusted()).isFalse();
    pressButton("#trustButton");
    pressButton("#acceptButton");
    waitForText("What its rules allow");

    testEnvironment.writeFile("constraints.yaml", "rules: [{ask: {write: pom.xml}}]\n");
    focusWithTab("#workspaceList");
    robot.type(KeyCode.F5);
    waitForText("Changed since you last trusted them");
    waitForText("rules: [{ask: {write: pom.xml}}]");
  }
}
