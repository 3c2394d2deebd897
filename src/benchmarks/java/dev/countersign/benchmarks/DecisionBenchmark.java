package dev.countersign.benchmarks;

import dev.countersign.action.Decision;
import dev.countersign.action.Json;
import dev.countersign.action.Verdict;
import dev.countersign.app.Countersign;
import dev.countersign.app.workspace.PolicyDryRun;
import dev.countersign.benchmarks.BenchmarkReport.Measurement;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.ChainedOptionsBuilder;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;
import tools.jackson.databind.JsonNode;

/**
 * Measures one in-process decision: parsing, effect analysis on a real repository, and policy
 * evaluation.
 */
@State(Scope.Thread)
public class DecisionBenchmark {
  /** Times the peer's second pass over the same commands. */
  private static final String SAFETY_NET_SCRIPT =
      """
      import { readFileSync } from 'node:fs';
      import { checkCommand } from 'cc-safety-net/api';
      const [file, cwd] = process.argv.slice(1);
      const commands = readFileSync(file, 'utf8').trim().split('\\n')
        .map(line => JSON.parse(line).command.replaceAll('{ROOT}', cwd));
      const pass = () => commands.forEach(command => checkCommand({ command, cwd }));
      pass();
      const start = performance.now();
      pass();
      console.log((performance.now() - start) * 1000 / commands.length);
      """;

  @Param("")
  public String home = "";

  @Param("")
  public String data = "";

  @Param("")
  public String workspace = "";

  @Param("")
  public String file = "";

  private final List<JsonNode> commands = new ArrayList<>();
  private Optional<PolicyDryRun> dryRun = Optional.empty();

  @Setup
  public void setUp() throws IOException {
    try (var app = new Countersign(Map.of("HOME", home, "COUNTERSIGN_HOME", data))) {
      dryRun = Optional.of(app.openWorkspace(Path.of(workspace)).createDryRun(true, ""));
    }
    for (String line : Files.readAllLines(Path.of(file))) {
      String command = Json.MAPPER.readTree(line).required("command").asString("");
      commands.add(Json.createObject().put("command", command.replace("{ROOT}", workspace)));
    }
  }

  /** Returns the number of commands that are not allowed automatically. */
  @Benchmark
  public int decideAll() throws IOException {
    int interruptions = 0;
    for (JsonNode command : commands) {
      Decision decision = dryRun.orElseThrow().decideToolCall("run_command", command);
      interruptions += decision.computeVerdict() == Verdict.ALLOW ? 0 : 1;
    }
    return interruptions;
  }

  static void runBenchmark(BenchmarkEnvironment benchmarkEnvironment, Optional<Path> file)
      throws IOException, InterruptedException, RunnerException {
    if (file.isEmpty()) {
      BenchmarkReport.printSkipped("One decision", "give --commands");
      return;
    }
    var benchmark = new DecisionBenchmark();
    benchmark.home = benchmarkEnvironment.getHomeDirectory().toString();
    benchmark.data = benchmarkEnvironment.getDirectory().resolve("data").toString();
    benchmark.workspace = new SampleRepositories(benchmarkEnvironment).prepareSmall().toString();
    benchmark.file = file.get().toAbsolutePath().toString();
    benchmark.setUp();
    int commandCount = benchmark.commands.size();
    BenchmarkReport.printWithLimit(
        new Measurement(
            "Commands that interrupt", 100.0 * benchmark.decideAll() / commandCount, "%"),
        2.5);
    ChainedOptionsBuilder options =
        new OptionsBuilder()
            .include(DecisionBenchmark.class.getName())
            .param("home", benchmark.home)
            .param("data", benchmark.data)
            .param("workspace", benchmark.workspace)
            .param("file", benchmark.file)
            .mode(Mode.AverageTime)
            .timeUnit(TimeUnit.MICROSECONDS)
            .operationsPerInvocation(commandCount)
            .warmupIterations(3)
            .warmupTime(TimeValue.seconds(1))
            .measurementIterations(5)
            .measurementTime(TimeValue.seconds(1))
            .forks(1)
            .shouldFailOnError(true)
            .verbosity(VerboseMode.SILENT);
    Measurement measured = measureMean("One decision, mean of " + commandCount, options);
    BenchmarkReport.printWithLimit(measured, 100);
    // The launcher disables the optimizing compiler to shorten startup.
    BenchmarkReport.printWithLimit(
        measureMean(
            "One decision, with the optimising compiler",
            options.warmupIterations(12).jvmArgsAppend("-XX:TieredStopAtLevel=4")),
        100);
    for (Path program : benchmarkEnvironment.findPeer("cc-safety-net").stream().toList()) {
      Path modules = program.resolve("../..").normalize();
      String micros =
          benchmarkEnvironment.runCommand(
              modules,
              program.resolveSibling("node").toString(),
              "--input-type=module",
              "-e",
              SAFETY_NET_SCRIPT,
              benchmark.file,
              benchmark.workspace);
      BenchmarkReport.printComparison(
          measured, new Measurement("cc-safety-net's library", Double.parseDouble(micros), "µs"));
    }
  }

  private static Measurement measureMean(String name, ChainedOptionsBuilder options)
      throws RunnerException {
    return new Measurement(
        name, new Runner(options.build()).runSingle().getPrimaryResult().getScore(), "µs");
  }
}
