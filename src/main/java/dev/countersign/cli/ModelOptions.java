package dev.countersign.cli;

import static java.util.Objects.requireNonNullElse;

import dev.countersign.action.ShellQuoting;
import dev.countersign.app.Countersign;
import dev.countersign.app.error.UsageException;
import dev.countersign.app.session.AgentConfig;
import dev.countersign.app.session.AgentFactory;
import dev.countersign.app.session.ModelConfig;
import java.io.IOException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that select a model or an external agent. */
final class ModelOptions extends ServerOptions {
  @Option(
      names = "--model",
      paramLabel = "NAME",
      description = "The model; by default the one last chosen in the window.")
  private @Nullable String model;

  @Option(
      names = "--context",
      paramLabel = "TOKENS",
      description = "Ollama's context size (default " + ModelConfig.DEFAULT_CONTEXT_TOKENS + ").")
  private @Nullable Integer contextTokens;

  @Option(
      names = "--agent",
      paramLabel = "NAME",
      description = "Another agent in place of a model: claude, codex, gemini, opencode or qwen.")
  private @Nullable String agent;

  @Option(
      names = "--agent-command",
      paramLabel = "COMMAND",
      description = "Starts any agent that speaks the Agent Client Protocol.")
  private @Nullable String agentCommand;

  Optional<AgentFactory> findSpecifiedFactory(Countersign app) throws IOException {
    if (agent != null || agentCommand != null) {
      if (model != null
          || isServerSpecified()
          || contextTokens != null
          || (agent != null && agentCommand != null)) {
        throw new UsageException(
            "Give only one of --model, --agent and --agent-command. An agent takes its model and server from its own settings.");
      }
      return Optional.of(
          app.getAgentConfigs()
              .resolveFactory(
                  new AgentConfig(
                      requireNonNullElse(agent, ""), requireNonNullElse(agentCommand, ""))));
    }
    if (model == null && (isServerSpecified() || contextTokens != null)) {
      throw new UsageException("Name the model too, with --model.");
    }
    return Optional.ofNullable(model)
        .map(name ->
            AgentFactory.of(
                app.getModelConfigs()
                    .connectModel(
                        createModelConfig(
                            app,
                            name,
                            requireNonNullElse(
                                contextTokens, ModelConfig.DEFAULT_CONTEXT_TOKENS)))));
  }

  /** Returns the options that select the same agent, each preceded by a space. */
  String formatResumeOptions() {
    return agent != null
        ? " --agent " + agent
        : agentCommand != null ? " --agent-command " + ShellQuoting.quoteWord(agentCommand) : "";
  }

  AgentFactory requireFactory(Countersign app) throws IOException {
    Optional<AgentFactory> specifiedFactory = findSpecifiedFactory(app);
    return specifiedFactory.isPresent()
        ? specifiedFactory.get()
        : app.getAgentConfigs()
            .loadSelectedFactory()
            .orElseThrow(() ->
                new UsageException(
                    "Name a model with --model, or an agent with --agent. \"countersign doctor\" lists those it finds."));
  }
}
