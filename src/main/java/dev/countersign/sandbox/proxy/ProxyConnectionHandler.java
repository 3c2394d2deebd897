package dev.countersign.sandbox.proxy;

import static dev.countersign.sandbox.proxy.HttpExchangeForwarder.sendError;
import static dev.countersign.sandbox.proxy.HttpExchangeForwarder.sendText;

import dev.countersign.action.Effect;
import dev.countersign.action.HostAddresses;
import dev.countersign.platform.UpstreamProxy;
import dev.countersign.sandbox.ConnectionAuthorizer;
import dev.countersign.sandbox.ShimChannel;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.net.ssl.SSLException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Serves one command's HTTP proxy requests and forwarded ports. */
final class ProxyConnectionHandler implements AutoCloseable {
  private static final Logger LOGGER = LoggerFactory.getLogger(ProxyConnectionHandler.class);

  private static final int CONNECT_TIMEOUT_MS = 15_000;
  private static final Pattern REQUEST_LINE =
      Pattern.compile(
          "(?:CONNECT ([^\\s/]+)|([A-Z]+) (http://[^\\s/?#]++)(\\S*+)) (HTTP/1\\.[01])");

  private static final Pattern ORIGIN_REQUEST_LINE =
      Pattern.compile("[A-Z]+ (/\\S*+) HTTP/1\\.[01]");

  /** Servers parse looser syntax inconsistently, which could inject a second Host header. */
  private static final Pattern HEADER_LINE = Pattern.compile("[\\w!#$%&'*+.^`|~-]+:[^\\x00]*");

  private final ConnectionAuthorizer connectionAuthorizer;
  private final ExecutorService executor = Executors.newVirtualThreadPerTaskExecutor();

  private final Map<String, String> hostVariables;
  private final MirrorSignIn mirrors;
  private volatile boolean used;

  /** {@code hostVariables} define the upstream proxy. */
  ProxyConnectionHandler(
      ConnectionAuthorizer connectionAuthorizer,
      Map<String, String> hostVariables,
      MirrorSignIn mirrors) {
    this.mirrors = mirrors;
    this.hostVariables = hostVariables;
    this.connectionAuthorizer = connectionAuthorizer;
  }

  boolean hasConnections() {
    return used;
  }

  /** Takes ownership of {@code client}; returns false if the command has ended. */
  boolean acceptConnection(SocketChannel client) {
    used = true;
    try {
      executor.execute(() -> {
        try (var socket = new ChannelSocket(client)) {
          handleConnection(client, socket);
        } catch (IOException | InterruptedException e) {
          // A peer disconnected, or the command ended. The client sees a closed connection.
          LOGGER.debug("A proxy connection was closed", e);
        }
      });
      return true;
    } catch (RejectedExecutionException e) {
      return false;
    }
  }

