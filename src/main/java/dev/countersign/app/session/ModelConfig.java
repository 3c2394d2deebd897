package dev.countersign.app.session;

import dev.countersign.action.InvalidProposalException;
import dev.countersign.analysis.EffectAnalysis;
import dev.countersign.app.error.UsageException;
import dev.countersign.model.ModelException;
import dev.countersign.model.ModelProvider;
import dev.countersign.platform.HostEnvironment;
import java.net.URI;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** A selected model and its server. It never contains the API key. */
public record ModelConfig(ModelProvider provider, String url, String name, int contextTokens) {
  public static final int DEFAULT_CONTEXT_TOKENS = 32_768;

  /** Returns the default server of {@code provider}, with an empty model name. */
  public static ModelConfig createDefault(ModelProvider provider, HostEnvironment host) {
    return new ModelConfig(
        provider, provider.getDefaultAddress(host.environment()), "", DEFAULT_CONTEXT_TOKENS);
  }

  public List<String> listModelsWithoutKey() throws ModelException, InterruptedException {
    return provider.listModels(parseServerUri(), provider.buildHeaders("", Map.of()), Map.of());
  }

  String formatOrigin() {
    return parseServerUri().getScheme().toLowerCase(Locale.ROOT)
        + "://"
        + EffectAnalysis.parseDestination(url.strip()).address();
  }

  URI parseServerUri() {
    try {
      EffectAnalysis.parseDestination(url.strip());
    } catch (InvalidProposalException e) {
      throw new UsageException("\"" + url + "\" is not a server's address. " + e.getMessage());
    }
    URI server = URI.create(url.strip());
    if (server.getRawUserInfo() != null || server.getRawQuery() != null) {
      throw new UsageException(
          "The server's address must hold no password and no query. Keys come from the environment or the keyring.");
    }
    return server;
  }
}
