package dev.countersign.model;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.countersign.model.ModelException.Billing;
import dev.countersign.model.ModelException.Kind;
import dev.countersign.platform.NetworkSettings;
import dev.countersign.platform.UpstreamProxy;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.ConnectException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpConnectTimeoutException;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.security.cert.CertPathBuilderException;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import javax.net.ssl.SSLHandshakeException;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.StreamReadFeature;
import tools.jackson.core.exc.JacksonIOException;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.ObjectMapper;
import tools.jackson.databind.json.JsonMapper;

/**
 * The HTTP transport of all providers. Redirects are never followed, since only the configured host
 * is authorized.
 */
final class ModelHttpClient {
  static final ObjectMapper JSON =
      JsonMapper.builder()
          .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
          .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
          .build();
  private static final int MAX_ERROR_BYTES = 64 * 1024;
  private static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(10);

  /** Receives the JSON values of a stream. */
  interface EventListener {
    /** Returns true if {@code value} is the last of the response. */
    boolean accept(JsonNode value) throws ModelException;
  }

  /** Clients by their settings, created lazily because construction is slow. */
  private static final Map<NetworkSettings, HttpClient> CLIENTS = new ConcurrentHashMap<>();

  private final URI base;
  private final Map<String, String> environment;
  private final Map<String, String> headers;
  private final StreamLimits chatLimits;

  ModelHttpClient(URI base, Map<String, String> headers, StreamLimits chatLimits) {
    this(base, headers, chatLimits, Map.of());
  }

  /** {@code environment} defines the proxy and additional certificate authorities. */
  ModelHttpClient(
      URI base,
      Map<String, String> headers,
      StreamLimits chatLimits,
      Map<String, String> environment) {
    this.environment = environment;
    this.base = base;
    this.headers = headers;
    this.chatLimits = chatLimits;
  }

  /** Returns the JSON response to a POST of {@code body}, or to a GET if it is null. */
  JsonNode requestJson(String path, @Nullable JsonNode body)
      throws ModelException, InterruptedException {
    try (ResponseStream response = sendRequest(path, body, StreamLimits.METADATA, _ -> {})) {
      requireSuccess(response);
      return JSON.readTree(response);
    } catch (JacksonIOException e) {
      throw translateFailure(requireNonNull(e.getCause()));
    } catch (IOException | JacksonException e) {
      throw translateFailure(e);
    }
  }

  /**
   * Posts {@code body}, and passes on each value of the response as it arrives. The response is
   * server-sent events or one JSON value per line.
   */
  void streamEvents(
      String path, JsonNode body, Consumer<String> noticeListener, EventListener listener)
      throws ModelException, InterruptedException {
    try (ResponseStream response = sendRequest(path, body, chatLimits, noticeListener);
        var lines = new BufferedReader(new InputStreamReader(response, UTF_8))) {
      requireSuccess(response);
      for (String line = lines.readLine(); line != null; line = lines.readLine()) {
        String data = extractData(line);
        if (data.isEmpty()) {
          continue;
        }
        if (data.equals("[DONE]") || dispatchValue(JSON.readTree(data), response, listener)) {
          response.drain();
          return;
        }
      }
    } catch (JacksonIOException e) {
      throw translateFailure(requireNonNull(e.getCause()));
    } catch (IOException | JacksonException e) {
      throw translateFailure(e);
    }
  }

  /** Returns the payload of {@code line}; empty for comments and other event fields. */
  private static String extractData(String line) {
    if (line.startsWith("data:")) {
      return line.substring("data:".length()).strip();
    }
    return line.startsWith("{") ? line : "";
  }

  private boolean dispatchValue(JsonNode value, ResponseStream response, EventListener listener)
      throws ModelException {
    String type = value.path("type").asString("");
    if (value.hasNonNull("error")
        || type.equals("error")
        || value.path("object").asString("").equals("error")) {
      throw ErrorClassifier.classifyEvent(base.getAuthority(), value);
    }
    if (!type.equals("ping") && !type.equals("keepalive")) {
      response.markOutput();
    }
    return listener.accept(value);
  }

  private ResponseStream sendRequest(
      String path, @Nullable JsonNode body, StreamLimits limits, Consumer<String> noticeListener)
      throws IOException {
    NetworkSettings network = NetworkSettings.of(environment, base);
    HttpRequest.Builder request =
        network.createRequestBuilder(URI.create(StringUtils.stripEnd(base.toString(), "/") + path));
    headers.forEach(request::header);
    if (body != null) {
      request
          .header("Content-Type", "application/json")
          .POST(HttpRequest.BodyPublishers.ofByteArray(JSON.writeValueAsBytes(body)));
    }
    return new ResponseStream(getClient(network), request.build(), limits, noticeListener);
  }

  private void requireSuccess(ResponseStream response) throws IOException, ModelException {
    HttpResponse.ResponseInfo head = response.awaitHead();
    if (head.statusCode() != 200) {
      throw ErrorClassifier.classifyResponse(
          base.getAuthority(),
          head.statusCode(),
          head.headers(),
          new String(response.readNBytes(MAX_ERROR_BYTES), UTF_8));
    }
  }

  Map<String, String> getEnvironment() {
    return environment;
  }

  static synchronized HttpClient getClient(NetworkSettings network) throws IOException {
    HttpClient client = CLIENTS.get(network);
    if (client == null) {
      client =
          network
              .createClientBuilder()
              // An h2c upgrade hangs some local servers.
              .version(HttpClient.Version.HTTP_1_1)
              .connectTimeout(CONNECT_TIMEOUT)
              // No callback blocks, and a thread handoff costs more than running it inline.
              .executor(Runnable::run)
              .build();
      CLIENTS.put(network, client);
    }
    return client;
  }

  private Optional<UpstreamProxy> findProxy() {
    try {
      return NetworkSettings.of(environment, base).proxy();
    } catch (IOException _) {
      // An invalid proxy variable fails before a connection is attempted.
      return Optional.empty();
    }
  }

  private ModelException translateFailure(Exception cause) throws InterruptedException {
    if (Thread.interrupted()) {
      throw new InterruptedException();
    }
    if (cause instanceof ConnectException || cause instanceof HttpConnectTimeoutException) {
      return new ModelException(
          Kind.REJECTED,
          "Cannot reach "
              + base
              + findProxy()
                  .map(proxy ->
                      " through the proxy "
                          + proxy
                          + ". Check https_proxy, http_proxy and no_proxy.")
                  .orElse(". Is the server running, and is that its address?"));
    }
    if (ExceptionUtils.indexOfType(cause, CertPathBuilderException.class) >= 0) {
      return new ModelException(
          Kind.REJECTED,
          "The certificate of "
              + base.getAuthority()
              + " is not signed by a trusted authority. Set SSL_CERT_FILE to the PEM file of its authority.");
    }
    ModelException failure =
        cause instanceof ResponseStream.LimitException limit
            ? new ModelException(limit.kind, String.valueOf(limit.getMessage()))
            : new ModelException(
                Kind.BROKEN,
                "The reply from %s could not be read: %s"
                    .formatted(base.getAuthority(), cause.getMessage()));
    // No request is sent without a completed TLS handshake.
    return failure.withBilling(
        cause instanceof SSLHandshakeException ? Billing.NONE : Billing.PARTIAL, Optional.empty());
  }
}
