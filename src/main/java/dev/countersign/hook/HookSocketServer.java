package dev.countersign.hook;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.util.Optional;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The server side of {@link HookSocket}. When a client disconnects, its card is withdrawn. */
public final class HookSocketServer implements Closeable {
  private static final Logger LOGGER = LoggerFactory.getLogger(HookSocketServer.class);
  private final Path directory;
  private final HookHandler handler;
  private final Supplier<Optional<String>> reloadCallback;
  private final ExecutorService executor;
  private final ServerSocketChannel server;

  /**
   * The caller must hold the lock of {@code directory}. Shutting down {@code executor} withdraws
   * every card.
   */
  public HookSocketServer(
      Path directory,
      HookHandler handler,
      Supplier<Optional<String>> reloadCallback,
      ExecutorService executor)
      throws IOException {
    this.directory = directory;
    this.handler = handler;
    this.reloadCallback = reloadCallback;
    this.executor = executor;
    server = HookSocket.bindSocket(directory);
    executor.execute(this::acceptClients);
  }

  private void acceptClients() {
    try (server) {
      while (true) {
        SocketChannel client = server.accept();
        try {
          executor.execute(() -> serveClient(client));
        } catch (RejectedExecutionException shutdown) {
          client.close();
        }
      }
    } catch (IOException e) {
      // The server socket is closed. Clients now decide in their own process.
      LOGGER.debug("A hook socket was closed", e);
    }
  }

  private void serveClient(SocketChannel client) {
    try (client) {
      String name = new String(HookSocket.receiveFrame(client), UTF_8);
      byte[] payload = HookSocket.receiveFrame(client);
      HookAgentType agent = HookAgentType.findByKey(name);
      if (agent != null) {
        Future<?> future = executor.submit(() -> sendResponse(client, agent, payload));
        try {
          // The client sends no more data, so this read returns when the connection closes.
          client.read(ByteBuffer.allocate(1));
        } finally {
          future.cancel(true);
        }
      } else if (name.equals(HookSocket.RELOAD)) {
        HookSocket.sendFrame(client, reloadCallback.get().orElse("").getBytes(UTF_8));
      }
    } catch (IOException | RejectedExecutionException e) {
      // A client that receives no response denies the call.
      LOGGER.debug("A hook socket was closed", e);
    }
  }

  private Void sendResponse(SocketChannel client, HookAgentType agent, byte[] payload)
      throws IOException {
    try (client) {
      HookSocket.sendFrame(client, handler.handleRequest(agent, payload).getBytes(UTF_8));
    }
    return null;
  }

  @Override
  public void close() throws IOException {
    HookSocket.deleteSocket(directory);
    server.close();
  }
}
