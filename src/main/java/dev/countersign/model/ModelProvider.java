package dev.countersign.model;

import dev.countersign.platform.NetworkSettings;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.http.HttpRequest;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import tools.jackson.databind.JsonNode;

/** The supported model APIs. */
public enum ModelProvider {
  OLLAMA("http://127.0.0.1:11434", ""),
  OPENAI("https://api.openai.com/v1", "OPENAI_API_KEY"),
  ANTHROPIC("https://api.anthropic.com", "ANTHROPIC_API_KEY");

  private final String defaultAddress;
  private final String keyVariable;

  ModelProvider(String defaultAddress, String keyVariable) {
    this.defaultAddress = defaultAddress;
    this.keyVariable = keyVariable;
  }

  /** Initializes the HTTP client, which is slow. Thread-safe; sends nothing. */
  public static void preloadHttpClient() {
    try {
      ModelHttpClient.getClient(NetworkSettings.DIRECT_HTTP);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Returns the name of the API key's environment variable, or an empty string if none is used. */
  public String getKeyVariable() {
    return keyVariable;
  }

  /** Returns the default server address. For Ollama, parses {@code OLLAMA_HOST} as Ollama does. */
  public String getDefaultAddress(Map<String, String> environment) {
    String host = this == OLLAMA ? environment.getOrDefault("OLLAMA_HOST", "").strip() : "";
    if (host.isEmpty() || host.equals("ollama.com")) {
      return host.isEmpty() ? defaultAddress : "https://ollama.com";
    }
    if (!host.contains("://")) {
      String[] parts = host.split("/", 2);
      String authority = parts[0].matches("[^\\[]*:.*:.*") ? "[" + parts[0] + "]" : parts[0];
      host =
          "http://"
              + authority
              + (authority.matches(".*:[0-9]+") ? "" : ":11434")
              + (parts.length > 1 ? "/" + parts[1] : "");
    }
    return host.replaceFirst("://(0\\.0\\.0\\.0|\\[::])?(?=:|/|$)", "://127.0.0.1");
  }

  /**
   * Creates a client for {@code model}.
   *
   * @param key the API key, or empty to send none
   * @param contextTokens the context size to request, if the protocol supports it
   */
  public ChatModel createModel(URI server, String key, String model, int contextTokens) {
    return createModel(server, buildHeaders(key, Map.of()), model, contextTokens);
  }

  /** Creates a client that sends {@code headers}, from {@link #buildHeaders}, with each request. */
  public ChatModel createModel(
      URI server, Map<String, String> headers, String model, int contextTokens) {
    return createModel(server, headers, model, contextTokens, Map.of());
  }

  /**
   * Creates a client that uses the proxy and the certificate authorities of {@code environment}.
   */
  public ChatModel createModel(
      URI server,
      Map<String, String> headers,
      String model,
      int contextTokens,
      Map<String, String> environment) {
    var httpClient = new ModelHttpClient(server, headers, StreamLimits.CHAT, environment);
    return switch (this) {
      case OLLAMA -> new OllamaClient(server, model, httpClient, contextTokens);
      case OPENAI -> new OpenAiChatClient(server, model, httpClient);
      case ANTHROPIC -> new AnthropicMessagesClient(server, model, httpClient);
    };
  }

  /** Returns the sorted names of the server's models. */
  public List<String> listModels(
      URI server, Map<String, String> headers, Map<String, String> environment)
      throws ModelException, InterruptedException {
    JsonNode listing =
        new ModelHttpClient(server, headers, StreamLimits.METADATA, environment)
            .requestJson(
                this == OLLAMA ? "/api/tags" : this == OPENAI ? "/models" : "/v1/models", null);
    return listing
        .path(this == OLLAMA ? "models" : "data")
        .valueStream()
        .map(model -> model.path(this == OLLAMA ? "name" : "id").asString(""))
        .sorted()
        .toList();
  }

  /**
   * Returns the request headers for {@code key}, plus those that {@code environment} configures.
   *
   * @throws IllegalArgumentException if a variable contains an invalid header. The message omits
   *     the value.
   */
  public Map<String, String> buildHeaders(String key, Map<String, String> environment) {
    Map<String, String> headers = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    if (this == ANTHROPIC) {
      headers.put("anthropic-version", "2023-06-01");
      String workspaceId = environment.getOrDefault("ANTHROPIC_WORKSPACE_ID", "").strip();
      if (!workspaceId.isEmpty()) {
        addHeader(headers, "anthropic-workspace-id:" + workspaceId, "ANTHROPIC_WORKSPACE_ID");
      }
      environment
          .getOrDefault("ANTHROPIC_CUSTOM_HEADERS", "")
          .lines()
          .filter(line -> !line.isBlank())
          .forEach(line -> addHeader(headers, line, "ANTHROPIC_CUSTOM_HEADERS"));
    }
    if (!key.isEmpty()) {
      headers.put(
          this == ANTHROPIC ? "x-api-key" : "Authorization",
          this == ANTHROPIC ? key : "Bearer " + key);
    }
    return headers;
  }

  private static void addHeader(Map<String, String> headers, String line, String variable) {
    int colonIndex = line.indexOf(':');
    String name = line.substring(0, Math.max(0, colonIndex)).strip();
    String value = line.substring(colonIndex + 1).strip();
    try {
      HttpRequest.newBuilder().header(name, value);
    } catch (IllegalArgumentException _) {
      // The cause quotes the value, which may be a credential.
      throw new IllegalArgumentException(
          variable
              + " contains an invalid or restricted HTTP header; expected one \"name: value\" per line.");
    }
    headers.put(name, value);
  }
}
