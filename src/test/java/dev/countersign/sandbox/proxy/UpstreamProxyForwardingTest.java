package dev.countersign.sandbox.proxy;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.action.Effect;
import dev.countersign.sandbox.ConnectionAuthorizer;
import dev.countersign.testing.TunnelProxy;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.channels.ServerSocketChannel;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class UpstreamProxyForwardingTest {
  /** Allows every connection without a DNS lookup. */
  private static final class AllowingAuthorizer implements ConnectionAuthorizer {
    @Override
    public boolean authorizeConnection(Effect.NetworkEffect connection) {
      return true;
    }

    @Override
    public List<InetAddress> resolveAddresses(Effect.NetworkEffect connection) {
      return List.of(InetAddress.getLoopbackAddress());
    }
  }

  @Test
  void aTunnelThroughTheUpstreamProxyCarriesBothDirections() throws Exception {
    InetAddress loopback = InetAddress.getLoopbackAddress();
    try (var server = new LoopbackWebServer();
        var upstream = new TunnelProxy(new InetSocketAddress(loopback, server.getPort()));
        var listener = ServerSocketChannel.open().bind(new InetSocketAddress(loopback, 0));
        var client = new Socket(loopback, listener.socket().getLocalPort());
        var handler =
            new ProxyConnectionHandler(
                new AllowingAuthorizer(),
                Map.of("https_proxy", upstream.getUrl("me:pw")),
                MirrorSignIn.NONE)) {
      handler.acceptConnection(listener.accept());
      var output = new DataOutputStream(client.getOutputStream());
      output.writeShort(NetworkNamespace.PROXY_PORT);
      output.writeBytes("CONNECT wiki.example.test:443 HTTP/1.1\r\n\r\nGET /page HTTP/1.0\r\n\r\n");
      assertThat(new String(client.getInputStream().readAllBytes(), ISO_8859_1))
          .startsWith("HTTP/1.1 200 Connection established")
          .endsWith("served\n");
      assertThat(upstream.requestLines).containsExactly("CONNECT wiki.example.test:443 HTTP/1.1");
    }
  }

  /** The upstream connection stays open, so only the response's framing can end the exchange. */
  @ParameterizedTest
  @CsvSource({
    "GET http://wiki.example.test/page HTTP/1.1, 200 OK, body",
    "CONNECT wiki.example.test:443 HTTP/1.1, 407 Proxy Authentication Required, answered"
  })
  void requestsReachTheUpstreamProxyWithItsCredentials(
      String requestLine, String status, String expectedBody) throws Exception {
    InetAddress loopback = InetAddress.getLoopbackAddress();
    try (var upstream = new ServerSocket(0, 1, loopback);
        var listener = ServerSocketChannel.open().bind(new InetSocketAddress(loopback, 0));
        var client = new Socket(loopback, listener.socket().getLocalPort());
        var handler =
            new ProxyConnectionHandler(
                new AllowingAuthorizer(),
                Map.of("all_proxy", "http://me:pw@127.0.0.1:" + upstream.getLocalPort()),
                MirrorSignIn.NONE)) {
      handler.acceptConnection(listener.accept());
      var output = new DataOutputStream(client.getOutputStream());
      output.writeShort(NetworkNamespace.PROXY_PORT);
      output.writeBytes(requestLine + "\r\n\r\n");
      try (Socket connection = upstream.accept()) {
        assertThat(HttpHeadRewriter.readHead(new DataInputStream(connection.getInputStream())))
            .startsWith(requestLine)
            .contains("Proxy-Authorization: Basic bWU6cHc=");
        new DataOutputStream(connection.getOutputStream())
            .write(
                ("HTTP/1.1 "
                        + status
                        + "\r\nContent-Length: 4\r\n\r\n"
                        + (status.startsWith("200") ? "body" : ""))
                    .getBytes(ISO_8859_1));
        assertThat(new String(client.getInputStream().readAllBytes(), ISO_8859_1))
            .startsWith("HTTP/1.1 " + status)
            .contains(expectedBody);
      }
    }
  }
}
