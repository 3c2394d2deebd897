package dev.countersign.sandbox.proxy;

import dev.countersign.sandbox.ConnectionAuthorizer;
import dev.countersign.sandbox.ConnectionRoute;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;

/**
 * Passes each relayed connection to the authorizer of the process tree that opened it. All
 * processes of a task share the relay's ports, so only the socket's owner identifies the caller. A
 * connection with no identifiable owner is closed.
 */
final class ConnectionRouter {
  private final long relayPid;
  private final Map<String, String> hostVariables;
  private final MirrorSignIn mirrors;
  private final List<ProcessRoute> routes = new CopyOnWriteArrayList<>();

  ConnectionRouter(long relayPid, Map<String, String> hostVariables, MirrorSignIn mirrors) {
    this.mirrors = mirrors;
    this.hostVariables = hostVariables;
    this.relayPid = relayPid;
  }

  /** Registers {@code authorizer}. {@code portReservation} is closed with the returned route. */
  synchronized ConnectionRoute addRoute(
      ConnectionAuthorizer authorizer, Closeable portReservation) {
    var route =
        new ProcessRoute(
            new ProxyConnectionHandler(authorizer, hostVariables, mirrors), portReservation);
    if (!routes.isEmpty()) {
      route.exclusive = false;
      routes.forEach(other -> other.exclusive = false);
    }
    routes.add(route);
    return route;
  }

  /** Reads the header that {@link PortRelay} sends, then hands over or closes {@code channel}. */
  void dispatchConnection(SocketChannel channel) throws IOException {
    boolean accepted = false;
    try {
      var header = new DataInputStream(Channels.newInputStream(channel));
      Optional<ProcessRoute> route = findRoute(readAddress(header), readAddress(header));
      accepted = route.isPresent() && route.get().handler.acceptConnection(channel);
    } finally {
      if (!accepted) {
        channel.close();
      }
    }
  }

  private static InetSocketAddress readAddress(DataInputStream header) throws IOException {
    return new InetSocketAddress(
        InetAddress.getByAddress(header.readNBytes(header.readUnsignedByte())),
        header.readUnsignedShort());
  }

  private Optional<ProcessRoute> findRoute(InetSocketAddress client, InetSocketAddress server)
      throws IOException {
    List<ProcessRoute> candidates = List.copyOf(routes);
    if (candidates.size() == 1 && candidates.getFirst().exclusive) {
      return Optional.of(candidates.getFirst());
    }
    return SocketOwnership.findSocketInode(relayPid, client, server)
        .flatMap(inode -> candidates.stream().filter(route -> route.ownsSocket(inode)).findFirst());
  }

  private final class ProcessRoute implements ConnectionRoute {
    private final ProxyConnectionHandler handler;
    private final Closeable portReservation;

    /** Completes with an empty value if the route is closed before a process starts. */
    private final CompletableFuture<Optional<ProcessHandle>> process = new CompletableFuture<>();

    /** True while no other route has been open at the same time, which saves the owner lookup. */
    private volatile boolean exclusive = true;

    ProcessRoute(ProxyConnectionHandler handler, Closeable portReservation) {
      this.handler = handler;
      this.portReservation = portReservation;
    }

    @Override
    public void attachProcess(ProcessHandle rootProcess) {
      process.complete(Optional.of(rootProcess));
    }

    @Override
    public boolean hasConnections() {
      return handler.hasConnections();
    }

    /** Blocks until the process is attached, because it may connect before that. */
    boolean ownsSocket(String inode) {
      return process.join().filter(root -> SocketOwnership.ownsSocket(root, inode)).isPresent();
    }

    @Override
    public void close() throws IOException {
      if (routes.remove(this)) {
        process.complete(Optional.empty());
        try (portReservation) {
          handler.close();
        }
      }
    }
  }
}
