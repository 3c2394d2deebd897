package dev.countersign.agent.proxy;

import dev.countersign.action.Effect;
import dev.countersign.action.HostAddresses;
import java.net.URI;
import java.util.Map;

/**
 * Where the proxy sends the requests for one provider.
 *
 * @param baseUrl a final {@code *} stands for a path that depends on the request's API
 * @param realKeys the real API key for each key that the agent may send; empty if none is needed
 */
public record ModelRoute(URI baseUrl, Map<String, String> realKeys) {
  /** A shorter key, such as {@code ollama}, is not searched for in text. */
  public static final int MIN_SECRET_LENGTH = 12;

  public Effect.NetworkEffect getDestination() {
    return HostAddresses.parse(baseUrl.toString(), 443).orElseThrow();
  }

  URI resolveEndpoint(ModelApi api, String pathAndQuery) {
    return URI.create(
        baseUrl.toString().replace("*", api.getGatewayPath()).replaceFirst("/+$", "")
            + pathAndQuery);
  }

  /** Omits the keys. */
  @Override
  public String toString() {
    return baseUrl.getHost();
  }
}
