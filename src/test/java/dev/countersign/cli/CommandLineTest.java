package dev.countersign.cli;

import static dev.countersign.testing.FakeModel.callDeleteFile;
import static dev.countersign.testing.FakeModel.callEditFile;
import static dev.countersign.testing.FakeModel.callRunCommand;
import static dev.countersign.testing.FakeModel.callWriteFile;
import static dev.countersign.testing.ModelServer.respondWithOpenAiToolCall;
import static dev.countersign.testing.TaskRunRecorder.ALLOW_ALL;
import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.testing.CliResult;
import dev.countersign.testing.ModelServer;
import dev.countersign.testing.TaskRunRecorder;
import dev.countersign.testing.TestEnvironment;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

class CommandLineTest {
  private static final String DELETE_CALL =
      "{\"tool\": \"delete_file\", \"arguments\": {\"path\": \"a.txt\"}}\n";

  @AutoClose private final TestEnvironment environment = new TestEnvironment();

  CommandLineTest() throws IOException {}

  /** Runs {@code command}, split at spaces, in the workspace. */
  private CliResult runCli(String input, String command, String... extraArguments) {
    Stream<String> workspaceOption =
        command.equals("audit verify")
            ? Stream.empty()
            : Stream.of("-C", environment.workspaceRoot.toString());
    return CliResult.runCli(
        environment,
        input,
        Stream.of(Arrays.stream(command.split(" ")), workspaceOption, Arrays.stream(extraArguments))
            .flatMap(arguments -> arguments)
            .toArray(String[]::new));
  }

  private CliResult runTask(String input, String command, ModelServer.ResponseWriter... answers)
      throws IOException {
    try (var server = new ModelServer(answers)) {
      String[] extraArguments = {
        "--provider",
        "openai",
        "--url",
        server.getUrl() + "/v1",
        "--model",
        "m",
        command.contains("--resume") ? "" : "Go."
      };
      return runCli(input, command, extraArguments);
    }
  }

  private static ModelServer.ResponseWriter createDeleteResponse() {
    return respondWithOpenAiToolCall("delete_file", "{'path': 'a.txt'}", "tool_calls");
  }

  private static String formatAnswer(int card, String choice) {
    return "{\"id\": \"c" + card + "\", \"answer\": \"" + choice + "\"}\n";
  }

