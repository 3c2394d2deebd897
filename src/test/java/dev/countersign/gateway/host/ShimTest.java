package dev.countersign.gateway.host;

import static dev.countersign.testing.FakeModel.callEditFile;
import static dev.countersign.testing.FakeModel.callRunCommand;
import static dev.countersign.testing.TaskRunRecorder.ALLOW_ALL;
import static dev.countersign.testing.TaskRunRecorder.ONCE;
import static dev.countersign.testing.TaskRunRecorder.WORKSPACE;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toList;
import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.action.Card;
import dev.countersign.action.CardAnswer;
import dev.countersign.action.TaskMode;
import dev.countersign.action.TaskOptions;
import dev.countersign.action.TaskOutcome;
import dev.countersign.agent.acp.ScriptedAgent;
import dev.countersign.store.history.HistoryEntry;
import dev.countersign.testing.TaskRunRecorder;
import dev.countersign.testing.TestEnvironment;
import dev.countersign.workspace.file.FileTrees;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Runs a mock gh, which works only where the sign-in is readable, through its shim. */
class ShimTest {
  private static final String TOKEN = "Gh7madeUpToken42";

  @AutoClose private final TestEnvironment fixture = new TestEnvironment();

  ShimTest() throws IOException {}

  @BeforeEach
  void installMockProgram() throws Exception {
    fixture.writeFile("../home/.config/gh/hosts.yml", "oauth_token: " + TOKEN + "\n");
    String script =
        """
        #!/bin/sh
        token=$(cat "$HOME/.config/gh/hosts.yml") || exit 4
        echo "$1 $2 $3" >> "$HOME/calls"
        case "$1 $2" in
          "pr comment") cat "$5" ;;
          "pr checks") echo "$token"; echo failing >&2; exit 8 ;;
          "pr create") cat a ;;
          "pr checkout") git switch -qc review && echo theirs > a && git commit -qam theirs ;;
          "api --input") cat ;;
          *) echo "reply to $*" ;;
        esac
        """;
    FileTrees.setMode(fixture.writeFile("../tools/bin/gh", script), 0755);
    fixture.variables.merge(
        "PATH", fixture.tempDirectory + "/tools/bin:", (path, tools) -> tools + path);
    fixture.initRepository(
        "", "a", "a\n", "sub/b", "b\n", "job.sh", "gh pr view 1 && gh pr close 1\n");
  }

  @Test
  void oneGrantCoversReadsInPipelinesSubstitutionsAndLoops() throws Exception {
    TaskRunRecorder run =
        fixture.runTask(
            _ -> WORKSPACE,
            callRunCommand("gh pr view 12 --json title | tr a-z A-Z"),
            callRunCommand("cd sub; text=$(gh pr list --limit 1) && echo \"got $text\""),
            callRunCommand("seq 2 | while read n; do gh api repos/o/r/pulls/$n; done"));
    assertThat(run.getToolResults())
        .containsExactly(
            "REPLY TO PR VIEW 12 --JSON TITLE\n[exit code 0]",
            "got reply to pr list --limit 1\n[exit code 0]",
            "reply to api repos/o/r/pulls/1\nreply to api repos/o/r/pulls/2\n[exit code 0]");
    assertThat(run.cards).hasSize(1);
  }

  @Test
  void aScriptsCallsAreDecidedOnTheirRealArguments() throws Exception {
    TaskRunRecorder run =
        fixture.runTask(
            card -> card.command().contains("close") ? CardAnswer.DENY : WORKSPACE,
            callRunCommand("sh job.sh"));
    assertThat(run.cards)
        .extracting(Card::command)
        .containsExactly("gh pr view 1", "gh pr close 1");
    assertThat(fixture.readFile("../home/calls")).isEqualTo("pr view 1\n");
    assertThat(run.getOutcome()).isEqualTo(TaskOutcome.DENIED);
  }

  @Test
  void aComputedArgumentCannotTurnAReadIntoAWrite() throws Exception {
    TaskRunRecorder run =
        fixture.runTask(
            card -> card.grants().toString().contains("read-only") ? WORKSPACE : CardAnswer.DENY,
            callRunCommand("gh api repos/o/r $(echo -X DELETE)"));
    assertThat(run.cards.getLast().command()).isEqualTo("gh api repos/o/r -X DELETE");
    assertThat(fixture.readFile("../home/calls")).isNull();
  }

