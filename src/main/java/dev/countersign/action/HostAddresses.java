package dev.countersign.action;

import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.Arrays;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Normalizes host names and addresses to the form that rules and grants use. */
public final class HostAddresses {
  private static final Pattern ADDRESS_PATTERN =
      Pattern.compile(
          "(?i)(?:([a-z][a-z0-9+.-]*)://)?(?:[^/?#\\\\\\s]*@)?([a-z0-9_][a-z0-9_.-]{0,253}|\\[[0-9a-f:.]+])(?::([0-9]{1,5}))?(?:[/?#].*)?",
          Pattern.DOTALL);
  private static final Map<String, Integer> PORTS_BY_SCHEME =
      Map.ofEntries(
          Map.entry("http", 80),
          Map.entry("ws", 80),
          Map.entry("https", 443),
          Map.entry("wss", 443),
          Map.entry("ssh", 22),
          Map.entry("sftp", 22),
          Map.entry("ftp", 21),
          Map.entry("git", 9418),
          Map.entry("postgres", 5432),
          Map.entry("postgresql", 5432));

  private HostAddresses() {}

  /**
   * Parses a URL or {@code host[:port]}. Returns empty if programs could parse {@code address}
   * differently.
   */
  public static Optional<Effect.NetworkEffect> parse(String address, int defaultPort) {
    Matcher matcher = ADDRESS_PATTERN.matcher(address);
    if (!matcher.matches()) {
      return Optional.empty();
    }
    int schemePort =
        matcher.group(1) == null
            ? defaultPort
            : PORTS_BY_SCHEME.getOrDefault(
                matcher.group(1).toLowerCase(Locale.ROOT).replaceFirst("^git\\+", ""), defaultPort);
    int port = matcher.group(3) == null ? schemePort : Integer.parseInt(matcher.group(3));
    return port > 65_535
        ? Optional.empty()
        : Optional.of(
            new Effect.NetworkEffect(
                matcher.group(2).toLowerCase(Locale.ROOT).replaceFirst("\\.+$", ""), port, false));
  }

  /** Returns the address if {@code host} is an IP literal or {@code localhost}. */
  public static Optional<InetAddress> parseLiteral(String host) {
    try {
      return Optional.of(
              host.equals("localhost")
                  ? InetAddress.getLoopbackAddress()
                  : InetAddress.ofLiteral(host))
          .filter(address ->
              host.equals("localhost")
                  || host.startsWith("[")
                  || host.equals(address.getHostAddress()));
    } catch (IllegalArgumentException e) {
      return Optional.empty();
    }
  }

  public static boolean isLocalHost(String host) {
    return parseLiteral(host)
        .filter(address -> address.isLoopbackAddress() || address.isAnyLocalAddress())
        .isPresent();
  }

  /**
   * Returns whether every address of {@code host} is private. It performs a DNS lookup, so use it
   * only for hosts that the developer configured.
   */
  public static boolean isOnPrivateNetwork(String host) {
    try {
      return Arrays.stream(InetAddress.getAllByName(host)).allMatch(HostAddresses::isPrivate);
    } catch (UnknownHostException e) {
      return false;
    }
  }

  /**
   * Returns whether {@code address} is loopback, private, link-local or in the carrier-grade NAT
   * range.
   */
  public static boolean isPrivate(InetAddress address) {
    byte[] bytes = address.getAddress();
    return address.isLoopbackAddress()
        || address.isAnyLocalAddress()
        || address.isLinkLocalAddress()
        || address.isSiteLocalAddress()
        || (bytes.length == 4
            ? bytes[0] == 0 || (bytes[0] == 100 && (bytes[1] & 0xc0) == 64)
            : (bytes[0] & 0xfe) == 0xfc);
  }
}
