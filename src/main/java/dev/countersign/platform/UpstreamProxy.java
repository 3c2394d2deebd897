package dev.countersign.platform;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.countersign.action.HostAddresses;
import java.io.IOException;
import java.math.BigInteger;
import java.net.InetAddress;
import java.net.URLDecoder;
import java.util.Arrays;
import java.util.Base64;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The user's own HTTP proxy, as {@code http_proxy}, {@code https_proxy} and {@code no_proxy} define
 * it.
 *
 * @param authorization the value of the Proxy-Authorization header
 */
public record UpstreamProxy(String host, int port, Optional<String> authorization) {
  private static final Pattern PROXY_URL =
      Pattern.compile(
          "(?i)(?:http://)?(?:(?!\\w+://)(.*)@)?([\\w.-]+|\\[[\\da-f:]+])(?::(\\d{1,5}))?/?");
  private static final Pattern ADDRESS_RANGE = Pattern.compile("([\\da-f.:]+)/(\\d{1,3})");

  /**
   * Returns the proxy for a connection, or empty for a direct one. Loopback is always direct.
   *
   * @throws IOException if the variable that applies does not name an HTTP proxy
   */
  public static Optional<UpstreamProxy> findProxy(
      Map<String, String> environment, boolean secure, String host, int port) throws IOException {
    String variable = secure ? "https_proxy" : "http_proxy";
    String url =
        findVariable(environment, variable)
            .or(() -> findVariable(environment, "all_proxy").filter(all -> all.startsWith("http")))
            .orElse("");
    String hostName = host.toLowerCase(Locale.ROOT);
    if (url.isEmpty()
        || HostAddresses.isLocalHost(hostName)
        || Arrays.stream(findVariable(environment, "no_proxy").orElse("").split("[,\\s]+"))
            .anyMatch(entry -> matchesExclusion(entry.toLowerCase(Locale.ROOT), hostName, port))) {
      return Optional.empty();
    }
    Matcher parts = PROXY_URL.matcher(url);
    boolean valid = parts.matches();
    int proxyPort = valid && parts.group(3) != null ? Integer.parseInt(parts.group(3)) : 80;
    if (!valid || proxyPort > 65_535) {
      // The value is omitted because it may contain a password.
      throw new IOException(
          variable + " is not a supported proxy; expected http://[user:password@]host[:port]");
    }
    return Optional.of(
        new UpstreamProxy(
            parts.group(2),
            proxyPort,
            Optional.ofNullable(parts.group(1)).map(UpstreamProxy::encodeCredentials)));
  }

  private static Optional<String> findVariable(Map<String, String> environment, String name) {
    return Stream.of(name, name.toUpperCase(Locale.ROOT))
        .map(spelling -> environment.getOrDefault(spelling, "").strip())
        .filter(value -> !value.isEmpty())
        .findFirst();
  }

  /** Returns the Basic authorization for the percent-encoded {@code userInfo} of a URL. */
  public static String encodeCredentials(String userInfo) {
    String credentials =
        URLDecoder.decode(
            userInfo.replaceAll("%(?!\\p{XDigit}{2})", "%25").replace("+", "%2B"), UTF_8);
    return "Basic "
        + Base64.getEncoder()
            .encodeToString((credentials + (userInfo.contains(":") ? "" : ":")).getBytes(UTF_8));
  }

  private static boolean matchesExclusion(String entry, String host, int port) {
    Matcher range = ADDRESS_RANGE.matcher(entry);
    if (range.matches()) {
      String network = range.group(1).contains(":") ? "[" + range.group(1) + "]" : range.group(1);
      return HostAddresses.parseLiteral(host)
          .flatMap(address ->
              HostAddresses.parseLiteral(network)
                  .filter(base -> hasSamePrefix(address, base, Integer.parseInt(range.group(2)))))
          .isPresent();
    }
    String domain = entry.replaceFirst("^\\*?\\.", "");
    return entry.equals("*")
        || Stream.of(host, host + ":" + port)
            .anyMatch(name ->
                name.equals(domain)
                    || name.endsWith("." + domain)
                    || name.equals("[" + domain + "]"));
  }

  private static boolean hasSamePrefix(InetAddress first, InetAddress second, int prefixLength) {
    int byteCount = first.getAddress().length;
    return byteCount == second.getAddress().length
        && new BigInteger(1, first.getAddress())
                .xor(new BigInteger(1, second.getAddress()))
                .bitLength()
            <= byteCount * Byte.SIZE - prefixLength;
  }

  /** Omits the credentials. */
  @Override
  public String toString() {
    return host + ":" + port;
  }
}
