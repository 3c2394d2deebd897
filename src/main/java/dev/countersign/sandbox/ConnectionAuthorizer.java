package dev.countersign.sandbox;

import dev.countersign.action.Effect;
import dev.countersign.action.HostAddresses;
import java.io.IOException;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.List;

/** Authorizes network connections, possibly by a card. Implementations must be thread-safe. */
public interface ConnectionAuthorizer {
  boolean authorizeConnection(Effect.NetworkEffect connection) throws InterruptedException;

  /** Decides whether downloads from {@code mirrorUrl} get the user's credential. */
  default boolean authorizeMirrorSignIn(String mirrorUrl) throws InterruptedException {
    return false;
  }

  /** Answers a shim's call. By default, the program runs in the sandbox. */
  default void serveShim(ShimChannel channel) throws IOException, InterruptedException {
    channel.runInSandbox(channel.readCall().arguments());
  }

  /**
   * Returns the addresses that may be contacted, or none if {@code connection} is refused. The DNS
   * lookup follows the authorization, because a lookup can leak data.
   */
  default List<InetAddress> resolveAddresses(Effect.NetworkEffect connection)
      throws UnknownHostException, InterruptedException {
    if (!authorizeConnection(connection)) {
      return List.of();
    }
    List<InetAddress> addresses = List.of(InetAddress.getAllByName(connection.host()));
    boolean resolvesToPrivateAddress =
        HostAddresses.parseLiteral(connection.host()).isEmpty()
            && addresses.stream().anyMatch(HostAddresses::isPrivate);
    return !resolvesToPrivateAddress
            || authorizeConnection(
                new Effect.NetworkEffect(connection.host(), connection.port(), true))
        ? addresses
        : List.of();
  }

  /**
   * Authorizes a connection through an upstream proxy, which may know names that this machine does
   * not.
   */
  default boolean authorizeProxiedConnection(Effect.NetworkEffect connection)
      throws InterruptedException {
    try {
      return !resolveAddresses(connection).isEmpty();
    } catch (UnknownHostException _) {
      // The lookup is only attempted for an authorized name.
      return true;
    }
  }
}
