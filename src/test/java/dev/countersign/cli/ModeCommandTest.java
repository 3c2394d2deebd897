package dev.countersign.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.agent.acp.ScriptedAgent;
import dev.countersign.store.history.HistoryEntry;
import dev.countersign.testing.CliResult;
import dev.countersign.testing.TestEnvironment;
import java.io.IOException;
import java.util.Optional;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class ModeCommandTest {
  @AutoClose private final TestEnvironment environment = new TestEnvironment();

  ModeCommandTest() throws IOException {}

  private CliResult runPlanTask(String stdin, String outputOption) throws Exception {
    new ScriptedAgent(environment, "helper")
        .installScript(
            "",
            """
            if [[ $prompt == *'Only a.'* ]]; then echo x > a.txt; echo 'test -e a.txt' > test_a.sh; return; fi
            say 'Add a file.\\n\\nPaths: `b.txt`'
            """);
    environment.initRepository(
        "acceptance: {required_check: tests}\nchecks: {tests: 'test ! -e test_a.sh || sh test_a.sh'}");
    return CliResult.runCli(
        environment,
        stdin,
        "run",
        "-C",
        environment.workspaceRoot.toString(),
        "--agent-command",
        "helper",
        "--mode",
        "plan",
        outputOption,
        "Do it.");
  }

  @Test
  void terminalEditsThePlanAndRequestsValidation() throws Exception {
    CliResult result = runPlanTask("e\nOnly a.\n.\na.txt\n.\nv\np\n", "--defer");
    assertThat(result.stdout())
        .contains(
            "Add a file.",
            "Not in plan   test_a.sh",
            "The new tests fail without the change.",
            "published:");
    String task =
        environment
            .getApp()
            .getHistoryStore()
            .streamEntries(Optional.empty())
            .map(HistoryEntry::task)
            .filter(id -> !id.isEmpty())
            .findFirst()
            .orElseThrow();
    assertThat(CliResult.runCli(environment, "", "audit", "report", task).stdout())
        .contains(
            "New tests without the change: `failed`",
            "Original tests with the change: `passed`",
            "not in the approved plan");
  }

  @Test
  void scriptEditsThePlanAndRequestsValidation() throws Exception {
    CliResult result =
        runPlanTask(
            """
            {"id": "c1", "answer": "once", "plan": "Only a.", "paths": ["a.txt"]}
            {"id": "c2", "answer": "validate_tests"}
            {"id": "c3", "answer": "once"}
            """,
            "--json");
    assertThat(result.getFieldValues("tests_without_change")).containsExactly("not run", "failed");
    assertThat(result.stdout())
        .contains("\"kind\":\"plan\"", "\"unplanned_paths\":[\"test_a.sh\"]");
    assertThat(result.exitCode()).isZero();
  }
}
