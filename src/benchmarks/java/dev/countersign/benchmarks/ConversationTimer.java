package dev.countersign.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.countersign.action.Json;
import dev.countersign.app.Countersign;
import dev.countersign.app.WindowOptions;
import dev.countersign.app.session.AgentFactory;
import dev.countersign.model.ModelProvider;
import dev.countersign.ui.MainWindow;
import dev.countersign.ui.text.RichTextView;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import javafx.animation.AnimationTimer;
import javafx.application.Platform;
import javafx.scene.control.Button;
import javafx.scene.control.TextArea;
import javafx.stage.Stage;
import tools.jackson.databind.node.ObjectNode;

/**
 * Runs a task of {@link #STEP_COUNT} steps in the real window, streams a long reply, scrolls, and
 * opens the task again in a second window. Prints lines of a measure's name and its milliseconds.
 */
final class ConversationTimer {
  static final int STEP_COUNT = 2_000;
  private static final int CALLS_PER_REPLY = 20;
  private static final int SCROLLED_FRAMES = 200;
  private static final int WHEEL_PIXELS = 120;
  private static final int STREAMED_SECTIONS = 30;
  private static final Duration CHUNK_INTERVAL = Duration.ofMillis(5);

  /** The time in which a user types the first message. */
  private static final Duration TYPING_DURATION = Duration.ofSeconds(5);

  private static final String SECTION =
      "The total in `Service1.java:3` is **checked** now, and its callers are unchanged.\n\n```java\nlong total = sum(amounts);\n```\n\n";
  private static final String LAST_LINE = "That is all.";

  private final Countersign app = new Countersign(System.getenv());
  private final CompletableFuture<Long> firstRequestNanos = new CompletableFuture<>();
  private final AtomicInteger replyCount = new AtomicInteger();
  private volatile boolean streaming;

  private ConversationTimer() throws IOException {}

  static void main() throws Exception {
    System.setProperty("java.awt.headless", "true");
    Platform.setImplicitExit(false);
    Platform.startup(() -> {});
    try {
      new ConversationTimer().measureConversation();
    } catch (Exception e) {
      e.printStackTrace();
      System.exit(1);
    }
    System.exit(0);
  }

  private void measureConversation() throws Exception {
    HttpServer server =
        HttpServer.create(
            new InetSocketAddress(InetAddress.getLoopbackAddress(), 0),
            0,
            "/",
            this::answerRequest);
    server.start();
    var agent =
        Optional.of(
            AgentFactory.of(
                ModelProvider.OPENAI.createModel(
                    URI.create("http://127.0.0.1:" + server.getAddress().getPort()),
                    "",
                    "scripted",
                    0)));
    Stage stage = callOnUiThread(Stage::new);
    MainWindow window =
        callOnUiThread(() ->
            new MainWindow(
                stage,
                new WindowOptions(
                    app, Optional.of(Path.of("").toAbsolutePath()), agent, Optional.empty()),
                Optional::empty));
    Thread.sleep(TYPING_DURATION);
    long sendNanos =
        callOnUiThread(() -> {
          ((TextArea) stage.getScene().lookup("#draftArea")).setText("Check the totals.");
          long now = System.nanoTime();
          ((Button) stage.getScene().lookup("#sendButton")).fire();
          return now;
        });
    printMillis("send", firstRequestNanos.get() - sendNanos);

    timeFrames(() -> streaming);
    timeFrames(() -> showsLastLine(stage)).forEach(nanos -> printMillis("stream", nanos));
    timeFrames(() ->
        !stage.getScene().lookup("#stopButton").isVisible()
            || stage.getTitle().startsWith("Waiting"));
    var frameCount = new AtomicInteger();
    timeFrames(
            () -> {
              findTimeline(stage).orElseThrow().scrollYBy(-WHEEL_PIXELS);
              return frameCount.incrementAndGet() > SCROLLED_FRAMES;
            })
        .forEach(nanos -> printMillis("scroll", nanos));
    window.shutDown();

    Stage secondStage =
        callOnUiThread(() -> {
          stage.hide();
          return new Stage();
        });
    MainWindow secondWindow =
        callOnUiThread(() ->
            new MainWindow(
                secondStage,
                new WindowOptions(app, Optional.empty(), agent, Optional.empty()),
                Optional::empty));
    long openNanos = System.nanoTime();
    timeFrames(() -> showsLastLine(secondStage));
    timeFrames(() -> true);
    printMillis("open", System.nanoTime() - openNanos);
    secondWindow.shutDown();
  }

