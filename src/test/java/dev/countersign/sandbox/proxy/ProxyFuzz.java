package dev.countersign.sandbox.proxy;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.action.Effect;
import dev.countersign.sandbox.ConnectionAuthorizer;
import dev.countersign.testing.Fuzzer;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/**
 * No name is looked up. The one allowed address leads to a socket of this test's, and all else is
 * refused.
 */
@Timeout(value = 1, unit = TimeUnit.DAYS)
class ProxyFuzz {
  @Test
  void onlyAWellFormedRequestForTheAllowedHostPasses() throws Exception {
    InetAddress loopback = InetAddress.getLoopbackAddress();
    var uncaught = new AtomicReference<Throwable>();
    Thread.UncaughtExceptionHandler usual = Thread.getDefaultUncaughtExceptionHandler();
    Thread.setDefaultUncaughtExceptionHandler((_, failure) -> uncaught.set(failure));
    try (var targetServer = new ServerSocket(0, 50, loopback);
        ServerSocketChannel proxySocket =
            ServerSocketChannel.open().bind(new InetSocketAddress(loopback, 0))) {
      Thread.startVirtualThread(() -> echoRequests(targetServer));
      var allowed = new Effect.NetworkEffect("site.test", targetServer.getLocalPort(), false);
      var connectionAuthorizer =
          new ConnectionAuthorizer() {
            @Override
            public boolean authorizeConnection(Effect.NetworkEffect connection) {
              return connection.equals(allowed);
            }

            @Override
            public List<InetAddress> resolveAddresses(Effect.NetworkEffect connection) {
              return authorizeConnection(connection) ? List.of(loopback) : List.of();
            }
          };
      new Fuzzer(
              Stream.of(
                      "CONNECT @ HTTP/1.1\r\nHost: x\r\n\r\n",
                      "GET http://@/a?b#c HTTP/1.1\r\nHost: other.test\r\nProxy-Authorization: x\r\nAccept: */*\r\n\r\n",
                      "POST http://user:word@other.test/ HTTP/1.0\r\nContent-Length: 1\r\n\r\na",
                      "CONNECT [::1]:443 HTTP/1.1\r\n\r\n")
                  .map(sample -> sample.replaceFirst("(?<=[ /])@", allowed.address()))
                  .toList(),
              "\r\n  \r\n\r\n  @  #  ?  /  .  %00  http://  other.test  Host:  "
                  + allowed.address())
          .fuzzTarget(
              "proxy",
              request -> {
                String answer = sendRequest(proxySocket, connectionAuthorizer, request);
                Throwable failure = uncaught.getAndSet(null);
                if (failure != null) {
                  throw new IllegalStateException(failure);
                }
                if (!answer.isEmpty() && !answer.matches("(?s)HTTP/1.1 (400|403) .*")) {
                  assertThat(request.strip().lines().findFirst().orElse(""))
                      .as("passed without naming the host")
                      .containsIgnoringCase("site.test");
                  if (!answer.startsWith("HTTP/1.1 200 Connection")) {
                    List<String> head = answer.split("\r\n\r\n", 2)[0].lines().toList();
                    assertThat(head.stream().filter(line -> line.matches("(?is)\\s*host\\s*:.*")))
                        .as("a second Host reaches the server")
                        .hasSize(1);
                    assertThat(head.get(1))
                        .as("another Host than the one that was decided")
                        .matches("(?i)Host: site\\.test\\.*:0*" + allowed.port());
                  }
                }
              });
    } finally {
      Thread.setDefaultUncaughtExceptionHandler(usual);
    }
  }

  private static String sendRequest(
      ServerSocketChannel proxySocket, ConnectionAuthorizer connectionAuthorizer, String request)
      throws IOException {
    var answer = new ByteArrayOutputStream();
    try (var connections =
            new ProxyConnectionHandler(connectionAuthorizer, Map.of(), MirrorSignIn.NONE);
        SocketChannel client = SocketChannel.open(proxySocket.getLocalAddress())) {
      connections.acceptConnection(proxySocket.accept());
      try {
        byte[] bytes = request.getBytes(ISO_8859_1);
        client.write(
            ByteBuffer.allocate(2 + bytes.length)
                .putShort((short) NetworkNamespace.PROXY_PORT)
                .put(bytes)
                .flip());
        client.shutdownOutput();
        Channels.newInputStream(client).transferTo(answer);
      } catch (IOException e) {
        // A refusal closes the connection, perhaps with part of the request unread.
      }
    }
    return answer.toString(ISO_8859_1);
  }

  private static void echoRequests(ServerSocket targetServer) {
    while (!targetServer.isClosed()) {
      try (Socket socket = targetServer.accept()) {
        socket.getOutputStream().write(socket.getInputStream().readAllBytes());
      } catch (IOException e) {
        // The proxy disconnected, or the test has ended.
      }
    }
  }
}
