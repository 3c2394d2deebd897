package dev.countersign.aot;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.countersign.action.Json;
import dev.countersign.app.HookClient;
import dev.countersign.hook.HookHandler;
import dev.countersign.hook.HookSocketServer;
import dev.countersign.platform.DataDirectory;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** Runs one hook call in a temporary directory, so that the JVM caches the classes it loads. */
public final class HookAotTraining {
  private HookAotTraining() {}

  /** Trains the client only: the server returns a constant reply. */
  public static void trainForwarding(Path directory) throws IOException, InterruptedException {
    ExecutorService threads = Executors.newCachedThreadPool(HookHandler.createThreadFactory());
    try (var _ =
        new HookSocketServer(
            Files.createDirectories(
                new DataDirectory(directory.resolve("data")).getHooksDirectory()),
            (_, _) -> "{}",
            Optional::empty,
            threads)) {
      invokeHook(directory, "");
    } finally {
      threads.shutdownNow();
    }
  }

  /** Trains the complete decision, as when no window is running. */
  public static void trainInProcessDecision(Path directory, Path root) throws InterruptedException {
    invokeHook(
        directory,
        Json.createObject()
            .put("hook_event_name", "PreToolUse")
            .put("cwd", root.toString())
            .put("tool_name", "Bash")
            .set("tool_input", Json.createObject().put("command", "git status"))
            .toString());
  }

  private static void invokeHook(Path directory, String payload) throws InterruptedException {
    DataDirectory.of(Map.of());
    HookClient.handleInvocation(
        new String[] {"hook", "claude"},
        new ByteArrayInputStream(payload.getBytes(UTF_8)),
        Map.of(
            "HOME",
            directory.resolve("home").toString(),
            DataDirectory.VARIABLE,
            directory.resolve("data").toString()));
  }
}
