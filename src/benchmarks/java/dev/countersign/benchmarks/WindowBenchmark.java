package dev.countersign.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.countersign.benchmarks.BenchmarkReport.Measurement;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;

/** Measures the window's startup time, idle cost and rendering of a long diff. */
record WindowBenchmark(BenchmarkEnvironment benchmarkEnvironment) {
  private static final int START_COUNT = 5;
  private static final Duration STARTUP_TIMEOUT = Duration.ofSeconds(4);
  private static final Duration IDLE_DURATION = Duration.ofSeconds(10);
  private static final int DIFF_LINES = 50_000;
  private static final String AOT_CACHE_OPTION = "-XX:AOTCache=";

  /**
   * The measurements of one launch.
   *
   * @param options the JVM options of the process
   */
  private record LaunchResult(
      double millis, double mebibytes, double idlePercent, List<String> options) {}

  void runBenchmark() throws IOException, InterruptedException {
    Path smallRepository = new SampleRepositories(benchmarkEnvironment).prepareSmall();
    benchmarkEnvironment.runCommand(
        smallRepository, BenchmarkEnvironment.LAUNCHER, "open", "--help");
    List<String> productCommand = List.of(BenchmarkEnvironment.LAUNCHER, "open", ".");
    try (var display = new VirtualDisplay(benchmarkEnvironment)) {
      LaunchResult idle = launchWindow(display, smallRepository, productCommand, IDLE_DURATION);
      String cache = benchmarkEnvironment.getDirectory().resolve("bare.aot").toString();
      List<String> options =
          idle.options().stream().filter(option -> !option.startsWith(AOT_CACHE_OPTION)).toList();
      display
          .startProcess(
              benchmarkEnvironment
                  .buildProcess(
                      smallRepository,
                      buildJavaCommand(
                          options,
                          "-XX:AOTCacheOutput=" + cache,
                          BareWindow.class.getName(),
                          "briefly"))
                  .redirectOutput(ProcessBuilder.Redirect.DISCARD))
          .waitFor();
      List<String> baselineCommand =
          buildJavaCommand(options, AOT_CACHE_OPTION + cache, BareWindow.class.getName());
      List<LaunchResult> productLaunches = new ArrayList<>();
      List<LaunchResult> baselineLaunches = new ArrayList<>();
      for (int run = 0; run < START_COUNT; run++) {
        productLaunches.add(launchWindow(display, smallRepository, productCommand, Duration.ZERO));
        baselineLaunches.add(
            launchWindow(display, smallRepository, baselineCommand, Duration.ZERO));
      }
      BenchmarkReport.printComparison(
          computeMedian("Start to a painted window", productLaunches, LaunchResult::millis, "ms"),
          computeMedian("a bare window", baselineLaunches, LaunchResult::millis, "ms"),
          1.5);
      BenchmarkReport.printComparison(
          computeMedian("The window's memory", productLaunches, LaunchResult::mebibytes, "MiB"),
          computeMedian("a bare window", baselineLaunches, LaunchResult::mebibytes, "MiB"),
          1.5);
      BenchmarkReport.printComparison(
          new Measurement("An idle window's share of a core", idle.idlePercent(), "%"),
          new Measurement(
              "a bare window",
              launchWindow(display, smallRepository, baselineCommand, IDLE_DURATION).idlePercent(),
              "%"));
      measureDiff(display, idle.options());
      new ConversationBenchmark(benchmarkEnvironment)
          .runBenchmark(
              display,
              smallRepository,
              buildJavaCommand(idle.options(), ConversationTimer.class.getName()));
    }
  }

  private static Measurement computeMedian(
      String name, List<LaunchResult> launches, ToDoubleFunction<LaunchResult> value, String unit) {
    return new Measurement(
        name, BenchmarkReport.computeMedian(launches.stream().mapToDouble(value).toArray()), unit);
  }

