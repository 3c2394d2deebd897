package dev.countersign.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.countersign.action.Json;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.NullNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * A scripted loopback model server for real agents. The request path selects the Anthropic, Gemini
 * or OpenAI protocol. It returns one call per request and then "Done.". Each response reports
 * 10,000 input tokens.
 */
public final class ScriptedModelServer implements AutoCloseable {
  /** A tool call. A string value of {@code arguments} is the input of a free-form tool. */
  public record ScriptedCall(String tool, JsonNode arguments) {
    /** Creates a text response, which ends the turn. */
    public static ScriptedCall ofText(String text) {
      return new ScriptedCall("", Json.toTree(text));
    }

    private boolean isText() {
      return tool.isEmpty();
    }

    /**
     * Creates a tool call.
     *
     * @param arguments alternating names and values
     */
    public static ScriptedCall of(String tool, String... arguments) {
      ObjectNode object = Json.createObject();
      for (int index = 0; index < arguments.length; index += 2) {
        object.put(arguments[index], arguments[index + 1]);
      }
      return new ScriptedCall(tool, object);
    }
  }

  /** The bodies of requests that declare tools, which excludes title and summary requests. */
  public final List<String> requests = new CopyOnWriteArrayList<>();

  public final Set<String> credentials = ConcurrentHashMap.newKeySet();
  private final Queue<ScriptedCall> pendingCalls;
  private final HttpServer server;

  public ScriptedModelServer(List<ScriptedCall> calls) throws IOException {
    this("127.0.0.1", calls);
  }

  public ScriptedModelServer(String loopbackAddress, List<ScriptedCall> calls) throws IOException {
    pendingCalls = new ConcurrentLinkedQueue<>(calls);
    server =
        HttpServer.create(
            new InetSocketAddress(InetAddress.ofLiteral(loopbackAddress), 0),
            0,
            "/",
            this::handleRequest);
    server.start();
  }

  public void addCalls(ScriptedCall... calls) {
    pendingCalls.addAll(List.of(calls));
  }

  public String getUrl() {
    return "http://"
        + server.getAddress().getAddress().getHostAddress()
        + ":"
        + server.getAddress().getPort();
  }

  /** Returns the last request that declares tools, which contains all tool results so far. */
  public String getLastRequest() {
    return requests.isEmpty() ? "" : requests.getLast();
  }

  public int getPendingCallCount() {
    return pendingCalls.size();
  }

  private void handleRequest(HttpExchange exchange) throws IOException {
    try (exchange) {
      String path = exchange.getRequestURI().getPath();
      if (!exchange.getRequestMethod().equals("POST")
          || !path.matches(".*(/messages|/responses|/completions|enerateContent)")) {
        exchange.sendResponseHeaders(404, -1);
        return;
      }
      Stream.of("Authorization", "x-api-key", "x-goog-api-key")
          .flatMap(name -> Stream.ofNullable(exchange.getRequestHeaders().getFirst(name)))
          .forEach(credentials::add);
      JsonNode request = Json.MAPPER.readTree(exchange.getRequestBody());
      ScriptedCall call = null;
      if (!request.path("tools").isEmpty()) {
        requests.add(request.toString());
        call = pendingCalls.poll();
      }
      exchange.getResponseHeaders().add("Content-Type", "text/event-stream");
      exchange.sendResponseHeaders(200, 0);
      for (String event :
          createEvents(
              path,
              "id" + requests.size(),
              requireNonNullElse(call, ScriptedCall.ofText("Done.")))) {
        String type =
            event.startsWith("{") ? Json.MAPPER.readTree(event).path("type").asString("") : "";
        exchange
            .getResponseBody()
            .write(
                ((type.isEmpty() ? "" : "event: " + type + "\n") + "data: " + event + "\n\n")
                    .getBytes(UTF_8));
      }
    }
  }

  private static List<String> createEvents(String path, String id, ScriptedCall call) {
    return switch (path.substring(path.lastIndexOf('/'))) {
      case "/messages" -> createMessagesEvents(id, call);
      case "/responses" -> createResponsesEvents(id, call);
      case "/completions" -> createCompletionsEvents(id, call);
      default -> createGeminiEvents(call);
    };
  }

