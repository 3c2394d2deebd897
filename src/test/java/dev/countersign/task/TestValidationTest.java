package dev.countersign.task;

import static dev.countersign.testing.FakeModel.callEditFile;
import static dev.countersign.testing.FakeModel.callWriteFile;
import static dev.countersign.testing.TaskRunRecorder.ALLOW_ALL;
import static dev.countersign.testing.TaskRunRecorder.ONCE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.action.Card;
import dev.countersign.action.CardAnswer;
import dev.countersign.action.TaskOutcome;
import dev.countersign.testing.TaskRunRecorder;
import dev.countersign.testing.TestEnvironment;
import java.io.IOException;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class TestValidationTest {
  @AutoClose private final TestEnvironment environment = new TestEnvironment();

  TestValidationTest() throws IOException {}

  private void initRepository(String setting) throws Exception {
    environment.initRepository(
        "acceptance: {required_check: tests, test_validation: "
            + setting
            + "}\nchecks: {tests: 'for t in tests/*.sh; do sh $t || exit 1; done'}",
        "a.txt",
        "one\n",
        "tests/old.sh",
        "grep -q one a.txt\n");
  }

  @Test
  void beforeReviewAnswersBothQuestionsAndBlocksNothing() throws Exception {
    initRepository("before_review");
    TaskRunRecorder run =
        environment.runTask(
            ALLOW_ALL,
            callEditFile("a.txt", "one", "two"),
            callEditFile("tests/old.sh", "one", "two"));
    assertThat(run.getPublishCard())
        .extracting(Card::testsWithoutChange, Card::originalTestsWithChange)
        .containsExactly("failed", "failed");
    assertThat(run.getPublishCard().explanation())
        .contains("The new tests fail without the change.");
    assertThat(run.getOutcome()).isEqualTo(TaskOutcome.PUBLISHED);
  }

  @Test
  void onRequestRunsOnlyWhenRequested() throws Exception {
    initRepository("on_request");
    TaskRunRecorder run =
        environment.runTask(
            card ->
                card.testsWithoutChange().equals("not run")
                    ? CardAnswer.ofTestValidationRequest()
                    : ONCE,
            callWriteFile("b.txt", "x"),
            callWriteFile("tests/new.sh", "true\n"));
    assertThat(run.cards).extracting(Card::testsWithoutChange).containsExactly("not run", "passed");
    assertThat(run.cards.getLast().originalTestsWithChange()).isEqualTo("passed");
  }
}
