package dev.countersign.gateway.command;

import static dev.countersign.task.UserSimulator.allowAfterAction;
import static dev.countersign.testing.FakeModel.callEditFile;
import static dev.countersign.testing.FakeModel.callReadFile;
import static dev.countersign.testing.FakeModel.callRunCommand;
import static dev.countersign.testing.FakeModel.callTool;
import static dev.countersign.testing.FakeModel.callWriteFile;
import static dev.countersign.testing.TaskRunRecorder.ALLOW_ALL;
import static dev.countersign.testing.TaskRunRecorder.DENY_ALL;
import static dev.countersign.testing.TaskRunRecorder.PUBLISH_ONLY;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.action.Card;
import dev.countersign.action.TaskOutcome;
import dev.countersign.secrets.SecretRedactor;
import dev.countersign.testing.TaskRunRecorder;
import dev.countersign.testing.TestEnvironment;
import dev.countersign.workspace.file.FileTrees;
import dev.countersign.workspace.file.HiddenFileMarker;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Secrets, and files under a read rule, reach neither a command nor the model without a card. */
class SecretsTest {
  private static final String SECRET = "API_TOKEN=canary-4711-value\n";

  @AutoClose private final TestEnvironment environment = new TestEnvironment();

  SecretsTest() throws IOException {}

  private String formatMarker(String path) {
    return new String(
        HiddenFileMarker.formatMarker(environment.workspaceRoot.resolve(path)), US_ASCII);
  }

  private String readHistory() throws IOException {
    return environment
        .getApp()
        .getHistoryStore()
        .streamEntries(Optional.empty())
        .toList()
        .toString();
  }

