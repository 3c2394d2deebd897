package dev.countersign.gateway.mcp;

import io.modelcontextprotocol.json.McpJsonMapper;
import io.modelcontextprotocol.json.jackson3.JacksonMcpJsonMapper;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Adapts the SDK's client of one protocol era. Calls block, and results are in the wire format. */
interface McpSession {
  JsonMapper JSON_MAPPER = JsonMapper.builder().build();
  McpJsonMapper SDK_MAPPER = new JacksonMcpJsonMapper(JSON_MAPPER);
  String CLIENT_NAME = "countersign";
  String CLIENT_VERSION =
      Objects.requireNonNullElse(McpSession.class.getPackage().getImplementationVersion(), "0");
  int MAX_MESSAGE_SIZE = 16 * 1024 * 1024;
  int MAX_PAGE_COUNT = 100;

  /** {@link McpConnection} enforces the real timeout, which pauses while a card is pending. */
  Duration SDK_TIMEOUT = Duration.ofDays(1);

  /** Returns the array of the tools of all pages. */
  JsonNode listTools();

  JsonNode callTool(String name, Map<String, Object> arguments);

  /** Cancels a call that was interrupted, and ends the session. */
  void closeSession();
}
