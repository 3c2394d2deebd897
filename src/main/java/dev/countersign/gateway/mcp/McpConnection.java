package dev.countersign.gateway.mcp;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.countersign.gateway.command.LongLivedProcess;
import dev.countersign.platform.NetworkSettings;
import dev.countersign.platform.UpstreamProxy;
import dev.countersign.policy.RuleFiles;
import dev.countersign.sandbox.CommandWatchdog;
import dev.countersign.sandbox.ProcessResult;
import io.modelcontextprotocol.client.transport.HttpClientStreamableHttpTransport;
import io.modelcontextprotocol.client.transport.McpHttpClientTransportAuthorizationException;
import io.modelcontextprotocol.modern.McpException;
import io.modelcontextprotocol.modern.client.transport.HttpClientMcpTransport;
import io.modelcontextprotocol.modern.client.transport.McpHttpRequestCustomizer;
import io.modelcontextprotocol.modern.client.transport.McpHttpStatusException;
import io.modelcontextprotocol.spec.McpError;
import java.io.Closeable;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.core.type.TypeReference;
import tools.jackson.databind.JsonNode;

/** Supervises one session. After a crash, a timeout or an interrupt, it closes itself. */
final class McpConnection implements Closeable {
  private static final Logger LOGGER = LoggerFactory.getLogger(McpConnection.class);
  private static final Duration POLL_INTERVAL = Duration.ofMillis(50);
  private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(1);

  /** A request failed. The message is for the model and the developer. */
  static final class RequestException extends Exception {
    private static final long serialVersionUID = 1L;

    RequestException(String message) {
      super(message);
    }
  }

  private final @Nullable LongLivedProcess process;
  private final CommandWatchdog watchdog;
  private volatile @Nullable McpSession session;
  private boolean closed;

  /** {@code process} is null for a remote server. */
  McpConnection(@Nullable LongLivedProcess process, CommandWatchdog watchdog) {
    this.process = process;
    this.watchdog = watchdog;
  }

  /** {@code probes} is false for a server that exits on a request before {@code initialize}. */
  void openLocalSession(boolean probes, Duration timeout)
      throws RequestException, IOException, InterruptedException {
    var transport = new ProcessMcpTransport(requireNonNull(process).process());
    session =
        awaitResult(
            () -> probes ? transport.probeSession() : new StatefulMcpSession(transport), timeout);
  }

  void openRemoteSession(
      URI url, Map<String, String> configuredHeaders, NetworkSettings network, Duration timeout)
      throws RequestException, IOException, InterruptedException {
    Map<String, String> headers = new HashMap<>(configuredHeaders);
    network
        .proxy()
        .flatMap(UpstreamProxy::authorization)
        .ifPresent(credentials -> headers.put("Proxy-Authorization", credentials));
    session = awaitResult(() -> probeRemoteSession(url, headers, network), timeout);
  }

  private static McpSession probeRemoteSession(
      URI url, Map<String, String> headers, NetworkSettings network) throws IOException {
    var statelessSession =
        new StatelessMcpSession(
            HttpClientMcpTransport.builder(url)
                .clientBuilder(createClientBuilder(network))
                .jsonMapper(McpSession.SDK_MAPPER)
                .maxResponseSize(McpSession.MAX_MESSAGE_SIZE)
                .requestCustomizer(
                    McpHttpRequestCustomizer.fromSync(
                        (_, requestHeaders, _) -> headers.forEach(requestHeaders::set)))
                .build(),
            () -> {});
    if (statelessSession.isSupportedByServer()) {
      return statelessSession;
    }
    return new StatefulMcpSession(
        HttpClientStreamableHttpTransport.builder(url.toString())
            .endpoint(url.toString())
            .clientBuilder(createClientBuilder(network))
            .jsonMapper(McpSession.SDK_MAPPER)
            .maxResponseSize(McpSession.MAX_MESSAGE_SIZE)
            .addHttpRequestCustomizer((request, _, _, _, _) -> headers.forEach(request::setHeader))
            .build());
  }

  /** A redirect would reach a host that was not authorized. */
  private static HttpClient.Builder createClientBuilder(NetworkSettings network)
      throws IOException {
    return network
        .createClientBuilder()
        .version(HttpClient.Version.HTTP_1_1)
        .followRedirects(HttpClient.Redirect.NEVER);
  }

