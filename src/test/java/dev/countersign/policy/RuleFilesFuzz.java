package dev.countersign.policy;

import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.action.Json;
import dev.countersign.action.Verdict;
import dev.countersign.app.workspace.PolicyDryRun;
import dev.countersign.app.workspace.PolicySnapshot;
import dev.countersign.app.workspace.WorkspaceService;
import dev.countersign.store.trust.WorkspaceTrustStore;
import dev.countersign.testing.Fuzzer;
import dev.countersign.testing.TestEnvironment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(value = 1, unit = TimeUnit.DAYS)
class RuleFilesFuzz {
  @Test
  void ruleFileLoadsOrFailsWithLineNumber() throws Exception {
    String manual =
        Files.readString(Path.of("docs/rules.md")).split("```yaml\n", 2)[1].split("```", 2)[0];
    List<String> samples = new ArrayList<>(List.of(manual.split("(?m)^(?=\\w)")));
    samples.addAll(
        List.of(
            manual,
            "scope: &s {deny: &d [a/**]}\nagents: {x: {scope: *s}}\nsecrets: *d\n",
            "checks:\n  a: |\n    b\n  ? c\n  : >-\n    d\n"));
    try (TestEnvironment testEnvironment = new TestEnvironment().initRepository("")) {
      WorkspaceService workspaceService = testEnvironment.getWorkspaceService();
      new Fuzzer(
              samples,
              "&a  *a  <<:  !!str  !!binary  !!set  !  ---  ...  %YAML 1.3  %TAG  ?  -  |  >9  #  ~  .inf  0x1  \\U  \\x  *  **  /  !*  [a-  [[:x:]]  [z-a]  (  ..  ~/")
          .fuzzTarget(
              "rule files",
              text -> {
                var files = new RuleFiles("", new TreeMap<>(Map.of(RuleFiles.CONSTRAINTS, text)));
                try {
                  PolicySnapshot rules = workspaceService.loadPolicy(files);
                  assertThat(rules.formatSummary()).isNotEmpty();
                  assertThat(new EffectivePolicy(files).listVerdictEntries(Verdict.DENY))
                      .isNotEmpty();
                  PolicyDryRun dryRun =
                      workspaceService.createDryRun(
                          new PolicySnapshot(
                              files, rules.policy(), WorkspaceTrustStore.State.TRUSTED, ""),
                          true,
                          "qwen3");
                  assertThat(
                          dryRun
                              .decideToolCall(
                                  "run_command",
                                  Json.createObject()
                                      .put(
                                          "command",
                                          "curl docs.example.com -o src/a/b.txt > constraints.yaml"))
                              .computeVerdict())
                      .as("rules that let an agent rewrite them")
                      .isEqualTo(Verdict.DENY);
                } catch (PolicyException e) {
                  assertThat(e.getMessage())
                      .as("an error message without a line number")
                      .matches("(?s)constraints\\.yaml:[1-9][0-9]*: \\S.*");
                }
              });
    }
  }
}
