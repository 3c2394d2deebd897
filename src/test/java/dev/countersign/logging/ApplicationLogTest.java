package dev.countersign.logging;

import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.action.Approver;
import dev.countersign.action.Card;
import dev.countersign.action.CardAnswer;
import dev.countersign.action.TaskEvent;
import dev.countersign.app.error.ErrorMessages;
import dev.countersign.app.error.UsageException;
import dev.countersign.app.hook.HookRequestRouter;
import dev.countersign.app.session.AgentFactory;
import dev.countersign.app.session.AgentSession;
import dev.countersign.secrets.SecretRedactor;
import dev.countersign.task.CancellationToken;
import dev.countersign.testing.CliResult;
import dev.countersign.testing.FakeModel;
import dev.countersign.testing.TestEnvironment;
import dev.countersign.workspace.file.FileTrees;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

class ApplicationLogTest {
  private static final Logger LOGGER = LoggerFactory.getLogger(ApplicationLogTest.class);

  @AutoClose private final TestEnvironment environment = new TestEnvironment();
  private final Path logFile = environment.dataDirectory.resolve("logs/countersign.log");

  ApplicationLogTest() throws IOException {
    ApplicationLog.setEnvironment(environment.variables);
  }

  @AfterEach
  void disableLog() {
    ApplicationLog.setEnvironment(null);
  }

  @Test
  void taskFailureIsLoggedWithoutSecretsAndNamesTheLog() throws Exception {
    environment.variables.put("SHOP_TOKEN", "variable-canary-4711");
    environment
        .initRepository("", "a.txt", "a\n")
        .writeFile(".env", "DB_PASSWORD=file-canary-0815\n");
    String token = "ghp_" + "a1".repeat(18);

    var failingApprover =
        new Approver() {
          @Override
          public CardAnswer requestAnswer(Card card) {
            throw new IllegalStateException(
                "failed with variable-canary-4711 " + token, new IOException("file-canary-0815"));
          }

          @Override
          public boolean isPerson() {
            return true;
          }
        };
    TaskEvent.End end;
    try (AgentSession session =
        environment
            .getSessionService()
            .startSession(
                AgentFactory.of(new FakeModel(FakeModel.callDeleteFile("a.txt"))), "Go.")) {
      end = session.runTask(Optional.of("Go."), failingApprover, _ -> {}, new CancellationToken());
    }

    assertThat(end.reason())
        .contains("IllegalStateException", logFile.toString())
        .doesNotContain("canary");
    assertThat(logFile)
        .content()
        .containsOnlyOnce("IllegalStateException")
        .contains(
            "at dev.countersign.task.", "Caused by: java.io.IOException: " + SecretRedactor.MARKER)
        .doesNotContain("canary", token);
    assertThat(FileTrees.getMode(logFile)).isEqualTo(0600);
    assertThat(FileTrees.getMode(logFile.getParent())).isEqualTo(0700);
  }

  @Test
  void commandFailureNamesTheLog() throws Exception {
    Files.writeString(Files.createDirectories(environment.dataDirectory).resolve("stages"), "");

    CliResult result = CliResult.runCli(environment, "", "undo");

    assertThat(result.stderr()).contains(logFile.toString());
    assertThat(logFile).content().contains("at dev.countersign.cli.UndoCommand");
  }

  @Test
  void hookFailureNamesTheLog() throws Exception {
    var failure = new IllegalStateException("unexpected");

    assertThat(HookRequestRouter.createErrorResponse(failure).toString())
        .contains(logFile.toString());
  }

  @Test
  void exceptionIsLoggedOnceEvenOnAnInterruptedThread() {
    var failure = new IllegalStateException("unexpected");
    Thread.currentThread().interrupt();
    String message = ErrorMessages.describeFailure(failure);

    assertThat(Thread.interrupted()).isTrue();
    assertThat(ErrorMessages.describeFailure(failure)).isEqualTo(message);
    assertThat(logFile).content().containsOnlyOnce("IllegalStateException");
  }

  @Test
  void usageErrorsAndDebugRecordsCreateNoLogByDefault() {
    assertThat(ErrorMessages.describeFailure(new UsageException("bad option")))
        .isEqualTo("bad option");
    LOGGER.debug("detail");

    assertThat(logFile).doesNotExist();
  }

  @Test
  void debugLevelExcludesLibrariesAndRedactsArguments() {
    environment.variables.putAll(
        Map.of(ApplicationLog.LEVEL_VARIABLE, "debug", "API_KEY", "argument-canary-42"));
    LOGGER.debug("key={}\nsecond line", "argument-canary-42");
    LoggerFactory.getLogger("org.example.Library").debug("library detail");

    assertThat(logFile)
        .content()
        .contains("key=" + SecretRedactor.MARKER)
        .endsWith("]\n  second line\n")
        .doesNotContain("library detail");
  }

  @Test
  void unwritableLogIsNotNamed() throws IOException {
    Files.writeString(Files.createDirectories(environment.dataDirectory).resolve("logs"), "");

    assertThat(ApplicationLog.reportFailure(new IOException("disk full")))
        .isEqualTo("Countersign failed: java.io.IOException: disk full");
  }

  @Test
  void rotationRetainsOnePreviousFile() throws IOException {
    for (int index = 0; index < 5; index++) {
      new RotatingLogFile(logFile, 4).appendRecord(index + "\n");
    }

    assertThat(logFile).hasContent("4\n");
    assertThat(logFile.resolveSibling("countersign.log.1")).hasContent("2\n3\n");
  }
}