  @Test
  void aScriptAnswersCardsAndUndoReversesThePublish() throws Exception {
    environment.initRepository("", "a.txt", "a\n");
    CliResult result =
        runTask(
            formatAnswer(1, "once") + formatAnswer(2, "once"),
            "run --json",
            createDeleteResponse());
    assertThat(result.getFieldValues("kind")).containsExactly("action", "publish");
    assertThat(result.parseJsonLines().getLast().path("outcome").asString(""))
        .isEqualTo("published");
    assertThat(result.exitCode()).isZero();
    assertThat(environment.readFile("a.txt")).isNull();
    assertThat(runCli("n\n", "undo").exitCode()).isOne();
    assertThat(runCli("", "undo --yes").exitCode()).isZero();
    assertThat(environment.readFile("a.txt")).isEqualTo("a\n");
    assertThat(runCli("", "undo --yes").stderr()).contains("no publish");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "yes\n",
        "{\"id\": \"c9\", \"answer\": \"once\"}\n",
        "{\"id\": \"c1\", \"answer\": \"always\"}\n",
        "{\"id\": \"c1\", \"answer\": \"deny\", \"answer\": \"once\"}\n"
      })
  void invalidAnswerIsADenial(String input) throws Exception {
    environment.initRepository("", "a.txt", "a\n");
    CliResult result = runTask(input, "run --json", createDeleteResponse());
    assertThat(result.getFieldValues("outcome")).containsExactly("denied");
    assertThat(result.getFieldValues("kind")).containsExactly("action");
    assertThat(result.exitCode()).isOne();
  }

  @Test
  void textFrontendEscapesControlCharactersAndResumes() throws Exception {
    environment.initRepository("");
    CliResult first =
        runTask(
            "what\nd\n",
            "run",
            respondWithOpenAiToolCall(
                "write_file",
                "{'path': 'b.txt', 'content': 'x\\u001b[2J\\u202ey\\n'}",
                "tool_calls"));
    assertThat(first.stdout())
        .contains("+x<U+001B>[2J<U+202E>y", "denied", "--resume")
        .doesNotContain("\u001b");
    assertThat(environment.readFile("b.txt")).isNull();
    assertThat(runTask("p\n", "run --resume").exitCode()).isZero();
    assertThat(environment.readFile("b.txt")).startsWith("x\u001b");
    assertThat(runTask("", "run --resume").exitCode()).isEqualTo(2);
  }

  @Test
  void invalidRulesFailEveryCommandBeforeTheModelIsCalled() throws Exception {
    environment.initRepository("").writeFile("constraints.yaml", "scope:\n  deney: [a]\n");
    for (CliResult result :
        List.of(
            runTask("", "run --json", createDeleteResponse()),
            runCli(DELETE_CALL, "check --json"),
            runCli("", "trust --yes"),
            runCli("", "policy coverage"))) {
      assertThat(result.exitCode()).isEqualTo(2);
      assertThat(result.stdout()).isEmpty();
      assertThat(result.stderr()).contains("constraints.yaml:2", "\"deny\"");
    }
    assertThat(runCli("", "trust --revoke").exitCode()).isZero();
  }

  @Test
  void checkAnswersEveryLineAndDeniesMalformedInput() throws Exception {
    environment.initRepository("", "a.txt", "a\n");
    CliResult result =
        runCli(
            "\uFEFF"
                + DELETE_CALL
                + "\nnot json\n{\"tool\": \"x\"}\n{\"tool\": \"read_file\", \"arguments\": {\"path\": \"a.txt\"}}\r\n",
            "check --json");
    assertThat(result.getFieldValues("decision"))
        .containsExactly("ask", "deny", "deny", "deny", "allow");
    assertThat(result.getFieldValues("error")).hasSize(3);
  }

  @Test
  void checkPrintsTheDecisionOfEachEffect() throws Exception {
    environment.initRepository("");
    assertThat(runCli("", "check", "--", "ls && git push").stdout())
        .startsWith("ask  (permissions.git_history)")
        .contains("allow  ls", "would store: run git push");
    assertThat(runCli("", "check", "--", "echo", "a; git push").stdout()).startsWith("allow");
  }

  @ParameterizedTest
  @CsvSource({
    "pom.xml, mvn -B verify",
    "build.gradle.kts, gradle check",
    "Cargo.toml, cargo test",
    "shop.csproj, dotnet test",
    "notes.txt,"
  })
  void initProposesTheBuildSystemsCheckAndNeverOverwrites(String file, String check)
      throws Exception {
    environment.writeFile(file, "");
    assertThat(runCli("", "init").exitCode()).isZero();
    assertThat(environment.getWorkspaceService().loadPolicy().policy().getCheckCommand())
        .isEqualTo(Optional.ofNullable(check));
    assertThat(environment.getWorkspaceService().loadPolicy().isTrusted()).isFalse();
    environment.writeFile("constraints.yaml", "# mine\n");
    assertThat(runCli("", "init").exitCode()).isEqualTo(2);
    assertThat(environment.readFile("constraints.yaml")).isEqualTo("# mine\n");
  }

  @Test
  void trustAppliesToEveryAcceptedRuleFileContent() throws Exception {
    environment
        .initRepository("profile: balanced\n", "a.txt", "a\n")
        .writeFile("constraints.yaml", "permissions: {delete: yes}\n");
    CliResult declined = runCli("\n", "trust");
    assertThat(declined.stdout())
        .contains("-profile: balanced", "+permissions: {delete: yes}", "not committed");
    assertThat(declined.exitCode()).isOne();
    assertThat(runCli(DELETE_CALL, "check --json").getFieldValues("rule")).containsExactly("trust");
    assertThat(runCli("y\n", "trust").exitCode()).isZero();
    assertThat(runCli(DELETE_CALL, "check --json").getFieldValues("decision"))
        .containsExactly("allow");
    environment.runGit("checkout", "constraints.yaml");
    assertThat(runCli(DELETE_CALL, "check --json").getFieldValues("decision"))
        .containsExactly("ask");
    runCli("", "trust --revoke");
    assertThat(runCli(DELETE_CALL, "check --json").getFieldValues("decision"))
        .containsExactly("deny");
  }

  @Test
  void aGrantIsListedShownAsOverriddenAndRevoked() throws Exception {
    environment.initRepository("", "a.txt", "a\n");
    runTask(formatAnswer(1, "workspace"), "run --json", createDeleteResponse());
    assertThat(runCli(DELETE_CALL, "check --json").getFieldValues("rule")).containsExactly("grant");
    assertThat(runCli("", "trust --grants").stdout())
        .contains("1  delete a.txt")
        .doesNotContain("overridden");
    environment.writeFile("constraints.yaml", "rules: [{ask: {write: a.txt}}]");
    environment.trustWorkspace();
    assertThat(runCli("", "trust --grants").stdout()).contains("overridden by rules.ask");
    assertThat(runCli("", "trust --revoke-grant 1").exitCode()).isZero();
    assertThat(environment.getWorkspaceService().getGrantStore().readGrants()).isEmpty();
  }

  @Test
  void decisionsRecordTheirRuleAndTheRuleFileContent() throws Exception {
    environment
        .initRepository("profile: careful\n")
        .runTask(ALLOW_ALL, callWriteFile("b.txt", "b"));
    environment.writeFile("constraints.yaml", "profile: balanced\n");
    environment.trustWorkspace();
    environment.runTask(ALLOW_ALL, callWriteFile("c.txt", "c"));
    CliResult export = runCli("", "audit export");
    List<JsonNode> decisions =
        export.parseJsonLines().stream()
            .filter(entry -> entry.path("kind").asString("").equals("decision"))
            .map(entry -> entry.path("details"))
            .toList();
    assertThat(decisions)
        .extracting(details -> details.path("rule").asString(""))
        .containsOnly("permissions.write");
    assertThat(decisions)
        .extracting(details -> details.path("commit").asString(""))
        .containsExactly(environment.runGit("rev-parse", "HEAD").strip(), "uncommitted");
    assertThat(export.parseJsonLines())
        .filteredOn(entry -> entry.path("summary").equals(decisions.getFirst().path("policy")))
        .singleElement()
        .satisfies(entry ->
            assertThat(entry.at("/details/workspace/constraints.yaml").asString(""))
                .isEqualTo("profile: careful\n"));
    assertThat(export.getFieldValues("kind"))
        .containsSubsequence(
            "trust",
            "task",
            "proposal",
            "decision",
            "card",
            "answer",
            "result",
            "card",
            "answer",
            "publish",
            "end");
    assertThat(runCli("", "audit verify").exitCode()).isZero();
  }

  @Test
  void replayListsOnlyChangedDecisions() throws Exception {
    environment
        .initRepository("", "a.txt", "a\n", "docs/b.md", "b\n")
        .runTask(
            _ -> TaskRunRecorder.WORKSPACE,
            callEditFile("docs/b.md", "b", "c"),
            callRunCommand("true --never"),
            callDeleteFile("a.txt"));
    assertThat(runCli("", "policy replay").stdout()).startsWith("0 of ");
    Path draft =
        environment.writeFile(
            "../draft.yaml",
            "scope: {deny: [docs]}\npermissions: {delete: yes}\nrules: [{ask: {command: true --never}}]");
    CliResult result = runCli("", "policy replay --json", draft.toString());
    assertThat(result.getFieldValues("was")).containsExactly("allow", "allow", "ask");
    assertThat(result.getFieldValues("now")).containsExactly("deny", "ask", "allow");
    assertThat(runCli("", "policy replay", draft.toString()).stdout())
        .contains("-> deny (scope.deny)", "write docs/b.md", "3 of ");
  }

  @Test
  void coverageListsDirectoriesWithoutAScopeEntry() throws Exception {
    environment.initRepository(
        "scope: {allow: ['src/main/**'], deny: ['*.tf']}",
        "src/main/A",
        "",
        "ops/a.tf",
        "",
        "docs/a.md",
        "",
        "target/a",
        "");
    assertThat(runCli("", "policy coverage").stdout()).isEqualTo("docs/\n");
  }

  @Test
  void dataDirectoryInsideTheWorkspaceIsRejected() {
    environment.variables.put(
        "COUNTERSIGN_HOME", environment.workspaceRoot.resolve("data").toString());
    CliResult result = runCli("", "trust --yes");
    assertThat(result.exitCode()).isEqualTo(2);
    assertThat(result.stderr()).contains("COUNTERSIGN_HOME");
  }
}
