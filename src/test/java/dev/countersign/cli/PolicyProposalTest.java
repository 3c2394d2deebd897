package dev.countersign.cli;

import static dev.countersign.testing.FakeModel.callWriteFile;
import static dev.countersign.testing.TaskRunRecorder.ALLOW_ALL;
import static dev.countersign.testing.TaskRunRecorder.DENY_ALL;
import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.action.CardAnswer;
import dev.countersign.policy.Rule;
import dev.countersign.policy.RuleFiles;
import dev.countersign.testing.CliResult;
import dev.countersign.testing.TestEnvironment;
import java.io.IOException;
import java.util.List;
import java.util.TreeMap;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class PolicyProposalTest {
  @AutoClose private final TestEnvironment environment = new TestEnvironment();

  PolicyProposalTest() throws IOException {}

  private CliResult importSettings(String json) throws IOException {
    return CliResult.runCli(
        environment,
        "",
        "policy",
        "import",
        "-C",
        environment.workspaceRoot.toString(),
        environment.writeFile("../settings.json", json).toString());
  }

  private static List<String> listRuleNames(String yaml) {
    return new RuleFiles(yaml, new TreeMap<>())
        .parsePolicy().getRules().stream().map(Rule::getName).toList();
  }

  @Test
  void importNeverWidensAnAllowAndOmitsSecrets() throws Exception {
    environment.initRepository("").runTask(DENY_ALL, callWriteFile("infra/a.txt", "x"));
    CliResult result =
        importSettings(
            """
            \uFEFF{"env": {"API_TOKEN": "Vx4madeUpValue9"}, "permissions": {
              "allow": ["Bash(npm run test:*)", "Bash(make *)", "Bash(npm install)", "Bash(git:*)", "Bash", "Edit(src/**)", "Read(**)",
                "Bash(deploy Vx4madeUpValue9:*)", "Bash(curl -u admin:Zq7madeUp:*)", "WebFetch(domain:docs.example.com)", "mcp__tracker__*", "X\\nprofile: offline"],
              "ask": ["Bash(docker:*)"],
              "deny": ["Bash(git push * main)", "Read(./config/keys/**)", "Edit(/infra/**)"]}}
            """);
    assertThat(listRuleNames(result.stdout()))
        .containsExactlyInAnyOrder(
            "rules.allow: npm run test",
            "rules.allow: make",
            "rules.allow: mcp__tracker",
            "rules.ask: docker",
            "rules.deny: read /config/keys/**",
            "rules.deny: write /infra/**");
    assertThat(result.stdout())
        .contains(
            "Not imported: allow Bash(npm install)",
            "Not imported: allow Bash(git:*)",
            "would change: 1",
            "allow -> deny")
        .doesNotContain("madeUp", "\nprofile");
  }

  @Test
  void importRejectsInvalidSettingsWithoutQuotingThem() throws Exception {
    environment.initRepository("");
    assertThat(importSettings("{\"a\": Vx4madeUpValue9}").stderr())
        .contains("not valid JSON")
        .doesNotContain("madeUp");
    assertThat(importSettings("{\"permissions\": {\"deny\": \"Bash\"}}").exitCode()).isEqualTo(2);
  }

  @Test
  void suggestProposesOnlyRepeatedAndConsistentAnswers() throws Exception {
    environment.initRepository("scope: {allow: ['src/**']}");
    environment.runTask(
        ALLOW_ALL,
        callWriteFile("notes/a.txt", "x"),
        callWriteFile("notes/b.txt", "x"),
        callWriteFile("once/a.txt", "x"),
        callWriteFile("mixed/a.txt", "x"),
        callWriteFile("mixed/b.txt", "x"));
    environment.runTask(
        _ -> new CardAnswer(CardAnswer.Choice.DENY, "No."),
        callWriteFile("mixed/c.txt", "x"),
        callWriteFile("src/pom.xml", "1"),
        callWriteFile("src/pom.xml", "2"));
    String yaml =
        CliResult.runCli(
                environment, "", "policy", "suggest", "-C", environment.workspaceRoot.toString())
            .stdout();
    assertThat(listRuleNames(yaml)).containsExactly("rules.deny: write /src/pom.xml");
    assertThat(yaml)
        .contains("- \"/notes/**\"", "would change: 2", "ask -> allow")
        .doesNotContain("once/", "mixed/");
    assertThat(environment.runGit("status", "--short", "constraints.yaml", ".countersign"))
        .isEmpty();
  }
}
