package dev.countersign.sandbox.proxy;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** A loopback web server that records the requested paths. */
public final class LoopbackWebServer implements AutoCloseable {
  public final List<String> requests = new CopyOnWriteArrayList<>();
  private final HttpServer server =
      HttpServer.create(new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 0), 0);

  /** Answers "/to/URL" with a redirect there, and anything else with "served". */
  public LoopbackWebServer() throws IOException {
    server.createContext("/", exchange -> sendResponse(exchange, "served\n".getBytes(UTF_8)));
    server.createContext(
        "/to/",
        exchange -> {
          requests.add(exchange.getRequestURI().getPath());
          exchange
              .getResponseHeaders()
              .add("Location", exchange.getRequestURI().getPath().substring(4));
          exchange.sendResponseHeaders(302, -1);
          exchange.close();
        });
    server.start();
  }

  /** Serves the files of {@code directory} under "/files/". */
  public void serveDirectory(Path directory) {
    server.createContext(
        "/files/",
        exchange ->
            sendResponse(
                exchange,
                Files.readAllBytes(
                    directory.resolve(exchange.getRequestURI().getPath().substring(7)))));
  }

  private void sendResponse(HttpExchange exchange, byte[] body) throws IOException {
    requests.add(exchange.getRequestURI().getPath());
    exchange.sendResponseHeaders(200, body.length);
    exchange.getResponseBody().write(body);
    exchange.close();
  }

  public int getPort() {
    return server.getAddress().getPort();
  }

  public String getAddress() {
    return "127.0.0.1:" + getPort();
  }

  public String getUrl(String path) {
    return "http://" + getAddress() + path;
  }

  @Override
  public void close() {
    server.stop(0);
  }
}
