package dev.countersign.policy;

import static dev.countersign.action.Verdict.ALLOW;
import static dev.countersign.action.Verdict.ASK;
import static dev.countersign.action.Verdict.DENY;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.countersign.action.Decision;
import dev.countersign.action.Verdict;
import dev.countersign.testing.TestEnvironment;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.Set;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Tests the effect of each rule file key on decisions. */
class PolicyEvaluatorTest {
  private static final String OVERRIDE = RuleFiles.OVERRIDES + "/more.yaml";
  private static TestEnvironment testEnvironment;

  @BeforeAll
  static void createEnvironment() throws Exception {
    testEnvironment =
        new TestEnvironment()
            .initRepository(
                "",
                "src/A.java",
                "x",
                "src/run.sh",
                "x",
                "docs/a.md",
                "x",
                ".env",
                "x",
                "../other/a.txt",
                "x");
    testEnvironment.runGit("remote", "add", "origin", "https://example.com/shop.git");
    testEnvironment.runGit("branch", "feature");
  }

  @BeforeEach
  void deleteOtherLayers() throws IOException {
    Files.deleteIfExists(testEnvironment.dataDirectory.resolve(RuleFiles.BASE));
    Files.deleteIfExists(testEnvironment.workspaceRoot.resolve(OVERRIDE));
  }

  @AfterAll
  static void closeEnvironment() throws IOException {
    testEnvironment.close();
  }

  @ParameterizedTest
  @CsvSource(
      textBlock =
          """
          read,             git diff src/A.java,              ALLOW, ALLOW, ALLOW
          write,            @write_file src/B.java,           ALLOW, ASK,   ALLOW
          execute,          mvn test,                         ALLOW, ASK,   DENY
          delete,           @delete_file src/A.java,          ASK,   ASK,   ASK
          dependencies,     @write_file pom.xml,              ASK,   ASK,   ASK
          build_config,     @write_file Makefile,             ASK,   ASK,   ASK
          migrations,       @write_file db/migrate/1_a.rb,    ASK,   ASK,   ASK
          infrastructure,   @write_file Dockerfile,           ASK,   ASK,   ASK
          git_history,      git tag v1,                       ASK,   ASK,   DENY
          network,          @fetch_url https://example.com/,  ASK,   ASK,   DENY
          secrets,          @read_file .env,                  ASK,   ASK,   DENY
          external_control, kubectl get pods,                 ASK,   ASK,   DENY
          outside,          @read_file ../other/a.txt,        ASK,   ASK,   DENY
          """)
  void explicitPermissionLevelOverridesProfile(
      String permission, String action, Verdict balanced, Verdict careful, Verdict offline)
      throws IOException {
    assertThat(applyRules("").getVerdict(action)).isEqualTo(balanced);
    assertThat(applyRules("profile: careful").getVerdict(action)).isEqualTo(careful);
    assertThat(applyRules("profile: offline").getVerdict(action)).isEqualTo(offline);
    assertThat(applyRules("permissions: {%s: yes}".formatted(permission)).getVerdict(action))
        .isEqualTo(ALLOW);
    applyRules("permissions: {%s: ask}".formatted(permission))
        .assertDecision(action, ASK, "permissions." + permission);
    applyRules("permissions: {%s: never}".formatted(permission))
        .assertDecision(action, DENY, "permissions." + permission);
  }

  @Test
  void scopeRestrictsWritesAndGrantsNothing() throws IOException {
    applyRules("scope: {allow: ['src/**', '!src/gen/**'], deny: [src/pay/, '*.lock']}")
        .assertDecision("@write_file src/B.java", ALLOW, "permissions.write")
        .assertDecision("@write_file docs/a.md", ASK, "scope.allow")
        .assertDecision("@write_file src/gen/B.java", ASK, "scope.allow")
        .assertDecision("@write_file src/migrations/1.sql", ASK, "permissions.migrations")
        .assertDecision("@write_file src/pay/B.java", DENY, "scope.deny")
        .assertDecision("@delete_file src/a.lock", DENY, "scope.deny")
        .assertDecision("@read_file src/pay/B.java", ALLOW, "permissions.read")
        .assertDecision("@write_file target/out.txt", ALLOW, "scratch")
        .assertDecision("@write_file /tmp/out.txt", ALLOW, "scratch");
    applyRules("scope: {allow: []}").assertDecision("@write_file src/B.java", ASK, "scope.allow");
  }

