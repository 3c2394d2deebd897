package dev.countersign.gateway.mcp;

import static dev.countersign.gateway.mcp.McpSession.JSON_MAPPER;
import static dev.countersign.gateway.mcp.McpSession.MAX_MESSAGE_SIZE;
import static dev.countersign.gateway.mcp.McpSession.SDK_MAPPER;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.countersign.sandbox.InteractiveProcess;
import io.modelcontextprotocol.json.TypeRef;
import io.modelcontextprotocol.modern.client.transport.StdioMcpClientTransport;
import io.modelcontextprotocol.spec.McpClientTransport;
import io.modelcontextprotocol.spec.McpSchema;
import io.modelcontextprotocol.spec.McpSchema.JSONRPCMessage;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import reactor.core.publisher.Mono;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;

/**
 * The stdio transport over a sandboxed process. The SDK's own, for versions up to 2025-11-25,
 * starts the process itself, on the host and with the whole environment.
 */
final class ProcessMcpTransport implements McpClientTransport {
  private static final Logger LOGGER = LoggerFactory.getLogger(ProcessMcpTransport.class);
  private static final Duration PROBE_TIMEOUT = Duration.ofSeconds(10);
  private static final Duration POLL_INTERVAL = Duration.ofMillis(10);
  private static final String PROBE_ID = "probe";

  private final InteractiveProcess process;

  ProcessMcpTransport(InteractiveProcess process) {
    this.process = process;
  }

  /** Sends {@code server/discover}, and returns the session for the server's protocol era. */
  McpSession probeSession() throws IOException, InterruptedException {
    Map<String, Object> metadata =
        Map.of(
            "io.modelcontextprotocol/protocolVersion",
            StatelessMcpSession.PROTOCOL_VERSION,
            "io.modelcontextprotocol/clientCapabilities",
            Map.of());
    writeMessage(
        new McpSchema.JSONRPCRequest("server/discover", PROBE_ID, Map.of("_meta", metadata)));
    if (readProbeResponse()
        .at("/result/supportedVersions")
        .valueStream()
        .noneMatch(version -> version.asString("").equals(StatelessMcpSession.PROTOCOL_VERSION))) {
      return new StatefulMcpSession(this);
    }
    StdioMcpClientTransport transport =
        StdioMcpClientTransport.builder(process.getStdout(), process.getStdin())
            .jsonMapper(SDK_MAPPER)
            .inputMaxSize(MAX_MESSAGE_SIZE)
            .start();
    return new StatelessMcpSession(transport, transport::close);
  }

  /** Polls, because a read that is still blocked after the timeout would consume a later reply. */
  private JsonNode readProbeResponse() throws IOException, InterruptedException {
    long deadline = System.nanoTime() + PROBE_TIMEOUT.toNanos();
    while (deadline - System.nanoTime() > 0) {
      if (process.getStdout().available() == 0) {
        Thread.sleep(POLL_INTERVAL);
        continue;
      }
      try {
        JsonNode message = JSON_MAPPER.readTree(readLine().orElse(""));
        if (message.path("id").asString("").equals(PROBE_ID)) {
          return message;
        }
      } catch (JacksonException _) {
        // Servers print banners to stdout.
      }
    }
    return JSON_MAPPER.missingNode();
  }

  private Optional<String> readLine() throws IOException {
    InputStream stdout = process.getStdout();
    var line = new ByteArrayOutputStream();
    for (int next = stdout.read(); next != '\n'; next = stdout.read()) {
      if (next < 0) {
        return Optional.empty();
      }
      if (line.size() >= MAX_MESSAGE_SIZE) {
        throw new IOException("a message is longer than " + MAX_MESSAGE_SIZE + " bytes");
      }
      line.write(next);
    }
    return Optional.of(line.toString(UTF_8));
  }

  private synchronized void writeMessage(JSONRPCMessage message) throws IOException {
    process.getStdin().write((SDK_MAPPER.writeValueAsString(message) + "\n").getBytes(UTF_8));
    process.getStdin().flush();
  }

  @Override
  public Mono<Void> connect(Function<Mono<JSONRPCMessage>, Mono<JSONRPCMessage>> handler) {
    return Mono.fromRunnable(
        () -> Thread.ofPlatform().daemon().name("mcp-reader").start(() -> readMessages(handler)));
  }

  private void readMessages(Function<Mono<JSONRPCMessage>, Mono<JSONRPCMessage>> handler) {
    // Closing stdout after a failure ends a server that is still writing.
    try (InputStream _ = process.getStdout()) {
      for (Optional<String> line = readLine(); line.isPresent(); line = readLine()) {
        try {
          handler
              .apply(Mono.just(McpSchema.deserializeJsonRpcMessage(SDK_MAPPER, line.get())))
              .subscribe();
        } catch (IOException | RuntimeException _) {
          // Servers print banners to stdout.
        }
      }
    } catch (IOException e) {
      LOGGER.debug("Reading from an MCP server failed", e);
    }
  }

  @Override
  public Mono<Void> sendMessage(JSONRPCMessage message) {
    return Mono.fromCallable(
            () -> {
              writeMessage(message);
              return message;
            })
        .then();
  }

  @Override
  public Mono<Void> closeGracefully() {
    return Mono.fromCallable(
            () -> {
              process.getStdin().close();
              return process;
            })
        .onErrorComplete()
        .then();
  }

  @Override
  public <T> T unmarshalFrom(Object data, TypeRef<T> type) {
    return SDK_MAPPER.convertValue(data, type);
  }
}