  @Test
  void aWriteRaisesOneCardAndReadsItsInputInTheSandbox() throws Exception {
    TaskRunRecorder run =
        fixture.runTask(
            ALLOW_ALL,
            callRunCommand("echo body > /tmp/body; gh pr comment $(echo 7) --body-file /tmp/body"),
            callRunCommand("echo request | gh api --input - repos/o/r"));
    assertThat(run.getToolResults())
        .containsExactly("body\n[exit code 0]", "request\n[exit code 0]");
    assertThat(run.cards).hasSize(2);
  }

  @Test
  void aCallIsRefusedIfTheHostWouldGetOtherInputs() throws Exception {
    TaskRunRecorder run =
        fixture.runTask(
            ALLOW_ALL,
            callRunCommand("GH_ENTERPRISE_URL=x gh pr close 1"),
            callRunCommand("gh pr checks 1 | gh api --input - repos/o/r"),
            callRunCommand("mkdir target; echo built > target/app.zip"),
            callRunCommand("gh release upload v1 target/app.zip"));
    assertThat(run.getToolResults().get(0)).contains("GH_ENTERPRISE_URL is not passed");
    assertThat(run.getToolResults().get(1)).contains("placeholder");
    assertThat(run.getToolResults().get(3)).contains("target/app.zip is ignored output");
    assertThat(fixture.readFile("../home/calls")).isEqualTo("pr checks 1\n");
  }

  @Test
  void inputFromAHiddenFileIsRefused() throws Exception {
    fixture.writeFile(".env", "A=canary\n");
    fixture.writeFile(
        "job.sh", "gh pr comment 1 --body-file .env; gh pr comment 1 --body \"$(cat .env)\"");
    TaskRunRecorder run = fixture.runTask(ALLOW_ALL, callRunCommand("bash job.sh"));
    assertThat(run.getModelInput()).contains("hidden from commands").doesNotContain("canary");
    assertThat(fixture.readFile("../home/calls")).isNull();
  }

  @ParameterizedTest
  @CsvSource({
    "'', false",
    "dist, true",
    "**/dist/, true",
    "dist/*, true",
    "sub/dist, false",
    "'*\n!dist', false"
  })
  void dockerBuildDoesNotCopyBuildOutputOfTheSandbox(String exclusions, boolean runs)
      throws Exception {
    FileTrees.setMode(fixture.writeFile("../tools/bin/docker", "#!/bin/sh\necho built\n"), 0755);
    fixture.writeFile(".git/info/exclude", "dist/\n");
    fixture.writeFile(".dockerignore", exclusions);
    fixture.writeFile("sub/app.dockerfile", "FROM scratch\nCOPY . .\n");
    TaskRunRecorder run =
        fixture.runTask(
            ALLOW_ALL,
            callRunCommand("mkdir dist __pycache__; touch dist/a __pycache__/a"),
            callRunCommand("docker build -f sub/app.dockerfile ."));
    assertThat(run.getToolResults().getLast())
        .contains(runs ? "built" : "The Dockerfile copies dist/");
  }

  @Test
  void aPasswordArgumentIsMaskedInEveryHistoryEntry() throws Exception {
    fixture.runTask(ALLOW_ALL, callRunCommand("sh job.sh --password Vq8madeUp31"));
    assertThat(
            fixture.getApp().getHistoryStore().streamEntries(Optional.empty()).toList().toString())
        .contains("job.sh")
        .doesNotContain("Vq8madeUp31");
  }

  @Test
  void aCommandAndItsHostCallEachHaveTheirOwnResult() throws Exception {
    fixture.runTask(ALLOW_ALL, callRunCommand("gh pr view 1; exit 3"));
    Map<String, List<String>> resultsByAction =
        fixture
            .getApp()
            .getHistoryStore()
            .streamEntries(Optional.empty())
            .filter(entry -> entry.kind().equals("result"))
            .collect(
                groupingBy(
                    entry -> entry.parseDetailsOrText().path("action").asString(""),
                    mapping(HistoryEntry::summary, toList())));
    assertThat(resultsByAction).hasSize(2).doesNotContainKey("");
  }

