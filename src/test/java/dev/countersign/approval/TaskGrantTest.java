package dev.countersign.approval;

import static dev.countersign.testing.FakeModel.callDeleteFile;
import static dev.countersign.testing.FakeModel.callWriteFile;
import static dev.countersign.testing.TaskRunRecorder.DENY_ALL;
import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.action.Card;
import dev.countersign.action.CardAnswer;
import dev.countersign.testing.TaskRunRecorder;
import dev.countersign.testing.TestEnvironment;
import java.io.IOException;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class TaskGrantTest {
  @AutoClose private final TestEnvironment environment = new TestEnvironment();

  TaskGrantTest() throws IOException {}

  @Test
  void coversOnlyTheSameReasonInTheSameTask() throws Exception {
    environment.initRepository(
        "scope: {allow: ['src/**'], deny: ['notes/private/**']}", "old.txt", "one\n");
    var taskAnswer = new CardAnswer(CardAnswer.Choice.TASK, "");
    TaskRunRecorder run =
        environment.runTask(
            _ -> taskAnswer,
            callWriteFile("notes/a.txt", "x"),
            callWriteFile("docs/b.txt", "x"),
            callWriteFile("notes/private/c.txt", "x"),
            callWriteFile("pom.xml", "x"),
            callDeleteFile("old.txt"),
            callWriteFile(".env", "A=1"),
            callWriteFile(".env.local", "A=1"));
    assertThat(run.getActionCards())
        .flatExtracting(Card::paths)
        .containsExactly("notes/a.txt", "pom.xml", "old.txt", ".env", ".env.local");
    assertThat(environment.readFile("notes/private/c.txt")).isNull();
    assertThat(environment.runTask(DENY_ALL, callWriteFile("notes/d.txt", "x")).getActionCards())
        .hasSize(1);
  }

  @Test
  void doesNotCoverAnAskRule() throws Exception {
    environment.initRepository("rules: [{ask: {write: '*.txt'}}]");
    TaskRunRecorder run =
        environment.runTask(
            _ -> new CardAnswer(CardAnswer.Choice.TASK, ""),
            callWriteFile("a.txt", "x"),
            callWriteFile("b.txt", "x"));
    assertThat(run.getActionCards()).hasSize(2);
  }
}
