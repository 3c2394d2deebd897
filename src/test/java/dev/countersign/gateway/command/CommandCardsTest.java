package dev.countersign.gateway.command;

import static dev.countersign.testing.FakeModel.callRunCommand;
import static dev.countersign.testing.TaskRunRecorder.ALLOW_ALL;
import static dev.countersign.testing.TaskRunRecorder.DENY_ALL;
import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.action.Card;
import dev.countersign.action.CardAnswer;
import dev.countersign.action.FileChange;
import dev.countersign.action.TaskOutcome;
import dev.countersign.testing.TaskRunRecorder;
import dev.countersign.testing.TestEnvironment;
import java.io.IOException;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The deletion preview of a command's card, and the card that offers a retry with a secret. */
class CommandCardsTest {
  private static final String NEEDS_KEY =
      "echo run >> runs.txt; . ./.env; : ${SHOP_KEY:?is not set}; echo got $SHOP_KEY";

  @AutoClose private final TestEnvironment environment = new TestEnvironment();

  CommandCardsTest() throws IOException {}

  @Test
  void deletionCardPreviewsTheDeletedFiles() throws Exception {
    environment.initRepository("", "old/a.txt", "1\n2\n", "old/b.txt", "3\n");
    environment.writeFile("target/out", "built\n");
    TaskRunRecorder run =
        environment.runTask(
            card -> {
              assertThat(card.files().getFirst().before()).hasContent("1\n2\n");
              return CardAnswer.DENY;
            },
            callRunCommand("rm -r old target"));
    Card card = run.getActionCards().getFirst();
    assertThat(card.files()).extracting(FileChange::path).containsExactly("old/a.txt", "old/b.txt");
    assertThat(card.changes()).isEqualTo("+0 -3");
  }

  @Test
  void failureCausedByAHiddenSecretOffersARetry() throws Exception {
    environment.initRepository("", "go.sh", NEEDS_KEY).writeFile(".env", "SHOP_KEY=tiny\n");
    TaskRunRecorder run = environment.runTask(ALLOW_ALL, callRunCommand("sh go.sh"));
    assertThat(run.getActionCards())
        .singleElement()
        .satisfies(card -> assertThat(card.credentials()).containsExactly(".env"));
    assertThat(run.getToolResults().getFirst()).startsWith("got tiny\n[exit code 0]");
    assertThat(environment.readFile("runs.txt")).isEqualTo("run\n");
    assertThat(run.events.toString()).doesNotContain("tiny");
    String task =
        environment
            .getApp()
            .getHistoryStore()
            .findLatestTaskEntry(environment.workspaceRoot)
            .orElseThrow()
            .task();
    assertThat(environment.getApp().getHistoryStore().listTaskEntries(task).toString())
        .doesNotContain("tiny");
  }

  @Test
  void declinedRetryIsNotRepeatedAndTheTaskContinues() throws Exception {
    environment.initRepository("", "go.sh", NEEDS_KEY).writeFile(".env", "SHOP_KEY=tiny\n");
    TaskRunRecorder run =
        environment.runTask(DENY_ALL, callRunCommand("sh go.sh"), callRunCommand("sh ./go.sh"));
    assertThat(run.getActionCards()).hasSize(1);
    assertThat(run.getToolResults())
        .hasSize(2)
        .allMatch(result -> result.contains("chose not to show"));
    assertThat(run.getModelInput()).doesNotContain("tiny");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "'' | .env | echo error: process.env.PORT, see .env.example; exit 1",
        "'' | .env | echo loaded .env; echo 2 tests failed; exit 1",
        "'' | .env | echo error in .env",
        "'' | .env.production | echo cannot read .env.production; exit 1",
        "permissions: {secrets: never} | .env | echo cannot read .env; exit 1"
      })
  void noRetryIsOfferedForAnUnrelatedFailureOrADeniedSecret(
      String rules, String secret, String script) throws Exception {
    environment.initRepository(rules, "go.sh", script).writeFile(secret, "SHOP_KEY=tiny\n");
    TaskRunRecorder run = environment.runTask(ALLOW_ALL, callRunCommand("sh go.sh"));
    assertThat(run.cards).isEmpty();
    assertThat(run.getOutcome()).isEqualTo(TaskOutcome.UNCHANGED);
  }
}
