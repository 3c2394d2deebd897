package dev.countersign.agent.proxy;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.countersign.action.Effect;
import dev.countersign.action.Json;
import dev.countersign.action.TaskHaltedException;
import dev.countersign.model.ChatResponse;
import dev.countersign.secrets.SecretRedactor;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpConnectTimeoutException;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.net.ssl.SSLHandshakeException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Serves one turn's model requests on loopback. A request needs a dummy key of its route, which is
 * replaced by the real one.
 */
public final class ModelProxy implements AutoCloseable {
  private static final Logger LOGGER = LoggerFactory.getLogger(ModelProxy.class);
  private static final int MAX_BODY_BYTES = 64 * 1024 * 1024;
  private static final ChatResponse.Usage NO_USAGE = new ChatResponse.Usage(0, 0);
  private static final Pattern ROUTE_PATH = Pattern.compile("/([0-9]{1,4})(/.*)");

  private final Map<Integer, ModelUpstream> upstreamsByIndex = new ConcurrentHashMap<>();
  private final List<ModelRoute> routes;
  private final SecretRedactor redactor;
  private final ProxyCostTracker costTracker;
  private final HttpServer server;
  private final ExecutorService executor = Executors.newVirtualThreadPerTaskExecutor();
  private final AtomicInteger reservingCount = new AtomicInteger();
  private volatile @Nullable TaskHaltedException halt;