  private static List<String> createMessagesEvents(String id, ScriptedCall call) {
    return List.of(
        formatJson(
            "{'type':'message_start','message':{'id':%s,'type':'message','role':'assistant','model':'claude-sonnet-4-5','content':[],'usage':{'input_tokens':10000,'output_tokens':0}}}",
            "m" + id),
        call.isText()
            ? formatJson(
                "{'type':'content_block_start','index':0,'content_block':{'type':'text','text':''}}")
            : formatJson(
                "{'type':'content_block_start','index':0,'content_block':{'type':'tool_use','id':%s,'name':%s,'input':{}}}",
                id, call.tool()),
        call.isText()
            ? formatJson(
                "{'type':'content_block_delta','index':0,'delta':{'type':'text_delta','text':%s}}",
                call.arguments())
            : formatJson(
                "{'type':'content_block_delta','index':0,'delta':{'type':'input_json_delta','partial_json':%s}}",
                call.arguments().toString()),
        formatJson("{'type':'content_block_stop','index':0}"),
        formatJson(
            "{'type':'message_delta','delta':{'stop_reason':%s},'usage':{'output_tokens':0}}",
            call.isText() ? "end_turn" : "tool_use"),
        formatJson("{'type':'message_stop'}"));
  }

  private static List<String> createResponsesEvents(String id, ScriptedCall call) {
    String completedEvent =
        formatJson(
            "{'type':'response.completed','response':{'id':%s,'usage':{'input_tokens':10000,'output_tokens':0,'total_tokens':10000}}}",
            id);
    if (call.isText()) {
      return List.of(
          formatJson(
              "{'type':'response.output_item.added','item':{'type':'message','role':'assistant','id':%s,'content':[]}}",
              id),
          formatJson("{'type':'response.output_text.delta','delta':%s}", call.arguments()),
          formatJson(
              "{'type':'response.output_item.done','item':{'type':'message','role':'assistant','id':%s,'content':[{'type':'output_text','text':%s}]}}",
              id, call.arguments()),
          completedEvent);
    }
    // A dot separates a tool's namespace from its name.
    int separatorIndex = call.tool().indexOf('.');
    return List.of(
        call.arguments().isString()
            ? formatJson(
                "{'type':'response.output_item.done','item':{'type':'custom_tool_call','call_id':%s,'name':%s,'input':%s}}",
                id, call.tool(), call.arguments())
            : formatJson(
                "{'type':'response.output_item.done','item':{'type':'function_call','call_id':%s,'namespace':%s,'name':%s,'arguments':%s}}",
                id,
                separatorIndex < 0
                    ? NullNode.getInstance()
                    : call.tool().substring(0, separatorIndex),
                call.tool().substring(separatorIndex + 1),
                call.arguments().toString()),
        completedEvent);
  }

  private static List<String> createCompletionsEvents(String id, ScriptedCall call) {
    return List.of(
        call.isText()
            ? formatJson(
                "{'choices':[{'index':0,'delta':{'role':'assistant','content':%s}}]}",
                call.arguments())
            : formatJson(
                "{'choices':[{'index':0,'delta':{'role':'assistant','tool_calls':[{'index':0,'id':%s,'type':'function','function':{'name':%s,'arguments':%s}}]}}]}",
                id, call.tool(), call.arguments().toString()),
        formatJson(
            "{'choices':[{'index':0,'delta':{},'finish_reason':%s}],'usage':{'prompt_tokens':10000,'completion_tokens':0,'total_tokens':10000}}",
            call.isText() ? "stop" : "tool_calls"),
        "[DONE]");
  }

  private static List<String> createGeminiEvents(ScriptedCall call) {
    return List.of(
        formatJson(
            "{'candidates':[{'content':{'role':'model','parts':[%s]},'finishReason':'STOP'}],'usageMetadata':{'promptTokenCount':10000}}",
            call.isText()
                ? Json.createObject().set("text", call.arguments())
                : Json.createObject()
                    .set(
                        "functionCall",
                        Json.createObject()
                            .put("name", call.tool())
                            .set("args", call.arguments()))));
  }

  /** Formats {@code values} as JSON into a single-quoted {@code template}. */
  private static String formatJson(String template, Object... values) {
    return template.replace('\'', '"').formatted(Stream.of(values).map(Json::toTree).toArray());
  }

  @Override
  public void close() {
    server.stop(0);
  }
}
