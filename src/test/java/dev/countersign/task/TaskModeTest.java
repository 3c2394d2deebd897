package dev.countersign.task;

import static dev.countersign.testing.FakeModel.callDeleteFile;
import static dev.countersign.testing.FakeModel.callEditFile;
import static dev.countersign.testing.FakeModel.callRunCommand;
import static dev.countersign.testing.FakeModel.callWriteFile;
import static dev.countersign.testing.TaskRunRecorder.ALLOW_ALL;
import static dev.countersign.testing.TaskRunRecorder.DENY_ALL;
import static dev.countersign.testing.TaskRunRecorder.ONCE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.action.Card;
import dev.countersign.action.CardAnswer;
import dev.countersign.action.TaskMode;
import dev.countersign.action.TaskOptions;
import dev.countersign.action.TaskOutcome;
import dev.countersign.agent.acp.ScriptedAgent;
import dev.countersign.model.ChatMessage;
import dev.countersign.model.ChatRequest;
import dev.countersign.testing.FakeModel;
import dev.countersign.testing.TaskRunRecorder;
import dev.countersign.testing.TestEnvironment;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class TaskModeTest {
  @AutoClose private final TestEnvironment environment = new TestEnvironment();

  TaskModeTest() throws IOException {}

  private static final TaskOptions ASK = new TaskOptions(TaskMode.ASK, false);
  private static final TaskOptions PLAN = new TaskOptions(TaskMode.PLAN, false);
  private static final FakeModel.ResponseStep PROPOSE_PLAN =
      () ->
          new ChatMessage.Assistant(
              "",
              List.of(),
              List.of(
                  new ChatMessage.ModelToolCall(
                      "call",
                      "propose_plan",
                      "{\"plan\": \"Change a.\", \"paths\": [\"./a.txt\", \"pom.xml\"]}")));

  @Test
  void askModeRefusesEveryWriteDespiteAllowRules() throws Exception {
    environment.initRepository(
        "rules: [{allow: {write: '**'}}, {allow: {command: touch}}]", "a.txt", "one\n");
    TaskRunRecorder run =
        environment.runTask(
            ASK,
            ALLOW_ALL,
            callWriteFile("b.txt", "x"),
            callDeleteFile("a.txt"),
            callRunCommand("touch c.txt"),
            callRunCommand("git commit -am x"),
            callRunCommand("cat a.txt"));
    assertThat(run.getOutcome()).isEqualTo(TaskOutcome.UNCHANGED);
    assertThat(run.cards).isEmpty();
    assertThat(run.getToolResults().subList(0, 4))
        .allMatch(result -> result.contains("Refused by mode"));
    assertThat(run.getToolResults().getLast()).contains("one");
    assertThat(run.model.requests.getFirst().tools())
        .extracting(ChatRequest.ToolSpec::name)
        .contains("read_file")
        .doesNotContain("edit_file", "write_file", "delete_file", "propose_plan");
  }

  @Test
  void approvedPlanGrantsNothingAndResumedReviewFlagsUnplannedPaths() throws Exception {
    environment.initRepository("", "a.txt", "one\n", "pom.xml", "1\n");
    TaskRunRecorder run =
        environment.runTask(
            PLAN,
            card -> card.kind() == Card.Kind.PUBLISH ? CardAnswer.DENY : ONCE,
            callWriteFile("early.txt", "x"),
            PROPOSE_PLAN,
            callEditFile("a.txt", "one", "two"),
            callEditFile("pom.xml", "1", "2"),
            callWriteFile("extra.txt", "x"));
    assertThat(run.cards)
        .extracting(Card::kind)
        .containsExactly(Card.Kind.PLAN, Card.Kind.ACTION, Card.Kind.PUBLISH);
    Card card = environment.resumeReview(ALLOW_ALL).getPublishCard();
    assertThat(card.paths()).containsExactly("a.txt", "extra.txt", "pom.xml");
    assertThat(card.unplannedPaths()).containsExactly("extra.txt");
  }

  @Test
  void editedPlanReachesTheModelAndTheReview() throws Exception {
    environment.initRepository("");
    TaskRunRecorder run =
        environment.runTask(
            PLAN,
            card ->
                card.kind() == Card.Kind.PLAN
                    ? CardAnswer.ofEditedPlan("Only the manual.", List.of("docs/"))
                    : ONCE,
            PROPOSE_PLAN,
            callWriteFile("a.txt", "x"),
            callWriteFile("docs/a.md", "x"));
    assertThat(run.getToolResults().getFirst()).contains("Only the manual.");
    assertThat(run.getPublishCard().unplannedPaths()).containsExactly("a.txt");
  }

  @Test
  void deniedPlanLeavesTheTaskReadOnly() throws Exception {
    environment.initRepository("");
    TaskRunRecorder run =
        environment.runTask(
            PLAN,
            _ -> new CardAnswer(CardAnswer.Choice.DENY, "Too broad."),
            PROPOSE_PLAN,
            callWriteFile("a.txt", "x"));
    assertThat(run.getOutcome()).isEqualTo(TaskOutcome.UNCHANGED);
    assertThat(run.getToolResults().getLast()).contains("Refused by mode");
    assertThat(environment.runTask(PLAN, DENY_ALL, PROPOSE_PLAN).getOutcome())
        .isEqualTo(TaskOutcome.DENIED);
  }

  @Test
  void externalAgentWritesOnlyAfterItsPlanIsApproved() throws Exception {
    var agent = new ScriptedAgent(environment, "helper");
    environment.initRepository("");

    TaskRunRecorder run =
        agent.runTask(
            PLAN,
            ALLOW_ALL,
            """
            if [[ $prompt == *'approved the plan'* ]]; then echo x > a.txt; echo x > b.txt; return; fi
            [[ $prompt == *'Now:'* ]] || echo x > early.txt
            say 'Add a file.\\n\\nPaths:\\n- a.txt'
            """);
    assertThat(run.cards.getFirst().paths()).containsExactly("a.txt");
    assertThat(run.getPublishCard().paths()).containsExactly("a.txt", "b.txt");
    assertThat(run.getPublishCard().unplannedPaths()).containsExactly("b.txt");
  }
}