  @Test
  void zonesAndSecretsAddToTheBuiltInOnes() throws IOException {
    applyRules(
            """
            profile: careful
            zones: {system: 'governance/**', state: 'notes/**'}
            secrets: 'config/*.cfg'
            rules: [allow: {write: [governance, AGENTS.md, .countersign]}]
            """)
        .assertDecision("@write_file governance/a.md", DENY, "zones.system")
        .assertDecision("@write_file AGENTS.md", DENY, "zones.system")
        .assertDecision("@write_file notes/CLAUDE.md", DENY, "zones.system")
        .assertDecision("@write_file " + OVERRIDE, ASK, "overrides")
        .assertDecision("@write_file notes/a.md", ALLOW, "permissions.write")
        .assertDecision("@write_file notes/package.json", ASK, "permissions.dependencies")
        .assertDecision("@read_file config/db.cfg", ASK, "permissions.secrets")
        .assertDecision("@read_file config/prod.cfg", DENY, "production")
        .assertDecision("@read_file .env", ASK, "permissions.secrets");
  }

  @Test
  void precedenceIsBuiltInThenDenyThenAskThenAllow() throws IOException {
    applyRules(
            """
            permissions: {dependencies: never}
            rules:
              - allow: {command: [git, npm, kubectl, docker, sudo]}
              - ask: {command: git tag}
              - deny: {command: git tag -d}
            """)
        .assertDecision("git branch x", ALLOW, "rules.allow: git")
        .assertDecision("git tag v1", ASK, "rules.ask: git tag")
        .assertDecision("git tag --delete v1", DENY, "rules.deny: git tag -d")
        .assertDecision("npm install", DENY, "permissions.dependencies")
        .assertDecision("kubectl -n prod get pods", DENY, "production")
        .assertDecision("kubectl -n $WHERE get pods", ASK, "unclear_environment")
        .assertDecision("kubectl --kubeconfig src/A.java get pods", ASK, "reconfigures")
        .assertDecision("git -c core.sshCommand=src/run.sh push", ASK, "reconfigures")
        .assertDecision("git push ./src", ASK, "reconfigures")
        .assertDecision("git merge --strategy=own feature", ASK, "reconfigures")
        .assertDecision("docker run alpine", ASK, "docker")
        .assertDecision("sudo ls", ASK, "privileged");
  }

  @ParameterizedTest
  @CsvSource(
      textBlock =
          """
          npm test,          npm --silent test,                      ALLOW
          npm test,          npm test -- cart,                       ALLOW
          npm test,          npm --tag test publish,                 ASK
          npm test,          npm --tag test run other,               ASK
          npm test,          NODE_OPTIONS=x npm test,                ASK
          npm test,          src/npm test,                           ASK
          npm test,          npm test > src/A.java,                  ASK
          npm test,          npm test && npm run other,              ASK
          npm install,       npm i left-pad,                         ALLOW
          mvn test,          mvn -q test -Dtest=Cart,                ALLOW
          mvn test,          mvn test deploy,                        ASK
          mvn test,          mvn test exec:exec,                     ASK
          kubectl get,       kubectl -n dev get pods,                ALLOW
          kubectl get,       kubectl --cluster get delete pod web,   ASK
          git push --dry-run, git push origin --dry-run,             ALLOW
          git tag -s,        git tag -m -s v1,                       ASK
          python -m pytest,  python -m pytest -x src,                ALLOW
          python -m pytest,  python -c pass -m pytest,               ASK
          node src/a.js,     node --require=./src/b.js src/a.js,     ASK
          bash src/run.sh,   bash src/run.sh fast,                   ALLOW
          ./src/run.sh,      cd src && ./run.sh,                     ALLOW
          ./src/run.sh,      cd docs && ./src/run.sh,                ASK
          ./src/run.sh,      ./src/run.sh; BASH_ENV=x ./src/run.sh,  ASK
          grep,              grep -r KEY .,                          ASK
          cat,               cat .env,                               ASK
          """)
  void allowRuleMatchesStrictly(String rule, String command, Verdict expectedVerdict)
      throws IOException {
    applyRules("permissions: {network: yes}\nrules: [allow: {command: '%s'}]".formatted(rule));
    assertThat(
            PolicyFixtures.evaluateAction(
                    testEnvironment.getWorkspaceService().createDryRun(false, ""), command)
                .computeVerdict())
        .isEqualTo(expectedVerdict);
  }

