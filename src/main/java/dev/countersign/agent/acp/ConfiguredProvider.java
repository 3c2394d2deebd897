package dev.countersign.agent.acp;

import dev.countersign.action.HostAddresses;
import java.net.URI;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Pattern;

/**
 * A model provider in an agent's settings.
 *
 * @param baseUrl empty if it is not known, or if the sign-in cannot be proxied
 * @param keys the API keys that the agent may send to it
 * @param redirector writes another base URL into the settings
 */
record ConfiguredProvider(String baseUrl, Set<String> keys, Consumer<String> redirector) {
  private static final Pattern PLAIN_URL =
      Pattern.compile(
          "https?://(?:[A-Za-z0-9.-]+|\\[[0-9a-fA-F:]+])(?::[0-9]{1,5})?(?:/[\\w./~@-]*\\*?)?");

  /** Creates a provider that the agent connects to directly, with its real credentials. */
  static ConfiguredProvider createDirect(Set<String> keys) {
    return new ConfiguredProvider("", keys, _ -> {});
  }

  /** The proxy connects from the host, so the address on the card must be unambiguous. */
  boolean canBeProxied() {
    try {
      return PLAIN_URL.matcher(baseUrl).matches()
          && URI.create(baseUrl).getHost() != null
          && HostAddresses.parse(baseUrl, 443).isPresent();
    } catch (IllegalArgumentException _) {
      return false;
    }
  }

  /** Omits the keys. */
  @Override
  public String toString() {
    return baseUrl;
  }
}
