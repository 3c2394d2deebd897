package dev.countersign.model;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.countersign.testing.PrivateTlsServer;
import dev.countersign.testing.TunnelProxy;
import java.net.URI;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/** Model requests through an upstream proxy, to a server with a private certificate authority. */
class CompanyNetworkTest {
  private final Map<String, String> variables = new HashMap<>();
  private final List<String> receivedHeaders = new CopyOnWriteArrayList<>();
  @AutoClose private PrivateTlsServer server;
  @AutoClose private TunnelProxy proxy;

  @BeforeEach
  void startServers(@TempDir Path keyDirectory) throws Exception {
    server =
        new PrivateTlsServer(
            keyDirectory,
            exchange -> {
              receivedHeaders.addAll(exchange.getRequestHeaders().keySet());
              exchange.sendResponseHeaders(200, 0);
              exchange.getResponseBody().write("{\"served\": true}".getBytes(UTF_8));
            });
    proxy = new TunnelProxy(server.getSocketAddress());
    variables.put("HTTPS_PROXY", proxy.getUrl("me:pw"));
    variables.put("SSL_CERT_FILE", server.authorityFile.toString());
  }

  private JsonNode requestModels(String host) throws Exception {
    return new ModelHttpClient(
            URI.create("https://" + host), Map.of(), StreamLimits.METADATA, variables)
        .requestJson("/models", null);
  }

  private ModelException catchFailure(String host) {
    return catchThrowableOfType(ModelException.class, () -> requestModels(host));
  }

  @Test
  void aRequestIsTunneledAndTheServerDoesNotGetTheProxysPassword() throws Exception {
    assertThat(requestModels(PrivateTlsServer.HOST_NAME).path("served").asBoolean(false)).isTrue();
    assertThat(proxy.requestLines).containsExactly("CONNECT internal.example.test:443 HTTP/1.1");
    assertThat(receivedHeaders).contains("Host").noneMatch(name -> name.startsWith("Proxy"));
  }

  @Test
  void aLoopbackServerIsReachedDirectlyWithoutTheProxysPassword() throws Exception {
    assertThat(requestModels(server.getAddress()).has("served")).isTrue();
    assertThat(proxy.requestLines).isEmpty();
    assertThat(receivedHeaders).contains("Host").noneMatch(name -> name.startsWith("Proxy"));
  }

  @Test
  void anUnknownAuthorityFailsAndNamesTheVariable() {
    variables.remove("SSL_CERT_FILE");
    assertThat(catchFailure(PrivateTlsServer.HOST_NAME)).hasMessageContaining("SSL_CERT_FILE");
    assertThat(receivedHeaders).isEmpty();
  }

  @Test
  void aCertificateForAnotherHostIsRejected() {
    assertThat(catchFailure("other.example.test")).hasMessageContaining("other.example.test");
    assertThat(receivedHeaders).isEmpty();
  }

  @Test
  void aRejectedProxyPasswordNamesTheVariable() {
    variables.put("HTTPS_PROXY", proxy.getUrl("me:canary"));
    assertThat(catchFailure(PrivateTlsServer.HOST_NAME).getMessage())
        .contains("407", "https_proxy")
        .doesNotContain("canary");
  }

  @Test
  void anUnreachableProxyIsNamed() throws Exception {
    proxy.close();
    assertThat(catchFailure(PrivateTlsServer.HOST_NAME))
        .hasMessageContaining("the proxy 127.0.0.1:");
  }
}