  @Test
  void aComputedPasswordOfAHostCallIsMaskedInEveryHistoryEntry() throws Exception {
    fixture.writeFile("login.sh", "a=Vq8made; gh pr close 1 --password ${a}Up31 >/dev/null\n");
    fixture.runTask(ALLOW_ALL, callRunCommand("sh login.sh"));
    assertThat(fixture.readFile("../home/calls")).isEqualTo("pr close 1\n");
    assertThat(
            fixture.getApp().getHistoryStore().streamEntries(Optional.empty()).toList().toString())
        .contains("--password")
        .doesNotContain("Vq8madeUp31");
  }

  @Test
  void theCredentialNeverEntersTheSandbox() throws Exception {
    TaskRunRecorder run =
        fixture.runTask(
            ALLOW_ALL,
            callRunCommand("gh pr checks 1 2>/dev/null | rev; echo ${PIPESTATUS[0]}"),
            callRunCommand("echo 'gh auth token' > /tmp/job; sh /tmp/job"));
    assertThat(run.getToolResults().getFirst())
        .contains(":nekot_htuao\n8\n")
        .doesNotContain(new StringBuilder(TOKEN).reverse());
    assertThat(run.getToolResults().getLast()).contains("Refused by credential");
    assertThat(fixture.readFile("../home/calls")).isEqualTo("pr checks 1\n");
  }

  @Test
  void aChainIsSplitForTheReviewAndKeepsTheShellState() throws Exception {
    TaskRunRecorder run =
        fixture.runTask(
            ALLOW_ALL,
            callRunCommand(
                "set -e; name=new; show() { echo \"$name $1\"; }; echo $name > a && gh pr create --fill && cd sub; gh pr create --fill 2>/dev/null || show \"${PWD##*/}\""));
    assertThat(run.getToolResults()).containsExactly("new\nnew sub\n[exit code 0]");
    assertThat(run.cards)
        .extracting(Card::kind)
        .containsExactly(Card.Kind.ACTION, Card.Kind.PUBLISH);
  }

  @Test
  void anExternalAgentUsesTheShimsWithinItsTurn() throws Exception {
    var agent = new ScriptedAgent(fixture, "scripted");
    fixture.restartApp();
    TaskRunRecorder run =
        agent.runTask(
            TaskOptions.DEFAULT,
            ALLOW_ALL,
            "run 'gh pr view 1 | cat'; run 'gh pr close 2 | cat'; say Done.");
    assertThat(fixture.readFile("../home/calls")).isEqualTo("pr view 1\npr close 2\n");
    assertThat(run.cards)
        .extracting(Card::command)
        .containsExactly("gh pr view 1 | cat", "gh pr close 2 | cat");
  }

  @Test
  void askModeAllowsOnlyReadOnlyForms() throws Exception {
    var agent = new ScriptedAgent(fixture, "scripted");
    fixture.restartApp();
    agent.runTask(
        new TaskOptions(TaskMode.ASK, false),
        ALLOW_ALL,
        "run 'gh pr view 1'; gh pr close 2; say Done.");
    assertThat(fixture.readFile("../home/calls")).isEqualTo("pr view 1\n");
  }

  @Test
  void theTaskContinuesOnABranchThatAHostCommandCheckedOut() throws Exception {
    TaskRunRecorder run =
        fixture.runTask(
            ALLOW_ALL,
            callRunCommand("gh pr checkout 3 && cat a"),
            callEditFile("sub/b", "b", "B"),
            callRunCommand("git branch --show-current"));
    assertThat(run.getToolResults().getFirst()).isEqualTo("theirs\n[exit code 0]");
    assertThat(run.getToolResults().getLast()).isEqualTo("review\n[exit code 0]");
    assertThat(run.getOutcome()).isEqualTo(TaskOutcome.PUBLISHED);
  }

  @Test
  void aSkippedHostCommandCausesNoReview() throws Exception {
    TaskRunRecorder run =
        fixture.runTask(
            card -> card.kind() == Card.Kind.PUBLISH ? CardAnswer.DENY : ONCE,
            callEditFile("a", "a", "A"),
            callRunCommand("false && gh pr create --fill; echo status $?"));
    assertThat(run.getToolResults().getLast()).isEqualTo("status 1\n[exit code 0]");
  }

  @Test
  void aProgramNeverRunsOnStaleFiles() throws Exception {
    TaskRunRecorder run =
        fixture.runTask(ALLOW_ALL, callRunCommand("(echo new > a; gh pr create --fill)"));
    assertThat(run.getToolResults().getFirst())
        .contains("gh did not run")
        .endsWith("[exit code 1]");
    assertThat(fixture.readFile("../home/calls")).isNull();
  }
}
