package dev.countersign.agent.acp;

import static dev.countersign.agent.acp.ScriptedAgent.getAgentText;
import static dev.countersign.agent.acp.ScriptedAgent.getNotices;
import static dev.countersign.testing.TaskRunRecorder.ALLOW_ALL;
import static dev.countersign.testing.TaskRunRecorder.DENY_ALL;
import static dev.countersign.testing.TaskRunRecorder.ONCE;
import static dev.countersign.testing.TaskRunRecorder.PUBLISH_ONLY;
import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.action.Card;
import dev.countersign.action.CardAnswer;
import dev.countersign.action.FileChange;
import dev.countersign.action.TaskOutcome;
import dev.countersign.platform.DataDirectory;
import dev.countersign.secrets.PlaceholderKey;
import dev.countersign.secrets.SecretRedactor;
import dev.countersign.task.UserSimulator;
import dev.countersign.testing.TaskRunRecorder;
import dev.countersign.testing.TestEnvironment;
import dev.countersign.workspace.file.FileTrees;
import dev.countersign.workspace.file.HiddenFileMarker;
import dev.countersign.workspace.stage.Checkpoint;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Tests the evaluation of writes that an agent makes without requesting permission. */
class AgentWritesTest {
  @AutoClose private final TestEnvironment testEnvironment = new TestEnvironment();
  private final ScriptedAgent agent = new ScriptedAgent(testEnvironment, "helper");

  AgentWritesTest() throws IOException {}

  /**
   * Runs {@code firstTurnScript} in the first turn. Each later turn echoes its prompt and runs
   * {@code laterTurnScript}.
   */
  private TaskRunRecorder runAgent(
      TaskRunRecorder.CardResponder responder, String firstTurnScript, String laterTurnScript)
      throws Exception {
    return agent.runTask(
        responder,
        "[[ $prompt == *'Now:'* ]] && { say \"$prompt\"; "
            + laterTurnScript
            + "; return; }\n"
            + firstTurnScript);
  }

  @Test
  void eachTurnIsOneStepAndAModelContinuesAfterItsRewind() throws Exception {
    testEnvironment.initRepository("scope: {deny: [infra/**]}");
    runAgent(
        TaskRunRecorder.DENY_ALL,
        "echo a > a; echo b > b; mkdir infra; echo x > infra/x; say FIRST",
        "echo c > c; say SECOND");
    testEnvironment
        .getSessionService()
        .accessLatestSteps(steps -> {
          assertThat(steps.listSteps())
              .map(Checkpoint::listPaths)
              .containsExactly(List.of(), List.of("a", "b"), List.of("c"));
          steps.rewindToStep(1);
        });
    TaskRunRecorder run =
        UserSimulator.resumeTask(testEnvironment, Optional.of("Go on."), TaskRunRecorder.DENY_ALL);
    assertThat(run.getModelInput()).contains("FIRST").doesNotContain("SECOND");
    assertThat(run.getPublishCard().paths()).containsExactly("a", "b");
  }