  /** No route is served until {@link #enableRoutes} is called. */
  public ModelProxy(List<ModelRoute> routes, SecretRedactor redactor, ProxyCostTracker costTracker)
      throws IOException {
    this.routes = routes;
    this.redactor = redactor;
    this.costTracker = costTracker;
    server =
        HttpServer.create(
            new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 0),
            0,
            "/",
            this::handleExchange);
    server.setExecutor(executor);
    server.start();
  }

  /** Returns the base URL at which a proxy on {@code port} serves the route {@code routeIndex}. */
  public static String formatRouteUrl(int port, int routeIndex) {
    return "http://127.0.0.1:" + port + "/" + routeIndex;
  }

  /**
   * Serves the routes to {@code approvedHosts}.
   *
   * @param hostVariables define the upstream HTTP proxy and the certificate authorities
   */
  public void enableRoutes(
      List<Effect.RemoteModelEffect> approvedHosts, Map<String, String> hostVariables)
      throws IOException {
    for (int index = 0; index < routes.size(); index++) {
      String address = routes.get(index).getDestination().address();
      if (approvedHosts.stream().anyMatch(host -> host.address().equals(address))) {
        upstreamsByIndex.put(index, new ModelUpstream(routes.get(index), hostVariables));
      }
    }
  }

  public int getPort() {
    return server.getAddress().getPort();
  }

  /** Tests whether a request may be blocked on a card or a price. */
  public boolean isAwaitingApproval() {
    return reservingCount.get() > 0;
  }

  /** Throws {@code TaskHaltedException} if a request was refused by a cap. */
  public void requireNotHalted() {
    TaskHaltedException exception = halt;
    if (exception != null) {
      throw exception;
    }
  }

  private void handleExchange(HttpExchange exchange) throws IOException {
    try {
      serveRequest(exchange);
    } catch (TaskHaltedException e) {
      halt = e;
      sendError(exchange, 402, String.valueOf(e.getMessage()));
    } catch (InterruptedException e) {
      LOGGER.debug("The turn ended during a model request", e);
    }
    // Not reached on an IOException: the server then drops the connection, which the agent detects.
    exchange.close();
  }

  private void serveRequest(HttpExchange exchange) throws IOException, InterruptedException {
    Matcher target = ROUTE_PATH.matcher(exchange.getRequestURI().getRawPath());
    ModelUpstream upstream =
        target.matches() ? upstreamsByIndex.get(Integer.valueOf(target.group(1))) : null;
    if (upstream == null) {
      sendError(exchange, 403, "The host of this model provider is not approved.");
      return;
    }
    if (!upstream.acceptsKey(exchange.getRequestHeaders())) {
      sendError(exchange, 401, "The request does not carry the key that the agent was given.");
      return;
    }
    String path = target.group(2);
    ModelApi api = ModelApi.findByEndpoint(path).orElse(null);
    if ("websocket".equalsIgnoreCase(exchange.getRequestHeaders().getFirst("Upgrade"))) {
      // Codex falls back to HTTP at once on this status, and retries on any other.
      sendError(exchange, 426, "WebSockets are not supported.");
    } else if (api == null || !exchange.getRequestMethod().equals("POST")) {
      sendError(
          exchange, 404, exchange.getRequestMethod() + " " + path + " is not a model endpoint.");
    } else {
      forwardRequest(exchange, upstream, api, path);
    }
  }

  private void forwardRequest(
      HttpExchange exchange, ModelUpstream upstream, ModelApi api, String path)
      throws IOException, InterruptedException {
    byte[] bytes = exchange.getRequestBody().readNBytes(MAX_BODY_BYTES + 1);
    if (bytes.length > MAX_BODY_BYTES) {
      sendError(exchange, 413, "The request body is larger than 64 MiB.");
      return;
    }
    JsonNode body = parseJson(new String(bytes, UTF_8));
    if (!body.isObject()) {
      sendError(exchange, 400, "The request body is not an uncompressed JSON object.");
      return;
    }
    var masker = new RequestMasker(redactor);
    String query = exchange.getRequestURI().getRawQuery();
    URI url = upstream.getRoute().resolveEndpoint(api, query == null ? path : path + "?" + query);
    HttpRequest request =
        upstream.buildRequest(url, exchange.getRequestHeaders(), masker.maskNode(body));
    Optional<ProxyCostTracker.PendingRequest> pending =
        reserveCost(url.getHost(), api, path, body, masker.getEstimatedTokens());
    // A request that ends with no response may have been processed in full.
    ChatResponse.Usage usage =
        pending
            .map(reserved -> new ChatResponse.Usage(reserved.inputTokens(), reserved.outputLimit()))
            .orElse(NO_USAGE);
    try {
      HttpResponse<InputStream> response;
      try {
        response = upstream.sendRequest(request);
      } catch (ConnectException | HttpConnectTimeoutException | SSLHandshakeException e) {
        usage = NO_USAGE;
        sendError(exchange, 502, "Cannot reach " + url.getHost() + ": " + e);
        return;
      }
      var meter = new ResponseMeter(api);
      try {
        relayResponse(upstream, response, exchange, meter);
      } finally {
        usage = response.statusCode() >= 300 ? NO_USAGE : meter.computeUsage(usage);
      }
    } finally {
      if (pending.isPresent()) {
        costTracker.settleRequest(pending.get(), usage);
      }
    }
  }

  private Optional<ProxyCostTracker.PendingRequest> reserveCost(
      String host, ModelApi api, String path, JsonNode body, long inputTokens)
      throws InterruptedException {
    requireNotHalted();
    Optional<String> model = api.findBilledModel(path, body);
    if (model.isEmpty()) {
      return Optional.empty();
    }
    reservingCount.incrementAndGet();
    try {
      return Optional.of(
          costTracker.reserveRequest(
              host,
              model.get(),
              inputTokens,
              api.getOutputLimit(body),
              api.getCandidateCount(body)));
    } finally {
      reservingCount.decrementAndGet();
    }
  }

  private static void relayResponse(
      ModelUpstream upstream,
      HttpResponse<InputStream> response,
      HttpExchange exchange,
      ResponseMeter meter)
      throws IOException {
    try (var reader = new BufferedReader(new InputStreamReader(response.body(), UTF_8))) {
      upstream.copyHeaders(response, exchange.getResponseHeaders());
      exchange.sendResponseHeaders(response.statusCode(), 0);
      for (String line = reader.readLine(); line != null; line = reader.readLine()) {
        meter.acceptLine(line);
        exchange.getResponseBody().write((upstream.removeKeys(line) + "\n").getBytes(UTF_8));
        exchange.getResponseBody().flush();
      }
    }
  }

  /** Returns a missing node if {@code text} is not JSON. */
  static JsonNode parseJson(String text) {
    try {
      return Json.MAPPER.readTree(text);
    } catch (JacksonException _) {
      return Json.MAPPER.missingNode();
    }
  }

  /** The clients of all the APIs show {@code error.message}. */
  private static void sendError(HttpExchange exchange, int status, String message)
      throws IOException {
    ObjectNode body = Json.createObject().put("type", "error");
    body.putObject("error")
        .put("type", "proxy_error")
        .put("code", status)
        .put("message", "Countersign: " + message);
    boolean hasBody = !exchange.getRequestMethod().equals("HEAD");
    exchange.getResponseHeaders().set("Content-Type", "application/json");
    exchange.sendResponseHeaders(status, hasBody ? 0 : -1);
    if (hasBody) {
      exchange.getResponseBody().write(Json.MAPPER.writeValueAsBytes(body));
    }
  }

  /** Aborts the open requests and waits until their cost is recorded. */
  @Override
  public void close() {
    server.stop(0);
    upstreamsByIndex.values().forEach(ModelUpstream::close);
    executor.shutdownNow();
    executor.close();
  }
}