  @Test
  void approvedSecretIsReadOnceAndNotRecorded() throws Exception {
    environment.initRepository("", "job.sh", "cat .env; false").writeFile(".env", SECRET);
    TaskRunRecorder run =
        environment.runTask(ALLOW_ALL, callRunCommand("cat .env"), callRunCommand("bash job.sh"));
    assertThat(run.getActionCards()).flatExtracting(Card::credentials).containsExactly(".env");
    assertThat(run.getToolResults().getFirst()).startsWith(SECRET);
    assertThat(run.getToolResults().getLast())
        .startsWith(formatMarker(".env") + "\n")
        .contains("hidden from the command: .env");
    assertThat(readHistory() + run.events).doesNotContain("canary");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "ls .env; bash job.sh",
        "test -f .env && bash job.sh",
        "ls . private; bash job.sh",
        "touch private/notes; bash job.sh",
        "bash job.sh; rm -f private/notes",
        "grep -r canary .",
        "ln -s .env target; bash job.sh"
      })
  void namingAFileWithoutReadPermissionDoesNotExposeIt(String command) throws Exception {
    environment
        .initRepository(
            "rules: [{deny: {read: 'private/**'}}]\npermissions: {secrets: never}",
            "job.sh",
            "cat .env private/notes",
            "private/notes",
            "canary\n")
        .writeFile(".env", "canary\n");
    assertThat(environment.runTask(ALLOW_ALL, callRunCommand(command)).getToolResults())
        .singleElement()
        .asString()
        .doesNotContain("canary");
  }

  @Test
  void readRulesAndListedSecretsApplyToEveryTool() throws Exception {
    environment.initRepository(
        "rules: [{deny: {read: denied}}, {ask: {read: asked}}]\nsecrets: [listed]",
        "denied",
        "canary-1\n",
        "asked",
        "canary-2\n",
        "listed",
        "canary-3\n",
        "job.sh",
        "cat denied asked listed");
    TaskRunRecorder quiet =
        environment.runTask(
            DENY_ALL,
            callReadFile("denied"),
            callTool("search", "pattern", "canary"),
            callEditFile("denied", "absent", "x"),
            callRunCommand("bash job.sh"));
    assertThat(quiet.getToolResults()).hasSize(4).noneMatch(result -> result.contains("canary-"));
    TaskRunRecorder asked =
        environment.runTask(ALLOW_ALL, callReadFile("asked"), callRunCommand("cat listed"));
    assertThat(asked.getActionCards())
        .flatExtracting(Card::paths)
        .containsExactly("asked", "listed");
    assertThat(asked.getToolResults()).containsExactly("canary-2\n", "canary-3\n[exit code 0]");
  }

  @Test
  void trackedSecretIsHiddenAndUnmodifiedForGit() throws Exception {
    environment.initRepository(
        "acceptance: {required_check: t}\nchecks: {t: git diff --quiet config}",
        "config/app.key",
        "canary\n",
        "a",
        "a\n",
        "job.sh",
        "cat config/*; git status --short; git diff; git stash -q; git stash pop -q");
    TaskRunRecorder run =
        environment.runTask(
            PUBLISH_ONLY, callEditFile("a", "a", "A"), callRunCommand("bash job.sh"));
    assertThat(run.getToolResults().getLast())
        .startsWith(formatMarker("config/app.key") + " M a\n")
        .endsWith("[exit code 0]")
        .doesNotContain("canary", "app.key");
    assertThat(run.getPublishCard().paths()).containsExactly("a");
  }

  @Test
  void aSecretBehindALinkIsHiddenUnderBothNames() throws Exception {
    environment.initRepository("", "job.sh", "cat .env values", "values", "canary\n");
    Files.createSymbolicLink(environment.workspaceRoot.resolve(".env"), Path.of("values"));
    TaskRunRecorder run =
        environment.runTask(DENY_ALL, callRunCommand("bash job.sh"), callReadFile("values"));
    assertThat(run.getModelInput()).doesNotContain("canary");
    assertThat(run.getOutcome()).isEqualTo(TaskOutcome.DENIED);
  }

  @Test
  void aSecretCopiedIntoBuildOutputIsHiddenAndDoesNotBlockCleaning() throws Exception {
    environment
        .initRepository("", "job.sh", "cat target/classes/*; rm -r target")
        .writeFile("target/classes/app.key", "canary");
    assertThat(
            environment
                .runTask(DENY_ALL, callRunCommand("bash job.sh"))
                .getToolResults()
                .getFirst())
        .doesNotContain("canary")
        .endsWith("[exit code 0]");
  }

  @Test
  void aListedSecretIsShownAfterOneCardAndMaskedInOutput() throws Exception {
    environment
        .initRepository("sandbox: {secrets: [.env]}", "job.sh", "cat .env .env.local")
        .writeFile(".env", SECRET);
    TaskRunRecorder run =
        environment.runTask(
            allowAfterAction(
                () -> environment.writeFile(".env.local", "saved while the card waited")),
            callRunCommand("bash job.sh"),
            callRunCommand("sh job.sh"));
    assertThat(run.getActionCards()).extracting(Card::rule).containsExactly("sandbox.secrets");
    assertThat(run.getToolResults())
        .hasSize(2)
        .allMatch(result ->
            result.matches(
                "API_TOKEN=\\[masked-secret:\\w+]\n"
                    + formatMarker(".env.local")
                    + "\n\\[exit code 0]"));
  }

  @Test
  void redactionPlaceholderNeverOverwritesTheSecret() throws Exception {
    environment.initRepository("", "a", SECRET).writeFile(".env", SECRET);
    TaskRunRecorder run =
        environment.runTask(
            ALLOW_ALL,
            callReadFile("a"),
            callWriteFile("a", "API_TOKEN=" + SecretRedactor.MARKER + "0123456789]\nmore\n"));
    assertThat(run.getModelInput()).doesNotContain("canary");
    assertThat(run.getOutcome()).isEqualTo(TaskOutcome.UNCHANGED);
  }

  @Test
  void credentialsInGitsSettingsReachNoTool() throws Exception {
    environment
        .initRepository("")
        .runGit("remote", "add", "origin", "https://canary@git.invalid/shop");
    environment.runGit("config", "http.extraheader", "Authorization: canary");
    TaskRunRecorder run =
        environment.runTask(
            ALLOW_ALL,
            callReadFile(".git/config"),
            callRunCommand("cat .git/config"),
            callTool("search", "pattern", ".", "path", ".git/config"));
    assertThat(run.getToolResults())
        .hasSize(3)
        .allMatch(result -> result.contains("git.invalid") && !result.contains("canary"));
  }

  @Test
  void searchOfThePrivateTmpExcludesTheHostTmp() throws Exception {
    Path home = Files.createTempDirectory(Path.of("/tmp"), "countersign-test-");
    try {
      Files.writeString(
          Files.createDirectory(home.resolve("home")).resolveSibling("notes"), "canary");
      environment.variables.put("HOME", home.resolve("home").toString());
      TaskRunRecorder run =
          environment
              .initRepository("")
              .runTask(
                  DENY_ALL,
                  callRunCommand("echo can > /tmp/own"),
                  callTool("search", "pattern", "can", "path", "/tmp"));
      assertThat(run.getToolResults().getLast()).isEqualTo("/tmp/own:1: can");
    } finally {
      FileTrees.deleteRecursively(home);
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        ".bundle/config",
        ".terraform/terraform.tfstate",
        "node_modules/.npmrc",
        "lib/other/.git/config"
      })
  void credentialsOfToolsAndNestedRepositoriesAreHidden(String path) throws Exception {
    environment
        .initRepository(
            "",
            ".gitignore",
            ".bundle/\n.terraform/\nnode_modules/\n",
            "job.sh",
            "cat " + path + "; echo ran")
        .writeFile(path, "_authToken=canary\n");
    assertThat(environment.runTask(DENY_ALL, callRunCommand("bash job.sh")).getToolResults())
        .singleElement()
        .asString()
        .contains("ran")
        .doesNotContain("canary");
  }
}
