package dev.countersign.analysis;

import static dev.countersign.policy.PolicyFixtures.evaluateAction;
import static dev.countersign.testing.FakeModel.callRunCommand;
import static dev.countersign.testing.FakeModel.callWriteFile;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.countersign.action.Effect.FileEffect;
import dev.countersign.action.EffectFlag;
import dev.countersign.action.FileAccess;
import dev.countersign.action.InvalidProposalException;
import dev.countersign.action.PathLocation;
import dev.countersign.action.Permission;
import dev.countersign.app.workspace.PolicyDryRun;
import dev.countersign.testing.TaskRunRecorder;
import dev.countersign.testing.TestEnvironment;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class FileEffectAnalyzerTest {
  private static TestEnvironment testEnvironment;
  private static PolicyDryRun dryRun;

  @BeforeAll
  static void createEnvironment() throws Exception {
    testEnvironment =
        new TestEnvironment()
            .initRepository(
                "scope: {deny: ['infra/**', 'gen/*_*.java']}",
                "infra/main.tf",
                "x",
                "src/rules.md",
                "x",
                "src/values",
                "x",
                "../elsewhere/a.md",
                "x",
                "../shop-old/a",
                "x");
    createSymlink("docs", "../elsewhere");
    createSymlink("ops", "infra");
    createSymlink("dangling", "infra/new/file");
    createSymlink("AGENTS.md", "src/rules.md");
    createSymlink(".env", "src/values");
    createSymlink("loop", "loop");
    dryRun = testEnvironment.getWorkspaceService().createDryRun(true, "");
  }

  private static void createSymlink(String name, String target) throws IOException {
    Files.createSymbolicLink(testEnvironment.workspaceRoot.resolve(name), Path.of(target));
  }

  @AfterAll
  static void closeEnvironment() throws IOException {
    testEnvironment.close();
  }

  @ParameterizedTest
  @CsvSource(
      textBlock =
          """
          @write_file docs/a.md,              permissions.outside
          @write_file docs/new/deep/a.md,     permissions.outside
          @read_file docs/../shop-old/a,      permissions.outside
          @read_file ../shop-old/a,           permissions.outside
          @read_file ../shop/src/rules.md,    permissions.read
          @write_file ops/new/deep/a.tf,      scope.deny
          @write_file dangling,               scope.deny
          @write_file missing/../infra/a,     scope.deny
          @write_file .//infra//a,            scope.deny
          @write_file infrastructure/a,       permissions.write
          @write_file src/rules.md,           zones.system
          @read_file src/values,              permissions.secrets
          @delete_file ops,                   permissions.delete
          """)
  void pathIsEvaluatedAfterSymlinkResolution(String action, String expectedRule) {
    assertThat(evaluateAction(dryRun, action).findRuleId()).isEqualTo(expectedRule);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "a b",
        "[id]",
        "größe",
        "gro\u0308sse",
        "a*",
        "#a",
        "!a",
        "a\nb",
        "a\u2028b",
        "a\\b",
        " a ",
        "-rf"
      })
  void specialCharactersDoNotChangeDecision(String name) {
    assertThat(
            List.of(
                "src/@/@.txt",
                "infra/@",
                "gen/@_@.java",
                "@/AGENTS.md",
                "@/@.pem",
                "@/.env.@",
                "@/requirements@.txt",
                "docs/@"))
        .allSatisfy(template -> {
          String baselineRule =
              evaluateAction(dryRun, "@write_file " + template.replace("@", "a")).findRuleId();
          assertThat(
                  evaluateAction(dryRun, "@write_file " + template.replace("@", name)).findRuleId())
              .isEqualTo(baselineRule);
          assertThat(
                  evaluateAction(dryRun, "echo > '" + template.replace("@", name) + "'")
                      .findRuleId())
              .isEqualTo(
                  evaluateAction(dryRun, "echo > " + template.replace("@", "a")).findRuleId());
        });
  }

  @ParameterizedTest
  @CsvSource({
    "INFRA/a, scope.deny",
    "src/agents.MD, zones.system",
    ".GIT/config, zones.system",
    "Constraints.YAML, zones.system"
  })
  void matchingIgnoresCaseOnCaseInsensitiveFileSystem(String path, String expectedRule) {
    var file =
        new FileEffect(
            FileAccess.WRITE, path, List.of(), PathLocation.WORKSPACE, Set.of(), Set.of());
    assertThat(dryRun.evaluator().decide(List.of(file), Set.of()).findRuleId())
        .isEqualTo("permissions.write");
    assertThat(
            dryRun
                .evaluator()
                .decide(List.of(FileEffectAnalyzer.withFlag(file, EffectFlag.CASELESS)), Set.of())
                .findRuleId())
        .isEqualTo(expectedRule);
    assertThat(PathClassifier.classifyPath(List.of("POM.XML", ".ENV"), true, true))
        .containsExactlyInAnyOrder(Permission.DEPENDENCIES, Permission.SECRETS);
  }

  @Test
  void rejectsSymlinkLoop() {
    assertThatThrownBy(() -> evaluateAction(dryRun, "@write_file loop/a"))
        .isInstanceOf(InvalidProposalException.class);
  }

  @Test
  void taskResolvesPathsThroughStageAndCardsShowResolvedTarget() throws Exception {
    TaskRunRecorder task =
        testEnvironment.runTask(
            TaskRunRecorder.ALLOW_ALL,
            callWriteFile("src/new/deep/A.java", "x"),
            callRunCommand("ln -s ../infra src/staged"),
            callWriteFile("src/staged/a", "x"),
            callWriteFile("docs/a.md", "y"));
    assertThat(task.getToolResults().get(2)).contains("scope.deny");
    assertThat(task.getActionCards())
        .singleElement()
        .satisfies(card ->
            assertThat(card.paths())
                .containsExactly(
                    testEnvironment.tempDirectory.resolve("elsewhere/a.md").toString()));
    assertThat(testEnvironment.readFile("src/new/deep/A.java")).isEqualTo("x");
  }
}
