package dev.countersign.task;

import static dev.countersign.testing.FakeModel.callEditFile;
import static dev.countersign.testing.FakeModel.callRunCommand;
import static dev.countersign.testing.FakeModel.callWriteFile;
import static dev.countersign.testing.FakeModel.replyText;
import static dev.countersign.testing.TaskRunRecorder.DENY_ALL;
import static dev.countersign.testing.TaskRunRecorder.ONCE;
import static dev.countersign.testing.TaskRunRecorder.PUBLISH_ONLY;
import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.action.Card;
import dev.countersign.action.CardAnswer;
import dev.countersign.action.TaskMode;
import dev.countersign.action.TaskOptions;
import dev.countersign.action.TaskOutcome;
import dev.countersign.testing.TaskRunRecorder;
import dev.countersign.testing.TestEnvironment;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class DeferredCardTest {
  @AutoClose private final TestEnvironment environment = new TestEnvironment();

  DeferredCardTest() throws IOException {}

  private static final TaskOptions DEFER = new TaskOptions(TaskMode.EDIT, true);

  @Test
  void cardsFollowTheLastStepAndDenialRemovesOnlyThatChange() throws Exception {
    environment.initRepository("", "a.txt", "one\n", "pom.xml", "1\n");
    var finished = new AtomicBoolean();
    TaskRunRecorder run =
        environment.runTask(
            DEFER,
            card -> {
              assertThat(finished).isTrue();
              return card.paths().equals(List.of("a.txt")) ? CardAnswer.DENY : ONCE;
            },
            callRunCommand("rm a.txt"),
            callEditFile("pom.xml", "1", "2"),
            () -> {
              finished.set(true);
              return replyText("Done.").createReply();
            });
    assertThat(run.getActionCards())
        .hasSize(2)
        .allMatch(card -> card.deferred() && card.files().size() == 1);
    assertThat(environment.runGit("status", "--short")).isEqualTo(" M pom.xml\n");
  }

  @Test
  void blockingCardIsNotDeferredAndResumeShowsTheDeferredOne() throws Exception {
    environment.initRepository("", "pom.xml", "1\n");
    TaskRunRecorder run =
        environment.runTask(
            DEFER,
            DENY_ALL,
            callEditFile("pom.xml", "1", "2"),
            callWriteFile("b.txt", "x"),
            callWriteFile(".env", "A=1"));
    assertThat(run.cards)
        .singleElement()
        .matches(card -> !card.deferred() && card.paths().equals(List.of(".env")));
    TaskRunRecorder resumed = environment.resumeReview(PUBLISH_ONLY);
    assertThat(resumed.getActionCards()).singleElement().matches(Card::deferred);
    assertThat(resumed.getPublishCard().paths()).containsExactly("b.txt");
  }

  @Test
  void deniedChangeIsNotPublishedInsideACommit() throws Exception {
    environment.initRepository("", "pom.xml", "1\n");
    TaskRunRecorder run =
        environment.runTask(
            DEFER,
            card -> card.deferred() ? CardAnswer.DENY : ONCE,
            callEditFile("pom.xml", "1", "2"),
            callRunCommand("git commit -qam bump"));
    assertThat(run.cards).anyMatch(Card::deferred);
    assertThat(environment.runGit("show", "HEAD:pom.xml")).isEqualTo("1\n");
    assertThat(run.getOutcome()).isEqualTo(TaskOutcome.FAILED);
  }

  @Test
  void deniedRenameTargetRestoresItsSource() throws Exception {
    environment.initRepository("scope: {allow: ['src/**']}", "src/a.txt", "one\n");
    TaskRunRecorder run =
        environment.runTask(DEFER, PUBLISH_ONLY, callRunCommand("mv src/a.txt a.txt"));
    assertThat(run.getActionCards()).hasSize(1);
    assertThat(run.getOutcome()).isEqualTo(TaskOutcome.UNCHANGED);
  }
}
