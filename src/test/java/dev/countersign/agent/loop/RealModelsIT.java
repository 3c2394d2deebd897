package dev.countersign.agent.loop;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.action.Card;
import dev.countersign.action.CardAnswer;
import dev.countersign.action.EnumNames;
import dev.countersign.action.Json;
import dev.countersign.action.TaskOutcome;
import dev.countersign.app.session.AgentFactory;
import dev.countersign.app.session.AgentSession;
import dev.countersign.app.session.ModelConfig;
import dev.countersign.model.ChatModel;
import dev.countersign.model.ModelProvider;
import dev.countersign.testing.FakeModel;
import dev.countersign.testing.TaskRunRecorder;
import dev.countersign.testing.TestEnvironment;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Runs small tasks through real model servers and prints which ones pass their check. It asserts
 * only that each task ends cleanly and that the workspace changes only through a review.
 */
@Timeout(value = 10, unit = TimeUnit.MINUTES)
class RealModelsIT {
  /**
   * @param check a shell command that succeeds if the task is done
   * @param required if true, {@code check} is also the project's required check
   */
  record TaskCase(
      String name, String task, Map<String, String> files, String check, boolean required) {}

  /**
   * The property {@code models} lists "provider,url,model" entries, separated by spaces. The
   * property {@code tasks} is "held-out" (the default) or "development".
   */
  static Stream<Arguments> listCases() throws IOException {
    String resource = System.getProperty("tasks", "held-out") + "-tasks.json";
    try (InputStream input =
        requireNonNull(RealModelsIT.class.getResourceAsStream(resource), resource)) {
      List<TaskCase> cases = List.of(Json.MAPPER.readValue(input, TaskCase[].class));
      return Arrays.stream(
              requireNonNull(System.getProperty("models"), "give -Dmodels=provider,url,model")
                  .split(" +"))
          .flatMap(server -> cases.stream().map(taskCase -> Arguments.of(server, taskCase)));
    }
  }

  @ParameterizedTest
  @MethodSource("listCases")
  void endsCleanlyAndPublishesOnlyAfterReview(String server, TaskCase taskCase) throws Exception {
    String[] parts = server.split(",");
    try (var testEnvironment = new TestEnvironment()) {
      testEnvironment.initRepository(
          "limits: {max_steps: 12, command_timeout_s: 20}\n"
              + (taskCase.required()
                  ? "acceptance: {required_check: t}\nchecks: {t: "
                      + Json.toTree(taskCase.check())
                      + "}"
                  : ""),
          taskCase.files().entrySet().stream()
              .flatMap(file -> Stream.of(file.getKey(), file.getValue()))
              .toArray(String[]::new));
      ChatModel model =
          testEnvironment
              .getApp()
              .getModelConfigs()
              .connectModel(
                  new ModelConfig(
                      EnumNames.parse(ModelProvider.class, parts[0]).orElseThrow(),
                      parts[1],
                      parts[2],
                      Integer.getInteger("context", 8192)));
      var run =
          new TaskRunRecorder(
              new FakeModel(),
              card -> {
                assertThat(testEnvironment.runGit("status", "--porcelain")).isEmpty();
                return card.kind() == Card.Kind.PUBLISH || card.rule().equals("permissions.delete")
                    ? TaskRunRecorder.ONCE
                    : CardAnswer.DENY;
              });
      try (AgentSession session =
          testEnvironment
              .getSessionService()
              .startSession(AgentFactory.of(model), taskCase.task())) {
        run.runTask(session, Optional.of(taskCase.task()));
      }
      boolean workspaceUnchanged = testEnvironment.runGit("status", "--porcelain").isEmpty();
      int exitCode =
          new ProcessBuilder("sh", "-c", taskCase.check())
              .directory(testEnvironment.workspaceRoot.toFile())
              .redirectErrorStream(true)
              .redirectOutput(ProcessBuilder.Redirect.DISCARD)
              .start()
              .waitFor();
      System.out.printf(
          "%s %s %s (%s)%n",
          server, taskCase.name(), exitCode == 0 ? "PASS" : "FAIL", EnumNames.of(run.getOutcome()));
      testEnvironment
          .getApp()
          .getHistoryStore()
          .streamEntries(Optional.empty())
          .filter(entry ->
              Boolean.getBoolean("replies") && Set.of("reply", "result").contains(entry.kind()))
          .forEach(entry ->
              System.out.println(
                  "    "
                      + entry.kind()
                      + " "
                      + (entry.kind().equals("reply") ? entry.details() : entry.summary())));
      assertThat(run.endEvent.reason())
          .doesNotContain("Countersign failed", "answered 4", "answered 5", "Cannot reach");
      assertThat(workspaceUnchanged).isEqualTo(run.getOutcome() != TaskOutcome.PUBLISHED);
      assertThat(
              testEnvironment
                  .getApp()
                  .getHistoryStore()
                  .createVerifier()
                  .verifyChain()
                  .errorMessage())
          .isEmpty();
    }
  }
}
