package dev.countersign.hook;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.net.ConnectException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * The protocol between a hook process and the console, over a Unix socket in a directory private to
 * the user. A request is the agent key and the payload; a response is the text to print. Each frame
 * is length-prefixed. The client side avoids lambdas and libraries to start quickly.
 */
public final class HookSocket {
  /**
   * Sent instead of an agent key when the installed hooks have changed. The response is empty or an
   * error message.
   */
  public static final String RELOAD = "reload";

  private static final String SOCKET_FILE_NAME = "socket-1";

  /** The operating system's limit is 104 or 108 bytes. */
  private static final int MAX_ADDRESS_BYTES = 100;

  private HookSocket() {}

  /** Returns the console's response, or null if no console is running. */
  public static byte @Nullable [] sendRequest(Path directory, String name, byte[] payload)
      throws IOException {
    if (!directory.resolve(SOCKET_FILE_NAME).toFile().exists()) {
      return null;
    }
    try (SocketChannel console = SocketChannel.open(StandardProtocolFamily.UNIX)) {
      try (var address = new Address(directory)) {
        console.connect(address.socket);
      } catch (ConnectException staleSocket) {
        return null;
      }
      sendFrame(console, name.getBytes(UTF_8));
      sendFrame(console, payload);
      return receiveFrame(console);
    }
  }

  /** Binds the socket. The caller must hold the lock of {@code directory}. */
  static ServerSocketChannel bindSocket(Path directory) throws IOException {
    deleteSocket(directory);
    ServerSocketChannel server = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
    try (var address = new Address(directory)) {
      return server.bind(address.socket, 128);
    } catch (IOException e) {
      server.close();
      throw e;
    }
  }

  static void deleteSocket(Path directory) throws IOException {
    Files.deleteIfExists(directory.resolve(SOCKET_FILE_NAME));
  }

  static void sendFrame(SocketChannel channel, byte[] bytes) throws IOException {
    ByteBuffer frame =
        ByteBuffer.allocate(Integer.BYTES + bytes.length).putInt(bytes.length).put(bytes).flip();
    while (frame.hasRemaining()) {
      channel.write(frame);
    }
  }

  static byte[] receiveFrame(SocketChannel channel) throws IOException {
    int length = readFully(channel, Integer.BYTES).getInt(0);
    if (length < 0 || length > HookRequest.MAX_BYTES + 1) {
      throw new IOException(
          "invalid hook frame: length=" + length + ", maximum=" + (HookRequest.MAX_BYTES + 1));
    }
    return readFully(channel, length).array();
  }

  private static ByteBuffer readFully(SocketChannel channel, int length) throws IOException {
    ByteBuffer buffer = ByteBuffer.allocate(length);
    while (buffer.hasRemaining()) {
      if (channel.read(buffer) < 0) {
        throw new EOFException("the console closed before it answered");
      }
    }
    return buffer;
  }

  /**
   * A socket address. If the real path exceeds the length limit, it uses a temporary symbolic link.
   */
  private static final class Address implements Closeable {
    final UnixDomainSocketAddress socket;
    private final @Nullable Path link;

    Address(Path directory) throws IOException {
      boolean isWithinLimit =
          directory.resolve(SOCKET_FILE_NAME).toString().getBytes(UTF_8).length
              <= MAX_ADDRESS_BYTES;
      link =
          isWithinLimit
              ? null
              : Files.createSymbolicLink(
                  Files.createTempDirectory("countersign-").resolve("hooks"), directory);
      socket =
          UnixDomainSocketAddress.of((link == null ? directory : link).resolve(SOCKET_FILE_NAME));
    }

    @Override
    public void close() throws IOException {
      if (link != null) {
        Files.delete(link);
        Files.delete(requireNonNull(link.getParent()));
      }
    }
  }
}
