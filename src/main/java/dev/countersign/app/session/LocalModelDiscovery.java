package dev.countersign.app.session;

import dev.countersign.app.error.UsageException;
import dev.countersign.model.ModelException;
import dev.countersign.model.ModelProvider;
import dev.countersign.platform.HostEnvironment;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Discovers model servers at their default local addresses. */
public final class LocalModelDiscovery {
  private static final String LM_STUDIO_URL = "http://127.0.0.1:1234/v1";

  /** A server that responded, with its model names. */
  public record DiscoveredServer(String product, ModelConfig server, List<String> models) {}

  private LocalModelDiscovery() {}

  /** Probes Ollama, then LM Studio, each only when the stream reaches it. */
  public static Stream<DiscoveredServer> discoverServers(HostEnvironment host) {
    return Stream.of(
            new DiscoveredServer(
                "Ollama", ModelConfig.createDefault(ModelProvider.OLLAMA, host), List.of()),
            new DiscoveredServer(
                "LM Studio",
                new ModelConfig(
                    ModelProvider.OPENAI, LM_STUDIO_URL, "", ModelConfig.DEFAULT_CONTEXT_TOKENS),
                List.of()))
        .flatMap(candidate -> probeServer(candidate).stream());
  }

  private static Optional<DiscoveredServer> probeServer(DiscoveredServer candidate) {
    try {
      // No API key is sent, because the user has not selected this server.
      return Optional.of(
          new DiscoveredServer(
              candidate.product(), candidate.server(), candidate.server().listModelsWithoutKey()));
    } catch (ModelException | UsageException e) {
      return Optional.empty();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return Optional.empty();
    }
  }
}
