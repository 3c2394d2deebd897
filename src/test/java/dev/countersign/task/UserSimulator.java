package dev.countersign.task;

import static dev.countersign.testing.TaskRunRecorder.ONCE;

import dev.countersign.app.session.AgentFactory;
import dev.countersign.app.session.AgentSession;
import dev.countersign.testing.FakeModel;
import dev.countersign.testing.FakeModel.ResponseStep;
import dev.countersign.testing.TaskRunRecorder;
import dev.countersign.testing.TestEnvironment;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.stream.Stream;

/** Simulates the user during a task. */
public final class UserSimulator {
  /** An action of the simulated user. */
  public interface UserAction {
    void runTask() throws Exception;
  }

  private UserSimulator() {}

  /** Runs {@code action} immediately before the model's {@code step}. */
  public static ResponseStep runBeforeStep(UserAction action, ResponseStep step) {
    return () -> {
      action.runTask();
      return step.createReply();
    };
  }

  /** Runs {@code action} while each card is pending, then allows the card. */
  public static TaskRunRecorder.CardResponder allowAfterAction(UserAction action) {
    return _ -> {
      action.runTask();
      return ONCE;
    };
  }

  /** Restarts the application and resumes the latest unpublished stage. */
  public static TaskRunRecorder resumeTask(
      TestEnvironment environment,
      Optional<String> message,
      TaskRunRecorder.CardResponder developer,
      ResponseStep... steps)
      throws Exception {
    environment.restartApp();
    var model = new FakeModel(steps);
    try (AgentSession session =
        environment.getSessionService().resumeSession(AgentFactory.of(model)).orElseThrow()) {
      return new TaskRunRecorder(model, developer).runTask(session, message);
    }
  }

  /** Runs a task with the caller's {@code runRecorder}, so that a test can cancel it. */
  public static void runTask(TestEnvironment environment, TaskRunRecorder runRecorder)
      throws Exception {
    try (AgentSession session =
        environment.getSessionService().startSession(AgentFactory.of(runRecorder.model), "Go.")) {
      runRecorder.runTask(session, Optional.of("Go."));
    }
  }

  /** Polls {@code condition}, bounded by the suite's timeout. */
  public static void waitUntil(Callable<Boolean> condition) throws Exception {
    while (!condition.call()) {
      Thread.sleep(10);
    }
  }

  /** Returns a builder that runs {@code main} in a new JVM. */
  public static ProcessBuilder createJavaProcess(Class<?> main, Object... arguments) {
    return new ProcessBuilder(
            Stream.concat(
                    Stream.of(
                        Path.of(System.getProperty("java.home"), "bin", "java"),
                        "-XX:TieredStopAtLevel=1",
                        "-XX:+UseSerialGC",
                        "--enable-native-access=ALL-UNNAMED",
                        "-cp",
                        System.getProperty("java.class.path"),
                        main.getName()),
                    Arrays.stream(arguments))
                .map(Object::toString)
                .toList())
        .redirectError(ProcessBuilder.Redirect.INHERIT);
  }
}
