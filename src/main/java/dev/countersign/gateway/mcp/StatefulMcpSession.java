package dev.countersign.gateway.mcp;

import io.modelcontextprotocol.client.McpClient;
import io.modelcontextprotocol.client.McpSyncClient;
import io.modelcontextprotocol.json.TypeRef;
import io.modelcontextprotocol.json.schema.JsonSchemaValidator.ValidationResponse;
import io.modelcontextprotocol.spec.McpClientTransport;
import io.modelcontextprotocol.spec.McpSchema;
import io.modelcontextprotocol.spec.McpSchema.JSONRPCMessage;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;

/** Protocol versions up to 2025-11-25, which start with {@code initialize}. */
final class StatefulMcpSession implements McpSession {
  private final McpClientTransport transport;
  private final McpSyncClient client;
  private volatile @Nullable Object pendingCallId;

  StatefulMcpSession(McpClientTransport transport) {
    this.transport = transport;
    client =
        McpClient.sync(new CallTrackingTransport())
            .clientInfo(McpSchema.Implementation.builder(CLIENT_NAME, CLIENT_VERSION).build())
            // The client validates only with schema caching, which is off.
            .jsonSchemaValidator((_, _) -> ValidationResponse.asInvalid("validation is disabled"))
            .requestTimeout(SDK_TIMEOUT)
            .initializationTimeout(SDK_TIMEOUT)
            .build();
  }

  @Override
  public JsonNode listTools() {
    if (!client.isInitialized()) {
      client.initialize();
    }
    ArrayNode tools = JSON_MAPPER.createArrayNode();
    String cursor = null;
    for (int pageCount = 0; pageCount < MAX_PAGE_COUNT; pageCount++) {
      McpSchema.ListToolsResult page = client.listTools(cursor);
      page.tools().forEach(tool -> tools.add(JSON_MAPPER.<JsonNode>valueToTree(tool)));
      cursor = page.nextCursor();
      if (cursor == null || cursor.isEmpty()) {
        return tools;
      }
    }
    throw new IllegalStateException("tools/list has more than " + MAX_PAGE_COUNT + " pages");
  }

  @Override
  public JsonNode callTool(String name, Map<String, Object> arguments) {
    McpSchema.CallToolResult result =
        client.callTool(McpSchema.CallToolRequest.builder(name).arguments(arguments).build());
    pendingCallId = null;
    return JSON_MAPPER.valueToTree(result);
  }

  @Override
  public void closeSession() {
    Object requestId = pendingCallId;
    try {
      if (requestId != null) {
        transport
            .sendMessage(
                new McpSchema.JSONRPCNotification(
                    "notifications/cancelled", Map.of("requestId", requestId)))
            .block();
      }
    } finally {
      client.closeGracefully();
    }
  }

  /** The SDK's client for these versions neither cancels a call nor reveals its id. */
  private final class CallTrackingTransport implements McpClientTransport {
    @Override
    public Mono<Void> sendMessage(JSONRPCMessage message) {
      if (message instanceof McpSchema.JSONRPCRequest request
          && request.method().equals("tools/call")) {
        pendingCallId = request.id();
      }
      return transport.sendMessage(message);
    }

    @Override
    public Mono<Void> connect(Function<Mono<JSONRPCMessage>, Mono<JSONRPCMessage>> handler) {
      return transport.connect(handler);
    }

    @Override
    public void setExceptionHandler(Consumer<Throwable> handler) {
      transport.setExceptionHandler(handler);
    }

    @Override
    public Mono<Void> closeGracefully() {
      return transport.closeGracefully();
    }

    @Override
    public <T> T unmarshalFrom(Object data, TypeRef<T> type) {
      return transport.unmarshalFrom(data, type);
    }

    @Override
    public List<String> protocolVersions() {
      return transport.protocolVersions();
    }
  }
}
