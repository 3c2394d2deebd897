package dev.countersign.policy;

import static dev.countersign.action.Verdict.ALLOW;
import static dev.countersign.action.Verdict.ASK;
import static dev.countersign.policy.PolicyFixtures.evaluateAction;
import static dev.countersign.testing.FakeModel.callRunCommand;
import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.action.Card;
import dev.countersign.action.Decision;
import dev.countersign.action.Grant;
import dev.countersign.action.Verdict;
import dev.countersign.analysis.SampleWorkspace;
import dev.countersign.app.workspace.PolicyDryRun;
import dev.countersign.app.workspace.WorkspaceService;
import dev.countersign.testing.TaskRunRecorder;
import dev.countersign.testing.TestEnvironment;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class GrantMatchingTest {
  private static TestEnvironment sampleEnvironment;

  @BeforeAll
  static void createEnvironment() throws Exception {
    sampleEnvironment = SampleWorkspace.createEnvironment();
    sampleEnvironment.runGit("remote", "add", "origin", "https://example.com/shop.git");
    sampleEnvironment.runGit("remote", "add", "fork", "https://example.com/fork.git");
    sampleEnvironment.writeFile("src/Item.java", "uncommitted");
  }

  @AfterAll
  static void closeEnvironment() throws IOException {
    sampleEnvironment.close();
  }

  @ParameterizedTest
  @CsvSource(
      textBlock =
          """
          true,  pwd && rm src/Item.java,         rm -f src/Item.java,             rm src/Cart.java
          true,  cat .env,                        @read_file .env,                 @write_file .env
          true,  @write_file pom.xml,             sed -i s/a/b/ pom.xml,           @delete_file pom.xml
          true,  @write_file README.md,           echo x > README.md,              @write_file LICENSE
          true,  @read_file ../shop-old/a.txt,    cat ../shop-old/a.txt,           @list_files ../shop-old
          true,  @fetch_url https://example.com/, curl https://EXAMPLE.com/b,      @fetch_url https://example.com:8443/
          true,  npm install left-pad,            npm install react,               npm uninstall react
          true,  git commit -m one,               git commit -am two,              git commit --amend
          true,  git commit -m one,               git rebase --continue,           git rebase main
          true,  git push origin a,               git push origin b,               git push fork a
          true,  git push origin a,               git push,                        git push origin +a
          true,  git push origin a,               git push -u origin a,            git push --receive-pack=x origin a
          true,  git branch a,                    git branch b,                    git branch -D a
          true,  kubectl get pods,                kubectl get pods,                kubectl get secrets
          false, mvn test,                        mvn -q test,                     mvn test exec:exec
          false, npm run lint,                    npm run lint -- --fix,           npm run other
          false, python3 src/a.py,                python3 src/a.py,                python3 src/b.py
          false, bash -c 'make test',             bash -c 'make test',             make test
          false, go run ./a,                      go run ./a,                      go run ./b
          false, git fsck,                        git fsck,                        git difftool
          false, git stash,                       git stash,                       git stash clear
          false, git fetch origin,                git fetch -p origin,             git fetch --upload-pack=x origin
          false, tool --in a list,                tool --in a list -v,             tool --in a wipe
          false, ./src/run.sh,                    cd src && ./run.sh,              cd docs && ./src/run.sh
          false, make test,                       make -j4 test,                   LD_PRELOAD=x make test
          """)
  void grantCoversOnlyEquivalentActions(
      boolean confined, String grantedAction, String equivalentAction, String other)
      throws IOException {
    PolicyDryRun withoutGrants = sampleEnvironment.getWorkspaceService().createDryRun(confined, "");
    List<Grant> grants = evaluateAction(withoutGrants, grantedAction).listOfferedGrants();
    var withGrants =
        new PolicyDryRun(withoutGrants.analyzer(), withoutGrants.evaluator(), Set.copyOf(grants));
    assertThat(evaluateAction(withoutGrants, equivalentAction).computeVerdict()).isEqualTo(ASK);
    assertThat(evaluateAction(withGrants, equivalentAction).computeVerdict())
        .as("with %s", grants)
        .isEqualTo(ALLOW);
    assertThat(evaluateAction(withGrants, other).computeVerdict())
        .as("with %s", grants)
        .isEqualTo(ASK);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "make release",
        "@write_file .countersign/overrides/a.yaml",
        "sudo ls",
        "docker run alpine",
        "git reset --hard",
        "git checkout --merge -- .",
        "git checkout --pathspec-from-file=README.md",
        "git push --force",
        "eval ls",
        "rm src/Cart.java; $X"
      })
  void mandatoryApprovalsOfferNoGrant(String action) throws IOException {
    assertThat(
            evaluateAction(sampleEnvironment.getWorkspaceService().createDryRun(true, ""), action))
        .returns(ASK, Decision::computeVerdict)
        .returns(List.of(), Decision::listOfferedGrants);
  }

  @Test
  void writeGrantCoversOneDirectory() throws Exception {
    try (TestEnvironment testEnvironment =
        new TestEnvironment().initRepository("profile: careful")) {
      saveGrants(testEnvironment, "@write_file src/A.java");
      assertThat(List.of("src/B.java", "src/deep/B.java", "B.java", "src/pom.xml"))
          .map(path -> getVerdict(testEnvironment.getWorkspaceService(), "@write_file " + path))
          .containsExactly(ALLOW, ASK, ASK, ASK);
    }
  }

  @Test
  void askRuleOverridesSavedGrantAndIsListed() throws Exception {
    try (TestEnvironment testEnvironment = new TestEnvironment().initRepository("")) {
      saveGrants(testEnvironment, "git tag v1");
      assertThat(getVerdict(testEnvironment.getWorkspaceService(), "git tag v2")).isEqualTo(ALLOW);
      testEnvironment.writeFile("constraints.yaml", "rules: [ask: {command: git tag}]");
      testEnvironment.trustWorkspace();
      assertThat(getVerdict(testEnvironment.getWorkspaceService(), "git tag v2")).isEqualTo(ASK);
      assertThat(
              testEnvironment
                  .getWorkspaceService()
                  .listGrants(Optional.of(testEnvironment.getWorkspaceService().loadPolicy())))
          .map(WorkspaceService.GrantStatus::overriddenBy)
          .containsExactly(Optional.of("rules.ask: git tag"));
    }
  }

  @Test
  void grantPersistsPerWorkspaceUntilRevoked() throws Exception {
    String command = "bash -c 'echo größe\nmake test'";
    try (TestEnvironment testEnvironment =
        new TestEnvironment().initRepository("profile: careful")) {
      saveGrants(testEnvironment, command);
      testEnvironment.restartApp();
      testEnvironment.variables.put("LANG", "tr_TR.ISO-8859-9");
      assertThat(getVerdict(testEnvironment.getWorkspaceService(), command)).isEqualTo(ALLOW);
      WorkspaceService other =
          testEnvironment
              .getApp()
              .openWorkspace(
                  testEnvironment
                      .writeFile("../shop-old/constraints.yaml", "profile: careful")
                      .getParent());
      assertThat(getVerdict(other, command)).as("inherits no trust").isEqualTo(Verdict.DENY);
      other.trustRules(other.loadPolicy());
      assertThat(getVerdict(other, command)).isEqualTo(ASK);
      testEnvironment
          .getWorkspaceService()
          .getGrantStore()
          .listStoredGrants()
          .forEach(testEnvironment.getWorkspaceService().getGrantStore()::revokeGrant);
      assertThat(getVerdict(testEnvironment.getWorkspaceService(), command)).isEqualTo(ASK);
    }
  }

  @Test
  void taskRaisesTheSameCardsAsDryRun() throws Exception {
    try (TestEnvironment testEnvironment =
        new TestEnvironment()
            .initRepository(
                "rules: [deny: {command: npm publish}]", "src/a.log", "a", "src/Main.java", "b")) {
      TaskRunRecorder task =
          testEnvironment.runTask(
              card ->
                  card.kind() == Card.Kind.PUBLISH
                      ? TaskRunRecorder.ONCE
                      : TaskRunRecorder.WORKSPACE,
              callRunCommand("echo 'npm publish'; grep -E 'a|b;' src/a.log 2>/dev/null; TZ=UTC ls"),
              callRunCommand("touch src/ran && npm publish"),
              callRunCommand("pwd && rm src/a.log"),
              callRunCommand("rm src/Main.java"));
      assertThat(task.getActionCards())
          .map(Card::command)
          .containsExactly("pwd && rm src/a.log", "rm src/Main.java");
      assertThat(task.getToolResults().get(1)).contains("rules.deny: npm publish");
      assertThat(Files.exists(testEnvironment.workspaceRoot.resolve("src/ran"))).isFalse();
      assertThat(task.getPublishCard().paths())
          .containsExactlyInAnyOrder("src/a.log", "src/Main.java");
    }
  }

  private static void saveGrants(TestEnvironment testEnvironment, String action)
      throws IOException {
    WorkspaceService workspaceService = testEnvironment.getWorkspaceService();
    evaluateAction(workspaceService.createDryRun(true, ""), action)
        .listPendingApprovals()
        .forEach(ask ->
            ask.grants()
                .forEach(grant -> workspaceService.getGrantStore().addGrant(grant, ask.effect())));
  }

  private static Verdict getVerdict(WorkspaceService workspaceService, String action)
      throws IOException {
    return evaluateAction(workspaceService.createDryRun(true, ""), action).computeVerdict();
  }
}
