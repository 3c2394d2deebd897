package dev.countersign.testing;

import dev.countersign.action.Json;
import dev.countersign.model.ChatMessage;
import dev.countersign.model.ChatModel;
import dev.countersign.model.ChatRequest;
import dev.countersign.model.ChatResponse;
import java.net.URI;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import tools.jackson.databind.node.ObjectNode;

/** An in-process model that returns one reply per step, and then "Done.". */
public final class FakeModel implements ChatModel {
  /** Produces the next reply. It may first modify workspace files to simulate the user. */
  public interface ResponseStep {
    ChatMessage.Assistant createReply() throws Exception;
  }

  public final List<ChatRequest> requests = new CopyOnWriteArrayList<>();
  private final Iterator<ResponseStep> steps;

  public boolean acceptsImages = true;

  @Override
  public boolean acceptsImages() {
    return acceptsImages;
  }

  public FakeModel(ResponseStep... steps) {
    this.steps = List.of(steps).iterator();
  }

  public static ResponseStep replyText(String text) {
    return () -> new ChatMessage.Assistant(text, List.of(), List.of());
  }

  /**
   * Returns a step that calls {@code tool}.
   *
   * @param arguments alternating names and values
   */
  public static ResponseStep callTool(String tool, String... arguments) {
    ObjectNode object = Json.createObject();
    for (int index = 0; index < arguments.length; index += 2) {
      object.put(arguments[index], arguments[index + 1]);
    }
    return () ->
        new ChatMessage.Assistant(
            "", List.of(), List.of(new ChatMessage.ModelToolCall("call", tool, object.toString())));
  }

  public static ResponseStep callReadFile(String path) {
    return callTool("read_file", "path", path);
  }

  public static ResponseStep callEditFile(String path, String oldText, String newText) {
    return callTool("edit_file", "path", path, "old", oldText, "new", newText);
  }

  public static ResponseStep callWriteFile(String path, String content) {
    return callTool("write_file", "path", path, "content", content);
  }

  public static ResponseStep callDeleteFile(String path) {
    return callTool("delete_file", "path", path);
  }

  public static ResponseStep callRunCommand(String command) {
    return callTool("run_command", "command", command);
  }

  @Override
  public String getName() {
    return "fake";
  }

  @Override
  public Optional<URI> getServerUri() {
    return Optional.empty();
  }

  @Override
  public ModelInfo fetchInfo() {
    return ModelInfo.UNKNOWN;
  }

  @Override
  public ChatResponse sendChat(ChatRequest request, Consumer<String> listener)
      throws InterruptedException {
    requests.add(request);
    try {
      ChatMessage.Assistant reply =
          (steps.hasNext() ? steps.next() : replyText("Done.")).createReply();
      listener.accept(reply.text());
      return new ChatResponse(reply, false, Optional.of(new ChatResponse.Usage(1000, 100)));
    } catch (InterruptedException e) {
      throw e;
    } catch (Exception e) {
      throw new AssertionError(e);
    }
  }
}
