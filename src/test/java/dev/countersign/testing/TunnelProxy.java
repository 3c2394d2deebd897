package dev.countersign.testing;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** A loopback proxy that requires the sign-in me:pw, and connects every tunnel to one server. */
public final class TunnelProxy implements AutoCloseable {
  public final List<String> requestLines = new CopyOnWriteArrayList<>();
  private final ServerSocket listener = new ServerSocket(0, 0, InetAddress.getLoopbackAddress());

  public TunnelProxy(InetSocketAddress destination) throws IOException {
    Thread.startVirtualThread(() -> {
      while (!listener.isClosed()) {
        try (Socket client = listener.accept()) {
          serveTunnel(client, destination);
        } catch (IOException _) {
          // A peer or the listener was closed.
        }
      }
    });
  }

  private void serveTunnel(Socket client, InetSocketAddress destination) throws IOException {
    // The client sends nothing after the head until it has a response, so buffering loses nothing.
    List<String> head =
        new BufferedReader(new InputStreamReader(client.getInputStream(), ISO_8859_1))
            .lines()
            .takeWhile(line -> !line.isEmpty())
            .toList();
    requestLines.add(head.getFirst());
    if (head.stream().noneMatch("Proxy-Authorization: Basic bWU6cHc="::equalsIgnoreCase)) {
      client
          .getOutputStream()
          .write(
              "HTTP/1.1 407 Sign In\r\nProxy-Authenticate: Basic realm=proxy\r\nContent-Length: 0\r\n\r\n"
                  .getBytes(ISO_8859_1));
      return;
    }
    try (var server = new Socket(destination.getAddress(), destination.getPort())) {
      client.getOutputStream().write("HTTP/1.1 200 OK\r\n\r\n".getBytes(ISO_8859_1));
      Thread.startVirtualThread(() -> {
        try (server) {
          client.getInputStream().transferTo(server.getOutputStream());
        } catch (IOException _) {
          // A peer was closed.
        }
      });
      server.getInputStream().transferTo(client.getOutputStream());
    }
  }

  public String getUrl(String userInfo) {
    return "http://" + userInfo + "@127.0.0.1:" + listener.getLocalPort();
  }

  @Override
  public void close() throws IOException {
    listener.close();
  }
}
