package dev.countersign.agent.acp;

import dev.countersign.action.FieldDigest;
import dev.countersign.action.InvalidProposalException;
import dev.countersign.action.Json;
import dev.countersign.action.Proposal;
import dev.countersign.action.TaskEvent;
import dev.countersign.approval.CardWithdrawal;
import dev.countersign.gateway.Gateway;
import dev.countersign.gateway.tool.ToolDefinition;
import dev.countersign.gateway.tool.ToolResult;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** Serves the task's MCP tools and skills to an agent. Each call is submitted to the gateway. */
final class BridgedTools {
  private static final String MCP_PREFIX = "mcp__";
  private static final Set<String> SHARED_TOOLS = Set.of("use_skill", "restart_mcp_server");

  /** With an agent's longest prefix, {@code mcp__countersign__}, this is the providers' limit. */
  private static final int MAX_NAME_LENGTH = 46;

  private static final List<String> PROTOCOL_VERSIONS =
      List.of("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25");

  /** The titles that the agents give to a call of one of these tools. */
  private static final Pattern CALL_TITLE =
      Pattern.compile(
          "(?:mcp__|mcp\\.)?%1$s(?:__|: |[_./])([\\w-]+)|([\\w-]+)(?: \\(%1$s MCP Server\\)(?:: .*)?|\\(.*\\))"
              .formatted(McpBridge.SERVER_NAME),
          Pattern.DOTALL);

  private final Gateway gateway;
  private Map<String, ToolDefinition<?>> definitionsByName;

  /** Starts the task's MCP servers, unless its mode is read-only. */
  BridgedTools(Gateway gateway) throws IOException, InterruptedException {
    this.gateway = gateway;
    definitionsByName = loadDefinitions(gateway);
  }

  private static Map<String, ToolDefinition<?>> loadDefinitions(Gateway gateway)
      throws IOException, InterruptedException {
    Map<String, ToolDefinition<?>> definitions = new LinkedHashMap<>();
    for (ToolDefinition<?> tool : gateway.listOfferedTools()) {
      if (SHARED_TOOLS.contains(tool.name())) {
        definitions.put(tool.name(), tool);
      } else if (tool.name().startsWith(MCP_PREFIX)) {
        String name = tool.name().substring(MCP_PREFIX.length());
        definitions.put(
            name.length() <= MAX_NAME_LENGTH
                ? name
                : name.substring(0, MAX_NAME_LENGTH - 8)
                    + FieldDigest.of(List.of(name)).substring(0, 8),
            tool);
      }
    }
    return definitions;
  }

  boolean isEmpty() {
    return definitionsByName.isEmpty();
  }

  /** Tests whether the agent reports {@code call} as one of these tools. */
  boolean isBridgedCall(AcpToolCall call) {
    Matcher title = CALL_TITLE.matcher(call.getTitle());
    if (!title.matches()) {
      return false;
    }
    String name = title.group(1) == null ? title.group(2) : title.group(1);
    // The title of a command is chosen by the model. Codex reports an MCP call as a command.
    return definitionsByName.containsKey(name)
        && (call.toProposals().isEmpty()
            || (title.group(1) != null
                && call.toProposals().equals(List.of(new Proposal.RunCommand(title.group())))));
  }

  /** Answers {@code message} if it is a request. Returns whether it was a tool call. */
  boolean handleMessage(JsonNode message, JsonRpcChannel channel, boolean acceptsCalls)
      throws IOException, InterruptedException {
    if (!message.has("id") || !message.has("method")) {
      return false;
    }
    switch (message.path("method").asString("")) {
      case "initialize" ->
          channel.sendResult(message, describeCapabilities(message.path("params")));
      case "ping" -> channel.sendResult(message, Json.createObject());
      case "tools/list" -> channel.sendResult(message, listTools());
      case "tools/call" -> {
        ObjectNode previousTools = listTools();
        ToolResult result =
            acceptsCalls
                ? callTool(message.path("params"), channel.getWithdrawal(message.path("id")))
                : ToolResult.ofFailure("The tool was not called, because no turn is in progress.");
        channel.sendResult(message, formatResult(result));
        definitionsByName = loadDefinitions(gateway);
        if (!listTools().equals(previousTools)) {
          channel.sendNotification("notifications/tools/list_changed", Json.createObject());
        }
        return true;
      }
      default -> channel.sendMethodNotFound(message);
    }
    return false;
  }

  private static ObjectNode describeCapabilities(JsonNode params) {
    String requestedVersion = params.path("protocolVersion").asString("");
    ObjectNode result =
        Json.createObject()
            .put(
                "protocolVersion",
                PROTOCOL_VERSIONS.contains(requestedVersion)
                    ? requestedVersion
                    : PROTOCOL_VERSIONS.getLast());
    result.putObject("capabilities").putObject("tools").put("listChanged", true);
    result.putObject("serverInfo").put("name", McpBridge.SERVER_NAME).put("version", "1");
    return result;
  }

  private ObjectNode listTools() {
    ObjectNode result = Json.createObject();
    ArrayNode tools = result.putArray("tools");
    definitionsByName.forEach((name, tool) ->
        tools
            .addObject()
            .put("name", name)
            .put("description", tool.description())
            .set("inputSchema", tool.parameters()));
    return result;
  }

  private ToolResult callTool(JsonNode params, CardWithdrawal withdrawal)
      throws IOException, InterruptedException {
    String name = params.path("name").asString("");
    ToolDefinition<?> tool = definitionsByName.get(name);
    if (tool == null) {
      return ToolResult.ofFailure("There is no tool with name=\"" + name + "\".");
    }
    try {
      Proposal proposal =
          tool.parser()
              .apply(
                  params.get("arguments") instanceof ObjectNode arguments
                      ? arguments
                      : Json.createObject());
      return JsonRpcChannel.callUnlessWithdrawn(
              withdrawal, () -> gateway.submitProposal(proposal, ""))
          .orElseGet(() -> ToolResult.ofFailure("The call was cancelled."));
    } catch (InvalidProposalException e) {
      return ToolResult.ofFailure(String.valueOf(e.getMessage()));
    }
  }

  private static ObjectNode formatResult(ToolResult result) {
    ObjectNode body = Json.createObject().put("isError", result.status() != TaskEvent.Status.DONE);
    ArrayNode content = body.putArray("content");
    content.addObject().put("type", "text").put("text", result.text());
    result
        .images()
        .forEach(image ->
            content
                .addObject()
                .put("type", "image")
                .put("mimeType", image.mediaType())
                .put("data", image.data()));
    return body;
  }
}
