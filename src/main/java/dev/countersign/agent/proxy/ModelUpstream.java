package dev.countersign.agent.proxy;

import com.sun.net.httpserver.Headers;
import dev.countersign.action.Json;
import dev.countersign.platform.NetworkSettings;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import tools.jackson.databind.JsonNode;

/** The client for one route. Redirects are not followed, so its keys reach only its own host. */
final class ModelUpstream implements AutoCloseable {
  private static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(15);
  private static final String BEARER = "Bearer ";
  private static final Set<String> KEY_HEADERS =
      Set.of("Authorization", "X-api-key", "X-goog-api-key", "Api-key");

  /** Headers that describe one connection or encoding, or that would leave the proxy's control. */
  private static final Pattern UNFORWARDED_HEADER =
      Pattern.compile(
          "(?i)host|connection|keep-alive|te|trailer|upgrade|expect|location|proxy-.*|content-length|.*-encoding|.*method-override");

  private final ModelRoute route;
  private final NetworkSettings networkSettings;
  private final HttpClient client;

  /** {@code hostVariables} define the HTTP proxy and the certificate authorities. */
  ModelUpstream(ModelRoute route, Map<String, String> hostVariables) throws IOException {
    this.route = route;
    networkSettings = NetworkSettings.of(hostVariables, route.baseUrl());
    client =
        networkSettings
            .createClientBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .connectTimeout(CONNECT_TIMEOUT)
            .build();
  }

  ModelRoute getRoute() {
    return route;
  }

  boolean acceptsKey(Headers headers) {
    return route.realKeys().isEmpty()
        || KEY_HEADERS.stream()
            .map(headers::getFirst)
            .filter(Objects::nonNull)
            .anyMatch(value -> route.realKeys().containsKey(removeScheme(value)));
  }

  HttpRequest buildRequest(URI target, Headers headers, JsonNode body) {
    HttpRequest.Builder request = networkSettings.createRequestBuilder(target);
    headers.forEach((name, values) -> {
      if (!UNFORWARDED_HEADER.matcher(name).matches()) {
        values.forEach(value -> addHeader(request, name, value));
      }
    });
    return request
        .POST(HttpRequest.BodyPublishers.ofByteArray(Json.MAPPER.writeValueAsBytes(body)))
        .build();
  }

  private void addHeader(HttpRequest.Builder request, String name, String value) {
    String key = KEY_HEADERS.contains(name) ? route.realKeys().get(removeScheme(value)) : null;
    if (key == null) {
      request.header(name, value);
    } else if (key.startsWith("sk-ant-api")
        && route.baseUrl().getHost().equals("api.anthropic.com")) {
      // Qwen Code sends a bearer token to every host but Anthropic's, and so to the proxy.
      request.setHeader("x-api-key", key);
    } else {
      request.header(name, value.startsWith(BEARER) ? BEARER + key : key);
    }
  }

  private static String removeScheme(String headerValue) {
    return headerValue.startsWith(BEARER) ? headerValue.substring(BEARER.length()) : headerValue;
  }

  HttpResponse<InputStream> sendRequest(HttpRequest request)
      throws IOException, InterruptedException {
    return client.send(request, HttpResponse.BodyHandlers.ofInputStream());
  }

  void copyHeaders(HttpResponse<?> response, Headers target) {
    response
        .headers()
        .map()
        .forEach((name, values) -> {
          if (!UNFORWARDED_HEADER.matcher(name).matches()) {
            target.put(name, values.stream().map(this::removeKeys).toList());
          }
        });
  }

  /** A server may quote the key in an error. A short key is a stand-in that may occur as a word. */
  String removeKeys(String text) {
    String result = text;
    for (Map.Entry<String, String> key : route.realKeys().entrySet()) {
      if (key.getValue().length() >= ModelRoute.MIN_SECRET_LENGTH) {
        result = result.replace(key.getValue(), key.getKey());
      }
    }
    return result;
  }

  @Override
  public void close() {
    client.shutdownNow();
  }
}
