package dev.countersign.gateway.mcp;

import static dev.countersign.testing.FakeModel.callTool;
import static dev.countersign.testing.TaskRunRecorder.ALLOW_ALL;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import dev.countersign.action.Json;
import dev.countersign.action.TaskOutcome;
import dev.countersign.testing.TaskRunRecorder;
import dev.countersign.testing.TestEnvironment;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.security.KeyStore;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

class RemoteMcpServerTest {
  @AutoClose private final TestEnvironment environment = new TestEnvironment();
  private final HttpServer server =
      HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
  private final String address = "127.0.0.1:" + server.getAddress().getPort();
  private final List<String> requests = new CopyOnWriteArrayList<>();

  private final List<String> proxyCredentials = new CopyOnWriteArrayList<>();

  RemoteMcpServerTest() throws Exception {}

  @AfterEach
  void stopServer() {
    server.stop(0);
  }

  private void startServer(boolean stateless) throws Exception {
    startServer(stateless, "http://" + address + "/api/mcp?v=1");
  }

  private void startServer(boolean stateless, String url) throws Exception {
    server.createContext("/api/mcp", exchange -> handleRequest(exchange, stateless));
    server.start();
    environment.initRepository(
        "mcp: {t: {url: '%s', headers: {X-Team: shop}}}\nlimits: {command_timeout_s: 1}"
            .formatted(url));
  }

