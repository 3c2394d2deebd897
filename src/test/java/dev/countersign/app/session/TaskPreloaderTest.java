package dev.countersign.app.session;

import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.model.ModelProvider;
import dev.countersign.testing.ModelServer;
import dev.countersign.testing.TestEnvironment;
import java.net.URI;
import org.junit.jupiter.api.Test;

class TaskPreloaderTest {
  @Test
  void asksALocalServerForModelInformationOnlyAfterTrust() throws Exception {
    try (var testEnvironment = new TestEnvironment().initRepository("");
        var server =
            new ModelServer(
                ModelServer.respondWithJsonLines("{'capabilities':['tools']}"),
                ModelServer.respondWithJsonLines("{}"))) {
      var agent =
          AgentFactory.of(
              ModelProvider.OLLAMA.createModel(URI.create(server.getUrl()), "", "tiny", 8192));
      var preloader =
          new TaskPreloader(
              testEnvironment.getWorkspaceService(), testEnvironment.getApp().getHost());
      testEnvironment.getWorkspaceService().revokeTrust();
      preloader.preloadTask(agent);
      assertThat(server.requests).isEmpty();

      testEnvironment.trustWorkspace();
      preloader.preloadTask(agent);
      assertThat(server.requests)
          .extracting(ModelServer.RecordedRequest::path)
          .containsExactly("/api/show", "/api/ps");
      assertThat(agent.acceptsImages()).isFalse();
    }
  }
}
