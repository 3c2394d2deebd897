package dev.countersign.benchmarks;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.countersign.action.Json;
import dev.countersign.benchmarks.BenchmarkReport.Measurement;
import java.io.BufferedReader;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import tools.jackson.databind.JsonNode;

/**
 * Runs one agent task against a model server that responds immediately and records request times.
 */
final class ScriptedTask {
  /** The request size limit, about 128,000 tokens. */
  private static final int CONTEXT_BYTES = 500_000;

  private static final int MAX_RETAINED_REQUEST_COUNT = 100;

  /** The number of steps between two memory samples. */
  static final int MEMORY_SAMPLE_INTERVAL = 1000;

  private final BenchmarkedAgent agent;
  private final List<ScriptedToolCall> steps;
  private final List<Long> requestNanos = new ArrayList<>();
  private final List<Measurement> memorySamples = new ArrayList<>();
  private final List<String> requests = new ArrayList<>();
  private final long launchNanos;
  private final long exitNanos;
  private volatile long pid;
  private String errorMessage = "";

  /**
   * Runs the task to completion.
   *
   * @throws IOException if a step was not executed
   */
  ScriptedTask(
      BenchmarkEnvironment benchmarkEnvironment,
      BenchmarkedAgent agent,
      Path workspace,
      List<ScriptedToolCall> steps)
      throws IOException, InterruptedException {
    this(benchmarkEnvironment, agent, workspace, steps, false);
  }

  /** If {@code publishes} is true, allows each card that names no host, and requires a publish. */
  ScriptedTask(
      BenchmarkEnvironment benchmarkEnvironment,
      BenchmarkedAgent agent,
      Path workspace,
      List<ScriptedToolCall> steps,
      boolean publishes)
      throws IOException, InterruptedException {
    this(benchmarkEnvironment, agent, workspace, steps, publishes, _ -> {});
  }

  /** If {@code publishes} is true, {@code eventListener} receives each JSON line of the task. */
  ScriptedTask(
      BenchmarkEnvironment benchmarkEnvironment,
      BenchmarkedAgent agent,
      Path workspace,
      List<ScriptedToolCall> steps,
      boolean publishes,
      Consumer<String> eventListener)
      throws IOException, InterruptedException {
    this.agent = agent;
    this.steps = steps;
    HttpServer server =
        HttpServer.create(
            new InetSocketAddress(InetAddress.getLoopbackAddress(), 0),
            0,
            "/",
            this::handleRequest);
    server.start();
    try {
      ProcessBuilder builder =
          agent.buildTaskProcess(
              benchmarkEnvironment, workspace, "http://127.0.0.1:" + server.getAddress().getPort());
      if (!publishes) {
        builder.redirectOutput(ProcessBuilder.Redirect.DISCARD);
      }
      launchNanos = System.nanoTime();
      Process process = builder.start();
      pid = process.pid();
      if (publishes) {
        approveCards(process, eventListener);
      }
      process.getOutputStream().close();
      if (!process.waitFor(60L + steps.size() / 10, TimeUnit.SECONDS)) {
        process.descendants().forEach(ProcessHandle::destroy);
        process.destroy();
      }
      exitNanos = System.nanoTime();
    } finally {
      server.stop(0);
    }
    if (!errorMessage.isEmpty() || requestNanos.size() <= steps.size()) {
      throw new IOException(
          "%s made %d requests. %s%s"
              .formatted(
                  agent.title,
                  requestNanos.size(),
                  errorMessage,
                  benchmarkEnvironment.readStderr()));
    }
  }

  private void approveCards(Process process, Consumer<String> eventListener) throws IOException {
    try (BufferedReader events = process.inputReader(UTF_8)) {
      for (String line; (line = events.readLine()) != null; ) {
        eventListener.accept(line);
        if (line.startsWith("{\"event\":\"card\"")) {
          JsonNode card = Json.MAPPER.readTree(line);
          process
              .outputWriter(UTF_8)
              .append(
                  "{\"id\": %s, \"answer\": \"%s\"}\n"
                      .formatted(card.path("id"), card.path("network").isEmpty() ? "once" : "deny"))
              .flush();
        } else if (line.startsWith("{\"event\":\"end\"") && !line.contains("\"published\"")) {
          errorMessage += "Not published: " + line;
        }
      }
    }
  }

  private void handleRequest(HttpExchange exchange) throws IOException {
    try (exchange) {
      String request = new String(exchange.getRequestBody().readAllBytes(), ISO_8859_1);
      int completedSteps = requestNanos.size();
      if (request.length() > CONTEXT_BYTES) {
        sendResponse(
            exchange, 400, "{\"error\": {\"message\": \"The context length is exceeded\"}}");
        return;
      }
      // A request without tools is auxiliary, such as one for a title.
      if (!request.contains("\"tools\"") || completedSteps > steps.size()) {
        sendResponse(exchange, 200, agent.protocol.getFinalResponse());
        return;
      }
      requestNanos.add(System.nanoTime());
      if (requests.size() < MAX_RETAINED_REQUEST_COUNT) {
        requests.add(request);
      }
      if (completedSteps > 0
          && request.lastIndexOf(steps.get(completedSteps - 1).expectedOutput()) < 0) {
        errorMessage = "Step not executed: " + steps.get(completedSteps - 1) + ". ";
      }
      if (completedSteps > 0 && completedSteps % MEMORY_SAMPLE_INTERVAL == 0) {
        memorySamples.add(
            BenchmarkEnvironment.readResidentMemory(
                "memory after " + completedSteps + " actions", pid));
      }
      sendResponse(
          exchange,
          200,
          completedSteps == steps.size() || !errorMessage.isEmpty()
              ? agent.protocol.getFinalResponse()
              : agent.protocol.formatToolCall(
                  completedSteps,
                  steps.get(completedSteps).tool(),
                  steps.get(completedSteps).arguments()));
    }
  }

  private static void sendResponse(HttpExchange exchange, int status, String body)
      throws IOException {
    byte[] bytes = body.getBytes(UTF_8);
    exchange.getResponseHeaders().add("Content-Type", "text/event-stream");
    exchange.sendResponseHeaders(status, bytes.length);
    exchange.getResponseBody().write(bytes);
  }

  /** Returns the time from process launch to the first request. */
  double getStartupMillis() {
    return (requestNanos.getFirst() - launchNanos) / 1e6;
  }

  /** Returns the time from process launch to exit. */
  double getTotalMillis() {
    return (exitNanos - launchNanos) / 1e6;
  }

  /** Returns the time from the last request to exit, which includes the review and the publish. */
  double getCompletionMillis() {
    return (exitNanos - requestNanos.getLast()) / 1e6;
  }

  /** Returns the median interval between consecutive requests. */
  Measurement getMedianStepTime(String name) {
    return getMedianStepTime(name, 0, steps.size());
  }

  Measurement getMedianStepTime(String name, int from, int to) {
    return Measurement.ofMedianMillis(
        name,
        IntStream.range(from, to)
            .mapToDouble(step -> (requestNanos.get(step + 1) - requestNanos.get(step)) / 1e6)
            .toArray());
  }

  List<Measurement> getMemorySamples() {
    return memorySamples;
  }

  /** Returns the bodies of the first requests, with one character for each byte. */
  List<String> getRequests() {
    return requests;
  }
}
