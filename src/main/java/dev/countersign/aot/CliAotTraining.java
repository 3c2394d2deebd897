package dev.countersign.aot;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpServer;
import dev.countersign.action.Json;
import dev.countersign.app.WindowOptions;
import dev.countersign.cli.CliContext;
import dev.countersign.cli.MainCommand;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringReader;
import java.io.StringWriter;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Runs the common commands once, so that the JVM caches the classes they load. It uses a data
 * directory beside the workspace and its own model server on loopback.
 */
public final class CliAotTraining {
  private static final String MODEL_OPTIONS = " --provider openai --model any --url URL ";
  private static final String CARD_ANSWERS =
      "{\"id\": \"c1\", \"answer\": \"once\"}\n{\"id\": \"c2\", \"answer\": \"once\"}\n";
  private static final String REPLY =
      "**Editing** `notes.txt:1`.\n\n- a\n\n```java\nclass A {}\n```";
  private static final List<List<String>> TOOL_CALLS =
      List.of(
          List.of("read_file", "{\"path\": \"notes.txt\"}"),
          List.of("search", "{\"pattern\": \"one\"}"),
          List.of("edit_file", "{\"path\": \"notes.txt\", \"old\": \"one\", \"new\": \"two\"}"),
          List.of("write_file", "{\"path\": \"A.java\", \"content\": \"class A {}\"}"),
          createCommandCall("ls *.txt | sed -n 1p && grep -rn \"two\" . --include=*.txt; git diff"),
          createCommandCall(
              "cat <<'EOF' > build.sh\nmkdir -p target && echo 1 > target/output\nEOF"),
          createCommandCall("sh build.sh 2>&1 && sed -i 's/two/three/' notes.txt"),
          createCommandCall("rm build.sh"),
          // The window stays at this card, which shows a diff.
          List.of("write_file", "{\"path\": \"pom.xml\", \"content\": \"<project/>\"}"));

  private CliAotTraining() {}

  private static List<String> createCommandCall(String command) {
    return List.of("run_command", Json.createObject().put("command", command).toString());
  }

  /** Returns the output of each command that failed, as some do on a system with no sandbox. */
  public static List<String> trainTerminal(Path root) throws IOException {
    return runCommands(
        root,
        List.of(
            "check --json",
            "check ls",
            "run --json" + MODEL_OPTIONS + "notes",
            "audit export",
            "undo --yes"),
        _ -> {});
  }

  /** {@code window} must close by itself. */
  public static void trainWindow(Path root, Consumer<WindowOptions> window) throws IOException {
    runCommands(root, List.of("open" + MODEL_OPTIONS + "--task notes"), window);
  }

  private static List<String> runCommands(
      Path root, List<String> commands, Consumer<WindowOptions> window) throws IOException {
    List<String> failures = new ArrayList<>();
    Iterator<List<String>> calls = TOOL_CALLS.iterator();
    HttpServer server =
        HttpServer.create(
            new InetSocketAddress(InetAddress.getLoopbackAddress(), 0),
            0,
            "/",
            exchange -> {
              try (exchange) {
                exchange.sendResponseHeaders(200, 0);
                exchange
                    .getResponseBody()
                    .write(("data: " + createResponseChunk(calls) + "\n\n").getBytes(UTF_8));
              }
            });
    server.start();
    Map<String, String> environment =
        Map.of(
            "HOME",
            root.resolveSibling("home").toString(),
            "COUNTERSIGN_HOME",
            root.resolveSibling("data").toString());
    String url = "http://127.0.0.1:" + server.getAddress().getPort();
    try {
      for (String command : Stream.concat(Stream.of("trust --yes"), commands.stream()).toList()) {
        var output = new StringWriter();
        var writer = new PrintWriter(output);
        var context =
            new CliContext(
                new BufferedReader(new StringReader(CARD_ANSWERS)),
                writer,
                writer,
                environment,
                false,
                window);
        int exitCode =
            MainCommand.executeCommand(
                context,
                Stream.concat(
                        Arrays.stream(command.replace("URL", url).split(" ")),
                        Stream.of("-C", root.toString()))
                    .toArray(String[]::new));
        if (exitCode != 0) {
          failures.add(command + ": " + output);
        }
      }
    } finally {
      server.stop(0);
    }
    return failures;
  }

  private static JsonNode createResponseChunk(Iterator<List<String>> calls) {
    ObjectNode chunk = Json.createObject();
    ObjectNode delta =
        chunk
            .putArray("choices")
            .addObject()
            .put("finish_reason", "stop")
            .putObject("delta")
            .put("content", REPLY);
    if (calls.hasNext()) {
      List<String> call = calls.next();
      delta
          .putArray("tool_calls")
          .addObject()
          .putObject("function")
          .put("name", call.getFirst())
          .put("arguments", call.getLast());
    }
    return chunk;
  }
}