  @ParameterizedTest
  @CsvSource(
      textBlock =
          """
          npm install,       npm i left-pad,           DENY
          npm run release,   npm run-script release,   DENY
          yarn install,      yarn,                     DENY
          rm -rf,            rm --force -R docs,       DENY
          rm -rf,            rm -r docs,               ASK
          git push --force,  git push -uf origin,      DENY
          git push --force,  git push origin +feature, ASK
          git push --force,  git push origin,          ALLOW
          python3,           python3.12 src/a.py,      DENY
          ./mvnw deploy,     mvn clean deploy,         DENY
          ./src/run.sh,      bash src/run.sh,          DENY
          ./src/run.sh,      . src/run.sh,             DENY
          ./src/run.sh,      cat src/run.sh,           ALLOW
          npm publish,       npm run publish-docs,     ALLOW
          npm publish,       npm test $FILTER,         ALLOW
          npm publish,       npm $VERB,                ASK
          """)
  void denyRuleMatchesEquivalentCommands(String rule, String command, Verdict expectedVerdict)
      throws IOException {
    assertThat(
            applyRules(
                    "permissions: {network: yes}\nrules: [deny: {command: '%s'}, allow: {command: git}]"
                        .formatted(rule))
                .getVerdict(command))
        .isEqualTo(expectedVerdict);
  }

  @Test
  void hostAndPathRulesMatchTheirPatterns() throws IOException {
    applyRules(
            "rules: [allow: {host: ['*.example.com', 'example.net:8443']}, allow: {read: ['*.txt', '~/notes/**']}, ask: {write: docs}]")
        .assertDecision("@fetch_url https://a.b.example.com/", ALLOW, "rules.allow: *.example.com")
        .assertDecision("@fetch_url https://badexample.com/", ASK, "permissions.network")
        .assertDecision(
            "@fetch_url https://example.net:8443/", ALLOW, "rules.allow: example.net:8443")
        .assertDecision("@fetch_url https://example.net/", ASK, "permissions.network")
        .assertDecision("@read_file ~/notes/a.md", ALLOW, "rules.allow: read *.txt, ~/notes/**")
        .assertDecision("@read_file ../other/a.txt", ASK, "permissions.outside")
        .assertDecision("@delete_file docs/a.md", ASK, "rules.ask: write docs");
  }

  @Test
  void denialIncludesRuleReasonAndLine() throws IOException {
    applyRules("rules:\n  - deny: {command: npm publish}\n    because: Releases are manual.");
    assertThat(evaluateAsAgent("", "ls && npm publish").formatExplanation())
        .startsWith("npm publish: Releases are manual. (constraints.yaml:2)");
  }

  @Test
  void examplesAreCheckedOnLoad() throws IOException {
    String rule = "rules:\n  - deny: {command: [npm publish, cargo publish]}\n    ";
    applyRules(
            rule
                + "examples: [npm --silent publish, cargo publish]\n    not_examples: echo npm publish")
        .assertDecision("npm publish", DENY, "rules.deny: npm publish");
    assertThatThrownBy(() -> applyRules(rule + "examples: pnpm publish"))
        .hasMessageStartingWith("constraints.yaml:2: ")
        .hasMessageContaining("pnpm publish");
    assertThatThrownBy(() -> applyRules(rule + "not_examples: env npm publish"))
        .hasMessageContaining("not_examples");
    assertThatThrownBy(
            () -> applyRules("rules: {deny: {write: 'docs/*'}, examples: [docs/a.md, src/A.java]}"))
        .hasMessageContaining("src/A.java");
    assertThatThrownBy(() ->
            applyRules(
                "rules: {allow: {host: example.com}, examples: ['https://example.com/', a.example.com]}"))
        .hasMessageContaining("a.example.com");
  }

  @Test
  void anAgentsScopeNarrowsForThatAgentAlone() throws IOException {
    applyRules(
        "scope: {allow: [src, docs]}\nagents: {codex: {scope: {deny: docs}}, qwen3: {scope: {allow: [docs, notes]}}}");
    assertThat(evaluateAsAgent("Codex", "@write_file docs/a.md").computeVerdict()).isEqualTo(DENY);
    assertThat(evaluateAsAgent("claude", "@write_file docs/a.md").computeVerdict())
        .isEqualTo(ALLOW);
    assertThat(evaluateAsAgent("qwen3:8b", "@write_file src/A.java").findRuleId())
        .isEqualTo("agents.qwen3:8b.scope.allow");
    assertThat(evaluateAsAgent("qwen3:8b", "@write_file notes/a.md").findRuleId())
        .isEqualTo("scope.allow");
  }

