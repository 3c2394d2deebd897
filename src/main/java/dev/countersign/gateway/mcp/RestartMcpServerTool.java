package dev.countersign.gateway.mcp;

import dev.countersign.action.InvalidProposalException;
import dev.countersign.action.Json;
import dev.countersign.action.Proposal;
import dev.countersign.analysis.EffectAnalysis;
import dev.countersign.gateway.tool.ExecutionPlan;
import dev.countersign.gateway.tool.ToolDefinition;
import dev.countersign.gateway.tool.ToolHandler;
import dev.countersign.gateway.tool.ToolResult;
import java.util.List;
import java.util.Map;
import tools.jackson.databind.node.ObjectNode;

/** The {@code restart_mcp_server} tool. The task has already authorized each server's start. */
record RestartMcpServerTool(Map<String, McpServer> localServers)
    implements ToolHandler<RestartMcpServerTool.Call> {
  record Call(String server) implements Proposal {
    @Override
    public String verb() {
      return "restart";
    }

    @Override
    public String subject() {
      return server;
    }
  }

  @Override
  public ToolDefinition<Call> getDefinition() {
    ObjectNode schema = Json.createObject().put("type", "object");
    schema.putArray("required").add("server");
    schema
        .putObject("properties")
        .putObject("server")
        .put("type", "string")
        .set("enum", Json.toTree(localServers.keySet()));
    return new ToolDefinition<>(
        "restart_mcp_server",
        "Restart a local MCP server on the current files. It loses its state.",
        schema,
        Call.class,
        arguments -> new Call(arguments.path("server").asString("")),
        (_, _) -> new EffectAnalysis(List.of(), List.of()));
  }

  @Override
  public ExecutionPlan createPlan(Call call, String reason, EffectAnalysis analysis) {
    McpServer server = localServers.get(call.server());
    if (server == null) {
      throw new InvalidProposalException(
          "server=\"%s\" is not one of %s.".formatted(call.server(), localServers.keySet()));
    }
    return (_, _) -> {
      server.close();
      return ToolResult.ofSuccess("The next call starts the server again.", "stopped");
    };
  }
}
