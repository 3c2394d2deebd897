package dev.countersign.agent.acp;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.countersign.action.Json;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.security.MessageDigest;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * The transport of the one MCP server that an agent gets for a turn. Every ACP agent supports stdio
 * servers, so it is given a shell command that relays its standard streams to a loopback port.
 */
final class McpBridge implements AutoCloseable {
  static final String SERVER_NAME = "countersign";

  private static final Logger LOGGER = LoggerFactory.getLogger(McpBridge.class);
  private static final String TOKEN_VARIABLE = "COUNTERSIGN_MCP_SESSION";
  private static final Duration TOKEN_TIMEOUT = Duration.ofSeconds(10);
  private static final int MAX_CONNECTION_COUNT = 32;

  private final BridgedTools tools;
  private final String token = UUID.randomUUID().toString();
  private final ServerSocket serverSocket =
      new ServerSocket(0, 0, InetAddress.ofLiteral("127.0.0.1"));
  private final List<JsonRpcChannel> channels = new CopyOnWriteArrayList<>();

  McpBridge(BridgedTools tools) throws IOException {
    this.tools = tools;
    Thread.ofVirtual().name("mcp-bridge").start(this::acceptConnections);
  }

  int getPort() {
    return serverSocket.getLocalPort();
  }

  BridgedTools getTools() {
    return tools;
  }

  /**
   * Returns the entry for ACP's {@code mcpServers}. Agents expand {@code $}, so it contains none.
   */
  ObjectNode describeServer() {
    ObjectNode server = Json.createObject().put("name", SERVER_NAME).put("command", "/bin/bash");
    server
        .putArray("args")
        .add("-c")
        .add(
            "exec 3<>/dev/tcp/127.0.0.1/%d; printenv %s >&3; cat <&3 & cat >&3; kill %%1"
                .formatted(getPort(), TOKEN_VARIABLE));
    server.putArray("env").addObject().put("name", TOKEN_VARIABLE).put("value", token);
    return server;
  }

  private void acceptConnections() {
    try {
      while (true) {
        Socket socket = serverSocket.accept();
        Thread.ofVirtual().name("mcp-bridge").start(() -> authenticateConnection(socket));
      }
    } catch (IOException e) {
      LOGGER.debug("The MCP bridge was closed", e);
    }
  }

  /** Other users of the host can reach the port, so the first line must be the token. */
  private void authenticateConnection(Socket socket) {
    byte[] expected = (token + "\n").getBytes(UTF_8);
    try {
      boolean accepted = false;
      try {
        socket.setSoTimeout((int) TOKEN_TIMEOUT.toMillis());
        accepted =
            MessageDigest.isEqual(expected, socket.getInputStream().readNBytes(expected.length))
                && addChannel(socket);
      } finally {
        if (!accepted) {
          socket.close();
        }
      }
    } catch (IOException e) {
      LOGGER.debug("A connection to the MCP bridge failed", e);
    }
  }

  private synchronized boolean addChannel(Socket socket) throws IOException {
    if (serverSocket.isClosed() || channels.size() >= MAX_CONNECTION_COUNT) {
      return false;
    }
    socket.setSoTimeout(0);
    return channels.add(
        new JsonRpcChannel(
            new BufferedInputStream(socket.getInputStream()), socket.getOutputStream()));
  }

  /**
   * Handles the next message of each connection on the calling thread, which must be the task's
   * worker. Returns whether a tool was called.
   *
   * @param acceptsCalls false before the prompt and after its cancellation
   */
  boolean serveMessages(boolean acceptsCalls) throws IOException, InterruptedException {
    boolean called = false;
    for (JsonRpcChannel channel : List.copyOf(channels)) {
      switch (channel.pollMessage(Duration.ZERO).orElse(null)) {
        case JsonRpcChannel.RpcMessage(JsonNode body) ->
            called |= tools.handleMessage(body, channel, acceptsCalls);
        case JsonRpcChannel.EndOfStream _ -> {
          channels.remove(channel);
          channel.close();
        }
        case null, default -> {}
      }
    }
    return called;
  }

  @Override
  public synchronized void close() throws IOException {
    channels.forEach(JsonRpcChannel::close);
    serverSocket.close();
  }
}
