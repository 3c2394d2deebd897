package dev.countersign.sandbox.proxy;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.countersign.sandbox.ConnectionAuthorizer;
import dev.countersign.sandbox.ConnectionRoute;
import dev.countersign.sandbox.SandboxUnavailableException;
import dev.countersign.sandbox.ShimChannel;
import dev.countersign.workspace.file.FileTrees;
import java.io.BufferedReader;
import java.io.Closeable;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.URI;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One task's network namespace. A {@link PortRelay} process keeps it alive and forwards each
 * connection over a Unix socket that no command can access, so the proxy serves only this task.
 */
public final class NetworkNamespace implements Closeable {
  private static final Logger LOGGER = LoggerFactory.getLogger(NetworkNamespace.class);

  /** Above the kernel's ephemeral port range, and not a usual port of a test server. */
  static final int PROXY_PORT = 61_128;

  private static final int FIRST_UNPRIVILEGED_PORT = 1024;

  private final Path socketDirectory;
  private final ServerSocketChannel server;
  private final Process relay;
  private final BufferedReader relayOutput;
  private final long relayPid;
  private final ConnectionRouter router;

  /** Contains a forwarded port once for each open route that requested it. */
  private final List<Integer> reservedPorts = new ArrayList<>();

  /** {@code hostVariables} define the upstream proxy. */
  public NetworkNamespace(Path bubblewrap, Map<String, String> hostVariables, MirrorSignIn mirrors)
      throws IOException {
    socketDirectory = Files.createTempDirectory("countersign-");
    Path socket = socketDirectory.resolve("socket");
    server =
        ServerSocketChannel.open(StandardProtocolFamily.UNIX)
            .bind(UnixDomainSocketAddress.of(socket));
    var builder =
        new ProcessBuilder(
            bubblewrap.toString(),
            "--unshare-user",
            "--unshare-net",
            "--new-session",
            "--dev-bind",
            "/",
            "/",
            "--",
            Path.of(System.getProperty("java.home"), "bin", "java").toString(),
            "-XX:+UseSerialGC",
            "-XX:TieredStopAtLevel=1",
            "-XX:-UsePerfData",
            "-Xmx48m",
            "-cp",
            getRelayClassPath(),
            PortRelay.class.getName(),
            socket.toString());
    builder.environment().keySet().removeIf(name -> !name.matches("LANG|LC_\\w+"));
    relay = builder.redirectErrorStream(true).start();
    relayOutput = relay.inputReader(UTF_8);
    String firstLine = requireNonNullElse(relayOutput.readLine(), "the relay printed no output");
    if (!firstLine.matches("[0-9]+")) {
      close();
      throw SandboxUnavailableException.fromStartupOutput(firstLine);
    }
    relayPid = Long.parseLong(firstLine);
    router = new ConnectionRouter(relayPid, hostVariables, mirrors);
    sendRelayCommand('+', PROXY_PORT);
    sendRelayCommand('+', ShimChannel.PORT);
    Thread.ofPlatform().daemon().name("proxy").start(this::acceptConnections);
  }

  private static String getRelayClassPath() {
    return Path.of(
            URI.create(
                PortRelay.class.getProtectionDomain().getCodeSource().getLocation().toString()))
        .toString();
  }

  /** Returns the id of the process whose namespace commands join. */
  public long getRelayPid() throws SandboxUnavailableException {
    if (!relay.isAlive()) {
      throw new SandboxUnavailableException(
          "The sandbox's network relay (pid=" + relayPid + ") has exited. Start the task again.");
    }
    return relayPid;
  }

  /**
   * Opens the route for one process. Closing it terminates the process's connections and cancels
   * its pending cards.
   *
   * @param hostPorts the host's ports to forward from the namespace's loopback interface
   */
  public synchronized ConnectionRoute openRoute(
      ConnectionAuthorizer authorizer, Set<Integer> hostPorts) throws IOException {
    List<Integer> routePorts = new ArrayList<>();
    try {
      for (int port : hostPorts) {
        if (port >= FIRST_UNPRIVILEGED_PORT && port != PROXY_PORT && port != ShimChannel.PORT) {
          if (!reservedPorts.contains(port)) {
            sendRelayCommand('+', port);
          }
          reservedPorts.add(port);
          routePorts.add(port);
        }
      }
    } catch (IOException e) {
      releasePorts(routePorts);
      throw e;
    }
    return router.addRoute(authorizer, () -> releasePorts(routePorts));
  }

  /** Connects to {@code port} on the namespace's loopback interface. */
  public SocketChannel connectToPort(int port) throws IOException {
    SocketChannel channel =
        SocketChannel.open(
            UnixDomainSocketAddress.of(socketDirectory.resolve(PortRelay.INBOUND_SOCKET_NAME)));
    channel.write(ByteBuffer.allocate(Short.BYTES).putShort((short) port).flip());
    return channel;
  }

  private synchronized void releasePorts(List<Integer> ports) throws IOException {
    for (Integer port : ports) {
      reservedPorts.remove(/* element */ port);
      if (!reservedPorts.contains(port)) {
        sendRelayCommand('-', port);
      }
    }
  }

  private void sendRelayCommand(char operation, int port) throws IOException {
    relay.getOutputStream().write("%c%s\n".formatted(operation, port).getBytes(UTF_8));
    relay.getOutputStream().flush();
    String response = relayOutput.readLine();
    if (!"ok".equals(response)) {
      throw new IOException("cannot forward port " + port + " into the sandbox: " + response);
    }
  }

  private void acceptConnections() {
    try {
      while (true) {
        SocketChannel channel = server.accept();
        Thread.startVirtualThread(() -> {
          try {
            router.dispatchConnection(channel);
          } catch (IOException e) {
            // The router has closed the channel, which the client observes.
            LOGGER.debug("A namespace socket was closed", e);
          }
        });
      }
    } catch (IOException e) {
      // The server socket is closed when the task ends.
      LOGGER.debug("A namespace socket was closed", e);
    }
  }

  @Override
  public void close() throws IOException {
    server.close();
    FileTrees.deleteRecursively(socketDirectory);
    // The relay exits at the end of its stdin, which also covers a crash of this process.
    relay.getOutputStream().close();
  }
}