  private void handleConnection(SocketChannel channel, Socket client)
      throws IOException, InterruptedException {
    // Unbuffered, so that nothing past the head is consumed.
    var input = new DataInputStream(client.getInputStream());
    int port = input.readUnsignedShort();
    if (port == ShimChannel.PORT) {
      connectionAuthorizer.serveShim(new ShimChannel(input, client.getOutputStream()));
      return;
    }
    if (port != NetworkNamespace.PROXY_PORT) {
      List<InetAddress> addresses =
          connectionAuthorizer.resolveAddresses(new Effect.NetworkEffect("localhost", port, false));
      if (!addresses.isEmpty()) {
        PortRelay.relayBothWays(channel, connectToAny(addresses, port));
      }
      return;
    }
    List<String> head = HttpHeadRewriter.readHead(input);
    Matcher request = REQUEST_LINE.matcher(head.isEmpty() ? "" : head.getFirst());
    boolean tunnel = request.matches() && request.group(1) != null;
    Optional<Effect.NetworkEffect> target =
        request.matches() && hasValidHeaders(head)
            ? HostAddresses.parse(request.group(tunnel ? 1 : 3), 443)
            : Optional.empty();
    if (target.isEmpty()) {
      sendError(
          client, "400 Bad Request", "This is not a proxy request that Countersign understands.");
      return;
    }
    SocketChannel server;
    Optional<UpstreamProxy> upstream;
    try {
      upstream =
          UpstreamProxy.findProxy(hostVariables, tunnel, target.get().host(), target.get().port());
      List<InetAddress> addresses =
          upstream.isEmpty() ? connectionAuthorizer.resolveAddresses(target.get()) : List.of();
      if (upstream.isEmpty()
          ? addresses.isEmpty()
          : !connectionAuthorizer.authorizeProxiedConnection(target.get())) {
        sendError(
            client, "403 Forbidden", "Countersign did not allow " + target.get().address() + ".");
        return;
      }
      server =
          upstream.isEmpty()
              ? connectToAny(addresses, target.get().port())
              : connectToProxy(upstream.get());
    } catch (IOException e) {
      sendError(
          client,
          "502 Bad Gateway",
          "Cannot reach " + target.get().address() + ": " + e.getMessage());
      return;
    }
    try (server) {
      String credentials =
          upstream
              .flatMap(UpstreamProxy::authorization)
              .map(value -> "\r\nProxy-Authorization: " + value)
              .orElse("");
      if (tunnel) {
        if (upstream.isPresent()) {
          sendText(
              server.socket(),
              "CONNECT %1$s HTTP/1.1\r\nHost: %1$s%2$s\r\n\r\n"
                  .formatted(target.get().address(), credentials));
          List<String> response =
              HttpHeadRewriter.readHead(new DataInputStream(Channels.newInputStream(server)));
          String statusLine = response.isEmpty() ? "no status line" : response.getFirst();
          if (!statusLine.matches("\\S+ 2\\d\\d\\b.*")) {
            String status = statusLine.replaceFirst("^\\S+ ", "");
            sendError(
                client,
                status.matches("[45]\\d\\d\\b.*") ? status : "502 Bad Gateway",
                "The proxy " + upstream.get() + " answered: " + statusLine);
            return;
          }
        }
        sendText(client, "HTTP/1.1 200 Connection established\r\n\r\n");
        if (mirrors.isSecureMirror(target.get())) {
          forwardToSecureMirror(client, server.socket(), target.get());
        } else {
          PortRelay.relayBothWays(channel, server);
        }
      } else {
        String authority = request.group(3).replaceFirst("^http://(.*@)?", "");
        String path = (request.group(4).startsWith("/") ? "" : "/") + request.group(4);
        String requestLine =
            String.join(
                " ",
                request.group(2),
                (upstream.isPresent() ? "http://" + authority : "") + path,
                request.group(5));
        Optional<List<String>> signedHead =
            mirrors.signInRequest(target.get(), false, path, head, connectionAuthorizer);
        HttpExchangeForwarder.forwardExchange(
            client,
            server.socket(),
            HttpHeadRewriter.rewriteRequest(
                requestLine + credentials, authority, signedHead.orElse(head)),
            signedHead.isPresent());
      }
    }
  }

  /** Decrypts the tunnel, so that a download can be signed in. */
  private void forwardToSecureMirror(
      Socket clientTunnel, Socket serverTunnel, Effect.NetworkEffect target)
      throws IOException, InterruptedException {
    MirrorTls tls = mirrors.tls().orElseThrow();
    try (Socket client = tls.acceptHandshake(clientTunnel)) {
      List<String> head = HttpHeadRewriter.readHead(new DataInputStream(client.getInputStream()));
      Matcher request = ORIGIN_REQUEST_LINE.matcher(head.isEmpty() ? "" : head.getFirst());
      if (!request.matches() || !hasValidHeaders(head)) {
        sendError(
            client,
            "400 Bad Request",
            "This is not an HTTP/1 request that Countersign understands.");
        return;
      }
      Socket server;
      try {
        server = tls.startHandshake(serverTunnel, target);
      } catch (SSLException e) {
        sendError(
            client,
            "502 Bad Gateway",
            "TLS to "
                + target.address()
                + " failed. If it has a private certificate authority, set SSL_CERT_FILE. "
                + e.getMessage());
        return;
      }
      Optional<List<String>> signedHead =
          mirrors.signInRequest(target, true, request.group(1), head, connectionAuthorizer);
      String authority = target.port() == 443 ? target.host() : target.address();
      HttpExchangeForwarder.forwardExchange(
          client,
          server,
          HttpHeadRewriter.rewriteRequest(head.getFirst(), authority, signedHead.orElse(head)),
          signedHead.isPresent());
    }
  }

  private static boolean hasValidHeaders(List<String> head) {
    return head.stream().skip(1).allMatch(HEADER_LINE.asMatchPredicate());
  }

  private static SocketChannel connectToProxy(UpstreamProxy proxy) throws IOException {
    try {
      return connectToAny(List.of(InetAddress.getAllByName(proxy.host())), proxy.port());
    } catch (IOException e) {
      throw new IOException("the proxy " + proxy + " is unreachable: " + e.getMessage(), e);
    }
  }

  private static SocketChannel connectToAny(List<InetAddress> addresses, int port)
      throws IOException {
    IOException failure = new ConnectException("no address");
    for (InetAddress address : addresses) {
      SocketChannel server = SocketChannel.open();
      try {
        server.socket().connect(new InetSocketAddress(address, port), CONNECT_TIMEOUT_MS);
        server.socket().setTcpNoDelay(true);
        return server;
      } catch (IOException e) {
        server.close();
        failure = e;
      }
    }
    throw failure;
  }

  @Override
  public void close() {
    executor.shutdownNow();
    executor.close();
  }
}
