package dev.countersign.model;

import static dev.countersign.model.ClientFixture.PROMPT;
import static dev.countersign.testing.ModelServer.respondWithOpenAiText;
import static dev.countersign.testing.ModelServer.respondWithStatus;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.countersign.model.ModelException.Billing;
import dev.countersign.model.ModelException.Kind;
import dev.countersign.testing.ModelServer;
import java.io.IOException;
import java.net.URI;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ResponseStreamTest {
  private static final Duration SHORT = Duration.ofMillis(50);
  private static final Duration LONG = Duration.ofMinutes(1);
  private static final int MAX_BYTES = 1024 * 1024;
  private static final String CHUNK = "data: {\"choices\":[{\"delta\":{\"content\":\"a\"}}]}\n\n";

  private final List<String> notices = new ArrayList<>();

  /** Sends {@code body}, then {@code keepAlive} repeatedly until the connection is closed. */
  private static ModelServer createOpenEndedServer(String body, String keepAlive) throws Exception {
    return new ModelServer(exchange -> {
      respondWithStatus(200, body).writeResponse(exchange);
      while (true) {
        exchange.getResponseBody().write(keepAlive.getBytes(UTF_8));
        exchange.getResponseBody().flush();
        Thread.sleep(5);
      }
    });
  }

  private static ChatResponse sendPrompt(
      ModelServer server, StreamLimits limits, Consumer<String> noticeListener) throws Exception {
    URI uri = URI.create(server.getUrl());
    return new OpenAiChatClient(uri, "m", new ModelHttpClient(uri, Map.of(), limits))
        .sendChat(PROMPT, _ -> {}, noticeListener);
  }

  @Test
  void timesOutWhenAStartedStreamIsIdle() throws Exception {
    try (var server = createOpenEndedServer(CHUNK, "")) {
      assertThat(
              catchThrowableOfType(
                  ModelException.class,
                  () ->
                      sendPrompt(
                          server, new StreamLimits(LONG, SHORT, LONG, MAX_BYTES), notices::add)))
          .extracting(ModelException::getKind, ModelException::getBilling)
          .containsExactly(Kind.TIMED_OUT, Billing.PARTIAL);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {": processing\n\n", "data: {\"type\":\"ping\"}\n\n"})
  void keepAlivesSuppressNeitherTheNoticeNorTheOutputTimeout(String keepAlive) throws Exception {
    try (var server = createOpenEndedServer("", keepAlive)) {
      assertThatThrownBy(() ->
              sendPrompt(
                  server,
                  new StreamLimits(Duration.ZERO, LONG, SHORT.multipliedBy(8), MAX_BYTES),
                  notices::add))
          .hasMessageContaining("timed out");
      assertThat(notices).hasSize(1);
    }
  }

  @Test
  void aLoadingModelIsReportedAndOutlastsTheIdleTimeout() throws Exception {
    var reported = new CountDownLatch(1);
    try (var server =
        new ModelServer(exchange -> {
          reported.await();
          respondWithOpenAiText("Loaded.").writeResponse(exchange);
        })) {
      ChatResponse reply =
          sendPrompt(
              server,
              new StreamLimits(SHORT.multipliedBy(12), SHORT.multipliedBy(10), LONG, MAX_BYTES),
              notice -> {
                notices.add(notice);
                reported.countDown();
              });
      assertThat(reply.message().text()).isEqualTo("Loaded.");
      assertThat(notices.getFirst()).contains("loading the model");
    }
  }

  @Test
  void anInterruptEndsAStalledRequest() throws Exception {
    try (var server = createOpenEndedServer(CHUNK, "")) {
      assertThatThrownBy(() ->
              sendPrompt(
                  server,
                  new StreamLimits(SHORT, LONG, LONG, MAX_BYTES),
                  _ -> Thread.currentThread().interrupt()))
          .isInstanceOf(InterruptedException.class);
    }
  }

  @Test
  void theLastEventEndsTheReplyAlthoughTheConnectionStaysOpen() throws Exception {
    try (var server =
        createOpenEndedServer(
            CHUNK + "data: {\"choices\":[{\"finish_reason\":\"stop\"}]}\n\ndata: [DONE]\n\n", "")) {
      assertThat(sendPrompt(server, StreamLimits.CHAT, notices::add).message().text())
          .isEqualTo("a");
    }
  }

  @Test
  void anOversizedReplyIsRejectedAndTheLimitIsNamed() throws Exception {
    try (var server = new ModelServer(respondWithOpenAiText("x".repeat(MAX_BYTES)))) {
      assertThat(
              catchThrowableOfType(
                  ModelException.class,
                  () ->
                      sendPrompt(
                          server, new StreamLimits(LONG, LONG, LONG, MAX_BYTES), notices::add)))
          .hasMessageContaining("limit of 1 MiB")
          .extracting(ModelException::getKind)
          .isEqualTo(Kind.REJECTED);
      assertThat(server.requests).hasSize(1);
    }
  }

  @Test
  void anInterruptClosesTheConnectionSoThatGenerationStops() throws Exception {
    var disconnected = new CountDownLatch(1);
    try (var server =
        new ModelServer(exchange -> {
          respondWithStatus(200, CHUNK).writeResponse(exchange);
          try {
            while (true) {
              exchange.getResponseBody().write(CHUNK.getBytes(UTF_8));
              exchange.getResponseBody().flush();
              Thread.sleep(5);
            }
          } catch (IOException e) {
            disconnected.countDown();
          }
        })) {
      ChatModel model =
          ModelProvider.OPENAI.createModel(URI.create(server.getUrl()), "", "m", 2048);
      assertThatThrownBy(() -> model.sendChat(PROMPT, _ -> Thread.currentThread().interrupt()))
          .isInstanceOf(InterruptedException.class);
      assertThat(disconnected.await(30, TimeUnit.SECONDS)).isTrue();
    }
  }
}
