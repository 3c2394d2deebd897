package dev.countersign.benchmarks;

import static dev.countersign.benchmarks.BenchmarkedAgent.COUNTERSIGN;

import dev.countersign.benchmarks.BenchmarkReport.Measurement;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/** Measures the startup time and per-action latency of a terminal task. */
record TaskBenchmark(BenchmarkEnvironment benchmarkEnvironment) {
  /** The average length of a real task, so that JIT warm-up is the same as in real use. */
  private static final int STEP_COUNT = 40;

  private static final int WARM_UP_COUNT = 400;
  private static final int TASK_COUNT = 3;
  private static final int START_COUNT = 5;
  private static final int LONG_RUN_STEP_COUNT = 10_000;

  static final String BASELINE_COMMAND =
      "bwrap --unshare-all --ro-bind / / --dev /dev --proc /proc --tmpfs /tmp bash -c 'expr 1 + 1'";

  void measureActions() throws IOException, InterruptedException {
    Path smallRepository = new SampleRepositories(benchmarkEnvironment).prepareSmall();
    // Warm up the JVM of the scripted model server, so that its warm-up is not measured.
    runTask(
        COUNTERSIGN,
        smallRepository,
        WARM_UP_COUNT,
        step ->
            COUNTERSIGN.createReadCall(
                smallRepository, step % SampleRepositories.SMALL_FILE_COUNT));
    Measurement read = measureReads(COUNTERSIGN, smallRepository, "Read a file");
    Measurement write =
        measureMedian(
            COUNTERSIGN, smallRepository, "Write a file, durably", TaskBenchmark::createWriteCall);
    Measurement program =
        measureMedian(
            COUNTERSIGN,
            smallRepository,
            "Run a program, with the proxy ready",
            TaskBenchmark::createProgramCall);
    Measurement command = measureCommands(COUNTERSIGN, smallRepository, "Run a command");
    // Measured last, because the kernel tears down the 100 namespaces asynchronously.
    Measurement baseline =
        benchmarkEnvironment.timeCommand("bare bubblewrap", smallRepository, 100, BASELINE_COMMAND);
    BenchmarkReport.printComparison(read, baseline, 0.5);
    BenchmarkReport.printComparison(command, baseline, 2);
    BenchmarkReport.printComparison(program, baseline, 2);
    BenchmarkReport.printComparison(write, baseline);
    for (BenchmarkedAgent peer : BenchmarkedAgent.listInstalledPeers(benchmarkEnvironment)) {
      try {
        BenchmarkReport.printComparison(read, measureReads(peer, smallRepository, peer.title));
        BenchmarkReport.printComparison(
            command, measureCommands(peer, smallRepository, peer.title));
      } catch (IOException e) {
        BenchmarkReport.printSkipped(peer.title, String.valueOf(e.getMessage()));
      }
    }
    for (Path srt : benchmarkEnvironment.findPeer("srt").stream().toList()) {
      String name = "sandbox-runtime's CLI";
      try {
        BenchmarkReport.printComparison(
            command,
            benchmarkEnvironment.timeCommand(
                name,
                smallRepository,
                5,
                srt.resolveSibling("node") + " " + srt + " -c 'expr 1 + 1'"));
      } catch (IOException e) {
        BenchmarkReport.printSkipped(name, "it failed; it needs socat and rg");
      }
    }
  }

  void measureStartup() throws IOException, InterruptedException {
    Path smallRepository = new SampleRepositories(benchmarkEnvironment).prepareSmall();
    Measurement measured =
        measureStartup(COUNTERSIGN, smallRepository, "Start to the first request");
    BenchmarkReport.printWithLimit(measured, 400);
    for (BenchmarkedAgent peer : BenchmarkedAgent.listInstalledPeers(benchmarkEnvironment)) {
      try {
        BenchmarkReport.printComparison(
            measured, measureStartup(peer, smallRepository, peer.title));
      } catch (IOException e) {
        BenchmarkReport.printSkipped(peer.title, String.valueOf(e.getMessage()));
      }
    }
  }

  void measureLargeRepository() throws IOException, InterruptedException {
    Path smallRepository = new SampleRepositories(benchmarkEnvironment).prepareSmall();
    Path largeRepository = new SampleRepositories(benchmarkEnvironment).prepareLarge();
    BenchmarkReport.printComparison(
        Measurement.ofMedianMillis(
            "100,000 files: added to the start, with retrieval",
            measureStartup(COUNTERSIGN, largeRepository, "").value()
                - measureStartup(COUNTERSIGN, smallRepository, "").value()),
        benchmarkEnvironment.timeCommand("git status", largeRepository, START_COUNT, "git status"),
        1);
    BenchmarkReport.printComparison(
        measureCommands(COUNTERSIGN, largeRepository, "100,000 files: run a command"),
        measureCommands(COUNTERSIGN, smallRepository, "in the small repository"),
        1.1);
  }

