package dev.countersign.sandbox.proxy;

import java.io.Closeable;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardProtocolFamily;
import java.net.URI;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Listens on an ephemeral port of the host's 127.0.0.1, and relays each connection. */
public final class PortForward implements Closeable {
  private static final Logger LOGGER = LoggerFactory.getLogger(PortForward.class);

  /** Opens the other end of one connection. */
  public interface Connector {
    SocketChannel openChannel() throws IOException, InterruptedException;
  }

  private final ServerSocketChannel listener;
  private final ExecutorService connections = Executors.newVirtualThreadPerTaskExecutor();

  public PortForward(Connector connector) throws IOException {
    listener =
        ServerSocketChannel.open(StandardProtocolFamily.INET)
            .bind(new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 0));
    connections.execute(() -> acceptConnections(connector));
  }

  /** Connects to {@code port} on the host's own loopback interface. */
  public static SocketChannel connectToHost(int port) throws IOException {
    return PortRelay.connectToLoopback(port);
  }

  public URI getAddress() {
    return URI.create("http://127.0.0.1:" + listener.socket().getLocalPort() + "/");
  }

  private void acceptConnections(Connector connector) {
    try {
      while (true) {
        SocketChannel client = listener.accept();
        connections.execute(() -> {
          try (client) {
            client.socket().setTcpNoDelay(true);
            PortRelay.relayBothWays(client, connector.openChannel());
          } catch (IOException | InterruptedException e) {
            LOGGER.debug("A forwarded connection ended", e);
          }
        });
      }
    } catch (IOException | RejectedExecutionException e) {
      LOGGER.debug("A forwarded port was closed", e);
    }
  }

  /** Also ends the open connections. */
  @Override
  public void close() throws IOException {
    connections.shutdownNow();
    listener.close();
  }
}
