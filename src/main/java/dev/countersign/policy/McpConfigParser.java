package dev.countersign.policy;

import dev.countersign.action.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.snakeyaml.engine.v2.nodes.SequenceNode;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;

/** Parses the {@code mcp} key of a rule file, and {@code .mcp.json}. */
final class McpConfigParser {
  private McpConfigParser() {}

  static List<McpServerConfig> parseYaml(YamlValue servers) {
    return servers.asMap().entrySet().stream()
        .map(server -> parseYamlServer(server.getKey(), server.getValue()))
        .toList();
  }

  private static McpServerConfig parseYamlServer(String name, YamlValue server) {
    Function<String, YamlValue> fields = server.asFields("command", "env", "url", "headers");
    if (!name.equals(normalizeName(name))) {
      throw server.createError(
          "must be named with at most 32 letters, digits, dashes and single inner underscores");
    }
    YamlValue command = fields.apply("command");
    boolean local = command.isPresent();
    if (local == fields.apply("url").isPresent()
        || fields.apply(local ? "headers" : "env").isPresent()) {
      throw server.createError(
          "needs either command, with an optional env, or url, with optional headers");
    }
    if (local && (!(command.node() instanceof SequenceNode) || command.asList().isEmpty())) {
      throw command.createError("must list a program and its arguments, as in [node, server.js]");
    }
    SortedMap<String, String> values = new TreeMap<>();
    fields
        .apply(local ? "env" : "headers")
        .asMap()
        .forEach((key, value) -> values.put(key, value.asString()));
    return new McpServerConfig(
        name, command.asStrings(), local ? "" : fields.apply("url").asString(), values);
  }

  /**
   * Other programs share this file, so unknown keys are ignored, and an unusable entry is skipped
   * and reported to {@code errorListener}.
   */
  static List<McpServerConfig> parseJson(String text, Consumer<String> errorListener) {
    List<McpServerConfig> servers = new ArrayList<>();
    JsonNode entries;
    try {
      entries = Json.MAPPER.readTree(text).path("mcpServers");
    } catch (JacksonException e) {
      // The parser's message quotes the text, which may contain a credential.
      errorListener.accept(
          RuleFiles.MCP
              + " is not valid JSON"
              + (e.getLocation() == null ? "." : ": line=" + e.getLocation().getLineNr()));
      return servers;
    }
    if (!text.isBlank() && !entries.isObject()) {
      errorListener.accept(RuleFiles.MCP + " has no mcpServers object.");
    }
    for (Map.Entry<String, JsonNode> entry : entries.properties()) {
      JsonNode server = entry.getValue();
      String name = normalizeName(entry.getKey());
      String type = server.path("type").asString(server.has("command") ? "stdio" : "http");
      boolean local = type.equals("stdio");
      String endpoint = server.path(local ? "command" : "url").asString("");
      if (server.path("disabled").asBoolean(false)) {
        continue;
      }
      if (name.isEmpty()
          || endpoint.isBlank()
          || !Set.of("stdio", "http", "streamable-http").contains(type)
          || (server.has("args") && !server.get("args").isArray())) {
        errorListener.accept(
            "%s: the server \"%s\" with type=%s is skipped. It needs a command and a list of args, or type=http and a url."
                .formatted(RuleFiles.MCP, entry.getKey(), type));
        continue;
      }
      SortedMap<String, String> values = new TreeMap<>();
      server
          .path(local ? "env" : "headers")
          .forEachEntry((key, value) -> values.put(key, value.asString("")));
      Stream<String> arguments = server.path("args").valueStream().map(node -> node.asString(""));
      servers.add(
          local
              ? new McpServerConfig(
                  name, Stream.concat(Stream.of(endpoint), arguments).toList(), "", values)
              : new McpServerConfig(name, List.of(), endpoint, values));
    }
    return servers;
  }

  /** A double underscore separates the server from the tool, so a name must not produce one. */
  private static String normalizeName(String name) {
    String normalized = name.replaceAll("[^A-Za-z0-9-]+", "_");
    return normalized.substring(0, Math.min(normalized.length(), 32)).replaceAll("^_|_$", "");
  }
}
