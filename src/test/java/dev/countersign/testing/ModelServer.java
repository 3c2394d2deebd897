package dev.countersign.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.countersign.action.Json;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Arrays;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** A loopback HTTP server that returns predefined responses in order and records the requests. */
public final class ModelServer implements AutoCloseable {
  /** Writes one HTTP response. */
  public interface ResponseWriter {
    void writeResponse(HttpExchange exchange) throws Exception;
  }

  /** A received HTTP request. */
  public record RecordedRequest(String path, Headers headers, JsonNode body) {}

  public final List<RecordedRequest> requests = new CopyOnWriteArrayList<>();
  private final ExecutorService executor = Executors.newCachedThreadPool();
  private final HttpServer server =
      HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);

  public ModelServer(ResponseWriter... responses) throws IOException {
    Queue<ResponseWriter> pendingResponses = new ConcurrentLinkedQueue<>(List.of(responses));
    server.createContext(
        "/",
        exchange -> {
          try (exchange) {
            requests.add(
                new RecordedRequest(
                    exchange.getRequestURI().getPath(),
                    exchange.getRequestHeaders(),
                    Json.MAPPER.readTree(exchange.getRequestBody())));
            requireNonNullElse(pendingResponses.poll(), respondWithOpenAiText("Done."))
                .writeResponse(exchange);
          } catch (Exception e) {
            throw new IOException(e);
          }
        });
    server.setExecutor(executor);
    server.start();
  }

  public String getUrl() {
    return "http://127.0.0.1:" + server.getAddress().getPort();
  }

  /**
   * Returns a response with {@code status} and {@code body}.
   *
   * @param headers alternating names and values
   */
  public static ResponseWriter respondWithStatus(int status, String body, String... headers) {
    return exchange -> {
      for (int index = 0; index < headers.length; index += 2) {
        exchange.getResponseHeaders().add(headers[index], headers[index + 1]);
      }
      exchange.sendResponseHeaders(status, 0);
      exchange.getResponseBody().write(body.getBytes(UTF_8));
    };
  }

  /** JSON lines, written with single quotes. */
  public static ResponseWriter respondWithJsonLines(String... values) {
    return respondWithStatus(200, String.join("\n", values).replace('\'', '"') + "\n");
  }

  /** Server-sent events, written with single quotes, between keep-alive comments. */
  public static ResponseWriter respondWithEvents(String... values) {
    return respondWithStatus(
        200,
        Arrays.stream(values)
            .map(value -> ": ping\n\ndata: " + value.replace('\'', '"') + "\n\n")
            .collect(joining()));
  }

  public static ResponseWriter respondWithOpenAiText(String text) {
    return respondWithOpenAiDelta(Json.createObject().put("content", text), "stop");
  }

  public static ResponseWriter respondWithOpenAiToolCall(
      String tool, String arguments, String finishReason) {
    ObjectNode delta = Json.createObject();
    delta
        .putArray("tool_calls")
        .addObject()
        .put("index", 0)
        .put("id", "call")
        .putObject("function")
        .put("name", tool)
        .put("arguments", arguments.replace('\'', '"'));
    return respondWithOpenAiDelta(delta, finishReason);
  }

  private static ResponseWriter respondWithOpenAiDelta(ObjectNode delta, String finishReason) {
    ObjectNode chunk = Json.createObject();
    chunk.putArray("choices").addObject().put("finish_reason", finishReason).set("delta", delta);
    return respondWithStatus(200, "data: " + chunk + "\n\ndata: [DONE]\n\n");
  }

  @Override
  public void close() {
    server.stop(0);
    executor.shutdownNow();
  }
}
