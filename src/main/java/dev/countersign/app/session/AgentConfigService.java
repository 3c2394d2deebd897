package dev.countersign.app.session;

import dev.countersign.action.Json;
import dev.countersign.agent.acp.AcpAgent;
import dev.countersign.agent.acp.AcpAgentPreset;
import dev.countersign.agent.acp.AgentCredentialLoader;
import dev.countersign.app.error.UsageException;
import dev.countersign.platform.HostEnvironment;
import dev.countersign.store.PreferenceStore;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Detects external agents, stores the selected one, and creates its {@link AgentFactory}. */
public final class AgentConfigService {
  static final String PREFERENCE_KEY = "agent";

  private final HostEnvironment host;
  private final PreferenceStore preferences;
  private final ModelConfigService modelConfigs;

  public AgentConfigService(
      HostEnvironment host, PreferenceStore preferences, ModelConfigService modelConfigs) {
    this.host = host;
    this.preferences = preferences;
    this.modelConfigs = modelConfigs;
  }

  /** Returns the installation status of every preset. */
  public List<AgentConfig.DetectedAgent> detectAgents() throws IOException {
    List<AgentConfig.DetectedAgent> agents = new ArrayList<>();
    for (AcpAgentPreset preset : AcpAgentPreset.ALL) {
      String program = preset.command().getFirst();
      agents.add(
          new AgentConfig.DetectedAgent(
              preset.name(),
              preset.title(),
              isInstalled(program) ? "" : preset.formatNotInstalledMessage(program),
              new AgentCredentialLoader(preset, host).listCredentialSources()));
    }
    return agents;
  }

  /** Returns empty if no agent was selected, or a model was selected later. */
  public Optional<AgentConfig> loadSelection() {
    return preferences
        .get(PREFERENCE_KEY)
        .filter(json -> !json.isEmpty())
        .map(json -> Json.MAPPER.readValue(json, AgentConfig.class));
  }

  public void saveSelection(AgentConfig config) {
    preferences.put(PREFERENCE_KEY, Json.toTree(config).toString());
  }

  /**
   * Returns a factory for the agent or model last selected in the window. A missing agent program
   * is reported when a task starts.
   */
  public Optional<AgentFactory> loadSelectedFactory() {
    return loadSelection()
        .map(config -> createFactory(config.resolveCommand(host)))
        .or(() ->
            modelConfigs.loadSelection().map(modelConfigs::connectModel).map(AgentFactory::of));
  }

  /**
   * Creates the factory for {@code config}.
   *
   * @throws UsageException if the program of {@code config} is not installed
   */
  public AgentFactory resolveFactory(AgentConfig config) throws IOException {
    UsageException.throwIfWindows("Other agents do");
    List<String> command = config.resolveCommand(host);
    if (!isInstalled(command.getFirst())) {
      throw new UsageException(
          AcpAgentPreset.forCommand(command).formatNotInstalledMessage(command.getFirst()));
    }
    return createFactory(command);
  }

  private AgentFactory createFactory(List<String> command) {
    AcpAgentPreset preset = AcpAgentPreset.forCommand(command);
    return new AgentFactory(
        preset.name(),
        workspace -> new AcpAgent(preset, command, host, workspace.getSpendLedger()));
  }

  private boolean isInstalled(String program) throws IOException {
    return program.contains("/")
        ? Files.isRegularFile(Path.of(program)) && Files.isExecutable(Path.of(program))
        : host.findProgram(program, host.data()).isPresent();
  }
}