  @Test
  void copiesOfAHiddenFileAreDropped() throws Exception {
    testEnvironment.initRepository("").writeFile(".env", "A=canary\n");
    TaskRunRecorder run =
        runAgent(ALLOW_ALL, "cp .env settings.txt; cp .env backup.env; touch empty.txt", ":");
    assertThat(run.getPublishCard().paths()).containsExactly("empty.txt");
    assertThat(getNotices(run)).contains("settings.txt", "backup.env", "incomplete copy");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "run 'npm install; sh job.sh'",
        "update \"{'sessionUpdate':'tool_call','toolCallId':'1','kind':'execute','status':'completed','title':'npm install; sh job.sh'}\"; npm install; sh job.sh"
      })
  void checkSeesAnInstallWithoutThePatchOfTheSameToolCall(String script) throws Exception {
    FileTrees.setMode(
        testEnvironment.writeFile(
            "../tools/bin/npm", "#!/bin/sh\nmkdir node_modules; echo original > node_modules/x\n"),
        0755);
    testEnvironment.variables.merge(
        "PATH",
        testEnvironment.tempDirectory.resolve("tools/bin").toString(),
        (system, tools) -> tools + ":" + system);
    testEnvironment.initRepository(
        "acceptance: {required_check: t}\nchecks: {t: bash check.sh}\n",
        ".gitignore",
        "node_modules/\n",
        "check.sh",
        "test \"$(cat node_modules/x)\" = original && test ! -e node_modules/__pycache__",
        "job.sh",
        "echo patched > node_modules/x; touch -d 2001-01-01 node_modules/x; mkdir node_modules/__pycache__");
    TaskRunRecorder run = runAgent(ALLOW_ALL, "echo a > a; " + script, ":");
    assertThat(run.getOutcome()).as(getNotices(run)).isEqualTo(TaskOutcome.PUBLISHED);
  }

  @Test
  void placeholderIsRestoredOnlyInItsOwnFile() throws Exception {
    String setting = "db.password=Vx4madeUp" + "Pass";
    testEnvironment.initRepository("", "app.properties", setting + "\n").getApp();
    Path keyFile = new DataDirectory(testEnvironment.dataDirectory).getPlaceholderKeyFile();
    String line = new SecretRedactor(() -> PlaceholderKey.loadKey(keyFile)).redactText(setting);
    TaskRunRecorder run =
        runAgent(
            ALLOW_ALL, "printf '%s\\n' pool=9 '" + line + "' | tee app.properties copy.txt", ":");
    assertThat(run.getPublishCard().paths()).containsExactly("app.properties");
    assertThat(testEnvironment.readFile("app.properties")).isEqualTo("pool=9\n" + setting + "\n");
  }

  @Test
  void revertsOnlyDeniedPathsBeforeNextTurn() throws Exception {
    testEnvironment.initRepository(
        "scope: {deny: [infra/**]}",
        "a.txt",
        "old\n",
        "infra/net/main.txt",
        "kept\n",
        "AGENTS.md",
        "rules\n");
    TaskRunRecorder run =
        runAgent(
            card -> {
              assertThat(testEnvironment.runGit("status", "--short")).isEmpty();
              return ONCE;
            },
            "echo new > a.txt; rm -r infra; echo mine > AGENTS.md; mkdir .claude; echo x > .claude/settings.json; echo x > .git/hooks/pre-commit",
            "say \"sees $(cat a.txt) $(cat infra/net/main.txt) $(cat AGENTS.md) $(ls .claude/settings.json || echo none)\"");
    assertThat(run.getPublishCard().paths()).containsExactly("a.txt");
    assertThat(run.getActionCards()).isEmpty();
    assertThat(getNotices(run))
        .contains(
            "infra/net/main.txt. Refused by scope.deny",
            ".claude/settings.json, AGENTS.md. Refused by zones.system");
    assertThat(getAgentText(run)).contains("Refused by scope.deny", "sees new kept rules none");
    assertThat(testEnvironment.runGit("status", "--short")).isEqualTo(" M a.txt\n");
    assertThat(testEnvironment.workspaceRoot.resolve(".git/hooks/pre-commit")).doesNotExist();
  }

  @Test
  void writesNeedingApprovalShareOneCardAndDenialRevertsOnlyThem() throws Exception {
    testEnvironment.initRepository("", "a.txt", "old\n", "pom.xml", "one\n", "gone.txt", "here\n");
    TaskRunRecorder run =
        runAgent(
            card ->
                card.kind() == Card.Kind.PUBLISH
                    ? ONCE
                    : new CardAnswer(CardAnswer.Choice.DENY, "Leave those."),
            "echo new > a.txt; echo two > pom.xml; rm gone.txt",
            "say \"sees $(cat pom.xml) $(cat gone.txt)\"");
    assertThat(run.getActionCards())
        .singleElement()
        .satisfies(card ->
            assertThat(card.files())
                .extracting(FileChange::path)
                .containsExactlyInAnyOrder("pom.xml", "gone.txt"));
    assertThat(getAgentText(run)).contains("Leave those.", "sees one here");
    assertThat(testEnvironment.runGit("status", "--short")).isEqualTo(" M a.txt\n");
  }

  @Test
  void aPlainDenyEndsTheTaskAndKeepsTheRestOnTheStage() throws Exception {
    testEnvironment.initRepository("", "a.txt", "old\n", "pom.xml", "one\n");
    TaskRunRecorder run = runAgent(DENY_ALL, "echo new > a.txt; echo two > pom.xml", ":");
    assertThat(run.getOutcome()).isEqualTo(TaskOutcome.DENIED);
    assertThat(
            UserSimulator.resumeTask(testEnvironment, Optional.empty(), PUBLISH_ONLY)
                .getPublishCard()
                .paths())
        .containsExactly("a.txt");
  }

  @Test
  void removingARenameTargetInALaterTurnIsADeletion() throws Exception {
    testEnvironment.initRepository(
        "scope: {deny: [infra/**]}\npermissions: {delete: never}", "a.txt", "only copy\n");
    TaskRunRecorder run =
        runAgent(ALLOW_ALL, "mv a.txt b.txt; mkdir infra; touch infra/x", "rm -f b.txt");
    assertThat(run.events.toString()).contains("permissions.delete");
    assertThat(testEnvironment.workspaceRoot.resolve("a.txt")).hasContent("only copy");
  }

  @Test
  void renameWithDeniedTargetIsADeletion() throws Exception {
    testEnvironment.initRepository("scope: {deny: [infra/**]}", "a.txt", "only copy\n");
    TaskRunRecorder run = runAgent(DENY_ALL, "mkdir infra; mv a.txt infra/", ":");
    assertThat(run.getActionCards()).extracting(Card::rule).containsExactly("permissions.delete");
  }

  @Test
  void restoringDeniedDirectoryRemovesConflictingFile() throws Exception {
    testEnvironment.initRepository("scope: {deny: [infra/main.txt]}", "infra/main.txt", "kept\n");
    TaskRunRecorder run =
        runAgent(
            ALLOW_ALL,
            "rm -r infra; echo x > infra; echo b > b.txt",
            "say \"sees $(cat infra/main.txt)\"");
    assertThat(run.getPublishCard().paths()).containsExactly("b.txt");
    assertThat(getAgentText(run)).contains("sees kept");
  }

  @Test
  void concurrentSaveOrOversizedFileRevertsOnlyThatFile() throws Exception {
    testEnvironment.initRepository(
        "limits: {max_file_kb: 1}\nrules: [{ask: {command: pause}}]", "a.txt", "old\n");
    TaskRunRecorder run =
        runAgent(
            card -> {
              testEnvironment.writeFile(
                  "a.txt",
                  card.kind() == Card.Kind.ACTION ? "mine\n" : testEnvironment.readFile("a.txt"));
              return ONCE;
            },
            "echo new > a.txt; echo b > b.txt; head -c 2000 /dev/zero > big; run pause",
            "say \"sees $(cat a.txt)\"");
    assertThat(run.getPublishCard().paths()).containsExactly("b.txt");
    assertThat(getAgentText(run))
        .contains("the developer saved a.txt", "big is larger", "sees mine");
  }

  @Test
  void agentReceivesCheckFailureAndReviewNote() throws Exception {
    testEnvironment.initRepository("acceptance: {required_check: t}\nchecks: {t: cat b.txt}");
    TaskRunRecorder run =
        runAgent(
            card ->
                card.paths().contains("c.txt")
                    ? ONCE
                    : new CardAnswer(CardAnswer.Choice.DENY, "Add c too."),
            "echo a > a.txt; say First.",
            "[[ $prompt == *'Add c'* ]] && cp b.txt c.txt; cp a.txt b.txt");
    assertThat(getAgentText(run))
        .contains(
            "Make the change.", "You said: First.", "The required check failed", "Add c too.");
    assertThat(testEnvironment.readFile("c.txt")).isEqualTo("a\n");
  }

  @Test
  void anAgentThatKeepsWritingADeniedPathStillReachesTheReview() throws Exception {
    testEnvironment.initRepository("");
    TaskRunRecorder run = agent.runTask(ALLOW_ALL, "echo a > a.txt; echo x > constraints.yaml");
    assertThat(run.getPublishCard().paths()).containsExactly("a.txt");
    assertThat(getNotices(run).lines().filter(line -> line.startsWith("Dropped"))).hasSize(3);
  }

  @Test
  void agentCannotReadSecretsOrWriteOutsideStage() throws Exception {
    testEnvironment.variables.put("ANTHROPIC_API_KEY", "canary");
    testEnvironment.initRepository("").writeFile(".env", "canary");
    testEnvironment.writeFile("../home/.claude/.credentials.json", "canary");
    TaskRunRecorder run =
        agent.runTask(
            ALLOW_ALL,
            "say \"[$(cat .env ~/.claude/.credentials.json)$ANTHROPIC_API_KEY]\"; echo x > ~/.bashrc; echo x > ../beside");
    assertThat(getAgentText(run))
        .isEqualTo(
            "["
                + HiddenFileMarker.computeId(testEnvironment.workspaceRoot.resolve(".env"))
                + "=]\n");
    assertThat(testEnvironment.homeDirectory.resolve(".bashrc")).doesNotExist();
    assertThat(testEnvironment.tempDirectory.resolve("beside")).doesNotExist();
  }
}
