package dev.countersign.hook;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonIgnore;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.net.BindException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.HexFormat;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.FutureTask;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/**
 * Serves Claude Code's HTTP hook on loopback. Claude Code ignores non-2xx responses, so every
 * denial, including that of an invalid token, has status 200.
 */
public final class HookHttpServer implements Closeable {
  public static final String PATH = "/countersign/hook/claude";

  /** {@code SecretRedactor} recognizes tokens by this prefix. */
  private static final String TOKEN_PREFIX = "cshook_";

  private static final Duration HEARTBEAT_INTERVAL = Duration.ofMillis(500);

  /** The listening port and the bearer token that clients must send. */
  public record Address(int port, String token) {
    /** Generates a token and selects a free port below the ephemeral range. */
    public static Address generateAddress() throws IOException {
      var random = new SecureRandom();
      byte[] token = new byte[32];
      random.nextBytes(token);
      return random
          .ints(20, 20_000, 32_000)
          .mapToObj(port -> new Address(port, TOKEN_PREFIX + HexFormat.of().formatHex(token)))
          .filter(Address::isFree)
          .findFirst()
          .orElseThrow(
              () -> new BindException("no free loopback port found in the range 20000-31999"));
    }

    @JsonIgnore
    public boolean isFree() {
      try (var _ = new ServerSocket(port, 1, getLoopbackAddress())) {
        return true;
      } catch (IOException portInUse) {
        return false;
      }
    }

    @JsonIgnore
    public String getUrl() {
      return "http://127.0.0.1:" + port + PATH;
    }

    @JsonIgnore
    public String getAuthorizationHeader() {
      return "Bearer " + token;
    }
  }

  private final Address address;
  private final HookHandler handler;
  private final Duration timeout;
  private final ExecutorService executor;
  private final HttpServer server;

  public HookHttpServer(
      Address address, HookHandler handler, Duration timeout, ExecutorService executor)
      throws IOException {
    this.address = address;
    this.handler = handler;
    this.timeout = timeout;
    this.executor = executor;
    // Without TCP_NODELAY, the response body waits 40 ms for the ACK of the headers.
    System.setProperty("sun.net.httpserver.nodelay", "true");
    server =
        HttpServer.create(
            new InetSocketAddress(getLoopbackAddress(), address.port()),
            0,
            "/",
            this::handleExchange);
    server.setExecutor(executor);
    server.start();
  }

  private static InetAddress getLoopbackAddress() {
    return InetAddress.ofLiteral("127.0.0.1");
  }

  public Address getAddress() {
    return address;
  }

  private void handleExchange(HttpExchange exchange) throws IOException {
    try (exchange) {
      String authorizationHeader =
          requireNonNullElse(exchange.getRequestHeaders().getFirst("Authorization"), "");
      boolean isAuthenticated =
          MessageDigest.isEqual(
              authorizationHeader.getBytes(UTF_8),
              address.getAuthorizationHeader().getBytes(UTF_8));
      byte[] payload =
          isAuthenticated
              ? exchange.getRequestBody().readNBytes(HookRequest.MAX_BYTES + 1)
              : new byte[0];
      // Drains the request: a client that is disconnected while sending would not read the denial.
      exchange.getRequestBody().transferTo(OutputStream.nullOutputStream());
      exchange.getResponseHeaders().set("Content-Type", "application/json");
      exchange.sendResponseHeaders(200, 0);
      String response =
          isAuthenticated
              ? awaitResponse(payload, exchange.getResponseBody())
              : formatDenial(
                  "The hook's token is wrong. The developer can renew it with: countersign hook install claude --http");
      exchange.getResponseBody().write(response.getBytes(UTF_8));
    }
  }

  /**
   * Waits for the handler. Writes leading JSON whitespace to {@code body} as a heartbeat, which is
   * the only way to detect a disconnected client.
   */
  private String awaitResponse(byte[] payload, OutputStream body) throws IOException {
    long deadlineNanos = System.nanoTime() + timeout.toNanos();
    var future = new FutureTask<>(() -> handler.handleRequest(HookAgentType.CLAUDE, payload));
    try {
      executor.execute(future);
      while (System.nanoTime() - deadlineNanos < 0) {
        try {
          return future.get(HEARTBEAT_INTERVAL.toMillis(), TimeUnit.MILLISECONDS);
        } catch (TimeoutException stillPending) {
          body.write(' ');
          body.flush();
        }
      }
      return HookAgentType.CLAUDE.formatResponse(
          HookResponse.createTimeoutDenial(timeout.toSeconds()));
    } catch (InterruptedException | RejectedExecutionException e) {
      return formatDenial("The console closed before it answered.");
    } catch (ExecutionException e) {
      return formatDenial("It failed: " + e.getCause());
    } finally {
      future.cancel(true);
    }
  }

  private static String formatDenial(String reason) {
    return HookAgentType.CLAUDE.formatResponse(HookResponse.createDenial(reason));
  }

  @Override
  public void close() {
    server.stop(0);
  }
}
