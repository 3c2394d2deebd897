package dev.countersign.agent.acp;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.countersign.action.Json;
import dev.countersign.approval.CardWithdrawal;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Newline-delimited JSON-RPC. Dedicated reader and writer threads prevent a stalled agent from
 * blocking the task's worker.
 */
final class JsonRpcChannel implements AutoCloseable {
  private static final Logger LOGGER = LoggerFactory.getLogger(JsonRpcChannel.class);
  private static final int MAX_LINE_BYTES = 32 * 1024 * 1024;
  private static final int QUEUE_CAPACITY = 64;
  private static final int MAX_EXCERPT_LENGTH = 200;

  /** An item read from the agent's stdout. */
  sealed interface IncomingMessage {}

  /** A request, a response or a notification. */
  record RpcMessage(JsonNode body) implements IncomingMessage {}

  /** A line that is not a JSON-RPC message. */
  record MalformedLine(String prefix) implements IncomingMessage {}

  /**
   * The last item: the stream ended, or a line exceeded the size limit if {@code overflowed} is
   * true.
   */
  record EndOfStream(boolean overflowed) implements IncomingMessage {}

  private final BlockingQueue<IncomingMessage> incoming = new ArrayBlockingQueue<>(QUEUE_CAPACITY);
  private final ExecutorService writer =
      Executors.newSingleThreadExecutor(Thread.ofPlatform().daemon().name("agent-input").factory());
  private final OutputStream input;
  private final Thread reader;
  private final Map<JsonNode, CardWithdrawal> pendingRequests = new ConcurrentHashMap<>();
  private int lastRequestId;

  JsonRpcChannel(InputStream output, OutputStream input) {
    this.input = input;
    this.reader =
        Thread.ofPlatform()
            .daemon()
            .name("agent-output")
            .start(() -> {
              try {
                incoming.put(new EndOfStream(!readLines(output)));
              } catch (InterruptedException e) {
                // The channel was closed.
                // Not logged: this is normal control flow.
              }
            });
  }

  /**
   * Reads until the end of {@code output}. Returns false if a line exceeds {@code MAX_LINE_BYTES}.
   */
  private boolean readLines(InputStream output) throws InterruptedException {
    var line = new ByteArrayOutputStream();
    try {
      for (int nextByte = output.read(); nextByte >= 0; nextByte = output.read()) {
        if (nextByte == '\n') {
          enqueueLine(line.toString(UTF_8));
          line.reset();
        } else if (line.size() == MAX_LINE_BYTES) {
          return false;
        } else {
          line.write(nextByte);
        }
      }
    } catch (IOException e) {
      // The process was terminated during the read.
      LOGGER.debug("The JSON-RPC stream was closed", e);
    }
    enqueueLine(line.toString(UTF_8));
    return true;
  }

  private void enqueueLine(String line) throws InterruptedException {
    if (line.isBlank()) {
      return;
    }
    JsonNode body;
    try {
      body = Json.MAPPER.readTree(line.replaceFirst("^\uFEFF", ""));
    } catch (JacksonException e) {
      body = Json.createObject();
    }
    // Handled on the reader thread, because the worker may be blocked on the request's card.
    switch (body.path("method").asString("")) {
      case "session/request_permission", "tools/call" ->
          pendingRequests.put(body.path("id"), new CardWithdrawal());
      case "$/cancel_request", "notifications/cancelled" ->
          getWithdrawal(body.at("/params/requestId")).withdraw();
      default -> {}
    }
    // Truncates at a word boundary, since a partial secret cannot be redacted.
    incoming.put(
        body.path("method").isString()
                || (body.has("id") && (body.has("result") || body.has("error")))
            ? new RpcMessage(body)
            : new MalformedLine(
                line.length() <= MAX_EXCERPT_LENGTH
                    ? line.strip()
                    : line.substring(0, MAX_EXCERPT_LENGTH).replaceFirst("[\\w-]*$", "...")));
  }

  /** Returns the result of {@code handler}, or an empty value if its card was withdrawn. */
  static <T> Optional<T> callUnlessWithdrawn(CardWithdrawal withdrawal, Callable<T> handler)
      throws IOException, InterruptedException {
    try {
      return Optional.of(ScopedValue.where(CardWithdrawal.CURRENT, withdrawal).call(handler::call));
    } catch (InterruptedException e) {
      if (!withdrawal.isWithdrawn()) {
        throw e;
      }
      return Optional.empty();
    } catch (IOException | RuntimeException e) {
      throw e;
    } catch (Exception e) {
      throw new AssertionError("The handler threw an undeclared exception", e);
    }
  }

  /** Returns the state that a cancellation sets for the request {@code requestId}. */
  CardWithdrawal getWithdrawal(JsonNode requestId) {
    return pendingRequests.getOrDefault(requestId, new CardWithdrawal());
  }

  Optional<IncomingMessage> pollMessage(Duration timeout) throws InterruptedException {
    return Optional.ofNullable(incoming.poll(timeout.toMillis(), TimeUnit.MILLISECONDS));
  }

  /** Sends a request and returns its id. */
  int sendRequest(String method, ObjectNode params) {
    sendMessage(
        Json.createObject().put("id", ++lastRequestId).put("method", method).set("params", params));
    return lastRequestId;
  }

  void sendNotification(String method, ObjectNode params) {
    sendMessage(Json.createObject().put("method", method).set("params", params));
  }

  void sendResult(JsonNode request, ObjectNode result) {
    pendingRequests.remove(request.path("id"));
    sendMessage(Json.createObject().set("id", request.get("id")).set("result", result));
  }

  void sendMethodNotFound(JsonNode request) {
    sendMessage(
        Json.createObject()
            .set("id", request.get("id"))
            .set(
                "error",
                Json.createObject().put("code", -32601).put("message", "Method not found")));
  }

  private void sendMessage(ObjectNode message) {
    byte[] line = (message.put("jsonrpc", "2.0") + "\n").getBytes(UTF_8);
    submitWrite(() -> {
      input.write(line);
      input.flush();
    });
  }

  private interface WriteAction {
    void run() throws IOException;
  }

  private void submitWrite(WriteAction action) {
    writer.execute(() -> {
      try {
        action.run();
      } catch (IOException e) {
        // The agent has exited; the reader reports the end of the stream.
        LOGGER.debug("The JSON-RPC stream was closed", e);
      }
    });
  }

  /** Closes the agent's stdin, which signals it to exit. */
  @Override
  public void close() {
    if (!writer.isShutdown()) {
      submitWrite(input::close);
      writer.shutdown();
      reader.interrupt();
    }
  }
}