  private static Optional<RichTextView> findTimeline(Stage stage) {
    return Optional.ofNullable((RichTextView) stage.getScene().lookup("#timeline"));
  }

  private static boolean showsLastLine(Stage stage) {
    return findTimeline(stage).stream()
        .flatMap(view -> view.getLines().reversed().stream().limit(10))
        .anyMatch(line -> line.getText().equals(LAST_LINE));
  }

  /**
   * Returns the duration of each frame until {@code isDone}. A pulse starts only after the previous
   * frame has been rendered.
   */
  private static List<Long> timeFrames(BooleanSupplier isDone) {
    var result = new CompletableFuture<List<Long>>();
    Platform.runLater(() ->
        new AnimationTimer() {
          private final List<Long> frameNanos = new ArrayList<>();
          private long previousNanos = System.nanoTime();

          @Override
          public void handle(long pulse) {
            long now = System.nanoTime();
            frameNanos.add(now - previousNanos);
            previousNanos = now;
            if (isDone.getAsBoolean()) {
              stop();
              result.complete(frameNanos);
            }
          }
        }.start());
    return result.join();
  }

  private static <T> T callOnUiThread(Supplier<T> operation) {
    return CompletableFuture.supplyAsync(operation, Platform::runLater).join();
  }

  private static void printMillis(String name, long nanos) {
    System.out.println(name + " " + nanos / 1e6);
  }

  private void answerRequest(HttpExchange exchange) throws IOException {
    exchange.getRequestBody().transferTo(OutputStream.nullOutputStream());
    firstRequestNanos.complete(System.nanoTime());
    exchange.sendResponseHeaders(200, 0);
    try (OutputStream output = exchange.getResponseBody()) {
      int firstStep = replyCount.getAndIncrement() * CALLS_PER_REPLY;
      if (firstStep < STEP_COUNT) {
        writeChunk(output, createCalls(firstStep), "tool_calls");
        return;
      }
      streaming = true;
      for (String word : (SECTION.repeat(STREAMED_SECTIONS) + LAST_LINE).split("(?<= )")) {
        writeChunk(output, Json.createObject().put("content", word), "");
        LockSupport.parkNanos(CHUNK_INTERVAL.toNanos());
      }
      writeChunk(output, Json.createObject(), "stop");
    }
  }

  /** Alternates writes and reads, so that no step is folded. */
  private static ObjectNode createCalls(int firstStep) {
    ObjectNode delta = Json.createObject().put("content", SECTION);
    for (int step = firstStep; step < firstStep + CALLS_PER_REPLY; step++) {
      ObjectNode arguments = Json.createObject().put("path", "notes.txt");
      delta
          .withArrayProperty("tool_calls")
          .addObject()
          .put("index", step)
          .put("id", "call" + step)
          .putObject("function")
          .put("name", step % 2 == 0 ? "write_file" : "read_file")
          .put(
              "arguments",
              (step % 2 == 0 ? arguments.put("content", "step " + step + "\n") : arguments)
                  .toString());
    }
    return delta;
  }

  private static void writeChunk(OutputStream output, ObjectNode delta, String finishReason)
      throws IOException {
    ObjectNode chunk = Json.createObject();
    chunk.putArray("choices").addObject().put("finish_reason", finishReason).set("delta", delta);
    output.write(("data: " + chunk + "\n\n").getBytes(UTF_8));
    output.flush();
  }
}
