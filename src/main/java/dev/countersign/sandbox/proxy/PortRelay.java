package dev.countersign.sandbox.proxy;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * A separate process inside the task's network namespace. The stdin commands "+port" and "-port"
 * open and close a listener. Each connection is forwarded to Countersign after a header. A
 * connection to the inbound socket names a port, and is forwarded to it.
 */
// The relay does not log: its class path lacks the libraries, and its stdout is the control
// channel.
final class PortRelay {
  static final String INBOUND_SOCKET_NAME = "inbound";
  private static final int BUFFER_BYTES = 32 * 1024;

  private static final int MAX_HEADER_BYTES = 40;

  private PortRelay() {}

  static void main(String[] arguments) throws IOException {
    Path socket = Path.of(arguments[0]);
    Map<Integer, ServerSocketChannel> listeners = new HashMap<>();
    var commands = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    Path inboundSocket = socket.resolveSibling(INBOUND_SOCKET_NAME);
    ServerSocketChannel inboundListener =
        ServerSocketChannel.open(StandardProtocolFamily.UNIX)
            .bind(UnixDomainSocketAddress.of(inboundSocket));
    Thread.ofPlatform().daemon().start(() -> acceptInboundConnections(inboundListener));
    System.out.println(ProcessHandle.current().pid());
    for (String command = commands.readLine(); command != null; command = commands.readLine()) {
      int port = Integer.parseInt(command.substring(1));
      try {
        ServerSocketChannel previousListener = listeners.remove(port);
        if (previousListener != null) {
          previousListener.close();
        }
        if (command.startsWith("+")) {
          ServerSocketChannel listener =
              ServerSocketChannel.open().bind(new InetSocketAddress(port));
          listeners.put(port, listener);
          Thread.ofPlatform().daemon().start(() -> acceptConnections(listener, port, socket));
        }
        System.out.println("ok");
      } catch (IOException e) {
        System.out.println(e.getMessage());
      }
    }
    Files.deleteIfExists(socket);
    Files.deleteIfExists(inboundSocket);
    Files.deleteIfExists(socket.getParent());
  }

  private static void acceptConnections(ServerSocketChannel listener, int port, Path socket) {
    try {
      while (true) {
        SocketChannel client = listener.accept();
        Thread.startVirtualThread(() -> {
          try (client;
              SocketChannel proxy = SocketChannel.open(UnixDomainSocketAddress.of(socket))) {
            client.socket().setTcpNoDelay(true);
            proxy.write(createHeader(client, port));
            relayBothWays(client, proxy);
          } catch (IOException | InterruptedException e) {
            // The command sees a closed connection.
          }
        });
      }
    } catch (IOException e) {
      // The listener was closed.
    }
  }

  private static void acceptInboundConnections(ServerSocketChannel listener) {
    try {
      while (true) {
        SocketChannel client = listener.accept();
        Thread.startVirtualThread(() -> {
          try (client) {
            relayBothWays(
                client,
                connectToLoopback(
                    new DataInputStream(Channels.newInputStream(client)).readUnsignedShort()));
          } catch (IOException | InterruptedException e) {
            // The browser sees a closed connection.
          }
        });
      }
    } catch (IOException e) {
      // The listener was closed.
    }
  }

  /** A server that binds to "localhost" may listen only on the IPv6 address. */
  static SocketChannel connectToLoopback(int port) throws IOException {
    SocketChannel channel;
    try {
      channel = SocketChannel.open(new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), port));
    } catch (ConnectException _) {
      channel = SocketChannel.open(new InetSocketAddress(InetAddress.ofLiteral("::1"), port));
    }
    channel.socket().setTcpNoDelay(true);
    return channel;
  }

  /**
   * Encodes the client's and the server's address for the router, then {@code port} for the
   * handler.
   */
  private static ByteBuffer createHeader(SocketChannel connection, int port) throws IOException {
    ByteBuffer header = ByteBuffer.allocate(MAX_HEADER_BYTES);
    for (SocketAddress endpoint :
        List.of(connection.getRemoteAddress(), connection.getLocalAddress())) {
      var socketAddress = (InetSocketAddress) endpoint;
      byte[] address = socketAddress.getAddress().getAddress();
      header.put((byte) address.length).put(address).putShort((short) socketAddress.getPort());
    }
    return header.putShort((short) port).flip();
  }

  /** Copies in both directions until both reach end of stream, then closes both channels. */
  static void relayBothWays(SocketChannel first, SocketChannel second)
      throws IOException, InterruptedException {
    try (first;
        second) {
      Thread reverseCopy = Thread.startVirtualThread(() -> copyStream(second, first));
      copyStream(first, second);
      reverseCopy.join();
    }
  }

  static void copyStream(SocketChannel source, SocketChannel target) {
    ByteBuffer buffer = ByteBuffer.allocate(BUFFER_BYTES);
    try (Closeable _ = target::shutdownOutput) {
      while (source.read(buffer.clear()) >= 0) {
        for (buffer.flip(); buffer.hasRemaining(); ) {
          target.write(buffer);
        }
      }
    } catch (IOException e) {
      // One peer disconnected; the other now reads end of stream.
    }
  }
}
