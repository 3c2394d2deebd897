package dev.countersign.ui.settings;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.javafx.stage.WindowHelper;
import dev.countersign.app.WindowOptions;
import dev.countersign.app.session.AgentConfig;
import dev.countersign.app.session.AgentFactory;
import dev.countersign.testing.FakeModel;
import dev.countersign.ui.KeyboardWindowFixture;
import dev.countersign.ui.kit.Command;
import dev.countersign.ui.kit.KeyBindings;
import dev.countersign.workspace.file.FileTrees;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import javafx.application.Application;
import javafx.scene.Node;
import javafx.scene.control.Button;
import javafx.scene.control.CheckBox;
import javafx.scene.input.KeyCode;
import org.assertj.core.data.Offset;
import org.junit.jupiter.api.Test;
import org.testfx.api.FxToolkit;

class SettingsScreenTest extends KeyboardWindowFixture {
  private final Path binDirectory =
      Files.createDirectory(testEnvironment.homeDirectory.resolve("bin"));
  private final Path callsFile = Files.createFile(testEnvironment.tempDirectory.resolve("calls"));

  SettingsScreenTest() throws IOException {
    testEnvironment.variables.merge(
        "PATH", binDirectory.toString(), (path, directory) -> directory + ":" + path);
  }

  @Test
  void themeAndFontSizeApplyAtOnceAndReturnAfterARestart() throws Exception {
    testEnvironment.initRepository("");
    openWindow();
    robot.push(KeyCode.CONTROL, KeyCode.COMMA);
    waitForText("None is stored or exported");
    assertControlsHaveAccessibleNames();
    double defaultWidth = callOnUiThread(this::getToggleWidth);

    focusWithTab("#themeComboBox");
    robot.type(KeyCode.DOWN);
    assertThat(Application.getUserAgentStylesheet()).contains("light");
    robot.type(KeyCode.DOWN);
    assertThat(Application.getUserAgentStylesheet()).contains("dark");
    focusWithTab("#fontSizeComboBox");
    robot.type(KeyCode.DOWN);
    robot.push(KeyCode.CONTROL, KeyCode.EQUALS);
    waitForText("15 px");
    assertThat(callOnUiThread(this::getToggleWidth))
        .isCloseTo(defaultWidth * 15 / 13, Offset.offset(1.0));

    window.shutDown();
    FxToolkit.cleanupStages();
    testEnvironment.restartApp();
    robot.interact(() -> Application.setUserAgentStylesheet(null));
    openWindow();
    assertThat(Application.getUserAgentStylesheet()).contains("dark");
    assertThat(callOnUiThread(this::getToggleWidth))
        .isCloseTo(defaultWidth * 15 / 13, Offset.offset(1.0));
  }

  @Test
  void notificationIsSentOnlyWhileEnabled() throws Exception {
    installProgram("notify-send");
    testEnvironment.initRepository("", "a.txt", "a");
    openWindow(
        new WindowOptions(
            testEnvironment.getApp(),
            Optional.of(testEnvironment.workspaceRoot),
            Optional.of(
                AgentFactory.of(
                    new FakeModel(
                        FakeModel.callDeleteFile("a.txt"),
                        FakeModel.callWriteFile("pom.xml", "<project/>")))),
            Optional.empty()));
    clickControl("#settingsToggle");
    pressButton("#notificationsCheckBox");
    CheckBox checkBox = robot.lookup("#notificationsCheckBox").query();
    clickControl("#workToggle");
    enterText("#draftArea", "Go.");
    Button sendButton = robot.lookup("#sendButton").query();
    // The headless toolkit never takes the focus from a window.
    robot.interact(() -> WindowHelper.setFocused(stage, false));
    waitUntil("the loss of focus", () -> !stage.isFocused() && !sendButton.isDisabled());
    robot.interact(sendButton::fire);
    waitUntil(
        "the first card",
        () -> KeyBindings.findAction(stage.getScene(), Command.ALLOW_ONCE).isPresent());

    robot.interact(() -> {
      checkBox.fire();
      KeyBindings.findAction(stage.getScene(), Command.ALLOW_ONCE).orElseThrow().run();
    });
    waitUntil("a notification", () -> Files.size(callsFile) > 0);
    assertThat(callsFile).content().hasLineCount(1).doesNotContainIgnoringCase("delete");
  }

  @Test
  void ideCommandIsValidatedAndUsedAtOnce() throws Exception {
    installProgram("editor");
    testEnvironment.initRepository("", "a.txt", "a");
    openWindow();
    clickControl("#settingsToggle");
    focusWithTab("#ideCommandField");
    enterText("#ideCommandField", "edtior {file}");
    robot.type(KeyCode.ENTER);
    waitForText("edtior was not found");
    enterText("#ideCommandField", "editor -l {line}");
    robot.push(KeyCode.CONTROL, KeyCode.DIGIT1);
    waitUntil("the stored command", () -> !app.getSettings().getIdeCommand().isEmpty());

    app.createIdeLauncher().openFile(testEnvironment.workspaceRoot, "a.txt", 7);
    assertThat(callsFile).hasContent("-l 7 " + testEnvironment.workspaceRoot.resolve("a.txt"));
  }

  @Test
  void keyStaysListedIfTheKeyringCannotRemoveIt() throws Exception {
    testEnvironment.variables.put("OPENAI_API_KEY", "exported-value");
    testEnvironment
        .initRepository("")
        .getApp()
        .getPreferences()
        .put("keyring http://127.0.0.1:9", "kept");
    openWindow();
    clickControl("#settingsToggle");
    waitForText("OPENAI_API_KEY");
    pressButton(".remove-key");
    pressButton("#confirmButton");
    waitForText("No system keyring answers");
    assertThat(callOnUiThread(this::getVisibleTexts))
        .contains("http://127.0.0.1:9")
        .noneMatch(text -> text.contains("exported-value"));
  }

  @Test
  void selectedAgentReplacesThatOfTheCurrentTask() throws Exception {
    installProgram("helper");
    testEnvironment
        .initRepository("")
        .getApp()
        .getAgentConfigs()
        .saveSelection(new AgentConfig("", "helper --acp"));
    openWindow();
    clickControl("#settingsToggle");
    pressButton("#selectModelButton");
    pressButton("Use this agent");
    waitForText("helper works on the current task");
  }

  @Test
  void cleanUpStatesTheLossAndUpdatesTheSize() throws Exception {
    testEnvironment.initRepository("");
    Path cache =
        Files.createDirectories(testEnvironment.dataDirectory.resolve("caches/0123456789abcdef-0"));
    Files.write(cache.resolve("package.jar"), new byte[2_500_000]);
    openWindow();
    clickControl("#settingsToggle");
    waitForText("2.5 MB");
    pressButton("#delete-caches");
    waitForText("Caches: delete 2.5 MB?");
    assertThat(cache).exists();
    pressButton("#confirmButton");
    waitUntilTextHidden("2.5 MB");
    assertThat(cache).doesNotExist();
  }

  private double getToggleWidth() {
    Node toggle = robot.lookup("#settingsToggle").query();
    return toggle.localToScene(toggle.getLayoutBounds()).getWidth();
  }

  private void installProgram(String name) throws IOException {
    FileTrees.setMode(
        Files.writeString(
            binDirectory.resolve(name), "#!/bin/sh\necho \"$@\" >> " + callsFile + "\n"),
        0755);
  }
}