  private LaunchResult launchWindow(
      VirtualDisplay display, Path workspace, List<String> arguments, Duration idleDuration)
      throws IOException, InterruptedException {
    long launched = System.nanoTime();
    Process window = display.startProcess(benchmarkEnvironment.buildProcess(workspace, arguments));
    try {
      double millis = display.measurePaintMillis(launched, STARTUP_TIMEOUT);
      double memory = BenchmarkEnvironment.readResidentMemory("", window.pid()).value();
      Duration before = window.info().totalCpuDuration().orElseThrow();
      Thread.sleep(idleDuration);
      Duration used = window.info().totalCpuDuration().orElseThrow().minus(before);
      List<String> line =
          List.of(Files.readString(Path.of("/proc/" + window.pid() + "/cmdline")).split("\0"));
      return new LaunchResult(
          millis,
          memory,
          100.0 * used.toMillis() / Math.max(1, idleDuration.toMillis()),
          line.stream()
              .skip(1)
              .takeWhile(argument -> !argument.startsWith("dev.countersign."))
              .toList());
    } finally {
      window.destroy();
      window.waitFor();
    }
  }

  /** Builds a java command with {@code options} and the benchmarks appended to the class path. */
  private static List<String> buildJavaCommand(List<String> options, String... extraArguments) {
    List<String> arguments = new ArrayList<>(List.of(BenchmarkEnvironment.JAVA));
    arguments.addAll(options);
    int classPath = arguments.indexOf("-cp") + 1;
    arguments.set(
        classPath,
        arguments.get(classPath)
            + ":"
            + BenchmarkEnvironment.CHECKOUT.resolve("target/benchmarks/countersign-tests.jar"));
    arguments.addAll(List.of(extraArguments));
    return arguments;
  }

  private void measureDiff(VirtualDisplay display, List<String> options)
      throws IOException, InterruptedException {
    Files.write(benchmarkEnvironment.getDirectory().resolve("before"), generateLines("sum"));
    Files.write(benchmarkEnvironment.getDirectory().resolve("after"), generateLines("checkedSum"));
    Measurement git =
        benchmarkEnvironment.timeCommand(
            "git diff",
            benchmarkEnvironment.getDirectory(),
            10,
            "git diff --no-index before after",
            "-i");
    Process frames =
        display.startProcess(
            benchmarkEnvironment.buildProcess(
                benchmarkEnvironment.getDirectory(),
                buildJavaCommand(options, DiffFrameTimer.class.getName(), "before", "after")));
    var _ =
        frames
            .onExit()
            .orTimeout(2, TimeUnit.MINUTES)
            .whenComplete((_, _) -> frames.toHandle().destroy());
    double[] millis = frames.inputReader(UTF_8).lines().mapToDouble(Double::parseDouble).toArray();
    if (millis.length == 0) {
      throw new IOException("The diff was not painted: " + benchmarkEnvironment.readStderr());
    }
    BenchmarkReport.printComparison(
        Measurement.ofMedianMillis("First paint of a 50,000-line diff", millis[0]),
        Measurement.ofMedianMillis("git diff --no-index, plus 100 ms", git.value() + 100),
        1);
    double[] scrolled = Arrays.stream(millis).skip(1).sorted().toArray();
    BenchmarkReport.printWithLimit(
        Measurement.ofMedianMillis("Scrolling it: the median frame", scrolled), 50);
    BenchmarkReport.printWithLimit(
        Measurement.ofMedianMillis(
            "Scrolling it: the slowest frame", scrolled[scrolled.length - 1]),
        50);
  }

  /** Generates lines of which half call {@code function}, in blocks of ten. */
  private static List<String> generateLines(String function) {
    return IntStream.range(0, DIFF_LINES)
        .mapToObj(line ->
            "  long total%d = %s(amounts, %d);"
                .formatted(line, line / 10 % 2 == 0 ? function : "count", line))
        .toList();
  }
}
