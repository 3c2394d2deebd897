package dev.countersign.cli;

import static dev.countersign.testing.FakeModel.callEditFile;
import static dev.countersign.testing.FakeModel.callReadFile;
import static dev.countersign.testing.FakeModel.callRunCommand;
import static dev.countersign.testing.FakeModel.callWriteFile;
import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.app.session.AgentFactory;
import dev.countersign.app.session.AgentSession;
import dev.countersign.testing.FakeModel;
import dev.countersign.testing.TaskRunRecorder;
import dev.countersign.testing.TestEnvironment;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringReader;
import java.io.StringWriter;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AuditCommandTest {
  @AutoClose private final TestEnvironment world = new TestEnvironment();

  AuditCommandTest() throws IOException {}

  /** Both streams of a command that must end with this code. */
  private String cli(int exit, String... words) {
    var text = new StringWriter();
    var out = new PrintWriter(text, true);
    assertThat(
            MainCommand.executeCommand(
                new CliContext(
                    new BufferedReader(new StringReader("")),
                    out,
                    out,
                    world.variables,
                    false,
                    _ -> {}),
                words))
        .as(text.toString())
        .isEqualTo(exit);
    return text.toString();
  }

  @Test
  void aTaskIsFoundShownReportedAndExported() throws Exception {
    String root = world.workspaceRoot.toString();
    world
        .initRepository(
            """
            scope: {deny: [infra/**]}
            acceptance: {required_check: t}
            checks: {t: grep -q new a.txt}
            budget: {daily_eur_cap: 1, prices: {fake: {input: 10, output: 0}}}
            """,
            "a.txt",
            "old\n")
        .runTask(
            TaskRunRecorder.ALLOW_ALL,
            callReadFile("a.txt"),
            callEditFile("a.txt", "old", "new"),
            callWriteFile("infra/x", ""),
            callRunCommand("echo \u001B[2J; exit 3"));
    world.writeFile("constraints.yaml", "budget: {daily_eur_cap: 0.1}");

    assertThat(cli(0, "audit", "search", "--decision", "deny", "--by", "rule", "--path", "infra"))
        .hasLineCount(1)
        .contains("deny by scope.deny");
    assertThat(cli(0, "audit", "search", "--limit", "1", "exit 3")).contains("There are more");
    assertThat(cli(0, "audit", "search", "--to", "2020-01-01")).contains("Nothing matches.");
    String task = cli(0, "audit", "tasks", "--operation", "publish");
    assertThat(task).hasLineCount(1).contains("published", "Make the change.");
    assertThat(cli(0, "audit", "show", task.split(" ")[0], "--details"))
        .contains(
            "[refused by scope.deny]",
            "[Allowed once by a script]",
            "-old\n+new",
            "scope: {deny: [infra/**]}",
            "<U+001B>")
        .doesNotContain("\u001B", "cap: 0.1");
    String report = cli(0, "audit", "report", "-C", root);
    assertThat(report)
        .contains(
            "### Published, after the required check passed\n\n- `a.txt (modified)`",
            "`grep -q new a.txt`: `passed, exit code 0`",
            "exit 3`: `exit code 3`",
            "`write infra/x` by `scope.deny`")
        .doesNotContain(world.tempDirectory.toString());
    assertThat(cli(0, "audit", "export", "--format", "csv", "--by", "script"))
        .hasLineCount(2)
        .contains("\"answer\",\"allow\",\"script\",\"publish\",\"a.txt\"");
    assertThat(cli(0, "audit", "spend", "-C", root))
        .contains("0.05 EUR  " + "#".repeat(15) + " ".repeat(15) + "|", "now 0.10 EUR");
    assertThat(cli(0, "policy", "show", "-C", root))
        .contains("not trusted", "NEVER")
        .containsPattern("0.10 EUR, then stop +constraints.yaml:1");

    String head = report.replaceFirst("(?s).*--head (\\S+)`.*", "$1");
    assertThat(cli(0, "audit", "verify", "--head", head)).contains("Head: " + head);
    assertThat(cli(1, "audit", "verify", "--head", "9" + head)).contains("cut off");
  }

  @ParameterizedTest
  @CsvSource({
    "show nothing, no task nothing",
    "verify --head 12, must be N:HASH",
    "search --from yesterday, --from",
    "search --limit 0, --limit",
    "spend --days 0, --days",
    "export --format xls, --format"
  })
  void badUsageNamesItsCause(String words, String cause) {
    assertThat(cli(2, ("audit " + words).split(" "))).contains(cause).doesNotContain("\tat ");
  }

  @Test
  void anUndoBelongsToTheTaskThatPublishedAndHidesNoOpenQuestion() throws Exception {
    world
        .initRepository("")
        .runTask(TaskRunRecorder.ALLOW_ALL, callWriteFile("größe \"a\".txt", "new\n"));
    world.runTask(
        TaskRunRecorder.ALLOW_ALL, FakeModel.callTool("ask_developer", "question", "Which?"));
    cli(0, "undo", "-C", world.workspaceRoot.toString(), "--yes");

    List<String> tasks = cli(0, "audit", "tasks").lines().toList();
    assertThat(tasks)
        .satisfiesExactly(
            first -> assertThat(first).contains("undone"),
            second -> assertThat(second).contains("stopped"));
    assertThat(cli(0, "audit", "report", tasks.getFirst().split(" ")[0]))
        .contains("Outcome: `undone`\n", "later undone");
    try (AgentSession asking =
        world
            .getSessionService()
            .resumeUnfinishedSession(AgentFactory.of(new FakeModel()), /* hasReply= */ false)
            .orElseThrow()) {
      assertThat(asking.getTaskDescription()).isEqualTo("Make the change.");
    }
  }
}
