package dev.countersign.sandbox;

import dev.countersign.action.Effect;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The user's sign-in to one package mirror.
 *
 * @param basePath the directory that the credential covers, with a slash at both ends
 * @param authorization the value of the Authorization header
 */
public record MirrorCredential(
    boolean secure, String host, int port, String basePath, String authorization) {
  private static final Pattern MIRROR_URL =
      Pattern.compile(
          "http(s?)://((?:[a-zA-Z\\d]+[.-]+)*+[a-zA-Z\\d]+)(?::(\\d{1,5}))?(/[^\\s?#]*?)?/*");

  /** Segments without a query, a path parameter or an escape other than those in package names. */
  private static final Pattern PLAIN_PATH =
      Pattern.compile("(?i)(?:[\\w.@+!~=,/-]|%(?:2[01bf]|40))*+");

  /** Traversal, and the endpoints of npm registries that manage or return credentials. */
  private static final Pattern EXCLUDED_PATH =
      Pattern.compile(
          "(?i)(?:^|/)\\.{1,2}(?:/|$)|^/|//|(?:^|/)api/npm/(?:[^/]+/)?auth(?:/[^/]*)?$|^auth/[^/]+$|^-/|/-/(?:npm|user|whoami)(?:/|$)");

  /**
   * Returns empty if {@code url} or {@code authorization} is malformed or has an unset variable.
   */
  static Optional<MirrorCredential> parse(String url, String authorization) {
    Matcher parts = MIRROR_URL.matcher(url);
    if (!parts.matches() || !authorization.matches("\\w+ [!-z|~]+")) {
      return Optional.empty();
    }
    boolean secure = !parts.group(1).isEmpty();
    return Optional.of(
        new MirrorCredential(
            secure,
            parts.group(2).toLowerCase(Locale.ROOT),
            parts.group(3) != null ? Integer.parseInt(parts.group(3)) : secure ? 443 : 80,
            (parts.group(4) == null ? "" : parts.group(4)).replaceFirst("/*$", "/"),
            authorization));
  }

  public boolean matchesServer(Effect.NetworkEffect connection, boolean usesTls) {
    return secure == usesTls
        && host.equalsIgnoreCase(connection.host())
        && port == connection.port();
  }

  /** Tests whether the request target {@code path} is a package or its metadata on this mirror. */
  public boolean coversPath(String path) {
    if (!path.startsWith(basePath)) {
      return false;
    }
    String relativePath = path.substring(basePath.length());
    return PLAIN_PATH.matcher(relativePath).matches()
        && !EXCLUDED_PATH.matcher(relativePath.replaceAll("(?i)%2f", "/")).find();
  }

  /** Returns the mirror's URL, which omits the credential. */
  @Override
  public String toString() {
    return (secure ? "https://" : "http://")
        + host
        + (port == (secure ? 443 : 80) ? "" : ":" + port)
        + basePath;
  }
}