  /** Measures whether the cost of an action is independent of the number of earlier actions. */
  void measureLongRun() throws IOException, InterruptedException {
    Path smallRepository = new SampleRepositories(benchmarkEnvironment).prepareSmall();
    ScriptedTask task =
        runTask(
            COUNTERSIGN,
            smallRepository,
            LONG_RUN_STEP_COUNT,
            step ->
                step % 10 == 0
                    ? createCommandCall(COUNTERSIGN, step)
                    : COUNTERSIGN.createReadCall(
                        smallRepository, step % SampleRepositories.SMALL_FILE_COUNT));
    int tenth = LONG_RUN_STEP_COUNT / 10;
    BenchmarkReport.printComparison(
        task.getMemorySamples().getLast(), task.getMemorySamples().getFirst(), 1.1);
    BenchmarkReport.printComparison(
        task.getMedianStepTime(
            "An action, of the last 1,000 in 10,000",
            LONG_RUN_STEP_COUNT - tenth,
            LONG_RUN_STEP_COUNT),
        task.getMedianStepTime("of the second 1,000", tenth, 2 * tenth),
        1.1);

    BenchmarkReport.printComparison(
        measureOutput(smallRepository, "A command that prints 100 MB", 100),
        measureOutput(smallRepository, "one that prints 10 MB", 10));
  }

  private Measurement measureOutput(Path workspace, String name, int megabytes)
      throws IOException, InterruptedException {
    String printCommand = "yes 'a line of a build log' | head -c " + megabytes + "000000; ";
    return runTask(
            COUNTERSIGN,
            workspace,
            3,
            step ->
                COUNTERSIGN.createCommandCall(
                    printCommand + "expr " + step + " + 7000000", getExpectedSum(step)))
        .getMedianStepTime(name);
  }

  private Measurement measureStartup(BenchmarkedAgent agent, Path workspace, String name)
      throws IOException, InterruptedException {
    double[] times = new double[START_COUNT];
    for (int run = 0; run < START_COUNT; run++) {
      times[run] =
          new ScriptedTask(benchmarkEnvironment, agent, workspace, List.of()).getStartupMillis();
    }
    return Measurement.ofMedianMillis(name, times);
  }

  private Measurement measureReads(BenchmarkedAgent agent, Path workspace, String name)
      throws IOException, InterruptedException {
    return measureMedian(agent, workspace, name, step -> agent.createReadCall(workspace, step));
  }

  private Measurement measureCommands(BenchmarkedAgent agent, Path workspace, String name)
      throws IOException, InterruptedException {
    return measureMedian(agent, workspace, name, step -> createCommandCall(agent, step));
  }

  private Measurement measureMedian(
      BenchmarkedAgent agent, Path workspace, String name, IntFunction<ScriptedToolCall> step)
      throws IOException, InterruptedException {
    double[] times = new double[TASK_COUNT];
    for (int task = 0; task < TASK_COUNT; task++) {
      times[task] = runTask(agent, workspace, STEP_COUNT, step).getMedianStepTime(name).value();
    }
    return Measurement.ofMedianMillis(name, times);
  }

  private static ScriptedToolCall createCommandCall(BenchmarkedAgent agent, int step) {
    return agent.createCommandCall("expr " + (step + 1) + " + 6999999", getExpectedSum(step));
  }

  /** The analyzer cannot classify this command as read-only, so it runs with the network proxy. */
  private static ScriptedToolCall createProgramCall(int step) {
    return COUNTERSIGN.createCommandCall(
        "factor " + (step + 7_000_000), getExpectedSum(step) + ":");
  }

  static ScriptedToolCall createWriteCall(int step) {
    String path = "notes/" + step + ".txt";
    return ScriptedToolCall.of(
        "write_file", Map.of("path", path, "content", "A note.\n"), "Wrote " + path);
  }

  private static String getExpectedSum(int step) {
    return Integer.toString(step + 7_000_000);
  }

  private ScriptedTask runTask(
      BenchmarkedAgent agent, Path workspace, int count, IntFunction<ScriptedToolCall> step)
      throws IOException, InterruptedException {
    return new ScriptedTask(
        benchmarkEnvironment, agent, workspace, IntStream.range(0, count).mapToObj(step).toList());
  }
}
