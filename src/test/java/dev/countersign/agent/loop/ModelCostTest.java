package dev.countersign.agent.loop;

import static dev.countersign.testing.ModelServer.respondWithEvents;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.countersign.action.TaskOutcome;
import dev.countersign.app.session.AgentFactory;
import dev.countersign.app.session.AgentSession;
import dev.countersign.model.ModelException;
import dev.countersign.model.ModelProvider;
import dev.countersign.testing.FakeModel;
import dev.countersign.testing.ModelServer;
import dev.countersign.testing.TaskRunRecorder;
import dev.countersign.testing.TestEnvironment;
import java.io.IOException;
import java.net.URI;
import java.time.Duration;
import java.util.Optional;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class ModelCostTest {
  private static final String USAGE =
      "'usage':{'prompt_tokens':1000000,'completion_tokens':0,'prompt_tokens_details':{'cached_tokens':900000}}";
  private static final ModelServer.ResponseWriter SUCCESS =
      respondWithEvents(
          "{'choices':[{'delta':{'content':'Done.'},'finish_reason':'stop'}]," + USAGE + "}");

  @AutoClose private final TestEnvironment testEnvironment = new TestEnvironment();

  ModelCostTest() throws IOException {}

  private TaskRunRecorder runTask(double capEuros, ModelServer server) throws Exception {
    testEnvironment.initRepository(
        "budget: {daily_eur_cap: "
            + capEuros
            + ", prices: {m: {input: 1, output: 100, cache_read: 0.5}}}");
    AgentFactory agentFactory =
        AgentFactory.of(
            ModelProvider.OPENAI.createModel(URI.create(server.getUrl()), "", "m", 2048));
    try (AgentSession session =
        testEnvironment.getSessionService().startSession(agentFactory, "Go.")) {
      return new TaskRunRecorder(new FakeModel(), TaskRunRecorder.DENY_ALL)
          .runTask(session, Optional.of("Go."));
    }
  }

  private void assertSpentEuros(double expected) throws Exception {
    assertThat(testEnvironment.getWorkspaceService().getSpendLedger().getSpendToday(false))
        .isCloseTo(expected, within(0.01));
  }

  @Test
  void chargesCachedInputAtItsOwnPriceAndNothingForAnOverloadBeforeOutput() throws Exception {
    try (var server =
        new ModelServer(respondWithEvents("{'error':{'type':'overloaded_error'}}"), SUCCESS)) {
      assertThat(runTask(50, server).getOutcome()).isEqualTo(TaskOutcome.UNCHANGED);
      assertSpentEuros(0.55);
    }
  }

  @Test
  void chargesABrokenStreamForItsEstimatedOutput() throws Exception {
    try (var server =
        new ModelServer(respondWithEvents("{'choices':[{'delta':{'content':'Half'}}]}"), SUCCESS)) {
      runTask(50, server);
      assertSpentEuros(0.55 + 0.82);
    }
  }

  @Test
  void chargesARefusalOnceAndReportsIt() throws Exception {
    try (var server =
        new ModelServer(
            respondWithEvents(
                "{'choices':[{'delta':{'refusal':'Not that.'},'finish_reason':'stop'}],"
                    + USAGE
                    + "}"))) {
      assertThat(runTask(50, server).endEvent.reason()).contains("refused", "Not that");
      assertThat(server.requests).hasSize(1);
      assertSpentEuros(0.55);
    }
  }

  @Test
  void lowersTheOutputLimitToHalfOfTheRemainingBudget() throws Exception {
    try (var server = new ModelServer(SUCCESS)) {
      runTask(3, server);
      assertThat(server.requests.getFirst().body().path("max_tokens").asInt(0))
          .isBetween(14_500, 15_000);
    }
  }

  @Test
  void retriesAnOverloadForHalfAMinute() {
    var overload = new ModelException(ModelException.Kind.BUSY, "overloaded");
    assertThat(
            IntStream.range(1, 20)
                .boxed()
                .flatMap(attemptCount -> RetryPolicy.computeDelay(overload, attemptCount).stream())
                .reduce(Duration::plus))
        .contains(Duration.ofMillis(31_500));
  }
}
