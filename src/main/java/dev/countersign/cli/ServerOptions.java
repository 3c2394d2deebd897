package dev.countersign.cli;

import static java.util.Objects.requireNonNullElse;

import dev.countersign.app.Countersign;
import dev.countersign.app.session.ModelConfig;
import dev.countersign.model.ModelProvider;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that name a model server. */
class ServerOptions {
  @Option(
      names = "--provider",
      paramLabel = "NAME",
      description = "ollama (the default), openai or anthropic.")
  private @Nullable ModelProvider provider;

  @Option(
      names = "--url",
      paramLabel = "URL",
      description = "The server; for openai it ends in /v1.")
  private @Nullable String url;

  final boolean isServerSpecified() {
    return provider != null || url != null;
  }

  final ModelConfig createModelConfig(Countersign app, String model, int contextTokens) {
    ModelProvider selectedProvider = requireNonNullElse(provider, ModelProvider.OLLAMA);
    return new ModelConfig(
        selectedProvider,
        requireNonNullElse(url, selectedProvider.getDefaultAddress(app.getHost().environment())),
        model,
        contextTokens);
  }
}
