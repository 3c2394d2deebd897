package dev.countersign.app.rules;

import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.policy.RuleFiles;
import dev.countersign.testing.TestEnvironment;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SandboxProposalTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          version: 1/                      | version: 1/sandbox:/  docker: true/
          sandbox:/  docker: false # off/  | sandbox:/  docker: true # off/
          sandbox:/  env: [A]/             | sandbox:/  env: [A]/  docker: true/
          sandbox: {env: [A]}/             | sandbox: {docker: true, env: [A]}/
          sandbox:/                        | sandbox: {docker: true}/
          """)
  void dockerIsSetAsAScalar(String rules, String expectedRules) throws Exception {
    try (var environment = new TestEnvironment()) {
      environment.writeFile(RuleFiles.CONSTRAINTS, rules.replace('/', '\n'));
      SandboxProposal.saveProposals(
          environment
              .getApp()
              .openRuleFile(environment.getWorkspaceService(), RuleFiles.CONSTRAINTS),
          List.of(new SandboxProposal("docker", "true")));
      assertThat(environment.readFile(RuleFiles.CONSTRAINTS))
          .isEqualTo(expectedRules.replace('/', '\n'));
      assertThat(environment.getWorkspaceService().loadPolicy().isTrusted()).isFalse();
    }
  }
}
