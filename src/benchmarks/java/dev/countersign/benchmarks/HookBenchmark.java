package dev.countersign.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.countersign.action.Approver;
import dev.countersign.action.Card;
import dev.countersign.action.CardAnswer;
import dev.countersign.action.Json;
import dev.countersign.app.Countersign;
import dev.countersign.benchmarks.BenchmarkReport.Measurement;
import dev.countersign.workspace.file.FileTrees;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import tools.jackson.databind.JsonNode;

/**
 * Measures one allowed command through each hook transport. The transports alternate, so that drift
 * affects them equally.
 */
record HookBenchmark(BenchmarkEnvironment benchmarkEnvironment) {
  private static final int WARM_UP_COUNT = 10;
  private static final int RUN_COUNT = 60;

  /** Performs one hook call and returns the response. */
  private interface HookTransport {
    String call() throws IOException, InterruptedException;
  }

  /** The baseline: a JVM that starts and exits. */
  static final class EmptyMain {
    private EmptyMain() {}

    static void main() {}
  }

  private static final class DenyingApprover implements Approver {
    @Override
    public CardAnswer requestAnswer(Card card) {
      return CardAnswer.DENY;
    }

    @Override
    public boolean isPerson() {
      return false;
    }
  }

  void runBenchmark() throws IOException, InterruptedException {
    runBenchmark("", new SampleRepositories(benchmarkEnvironment).prepareSmall());
    runBenchmark(", 100,000 files", new SampleRepositories(benchmarkEnvironment).prepareLarge());
  }

  private void runBenchmark(String nameSuffix, Path root) throws IOException, InterruptedException {
    Path requestFile =
        Files.writeString(
            benchmarkEnvironment.getDirectory().resolve("call.json"),
            Json.createObject()
                .put("session_id", "s")
                .put("hook_event_name", "PreToolUse")
                .put("cwd", root.toString())
                .put("tool_name", "Bash")
                .set(
                    "tool_input", Json.createObject().put("command", "git status && cat README.md"))
                .toString());
    HookTransport command =
        requireAllowed(
            createProcessTransport(
                root, requestFile, BenchmarkEnvironment.LAUNCHER, "hook", "claude"));
    Map<String, HookTransport> transports = new LinkedHashMap<>();
    transports.put(
        "a bare JVM",
        createProcessTransport(
            root,
            requestFile,
            BenchmarkEnvironment.JAVA,
            "-cp",
            BenchmarkEnvironment.CHECKOUT.resolve("target/benchmarks/test-classes").toString(),
            EmptyMain.class.getName()));
    benchmarkEnvironment
        .findPeer("cc-safety-net")
        .ifPresent(peer ->
            transports.put(
                "cc-safety-net",
                createProcessTransport(
                    root, requestFile, peer.toString(), "hook", "--coding-cli")));

    Map<String, Measurement> measurements;
    try (var app = new Countersign(createClaudeStubEnvironment());
        var _ = app.openHookServer(_ -> new DenyingApprover());
        var client = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build()) {
      app.createHookInstaller()
          .planInstall("claude", true, Path.of(BenchmarkEnvironment.LAUNCHER))
          .applyEdit();
      JsonNode hook =
          Json.MAPPER
              .readTree(
                  benchmarkEnvironment.getHomeDirectory().resolve(".claude/settings.json").toFile())
              .at("/hooks/PreToolUse/0/hooks/0");
      HttpRequest request =
          HttpRequest.newBuilder(URI.create(hook.path("url").asString("")))
              .header("Authorization", hook.at("/headers/Authorization").asString(""))
              .POST(HttpRequest.BodyPublishers.ofFile(requestFile))
              .build();
      transports.put(
          "Hook over HTTP" + nameSuffix,
          requireAllowed(() -> client.send(request, HttpResponse.BodyHandlers.ofString()).body()));
      transports.put("Hook as a command" + nameSuffix, command);
      measurements = measureTransports(transports, WARM_UP_COUNT, RUN_COUNT);
    }
    Measurement baseline = requireNonNull(measurements.get("a bare JVM"));
    Measurement http = requireNonNull(measurements.get("Hook over HTTP" + nameSuffix));
    Measurement measured = requireNonNull(measurements.get("Hook as a command" + nameSuffix));
    Measurement peer = measurements.get("cc-safety-net");
    if (peer == null) {
      BenchmarkReport.printComparison(http, baseline);
    } else {
      BenchmarkReport.printComparison(http, peer, 0.25);
      BenchmarkReport.printComparison(measured, peer);
    }
    BenchmarkReport.printComparison(measured, baseline, 2);
    measureTransports(Map.of("Hook with no console" + nameSuffix, command), 1, 9)
        .values()
        .forEach(measurement -> BenchmarkReport.printComparison(measurement, baseline));
  }

  /** The installer runs {@code claude --version}, so a stub executable is put on PATH. */
  private Map<String, String> createClaudeStubEnvironment() throws IOException {
    Path binDirectory = Files.createDirectories(benchmarkEnvironment.getDirectory().resolve("bin"));
    FileTrees.setMode(
        Files.writeString(binDirectory.resolve("claude"), "#!/bin/sh\necho 2.1.295\n"), 0755);
    Map<String, String> environment = new HashMap<>(benchmarkEnvironment.getVariables());
    environment.put("PATH", binDirectory + ":" + environment.get("PATH"));
    return environment;
  }

  private HookTransport createProcessTransport(Path root, Path input, String... arguments) {
    return () -> {
      Process process =
          benchmarkEnvironment
              .buildProcess(root, List.of(arguments))
              .redirectInput(input.toFile())
              .start();
      String output = new String(process.getInputStream().readAllBytes(), UTF_8);
      if (process.waitFor() != 0) {
        throw new IOException(arguments[0] + " failed: " + benchmarkEnvironment.readStderr());
      }
      return output;
    };
  }

  private static HookTransport requireAllowed(HookTransport transport) {
    return () -> {
      String reply = transport.call();
      if (!reply.contains("\"allow\"")) {
        throw new IOException("The call was not allowed: " + reply);
      }
      return reply;
    };
  }

  private static Map<String, Measurement> measureTransports(
      Map<String, HookTransport> transports, int warmUp, int runs)
      throws IOException, InterruptedException {
    Map<String, double[]> samples = new HashMap<>();
    for (int run = -warmUp; run < runs; run++) {
      for (Map.Entry<String, HookTransport> transport : transports.entrySet()) {
        long start = System.nanoTime();
        transport.getValue().call();
        samples.computeIfAbsent(transport.getKey(), _ -> new double[runs])[Math.max(run, 0)] =
            (System.nanoTime() - start) / 1e6;
      }
    }
    Map<String, Measurement> measurements = new HashMap<>();
    samples.forEach(
        (name, times) -> measurements.put(name, Measurement.ofMedianMillis(name, times)));
    return measurements;
  }
}
