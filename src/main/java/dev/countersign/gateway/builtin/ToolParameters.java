package dev.countersign.gateway.builtin;

import dev.countersign.action.InvalidProposalException;
import dev.countersign.action.Json;
import dev.countersign.action.Proposal;
import dev.countersign.analysis.EffectAnalysis;
import dev.countersign.gateway.tool.ToolDefinition;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * The parameters of a built-in tool. Those named {@code *_line} are integers, {@code background} is
 * a boolean, and all others are strings.
 */
record ToolParameters(List<String> required, List<String> optional) {
  /**
   * Creates a definition whose {@code parser} is called only when every required argument is a
   * string.
   */
  <P extends Proposal> ToolDefinition<P> defineTool(
      String name, String description, Class<P> proposalType, Function<JsonNode, P> parser) {
    return new ToolDefinition<>(
        name,
        description,
        createSchema(),
        proposalType,
        arguments -> parser.apply(validateArguments(name, arguments)),
        EffectAnalysis::of);
  }

  ObjectNode createSchema() {
    ObjectNode schema = Json.createObject().put("type", "object");
    ObjectNode properties = schema.putObject("properties");
    Stream.concat(required.stream(), optional.stream())
        .forEach(name ->
            properties
                .putObject(name)
                .put(
                    "type",
                    name.endsWith("_line")
                        ? "integer"
                        : name.equals("background") ? "boolean" : "string"));
    required.forEach(schema.putArray("required")::add);
    return schema;
  }

  JsonNode validateArguments(String toolName, JsonNode arguments) {
    for (String name : required) {
      if (!arguments.path(name).isString()) {
        throw new InvalidProposalException(
            toolName
                + " needs "
                + String.join(", ", required)
                + ", each as a string; \""
                + name
                + "\" is not.");
      }
    }
    return arguments;
  }
}
