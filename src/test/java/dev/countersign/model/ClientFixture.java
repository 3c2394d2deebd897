package dev.countersign.model;

import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.countersign.action.Json;
import dev.countersign.testing.ModelServer;
import java.io.IOException;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import tools.jackson.databind.JsonNode;

/** A model client connected to a {@link ModelServer}. */
final class ClientFixture implements AutoCloseable {
  static final ChatMessage.User TASK = new ChatMessage.User("task");
  static final ChatRequest PROMPT =
      new ChatRequest(
              "system",
              List.of(new ChatRequest.ToolSpec("read_file", "Reads.", Json.createObject())),
              null)
          .withMessages(List.of(TASK));

  final ModelServer server;
  final ChatModel model;
  final List<String> notices = new ArrayList<>();

  ClientFixture(ModelProvider provider, String modelName, ModelServer.ResponseWriter... responses)
      throws IOException {
    server = new ModelServer(responses);
    model = provider.createModel(URI.create(server.getUrl()), "", modelName, 8192);
  }

  /** Parses JSON that is written with single quotes. */
  static JsonNode parseJson(String text) throws IOException {
    return Json.MAPPER.readTree(text.replace('\'', '"'));
  }

  static ModelServer.ResponseWriter createError(int status, String message) {
    return ModelServer.respondWithStatus(
        status, "{\"error\":" + Json.createObject().put("message", message) + "}");
  }

  ChatResponse sendPrompt(ChatRequest prompt) throws ModelException, InterruptedException {
    return model.sendChat(prompt, _ -> {}, notices::add);
  }

  ChatResponse sendMessages(ChatMessage... messages) throws ModelException, InterruptedException {
    return sendPrompt(PROMPT.withMessages(List.of(messages)));
  }

  ModelException catchFailure() {
    return catchThrowableOfType(ModelException.class, () -> sendPrompt(PROMPT));
  }

  JsonNode getLastRequest() {
    return server.requests.getLast().body();
  }

  /** Returns the text at {@code pointer} in each request. */
  List<String> listSentValues(String pointer) {
    return server.requests.stream()
        .map(request -> request.body().at(pointer).asString(""))
        .toList();
  }

  @Override
  public void close() {
    server.close();
  }
}