  JsonNode listTools(Duration timeout) throws RequestException, IOException, InterruptedException {
    return awaitResult(requireNonNull(session)::listTools, timeout);
  }

  JsonNode callTool(String name, JsonNode arguments, Duration timeout)
      throws RequestException, IOException, InterruptedException {
    Map<String, Object> argumentMap =
        McpSession.JSON_MAPPER.convertValue(arguments, new TypeReference<>() {});
    return awaitResult(() -> requireNonNull(session).callTool(name, argumentMap), timeout);
  }

  boolean isOpen() {
    return !closed && !hasExited();
  }

  /** Returns the refusals of the process's connections, or rethrows a denial that ends the task. */
  List<String> getRefusals() {
    return process == null ? List.of() : process.connections().getRefusals();
  }

  private boolean hasExited() {
    return process != null && !process.process().isAlive();
  }

  private <T> T awaitResult(Callable<T> request, Duration timeout)
      throws RequestException, IOException, InterruptedException {
    var future = new FutureTask<>(request);
    Thread thread = Thread.ofPlatform().daemon().name("mcp-request").start(future);
    boolean usable = false;
    try {
      Duration elapsed = Duration.ZERO;
      while (!thread.join(POLL_INTERVAL)) {
        elapsed = watchdog.isPaused() ? elapsed : elapsed.plus(POLL_INTERVAL);
        if (watchdog.isAborted()) {
          throw new RequestException(String.join(" ", getRefusals()));
        }
        // A server may exit directly after its response.
        if (hasExited() && !thread.join(CLOSE_TIMEOUT)) {
          throw new RequestException(describeExit());
        }
        if (thread.isAlive() && elapsed.compareTo(timeout) >= 0) {
          throw new RequestException("no response within " + timeout.toSeconds() + " s");
        }
      }
      T result = future.get();
      usable = true;
      return result;
    } catch (ExecutionException e) {
      usable = e.getCause() instanceof McpError || e.getCause() instanceof McpException;
      String message = describeFailure(e);
      throw new RequestException(
          usable || process == null ? message : message + "; " + describeExit());
    } finally {
      if (!usable) {
        thread.interrupt();
        awaitThread(thread);
        close();
      }
    }
  }

  private static String describeFailure(ExecutionException failure) {
    for (Throwable cause : ExceptionUtils.getThrowableList(failure)) {
      int status =
          switch (cause) {
            case McpHttpClientTransportAuthorizationException e -> e.getResponseInfo().statusCode();
            case McpHttpStatusException e -> e.statusCode();
            default -> 0;
          };
      if (status == 401 || status == 403) {
        return "it rejected the credentials with HTTP "
            + status
            + ". OAuth sign-in is not supported: export a token, and set headers: {Authorization: \"Bearer ${VAR}\"} in the server's entry in "
            + RuleFiles.CONSTRAINTS
            + " or "
            + RuleFiles.MCP
            + ".";
      }
    }
    Throwable cause = ExceptionUtils.getRootCause(failure);
    return requireNonNullElse(cause.getMessage(), cause.toString());
  }

  private String describeExit() throws IOException, InterruptedException {
    ProcessResult result = requireNonNull(process).process().awaitTermination();
    List<String> lines = result.output().lines().toList();
    return (result.killed() && result.exceededLimit().isEmpty()
            ? "the process was stopped"
            : "the process ended: " + result.describeExit())
        + "\n"
        + String.join("\n", lines.subList(Math.max(0, lines.size() - 20), lines.size()));
  }

  private static void awaitThread(Thread thread) {
    try {
      thread.join(CLOSE_TIMEOUT);
    } catch (InterruptedException _) {
      Thread.currentThread().interrupt();
    }
  }

  @Override
  public void close() throws IOException {
    if (closed) {
      return;
    }
    closed = true;
    McpSession openSession = session;
    if (openSession != null) {
      // A server that does not read would block this thread.
      Thread closer =
          Thread.ofPlatform()
              .daemon()
              .name("mcp-close")
              .uncaughtExceptionHandler((_, e) -> LOGGER.debug("Closing an MCP session failed", e))
              .start(openSession::closeSession);
      awaitThread(closer);
      closer.interrupt();
    }
    if (process != null) {
      process.close();
    }
  }
}
