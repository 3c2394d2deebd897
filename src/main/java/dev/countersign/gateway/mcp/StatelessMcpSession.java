package dev.countersign.gateway.mcp;

import io.modelcontextprotocol.modern.McpSchema;
import io.modelcontextprotocol.modern.client.McpClient;
import io.modelcontextprotocol.modern.client.McpSyncClient;
import io.modelcontextprotocol.modern.client.transport.McpClientTransport;
import java.util.Map;
import tools.jackson.databind.JsonNode;

/** Protocol version 2026-07-28. The SDK cancels a call when its thread is interrupted. */
final class StatelessMcpSession implements McpSession {
  static final String PROTOCOL_VERSION = "2026-07-28";

  private final McpSyncClient client;
  private final Runnable transportCloser;

  StatelessMcpSession(McpClientTransport transport, Runnable transportCloser) {
    this.transportCloser = transportCloser;
    client =
        McpClient.sync(transport)
            .clientInfo(McpSchema.Implementation.builder(CLIENT_NAME, CLIENT_VERSION).build())
            .jsonMapper(SDK_MAPPER)
            .roundTimeout(SDK_TIMEOUT)
            .callTimeout(SDK_TIMEOUT)
            .maxListPages(MAX_PAGE_COUNT)
            .build();
  }

  boolean isSupportedByServer() {
    try {
      return client.discover().supportedVersions().contains(PROTOCOL_VERSION);
    } catch (RuntimeException _) {
      // Earlier servers reject the request in many ways. The handshake reports any real failure.
      return false;
    }
  }

  @Override
  public JsonNode listTools() {
    return JSON_MAPPER.valueToTree(client.listTools().skipCache().list().tools());
  }

  @Override
  public JsonNode callTool(String name, Map<String, Object> arguments) {
    return JSON_MAPPER.valueToTree(client.tool(name).arguments(arguments).call());
  }

  @Override
  public void closeSession() {
    transportCloser.run();
  }
}
