package dev.countersign.ui.rules;

import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.testing.FakeModel;
import dev.countersign.testing.TaskRunRecorder;
import dev.countersign.ui.KeyboardWindowFixture;
import java.io.IOException;
import java.util.List;
import javafx.scene.Node;
import javafx.scene.control.CheckBox;
import javafx.scene.control.Label;
import javafx.scene.input.KeyCode;
import javafx.stage.WindowEvent;
import org.fxmisc.richtext.CodeArea;
import org.junit.jupiter.api.Test;

class RulesScreenTest extends KeyboardWindowFixture {
  RulesScreenTest() throws IOException {}

  private List<String> getVerdictColumnTexts(String verdict) throws Exception {
    return callOnUiThread(() ->
        robot.lookup("#level-" + verdict).lookup(".label").queryAllAs(Label.class).stream()
            .map(Label::getText)
            .toList());
  }

  @Test
  void rulesAreDisplayedDryRunEditedReplayedAndSaved() throws Exception {
    testEnvironment
        .initRepository("version: 1\r\nscope: {deny: [infra/**]}\r\n")
        .runTask(TaskRunRecorder.DENY_ALL, FakeModel.callWriteFile("infra/x", "x"));
    openWindow();
    clickControl("#rulesToggle");
    waitForText("constraints.yaml:2");
    assertThat(getVerdictColumnTexts("deny")).contains("infra/**", "constraints.yaml:2");
    assertThat(getVerdictColumnTexts("ask")).contains("Delete files", "balanced profile");
    waitForText("AGENTS.md");
    focusWithTab("#argumentField");
    enterText("#argumentField", "ls && date > infra/stamp");
    waitForText("Refused");
    waitForText("write infra/stamp");
    assertControlsHaveAccessibleNames();

    clickControl("#editorToggle");
    waitForText("The rules are valid.");
    enterRules("version: 1\nscpoe: {}\n");
    waitForText("Line 2: unknown key \"scpoe\". Did you mean \"scope\"?");
    waitUntil(
        "the error band",
        () -> robot.lookup(".error-band").match(Node::isVisible).tryQuery().isPresent());
    assertThat(callOnUiThread(() -> robot.lookup("#previewRulesButton").query().isDisabled()))
        .isTrue();
    enterRules("version: 1\nscope: {deny: [docs/**]}\n");
    waitForText("Allowed");
    assertControlsHaveAccessibleNames();
    clickControl("#historyToggle");
    clickControl("#rulesToggle");
    waitForText("Edit (not saved)");
    pressButton("#previewRulesButton");
    waitForText("1 of 1 past decisions would change");
    waitForText("Saving trusts the new rules");
    assertControlsHaveAccessibleNames();
    assertThat(testEnvironment.readFile("constraints.yaml")).contains("infra");
    pressButton("#saveRulesButton");
    waitUntilTextHidden("not saved");
    assertThat(testEnvironment.readFile("constraints.yaml"))
        .isEqualTo("version: 1\r\nscope: {deny: [docs/**]}\r\n");
    assertThat(testEnvironment.getWorkspaceService().loadPolicy().isTrusted()).isTrue();
    clickControl("#policyToggle");
    waitForText("docs/**");
  }

