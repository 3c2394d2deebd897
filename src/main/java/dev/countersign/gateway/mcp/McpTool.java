package dev.countersign.gateway.mcp;

import dev.countersign.action.Effect;
import dev.countersign.action.FieldDigest;
import dev.countersign.action.Json;
import dev.countersign.action.Permission;
import dev.countersign.action.Proposal;
import dev.countersign.analysis.EffectAnalysis;
import dev.countersign.gateway.tool.ExecutionPlan;
import dev.countersign.gateway.tool.ToolDefinition;
import dev.countersign.gateway.tool.ToolHandler;
import dev.countersign.policy.McpServerConfig;
import dev.countersign.secrets.SecretRedactor;
import java.util.List;
import java.util.Set;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * One tool of an MCP server. Its annotations are untrusted, and are not read.
 *
 * @param name the name for the model and for rules
 * @param scope the target of a grant, which changes with the server's configuration and the tool's
 *     description and schema
 */
record McpTool(
    McpServer server,
    String name,
    String remoteName,
    String description,
    ObjectNode schema,
    String scope)
    implements ToolHandler<Proposal.CallTool> {
  /** The limit of model providers. */
  private static final int MAX_NAME_LENGTH = 64;

  static McpTool of(McpServer server, JsonNode tool, SecretRedactor redactor) {
    McpServerConfig config = server.getConfig();
    String remoteName = tool.path("name").asString("");
    String name = config.getQualifiedName() + "__" + remoteName.replaceAll("[^\\w-]", "_");
    if (name.length() > MAX_NAME_LENGTH) {
      name =
          name.substring(0, MAX_NAME_LENGTH - 8)
              + FieldDigest.of(List.of(remoteName)).substring(0, 8);
    }
    String description = tool.path("description").asString("");
    ObjectNode schema =
        tool.get("inputSchema") instanceof ObjectNode object ? object : Json.createObject();
    String digest =
        FieldDigest.of(
            List.of(Json.toTree(config).toString(), remoteName, description, schema.toString()));
    redactStrings(schema, redactor);
    schema.put("type", "object").withObjectProperty("properties");
    return new McpTool(
        server,
        name,
        remoteName,
        redactor.redactText(description)
            + (config.isLocal()
                ? " (It has a copy of the project files, which may lack your latest edits. Its writes there are discarded.)"
                : ""),
        schema,
        name + ", definition " + digest.substring(0, 32));
  }

  private static void redactStrings(JsonNode node, SecretRedactor redactor) {
    switch (node) {
      case ObjectNode object ->
          object.properties().stream()
              .filter(property -> property.getValue().isString())
              .toList()
              .forEach(property ->
                  object.put(
                      property.getKey(), redactor.redactText(property.getValue().asString(""))));
      case ArrayNode array -> {
        for (int index = 0; index < array.size(); index++) {
          if (array.get(index).isString()) {
            array.set(index, redactor.redactText(array.get(index).asString("")));
          }
        }
      }
      default -> {}
    }
    node.forEach(child -> redactStrings(child, redactor));
  }

  @Override
  public ToolDefinition<Proposal.CallTool> getDefinition() {
    var effect =
        new Effect.ExternalToolEffect(
            name,
            "",
            Set.of(Permission.EXTERNAL_CONTROL),
            Set.of(),
            server.findAddress().stream().toList(),
            scope);
    return new ToolDefinition<>(
        name,
        description,
        schema,
        Proposal.CallTool.class,
        arguments -> new Proposal.CallTool(name, arguments),
        (_, _) -> new EffectAnalysis(List.of(effect), List.of()));
  }

  @Override
  public boolean acceptsProposal(Proposal proposal) {
    return proposal instanceof Proposal.CallTool call && call.name().equals(name);
  }

  @Override
  public ExecutionPlan createPlan(Proposal.CallTool call, String reason, EffectAnalysis analysis) {
    return (_, _) -> server.callTool(this, call.arguments());
  }
}