  private void handleRequest(HttpExchange exchange, boolean stateless) throws IOException {
    JsonNode message = Json.MAPPER.readTree(exchange.getRequestBody().readAllBytes());
    String method = message.path("method").asString("");
    requests.add(
        method
            + " "
            + exchange.getRequestURI().getQuery()
            + " "
            + exchange.getRequestHeaders().getFirst("X-Team"));
    if (message.at("/params/arguments").has("expired")
        || exchange.getRequestURI().getQuery().equals("oauth")) {
      exchange
          .getResponseHeaders()
          .set("WWW-Authenticate", "Bearer resource_metadata=\"/metadata\"");
      exchange.sendResponseHeaders(401, -1);
      exchange.close();
      return;
    }
    proxyCredentials.add(
        String.valueOf(exchange.getRequestHeaders().getFirst("Proxy-Authorization")));
    if (!message.has("id") || (method.equals("server/discover") && !stateless)) {
      exchange.sendResponseHeaders(method.startsWith("notifications/") ? 202 : 405, -1);
      exchange.close();
      return;
    }
    exchange.getResponseHeaders().set("Content-Type", "text/event-stream");
    exchange.sendResponseHeaders(200, 0);
    if (message.at("/params/arguments").has("hang")) {
      return;
    }
    String result =
        switch (method) {
          case "server/discover" ->
              "'supportedVersions':['2026-07-28'],'capabilities':{'tools':{}}";
          case "initialize" ->
              "'protocolVersion':'2025-11-25','capabilities':{'tools':{}},'serverInfo':{'name':'t','version':'1'}";
          case "tools/list" -> "'tools':[{'name':'find.ticket','inputSchema':{'type':'object'}}]";
          default ->
              "'content':[{'type':'text','text':'called "
                  + message.at("/params/name").asString("")
                  + "'}]";
        };
    try (exchange) {
      exchange
          .getResponseBody()
          .write(
              "data: {'jsonrpc':'2.0','id':%s,'result':{%s,'resultType':'complete','ttlMs':0,'cacheScope':'private'}}\n\n"
                  .formatted(message.get("id"), result)
                  .replace('\'', '"')
                  .getBytes(UTF_8));
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void callsAToolAfterTheHostIsApproved(boolean stateless) throws Exception {
    startServer(stateless);
    TaskRunRecorder run =
        environment.runTask(
            ALLOW_ALL,
            callTool("mcp__t__find_ticket", "hang", "yes"),
            callTool("mcp__t__find_ticket"));

    assertThat(run.getToolResults().get(0)).as("%s", run.events).contains("no response within 1 s");
    assertThat(run.getToolResults().get(1)).isEqualTo("called find.ticket");
    assertThat(run.getActionCards())
        .hasSize(3)
        .allSatisfy(card -> assertThat(card.network()).containsExactly(address));
    assertThat(requests).allMatch(request -> request.endsWith(" v=1 shop"));
    assertThat(requests.contains("notifications/cancelled v=1 shop")).isEqualTo(!stateless);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void usesTheUsersHttpProxy(boolean stateless) throws Exception {
    environment.variables.put("http_proxy", "http://a:b@" + address);
    startServer(stateless, "http://mcp.invalid/api/mcp?v=1");
    TaskRunRecorder run = environment.runTask(ALLOW_ALL, callTool("mcp__t__find_ticket"));
    assertThat(run.getToolResults()).as("%s", run.events).containsExactly("called find.ticket");
    assertThat(proxyCredentials).containsOnly("Basic YTpi");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void expiredTokenNamesTheSetting(boolean stateless) throws Exception {
    startServer(stateless);
    TaskRunRecorder run =
        environment.runTask(ALLOW_ALL, callTool("mcp__t__find_ticket", "expired", "yes"));
    assertThat(run.getToolResults().getFirst())
        .contains("HTTP 401", "headers: {Authorization: \"Bearer ${VAR}\"}");
  }

  @Test
  void trustsTheUsersCertificateAuthority() throws Exception {
    Path storeFile = environment.tempDirectory.resolve("server.p12");
    List<String> keytool =
        new ArrayList<>(
            List.of(
                System.getProperty("java.home") + "/bin/keytool",
                "-keystore",
                storeFile.toString()));
    keytool.addAll(
        List.of(
            "-genkeypair -alias a -keyalg EC -dname CN=test -ext san=ip:127.0.0.1 -storepass password"
                .split(" ")));
    assertThat(new ProcessBuilder(keytool).start().waitFor()).isZero();
    var store = KeyStore.getInstance(storeFile.toFile(), "password".toCharArray());
    var keys = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
    keys.init(store, "password".toCharArray());
    var context = SSLContext.getInstance("TLS");
    context.init(keys.getKeyManagers(), null, null);
    var secureServer =
        HttpsServer.create(
            new InetSocketAddress(InetAddress.getLoopbackAddress(), 0),
            0,
            "/",
            exchange -> handleRequest(exchange, true));
    secureServer.setHttpsConfigurator(new HttpsConfigurator(context));
    secureServer.start();
    try {
      startServer(true, "https://127.0.0.1:" + secureServer.getAddress().getPort() + "/?v=1");
      assertThat(environment.runTask(ALLOW_ALL).events.toString())
          .contains("t is not available", "certification path");

      String pem =
          "-----BEGIN CERTIFICATE-----\n%s\n-----END CERTIFICATE-----\n"
              .formatted(
                  Base64.getMimeEncoder().encodeToString(store.getCertificate("a").getEncoded()));
      environment.variables.put(
          "NODE_EXTRA_CA_CERTS", environment.writeFile("../home/ca.pem", pem).toString());
      environment.restartApp();
      assertThat(environment.runTask(ALLOW_ALL, callTool("mcp__t__find_ticket")).getToolResults())
          .containsExactly("called find.ticket");
    } finally {
      secureServer.stop(0);
    }
  }

  @Test
  void serverThatNeedsOAuthIsSkippedWithANotice() throws Exception {
    startServer(true, "http://" + address + "/api/mcp?oauth");
    assertThat(environment.runTask(ALLOW_ALL).events.toString())
        .contains("t is not available", "OAuth", "headers: {Authorization: \"Bearer ${VAR}\"}");
  }

  @Test
  void aDeniedHostReceivesNoRequest() throws Exception {
    startServer(true);
    TaskRunRecorder run = environment.runTask(TaskRunRecorder.DENY_ALL);

    assertThat(run.getActionCards()).hasSize(1);
    assertThat(run.getOutcome()).isEqualTo(TaskOutcome.UNCHANGED);
    assertThat(requests).isEmpty();
  }
}
