package dev.countersign.sandbox.proxy;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.channels.ServerSocketChannel;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class PlainHttpProxyTest {
  private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();

  private record HttpExchange(List<String> forwardedHead, String forwardedResponse) {}

  @Test
  void theClientIsToldThatItCannotReuseTheConnection() throws IOException {
    HttpExchange exchange =
        sendRequest(
            "GET http://@/a HTTP/1.1\r\nProxy-Connection: keep-alive\r\n\r\n",
            "HTTP/1.1 200 OK\r\nKeep-Alive: timeout=5\r\nContent-Length: 2\r\n\r\nok");
    assertThat(exchange.forwardedHead()).hasSize(3).endsWith("Connection: close");
    assertThat(exchange.forwardedResponse())
        .isEqualTo("HTTP/1.1 200 OK\r\nContent-Length: 2\r\nConnection: close\r\n\r\nok");
  }

  @Test
  void anInterimResponseIsFollowedByTheFinalOne() throws IOException {
    assertThat(
            sendRequest(
                    "PUT http://@/a HTTP/1.1\r\nExpect: 100-continue\r\n\r\n",
                    "HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 204 No Content\r\n\r\n")
                .forwardedResponse())
        .isEqualTo(
            "HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 204 No Content\r\nConnection: close\r\n\r\n");
  }

  @Test
  void theRequestKeepsItsHttpVersion() throws IOException {
    assertThat(sendRequest("GET http://@ HTTP/1.0\r\n\r\n", "HTTP/1.0 200 OK\n\n").forwardedHead())
        .startsWith("GET / HTTP/1.0");
  }

  @Test
  void anUpgradeIsForwardedInBothDirections() throws IOException {
    HttpExchange exchange =
        sendRequest(
            "GET http://@/ HTTP/1.1\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n",
            "HTTP/1.1 101 Switching\r\nUpgrade: websocket\r\nConnection: upgrade\r\n\r\nframe");
    assertThat(exchange.forwardedHead())
        .endsWith("Upgrade: websocket", "Connection: Upgrade, close");
    assertThat(exchange.forwardedResponse()).endsWith("Connection: Upgrade\r\n\r\nframe");
  }

  /** In {@code request}, "@" is replaced by the address of a server that sends {@code response}. */
  private static HttpExchange sendRequest(String request, String response) throws IOException {
    try (var server = new ServerSocket(0, 1, LOOPBACK);
        var listener = ServerSocketChannel.open().bind(new InetSocketAddress(LOOPBACK, 0));
        var client = new Socket(LOOPBACK, listener.socket().getLocalPort());
        var proxy = new ProxyConnectionHandler(_ -> true, Map.of(), MirrorSignIn.NONE)) {
      proxy.acceptConnection(listener.accept());
      var output = new DataOutputStream(client.getOutputStream());
      output.writeShort(NetworkNamespace.PROXY_PORT);
      output.writeBytes(request.replace("@", "127.0.0.1:" + server.getLocalPort()));
      List<String> forwardedHead;
      try (Socket connection = server.accept()) {
        forwardedHead = HttpHeadRewriter.readHead(new DataInputStream(connection.getInputStream()));
        connection.getOutputStream().write(response.getBytes(ISO_8859_1));
      }
      return new HttpExchange(
          forwardedHead, new String(client.getInputStream().readAllBytes(), ISO_8859_1));
    }
  }
}
