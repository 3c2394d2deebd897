package dev.countersign.gateway.external;

import dev.countersign.action.Effect;
import dev.countersign.action.HostAddresses;
import dev.countersign.gateway.command.ActionConnectionAuthorizer;
import dev.countersign.sandbox.ConnectionAuthorizer;
import dev.countersign.sandbox.ShimChannel;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Authorizes an external agent's connections, delegating those that are not approved in advance.
 */
final class AgentConnectionAuthorizer implements ConnectionAuthorizer {
  /** These hosts bypass the proxy, so their ports are forwarded into the sandbox. */
  private static final Set<String> LOOPBACK_HOSTS = Set.of("localhost", "127.0.0.1", "[::1]");

  private final ActionConnectionAuthorizer delegate;
  private final List<String> optionalHosts;
  private final Set<Effect.NetworkEffect> approvedConnections = ConcurrentHashMap.newKeySet();
  private final List<Integer> modelPorts = new ArrayList<>();
  private final AtomicInteger pendingCount = new AtomicInteger();
  private volatile boolean toolRunning;

  /** Connections to {@code optionalHosts} are refused without a card unless a tool is running. */
  AgentConnectionAuthorizer(
      ActionConnectionAuthorizer delegate,
      List<String> optionalHosts,
      List<Effect.RemoteModelEffect> models) {
    this.delegate = delegate;
    this.optionalHosts = optionalHosts;
    for (Effect.RemoteModelEffect model : models) {
      Effect.NetworkEffect endpoint = HostAddresses.parse(model.address(), 443).orElseThrow();
      approvedConnections.add(endpoint);
      if (model.onPrivateNetwork()) {
        approvedConnections.add(new Effect.NetworkEffect(endpoint.host(), endpoint.port(), true));
      }
      if (LOOPBACK_HOSTS.contains(endpoint.host())) {
        approvedConnections.add(new Effect.NetworkEffect("localhost", endpoint.port(), false));
        modelPorts.add(endpoint.port());
      }
    }
  }

  @Override
  public boolean authorizeConnection(Effect.NetworkEffect connection) throws InterruptedException {
    if (approvedConnections.contains(connection)) {
      return true;
    }
    if (!toolRunning && isOptionalHost(connection.host())) {
      return false;
    }
    pendingCount.incrementAndGet();
    try {
      return delegate.authorizeConnection(connection);
    } finally {
      pendingCount.decrementAndGet();
    }
  }

  /** The agent's own background calls raise no card, and run without the developer's sign-in. */
  @Override
  public void serveShim(ShimChannel channel) throws IOException, InterruptedException {
    if (!toolRunning) {
      ConnectionAuthorizer.super.serveShim(channel);
      return;
    }
    pendingCount.incrementAndGet();
    try {
      delegate.serveShim(channel);
    } finally {
      pendingCount.decrementAndGet();
    }
  }

  ActionConnectionAuthorizer getDelegate() {
    return delegate;
  }

  private boolean isOptionalHost(String host) {
    return optionalHosts.stream()
        .anyMatch(pattern ->
            pattern.endsWith(".*")
                ? host.startsWith(pattern.replace("*", ""))
                : ("." + host).endsWith("." + pattern));
  }

  /** Returns the ports of the approved models that listen on the host's loopback interface. */
  List<Integer> getModelPorts() {
    return modelPorts;
  }

  void approveConnections(List<Effect.NetworkEffect> connections) {
    approvedConnections.addAll(connections);
  }

  void setToolRunning(boolean running) {
    toolRunning = running;
  }

  boolean hasPendingConnections() {
    return pendingCount.get() > 0;
  }

  List<String> getRefusals() {
    return delegate.getRefusals();
  }
}
