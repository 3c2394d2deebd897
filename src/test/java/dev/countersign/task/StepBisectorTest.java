package dev.countersign.task;

import static dev.countersign.testing.FakeModel.callEditFile;
import static dev.countersign.testing.FakeModel.callWriteFile;
import static dev.countersign.testing.TaskRunRecorder.ONCE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.action.Card;
import dev.countersign.action.CardAnswer;
import dev.countersign.action.TaskEvent;
import dev.countersign.action.TaskOutcome;
import dev.countersign.app.session.AgentFactory;
import dev.countersign.app.session.AgentSession;
import dev.countersign.testing.CliResult;
import dev.countersign.testing.FakeModel;
import dev.countersign.testing.TaskRunRecorder;
import dev.countersign.testing.TestEnvironment;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class StepBisectorTest {
  private static final String RULES =
      "acceptance: {required_check: tests}\nchecks: {tests: 'grep -q one a.txt'}";

  @AutoClose private final TestEnvironment environment = new TestEnvironment();
  private int publishCardCount;

  StepBisectorTest() throws IOException {}

  private CardAnswer requestBisectionThenPublish(Card card) {
    if (card.kind() != Card.Kind.PUBLISH) {
      return ONCE;
    }
    return publishCardCount++ == 0
        ? CardAnswer.ofBisectionRequest()
        : new CardAnswer(CardAnswer.Choice.ONCE, "Known failure.");
  }

  private TaskRunRecorder runTask(FakeModel.ResponseStep... steps) throws Exception {
    var model = new FakeModel(steps);
    var run = new TaskRunRecorder(model, this::requestBisectionThenPublish);
    run.interactive = true;
    try (AgentSession session =
        environment.getSessionService().startSession(AgentFactory.of(model), "Make the change.")) {
      return run.runTask(session, Optional.of("Make the change."));
    }
  }

  private static List<String> listNotices(TaskRunRecorder run) {
    return run.events.stream()
        .filter(TaskEvent.Notice.class::isInstance)
        .map(event -> ((TaskEvent.Notice) event).text())
        .toList();
  }

  @Test
  void reportsTheFailingStepAndLeavesTheStageUnchanged() throws Exception {
    environment.initRepository(RULES, "a.txt", "one\n");
    TaskRunRecorder run =
        runTask(
            callWriteFile("b.txt", "b"),
            callEditFile("a.txt", "one", "two"),
            callWriteFile("c.txt", "c"),
            callEditFile("a.txt", "two", "three"));
    assertThat(listNotices(run))
        .anyMatch(notice ->
            notice.matches(
                "The check first fails after step 2 .*changed a.txt. It passes after step 1."));
    assertThat(run.events)
        .anyMatch(event ->
            event instanceof TaskEvent.Result result
                && result.status() == TaskEvent.Status.FAILED
                && result.detail().equals("after step 2: failed"));
    assertThat(run.cards).extracting(Card::needsReason).containsExactly(true, true);
    assertThat(run.getOutcome()).isEqualTo(TaskOutcome.PUBLISHED);
    assertThat(environment.readFile("a.txt")).isEqualTo("three\n");
    assertThat(environment.readFile("c.txt")).isEqualTo("c");
    assertThat(CliResult.runCli(environment, "", "audit", "export").stdout())
        .contains("The check first fails after step 2");
  }

  @Test
  void reportsNoStepIfTheCheckNeverPassed() throws Exception {
    environment.initRepository(RULES, "a.txt", "zero\n");
    TaskRunRecorder run = runTask(callWriteFile("b.txt", "b"));
    assertThat(listNotices(run)).anyMatch(notice -> notice.contains("so no step was found"));
  }
}
