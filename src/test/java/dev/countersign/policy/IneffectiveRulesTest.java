package dev.countersign.policy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.countersign.action.Effect;
import dev.countersign.action.Verdict;
import dev.countersign.testing.TestEnvironment;
import java.io.IOException;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A rule that loads is enforced, and one that could never match does not load. */
class IneffectiveRulesTest {
  @AutoClose private final TestEnvironment environment = new TestEnvironment();

  IneffectiveRulesTest() throws IOException {}

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          rules: [{deny: {read: 'ROOT/customers/**'}}]       | "/customers/**"
          scope: {deny: ['ROOT/infra']}                      | "/infra"
          secrets: ['ROOT']                                  | "**"
          scope: {deny: ['~/other/infra']}                   | outside the workspace
          rules: [{deny: {read: 'Read(./customers/**)'}}]    | "./customers/**"
          rules: [{deny: {read: '$HOME/notes/**'}}]          | "~/notes/**"
          rules: [{deny: {command: 'Bash(git push:*)'}}]     | "git push"
          rules: [{deny: {host: 'WebFetch(domain:a.test)'}}] | "a.test"
          rules: [{deny: {command: 'mcp__tracker__*'}}]      | "mcp__tracker"
          """)
  void patternThatCannotMatchIsRejectedWithItsCorrection(String rules, String expected)
      throws IOException {
    environment.writeFile(
        RuleFiles.CONSTRAINTS, rules.replace("ROOT", environment.workspaceRoot.toString()));
    RuleFiles files =
        RuleFiles.read(
            environment.workspaceRoot, environment.dataDirectory.resolve(RuleFiles.BASE));
    assertThatThrownBy(files::parsePolicy)
        .isInstanceOf(PolicyException.class)
        .hasMessageContaining(expected);
  }

  @ParameterizedTest
  @CsvSource({"mcp__tracker__delete, YES", "mcp_tracker_delete, YES", "mcp__trackers__delete, NO"})
  void denyRuleOnAServerCoversItsTools(String toolName, Rule.Match expected) {
    var tool = new Effect.ExternalToolEffect(toolName, "", Set.of(), Set.of(), List.of(), toolName);
    assertThat(CommandRuleMatcher.parse("mcp__tracker").match(tool, false)).isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          sed -i.bak s/a/b/ a                         | true
          sed -Ei~ s/a/b/ a                           | true
          sed --in-place=.bak s/a/b/ a                | true
          sed -n s/i/b/p a                            | false
          curl localhost -XPOST                       | true
          curl localhost -X GET                       | false
          ssh prod1 uptime                            | true
          psql -h db.prod01.example.com               | true
          ssh product1 uptime                         | false
          @write_file .agents/skills/tidy/SKILL.md    | true
          @write_file .github/copilot-instructions.md | true
          @write_file .github/ISSUE_TEMPLATE/bug.md   | false
          """)
  void otherSpellingsAreDenied(String action, boolean expectedDenied) throws Exception {
    environment.initRepository(
        "rules: [{deny: {command: [sed -i, curl -X POST]}}, {deny: {read: /etc/app/**}}]");
    assertThat(
            PolicyFixtures.evaluateAction(
                        environment.getWorkspaceService().createDryRun(true, ""), action)
                    .computeVerdict()
                == Verdict.DENY)
        .isEqualTo(expectedDenied);
  }
}
