package dev.countersign.model;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import dev.countersign.testing.Fuzzer;
import dev.countersign.testing.ModelServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

@Timeout(value = 1, unit = TimeUnit.DAYS)
class StreamsFuzz {
  private static final Map<ModelProvider, String> STREAMS =
      Map.of(
          ModelProvider.OLLAMA,
              """
              {"message":{"thinking":"Hm","content":"A"},"done":false}
              {"message":{"tool_calls":[{"function":{"name":"read_file","arguments":{"path":"a"}}}]}}
              {"done":true,"done_reason":"stop","prompt_eval_count":12,"eval_count":3}
              """,
          ModelProvider.OPENAI,
              """
              data: {"choices":[{"delta":{"content":"A"}}]}
              data: {"choices":[{"delta":{"tool_calls":[{"index":0,"id":"c","function":{"name":"read_file","arguments":"{\\"path\\":\\"a\\"}"}}]}}]}
              data: {"choices":[{"finish_reason":"tool_calls"}],"usage":{"prompt_tokens":12,"completion_tokens":3}}
              data: [DONE]
              """,
          ModelProvider.ANTHROPIC,
              """
              data: {"type":"message_start","message":{"usage":{"input_tokens":12,"cache_read_input_tokens":4}}}
              data: {"type":"content_block_start","index":0,"content_block":{"type":"thinking"}}
              data: {"type":"content_block_delta","index":0,"delta":{"thinking":"Hm"}}
              data: {"type":"content_block_start","index":1,"content_block":{"type":"tool_use","id":"c","name":"read_file"}}
              data: {"type":"content_block_delta","index":1,"delta":{"partial_json":"{}"}}
              data: {"type":"message_delta","delta":{"stop_reason":"tool_use"},"usage":{"output_tokens":3}}
              data: {"type":"message_stop"}
              """);

  @ParameterizedTest
  @EnumSource
  void streamYieldsCompleteReplyOrModelException(ModelProvider provider) throws Exception {
    var body = new AtomicReference<String>();
    HttpServer server =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext(
        "/",
        exchange -> {
          try (exchange) {
            exchange.getRequestBody().readAllBytes();
            exchange.getResponseHeaders().add("Connection", "close");
            ModelServer.respondWithStatus(200, body.get()).writeResponse(exchange);
          } catch (Exception e) {
            throw new IOException(e);
          }
        });
    server.start();
    try {
      ChatModel model =
          provider.createModel(
              URI.create("http://127.0.0.1:" + server.getAddress().getPort()), "", "m", 4096);
      new Fuzzer(
              List.of(STREAMS.get(provider)),
              "data:  -  \"error\":{},  \"index\":-1,  true  []  {}  \"\"  9223372036854775807  \\u  \\ud800")
          .fuzzTarget(
              provider + " stream",
              stream -> {
                body.set(stream);
                try {
                  ChatResponse reply =
                      model.sendChat(new ChatRequest("system", List.of(), null), _ -> {});
                  assertThat(stream)
                      .as("a reply from a stream with no end")
                      .containsAnyOf("\"done\"", "finish_reason", "message_stop");
                  reply
                      .usage()
                      .ifPresent(usage ->
                          assertThat(Math.min(usage.input(), usage.output()))
                              .as("a count that lowers the day's spend")
                              .isNotNegative());
                } catch (ModelException e) {
                  assertThat(e.getMessage())
                      .as("a failure that names no server")
                      .contains("127.0.0.1");
                }
              });
    } finally {
      server.stop(0);
    }
  }
}
