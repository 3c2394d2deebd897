package dev.countersign.app;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.countersign.action.Json;
import dev.countersign.app.error.UsageException;
import dev.countersign.app.hook.HookInstaller;
import dev.countersign.testing.TestEnvironment;
import dev.countersign.workspace.file.FileTrees;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.core.json.JsonReadFeature;
import tools.jackson.databind.JsonNode;

class HookInstallerTest {
  private static final Path LAUNCHER = Path.of("/opt/d\u00e9j\u00e0 vu's/countersign");

  @AutoClose private final TestEnvironment environment = new TestEnvironment();
  private final HookInstaller installer;

  HookInstallerTest() throws IOException {
    HookCalls.installClaude(environment, "2.10.0");
    installer = environment.getApp().createHookInstaller();
  }

  private static JsonNode readHookGroups(Path file, String event) throws IOException {
    return Json.MAPPER
        .reader()
        .with(JsonReadFeature.ALLOW_JAVA_COMMENTS)
        .readTree(Files.readAllBytes(file))
        .path("hooks")
        .path(event);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "{}",
        "{ }\n",
        "{\n}\n",
        "{\"a\":1.50}",
        "{\n  \"a\": \"caf\u00e9 \\u00e9\"\n}\n",
        "\uFEFF{\r\n\t\"a\": [1, 2],\r\n\t\"hooks\": {}\r\n}",
        "{\n    \"hooks\": {\n        \"BeforeTool\": []\n    },\n    \"z\": null\n}\n",
        "// mine\n{\n  /* a, b */ \"a\": true // why, not\n}\n",
        "{ // nothing yet\n}",
        "{\"hooks\":{\"AfterTool\":[],\"BeforeTool\":[{\"matcher\":\"x\",\"hooks\":[{\"type\":\"command\",\"command\":\"mine\"}]}]}}"
      })
  void installIsIdempotentAndUninstallRestoresBytes(String settings) throws IOException {
    Path file = environment.writeFile("../home/.gemini/settings.json", settings);
    int otherGroupCount = readHookGroups(file, "BeforeTool").size();
    HookInstaller.SettingsEdit edit = installer.planInstall("gemini", false, LAUNCHER);
    assertThat(edit.formatPatch()).contains("hook gemini --deadline 585");
    assertThat(Files.readString(file)).isEqualTo(settings);
    edit.applyEdit();
    assertThat(readHookGroups(file, "BeforeTool")).hasSize(otherGroupCount + 1);
    assertThat(
            readHookGroups(file, "BeforeTool")
                .path(otherGroupCount)
                .at("/hooks/0/timeout")
                .asInt(0))
        .isEqualTo(600_000);
    assertThat(Files.readString(file).replace("\r\n", "").contains("\n"))
        .isEqualTo(
            !settings.contains("\r\n") && (settings.contains("\n") || settings.equals("{}")));
    assertThat(installer.planInstall("gemini", false, LAUNCHER).hasChanges()).isFalse();
    installer.planInstall("gemini", false, Path.of("/moved/countersign")).applyEdit();
    assertThat(readHookGroups(file, "BeforeTool")).hasSize(otherGroupCount + 1);
    installer.planUninstall("gemini").applyEdit();
    assertThat(Files.readString(file)).isEqualTo(settings);
    assertThat(installer.planUninstall("gemini").hasChanges()).isFalse();
  }

  @Test
  void uninstallDeletesFileCreatedByInstall() throws IOException {
    installer.planInstall("codex", false, LAUNCHER).applyEdit();
    assertThat(readHookGroups(environment.homeDirectory.resolve(".codex/hooks.json"), "PreToolUse"))
        .hasSize(1);
    installer.planUninstall("codex").applyEdit();
    assertThat(environment.homeDirectory.resolve(".codex/hooks.json")).doesNotExist();
  }

  @Test
  void removesManuallyAddedHookAndRetainsOthers() throws IOException {
    Path file =
        environment.writeFile(
            "../home/.claude/settings.json",
            "{\"hooks\": {\"PreToolUse\": [{\"hooks\": [{\"command\": \"countersign hook claude\"}, {\"command\": \"mine\"}]}]}}");
    installer.planUninstall("claude").applyEdit();
    assertThat(file)
        .hasContent("{\"hooks\": {\"PreToolUse\": [{\"hooks\": [ {\"command\": \"mine\"}]}]}}");
  }

  @Test
  void preservesSymlinkAndModeInCustomConfigDirectory() throws IOException {
    Path realFile = environment.writeFile("../dotfiles/claude.json", "{}");
    FileTrees.setMode(realFile, 0640);
    Path link =
        Files.createSymbolicLink(
            Files.createDirectory(environment.tempDirectory.resolve("claude"))
                .resolve("settings.json"),
            realFile);
    environment.restartApp();
    environment.variables.put("CLAUDE_CONFIG_DIR", link.getParent().toString());
    environment.getApp().createHookInstaller().planInstall("claude", false, LAUNCHER).applyEdit();
    assertThat(link).isSymbolicLink();
    assertThat(readHookGroups(realFile, "PreToolUse")).hasSize(1);
    assertThat(FileTrees.getMode(realFile)).isEqualTo(0640);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "{\"a\": 1,}",
        "[]",
        "{\"hooks\": []}",
        "{\"hooks\": {\"PreToolUse\": {}}}",
        "{} {}",
        "{\"a\": 1, \"a\": 2}",
        "// no\n{}",
        "{\"disableAllHooks\": true}"
      })
  void rejectsInvalidOrHookDisablingSettings(String settings) throws IOException {
    Path file = environment.writeFile("../home/.claude/settings.json", settings);
    assertThatThrownBy(() -> installer.planInstall("claude", false, LAUNCHER))
        .isInstanceOf(UsageException.class)
        .hasMessageStartingWith(file.toString());
  }

  @Test
  void rejectsFileModifiedAfterPreview() throws IOException {
    HookInstaller.SettingsEdit edit = installer.planInstall("claude", false, LAUNCHER);
    Path file = environment.writeFile("../home/.claude/settings.json", "{\"a\": 1}");
    assertThatThrownBy(edit::applyEdit).hasMessageContaining("modified after the preview");
    assertThat(file).hasContent("{\"a\": 1}");
  }

  @ParameterizedTest
  @ValueSource(strings = {"2.1.294", "1.9.999", "unknown"})
  void rejectsHttpForClaudeVersionThatFailsOpen(String version) throws IOException {
    HookCalls.installClaude(environment, version);
    assertThatThrownBy(() -> installer.planInstall("claude", true, LAUNCHER))
        .hasMessageContaining("2.1.295");
  }

  @Test
  void neverDisplaysTokenOrWritesItToRepository() throws IOException {
    assertThat(installer.planInstall("claude", true, LAUNCHER).formatPatch())
        .contains("Bearer")
        .doesNotContainPattern("\\p{XDigit}{32}");
    Files.createDirectory(environment.homeDirectory.resolve(".git"));
    assertThatThrownBy(() -> installer.planInstall("claude", true, LAUNCHER))
        .hasMessageContaining("git repository");
  }

  @ParameterizedTest
  @CsvSource({"exit 1, 2", "kill -9 $$, 2", "test $1/$2 = hook/codex, 0"})
  void installedCommandDeniesWhenLauncherFailsOrIsMissing(String script, int expectedExitCode)
      throws Exception {
    Path launcher =
        environment.writeFile("../it's here/countersign", "#!/bin/sh\n" + script + "\n");
    FileTrees.setMode(launcher, 0755);
    installer.planInstall("codex", false, launcher).applyEdit();
    var shell =
        new ProcessBuilder(
            "sh",
            "-c",
            readHookGroups(environment.homeDirectory.resolve(".codex/hooks.json"), "PreToolUse")
                .at("/0/hooks/0/command")
                .asString(""));
    assertThat(shell.start().waitFor()).isEqualTo(expectedExitCode);
    Files.delete(launcher);
    Process processWithoutLauncher = shell.start();
    assertThat(processWithoutLauncher.errorReader(UTF_8).readAllAsString())
        .contains("the call is refused");
    assertThat(processWithoutLauncher.waitFor()).isEqualTo(2);
  }
}
