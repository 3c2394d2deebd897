package dev.countersign.sandbox.proxy;

import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The environment variables that direct a sandboxed process to the proxy. */
public final class ProxyEnvironment {
  /**
   * Package managers must not time out while a card is pending, and must not cause a card by
   * checking for their own updates or sending telemetry. The command timeout still applies.
   */
  private static final Map<String, String> PACKAGE_MANAGER_VARIABLES =
      Map.of(
          "PIP_DEFAULT_TIMEOUT",
          "86400",
          "PIP_DISABLE_PIP_VERSION_CHECK",
          "1",
          "UV_HTTP_TIMEOUT",
          "86400",
          "CARGO_HTTP_TIMEOUT",
          "86400",
          "npm_config_fetch_timeout",
          "86400000",
          "NODE_USE_ENV_PROXY",
          "1",
          "pnpm_config_update_notifier",
          "false",
          "pnpm_config_fetch_timeout",
          "86400000",
          "DO_NOT_TRACK",
          "1",
          "npm_config_update_notifier",
          "false");

  /**
   * The JVM ignores proxy variables, and Maven ignores the JVM's proxy properties unless {@code
   * useSystemProperties} is set. Maven 3.9 reads {@code aether.connector.*}; 3.10 and 4 read {@code
   * aether.transport.*}. A project's wrapper may run any of them. The transport's logger would warn
   * about that option on every download. From 3.10, Maven would fetch an optional prefix file even
   * for a build that needs no download.
   */
  private static final String JVM_PROXY_OPTIONS =
      """
      -Dhttp.proxyHost=127.0.0.1 -Dhttp.proxyPort=%1$d -Dhttps.proxyHost=127.0.0.1 -Dhttps.proxyPort=%1$d \
      -Daether.connector.http.useSystemProperties=true -Daether.connector.connectTimeout=86400000 \
      -Daether.connector.requestTimeout=86400000 -Daether.transport.apache.useSystemProperties=true \
      -Daether.transport.http.connectTimeout=86400000 -Daether.transport.http.requestTimeout=86400000 \
      -Daether.remoteRepositoryFilter.prefixes.resolvePrefixFiles=false \
      -Dorg.slf4j.simpleLogger.log.org.eclipse.aether.transport=error \
      -Dmaven.logger.log.org.eclipse.aether.transport=error \
      -Dorg.gradle.internal.http.connectionTimeout=86400000 -Dorg.gradle.internal.http.socketTimeout=86400000\
      """
          .formatted(NetworkNamespace.PROXY_PORT);

  private ProxyEnvironment() {}

  public static Map<String, String> of(Path homeDirectory, MirrorSignIn mirrors) {
    Map<String, String> variables = new HashMap<>(PACKAGE_MANAGER_VARIABLES);
    for (String name : List.of("http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY")) {
      variables.put(name, "http://127.0.0.1:" + NetworkNamespace.PROXY_PORT);
    }
    variables.put("no_proxy", "localhost,127.0.0.1,::1");
    variables.put("NO_PROXY", "localhost,127.0.0.1,::1");
    // The JVM also ignores HOME.
    variables.put(
        "JAVA_TOOL_OPTIONS", "-Duser.home=\"" + homeDirectory + "\" " + JVM_PROXY_OPTIONS);
    if (mirrors.tls().isPresent()) {
      MirrorTls.getVariables()
          .forEach((name, value) ->
              variables.merge(name, value, (first, second) -> first + " " + second));
    }
    return variables;
  }
}
