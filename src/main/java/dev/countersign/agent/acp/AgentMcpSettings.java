package dev.countersign.agent.acp;

import dev.countersign.gateway.external.AgentLaunchSpec;
import java.util.List;
import java.util.Map;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * How an agent is restricted to the MCP server of {@link McpBridge}.
 *
 * @param serversKey the top-level key of its own servers, which is left out of the copied settings
 * @param arguments command line arguments that disable other servers
 * @param sessionParams additional parameters for opening a session
 * @param variables variables that are set if the bridge has tools
 * @param documents files that are merged into its settings if the bridge has tools
 */
record AgentMcpSettings(
    String serversKey,
    List<String> arguments,
    Map<String, JsonNode> sessionParams,
    Map<String, JsonNode> variables,
    Map<String, ObjectNode> documents) {
  static final AgentMcpSettings NONE =
      new AgentMcpSettings("", List.of(), Map.of(), Map.of(), Map.of());

  /**
   * Makes the agent wait for the tool list before its first request, and for the card of a call.
   */
  AgentLaunchSpec applyOverrides(AgentLaunchSpec spec) {
    var settings = new AgentSettings(spec);
    variables.forEach((name, value) -> settings.setVariable(name, value.toString()));
    documents.forEach((target, overrides) ->
        AgentSettings.LENIENT_MAPPER
            .readerForUpdating(settings.getDocument(target))
            .readValue(overrides));
    return new AgentLaunchSpec(
        spec.title(),
        spec.commandLine(),
        settings.getFixedVariables(),
        settings.buildInheritedVariables(Map.of()),
        spec.stateDirectories(),
        settings.buildFiles(Map.of()),
        spec.secretValues(),
        spec.modelHosts(),
        spec.optionalHosts(),
        spec.proxy());
  }
}