  @Test
  void denyAndNeverAccumulateAcrossLayers() throws IOException {
    Files.writeString(
        testEnvironment.dataDirectory.resolve(RuleFiles.BASE),
        "permissions: {delete: never, write: ask}\nscope: {deny: docs}\nrules: [deny: {command: make}]\nlimits: {max_steps: 5, command_timeout_s: 900}");
    testEnvironment.writeFile(
        OVERRIDE,
        "because: Needed.\nscope: {allow: [docs, notes], deny: '!docs'}\nrules: [allow: {command: [make, git tag]}]");
    applyRules(
            "permissions: {delete: yes, write: yes}\nscope: {allow: src}\nlimits: {max_steps: 50, command_timeout_s: 30}")
        .assertDecision("@delete_file src/A.java", DENY, "permissions.delete")
        .assertDecision("@write_file docs/a.md", DENY, "scope.deny")
        .assertDecision("make", DENY, "rules.deny: make")
        .assertDecision("@write_file notes/a.md", ALLOW, "permissions.write")
        .assertDecision("git tag v1", ALLOW, "rules.allow: git tag");
    assertThat(testEnvironment.getWorkspaceService().loadPolicy().policy().getLimits())
        .returns(5, TaskLimits::maxSteps)
        .returns(Duration.ofSeconds(30), TaskLimits::commandTimeout);
  }

  @Test
  void offlineBaseIsFinalAndOverrideCannotIntroduceScope() throws IOException {
    Files.writeString(testEnvironment.dataDirectory.resolve(RuleFiles.BASE), "profile: offline");
    testEnvironment.writeFile(OVERRIDE, "scope: {allow: notes}");
    applyRules(
            "profile: balanced\npermissions: {network: yes}\nrules: [allow: {host: example.com}]")
        .assertDecision("@fetch_url https://example.com/", DENY, "permissions.network")
        .assertDecision("@write_file src/A.java", ALLOW, "permissions.write");
  }

  @Test
  void untrustedRulesOnlyRestrict() throws IOException {
    testEnvironment.writeFile(
        "constraints.yaml",
        "permissions: {secrets: yes}\nrules: [allow: {command: ls}, deny: {read: docs}]");
    assertDecision("@read_file src/A.java", ALLOW, "permissions.read")
        .assertDecision("@read_file docs/a.md", DENY, "rules.deny: read docs")
        .assertDecision("@read_file .env", DENY, "trust")
        .assertDecision("@write_file src/A.java", DENY, "trust")
        .assertDecision("ls", DENY, "trust");
  }

  @Test
  void pullRequestOnlyDeniesDefaultBranchChanges() throws Exception {
    applyRules("acceptance: {merge: pull_request_only}\nrules: [allow: {command: git commit}]");
    for (String command :
        Set.of(
            "git commit -m x",
            "git merge feature",
            "git push",
            "git push origin HEAD",
            "git push --recurse-submodules check origin",
            "git push --push-opt x origin")) {
      assertDecision(command, DENY, "acceptance.merge");
    }
    testEnvironment.runGit("switch", "feature");
    try {
      for (String command :
          Set.of(
              "git push origin main",
              "git push origin HEAD:refs/heads/main",
              "git push origin :main",
              "git push --all",
              "git rebase feature main",
              "gh pr merge 1")) {
        assertDecision(command, DENY, "acceptance.merge");
      }
      assertDecision("git commit -m x", ALLOW, "rules.allow: git commit");
      assertThat(getVerdict("git push -u origin feature")).isEqualTo(ASK);
    } finally {
      testEnvironment.runGit("switch", "main");
    }
  }

  private PolicyEvaluatorTest applyRules(String rules) throws IOException {
    testEnvironment.writeFile("constraints.yaml", rules);
    testEnvironment.trustWorkspace();
    return this;
  }

  private PolicyEvaluatorTest assertDecision(String action, Verdict expectedVerdict, String rule)
      throws IOException {
    assertThat(evaluateAsAgent("", action))
        .as(action)
        .returns(expectedVerdict, Decision::computeVerdict)
        .returns(rule, Decision::findRuleId);
    return this;
  }

  private Verdict getVerdict(String action) throws IOException {
    return evaluateAsAgent("", action).computeVerdict();
  }

  private static Decision evaluateAsAgent(String agent, String action) throws IOException {
    return PolicyFixtures.evaluateAction(
        testEnvironment.getWorkspaceService().createDryRun(true, agent), action);
  }
}