  @Test
  void suggestedAndImportedRulesArePreviewedAddedToDraftAndSaved() throws Exception {
    String rules = "scope:\n  allow:\n    - src/** # sources\n";
    testEnvironment
        .initRepository(rules)
        .runTask(
            TaskRunRecorder.ALLOW_ALL,
            FakeModel.callWriteFile("notes/a.txt", "x"),
            FakeModel.callWriteFile("notes/b.txt", "x"));
    testEnvironment.writeFile(
        ".claude/settings.json",
        """
        {"permissions": {"deny": ["Bash(curl:*)", "Edit(notes/**)"], "allow": ["Bash(make test)"]}}
        """);
    openWindow();
    clickControl("#rulesToggle");
    clickControl("#suggestRulesButton");
    waitForText("Allowed 2 times");
    waitForText("Past decisions that would change: 2");
    assertControlsHaveAccessibleNames();
    clickControl("#addRulesButton");
    waitForText("Edit (not saved)");

    clickControl("#importRulesButton");
    clickControl("#confirmButton");
    waitForText("Not imported: allow Bash(make test)");
    waitForText("Past decisions that would change: 2");
    robot.interact(() ->
        robot.lookup("#proposalsPane").lookup(".check-box").queryAllAs(CheckBox.class).stream()
            .filter(checkBox -> checkBox.getText().contains("notes"))
            .forEach(CheckBox::fire));
    waitForText("Past decisions that would change: 0");
    clickControl("#addRulesButton");
    waitUntilTextHidden("Not imported");
    assertThat(testEnvironment.readFile("constraints.yaml")).isEqualTo(rules);

    clickControl("#previewRulesButton");
    waitForText("Saving trusts the new rules");
    clickControl("#saveRulesButton");
    waitUntilTextHidden("not saved");
    assertThat(testEnvironment.readFile("constraints.yaml"))
        .isEqualTo(rules + "    - \"/notes/**\"\nrules:\n  - deny: {command: \"curl\"}\n");
  }

  @Test
  void invalidRulesOpenInEditorAndStayUntrustedAfterFix() throws Exception {
    testEnvironment.initRepository("");
    openWindow();
    waitForText("trusted, balanced");
    testEnvironment.writeFile(
        "constraints.yaml", "permissions: {network: yes}\nprofile: carefull\n");
    clickControl("#rulesToggle");
    waitForText("No task can start until this is fixed");
    waitForText("Line 2: profile cannot be");
    enterRules("permissions: {network: yes}\nprofile: careful\n");
    testEnvironment.writeFile("constraints.yaml", "permissions: {network: yes}\nprofile: theirs\n");
    clickControl("#previewRulesButton");
    waitForText("changed on disk");
    clickControl("#keepEditingButton");
    robot.interact(() -> stage.fireEvent(new WindowEvent(stage, WindowEvent.WINDOW_CLOSE_REQUEST)));
    waitForText("Your edit of the rules is not saved");
    clickControl("#cancelButton");
    clickControl("#revertButton");
    clickControl("#confirmButton");
    waitForText("cannot be \"theirs\"");
    enterRules("permissions: {network: yes}\nprofile: careful\n");
    clickControl("#previewRulesButton");
    waitForText("Saving does not trust these rules");
    clickControl("#saveRulesButton");
    waitForText("so an agent can only read");
    assertThat(testEnvironment.getWorkspaceService().loadPolicy().isTrusted()).isFalse();
    clickControl("#reviewTrustButton");
    waitForText("permissions: {network: yes}");
    clickControl("#acceptButton");
    waitUntilTextHidden("so an agent can only read");
    assertThat(testEnvironment.getWorkspaceService().loadPolicy().isTrusted()).isTrue();
  }

  @Test
  void editorColorsYamlAndIsOperatedByKeyboard() throws Exception {
    testEnvironment.initRepository("# note\nscope:\n  deny: [\"a\"]");
    openWindow();
    clickControl("#rulesToggle");
    clickControl("#editorToggle");
    waitForText("The rules are valid.");
    CodeArea editor = robot.lookup("#ruleText").query();
    waitUntil("syntax colors", () -> editor.getStyleOfChar(0).contains("syntax-comment"));
    assertThat(
            callOnUiThread(
                () -> List.of(editor.getStyleOfChar(1, 0), editor.getStyleOfChar(2, 10))))
        .containsExactly(List.of("syntax-keyword"), List.of("syntax-literal"));

    focusWithTab("#ruleText");
    robot
        .push(KeyCode.CONTROL, KeyCode.Z)
        .push(KeyCode.CONTROL, KeyCode.END)
        .type(KeyCode.ENTER, KeyCode.TAB);
    assertThat(callOnUiThread(editor.textProperty()::getValue))
        .isEqualTo("# note\nscope:\n  deny: [\"a\"]\n    ");
    robot.push(KeyCode.CONTROL, KeyCode.TAB);
    assertThat(callOnUiThread(editor::isFocused)).isFalse();
  }

  private void enterRules(String text) {
    robot.interact(() -> robot.lookup("#ruleText").queryAs(CodeArea.class).replaceText(text));
  }
}
