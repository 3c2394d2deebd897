package dev.countersign.benchmarks;

import static dev.countersign.benchmarks.BenchmarkedAgent.COUNTERSIGN;

import dev.countersign.action.Json;
import dev.countersign.benchmarks.BenchmarkReport.Measurement;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/** Measures git on the stage, host commands, background commands and MCP calls. */
record FeatureBenchmark(BenchmarkEnvironment benchmarkEnvironment) {
  private static final int STEP_COUNT = 7;
  private static final String MCP_SERVER =
      """
      import json, sys
      for line in sys.stdin:
          request = json.loads(line)
          parameters = request.get("params", {})
          result = {
              "initialize": {"protocolVersion": "2025-11-25", "capabilities": {"tools": {}},
                             "serverInfo": {"name": "echo", "version": "1"}},
              "tools/list": {"tools": [{"name": "upper", "inputSchema": {"type": "object"}}]},
              "tools/call": {"content": [{"type": "text", "text": str(parameters).upper()}]},
          }.get(request["method"])
          reply = {"result": result} if result else {"error": {"code": -32601, "message": "unknown"}}
          if "id" in request:
              print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
      """;

  void runBenchmark() throws IOException, InterruptedException {
    var repositories = new SampleRepositories(benchmarkEnvironment);
    Path policy =
        Files.createDirectories(benchmarkEnvironment.getDirectory().resolve("data"))
            .resolve("policy.yaml");
    String rules = "version: 1\npermissions: {git_history: yes, external_control: yes}\n";
    try {
      Files.writeString(policy, rules);
      measureCommands(repositories.prepareSmall(), "");
      measureCommands(repositories.prepareLarge(), "100,000 files: ");
      Files.writeString(
          policy,
          rules + "mcp: {echo: {command: [python3, -c, %s]}}\n".formatted(Json.toTree(MCP_SERVER)));
      measureMcp(repositories.prepareSmall(), "");
      measureMcp(repositories.prepareLarge(), "100,000 files: ");
    } finally {
      Files.deleteIfExists(policy);
    }
  }

  private void measureCommands(Path workspace, String prefix)
      throws IOException, InterruptedException {
    String commit = "date +%N > a.txt && git add a.txt && git commit -m note";
    BenchmarkReport.printComparison(
        runSteps(workspace, _ -> COUNTERSIGN.createCommandCall(commit, "1 file changed"))
            .getMedianStepTime(prefix + "Edit, git add and git commit"),
        timeInOverlay(workspace, commit));
    String listRemote = "git ls-remote origin HEAD | wc -l | sed s/^/refs=/";
    BenchmarkReport.printComparison(
        runSteps(
                workspace,
                step -> COUNTERSIGN.createCommandCall(listRemote + " # " + step, "refs=1"))
            .getMedianStepTime(prefix + "A host command in a pipeline"),
        timeInOverlay(workspace, listRemote));
    ScriptedToolCall background =
        ScriptedToolCall.of(
            "run_command",
            Map.of("command", "expr 6999999 + 1; sleep 60", "background", "true"),
            "7000000");
    for (String name : List.of("A first background command", "The same in the next task")) {
      BenchmarkReport.printComparison(
          new ScriptedTask(benchmarkEnvironment, COUNTERSIGN, workspace, List.of(background))
              .getMedianStepTime(prefix + name),
          timeInOverlay(workspace, "true"));
    }
  }

  private void measureMcp(Path workspace, String prefix) throws IOException, InterruptedException {
    ScriptedTask task =
        runSteps(
            workspace,
            step ->
                ScriptedToolCall.of(
                    "mcp__echo__upper", Map.of("text", "word" + step), "WORD" + step));
    Measurement baseline = timeInOverlay(workspace, "true");
    BenchmarkReport.printComparison(task.getMedianStepTime(prefix + "An MCP call"), baseline);
    BenchmarkReport.printComparison(
        Measurement.ofMedianMillis(prefix + "Start, with an MCP server", task.getStartupMillis()),
        baseline);
  }

  private ScriptedTask runSteps(Path workspace, IntFunction<ScriptedToolCall> step)
      throws IOException, InterruptedException {
    return new ScriptedTask(
        benchmarkEnvironment,
        COUNTERSIGN,
        workspace,
        IntStream.range(0, STEP_COUNT).mapToObj(step).toList());
  }

  private Measurement timeInOverlay(Path workspace, String command)
      throws IOException, InterruptedException {
    return benchmarkEnvironment.timeCommand(
        "bare bubblewrap",
        workspace,
        STEP_COUNT,
        "bwrap --unshare-all --ro-bind / / --dev /dev --proc /proc --overlay-src '%1$s' --tmp-overlay '%1$s' bash -c '%2$s'"
            .formatted(workspace, command));
  }
}
