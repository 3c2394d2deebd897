package dev.countersign.benchmarks;

import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "benchmark", description = "Prints each measurement with its baseline.")
final class BenchmarkMain implements Callable<Integer> {
  enum BenchmarkGroup {
    REPLAY,
    ACTIONS,
    FEATURES,
    START,
    LARGE,
    SEARCH,
    REWIND,
    FILE,
    STAGED,
    CACHE,
    LONG,
    HOOK,
    ACP,
    WINDOW,
    HISTORY,
    DECISION,
    PROJECTS
  }

  @Option(names = "--help", usageHelp = true)
  boolean help;

  @Option(
      names = "--peers",
      paramLabel = "DIR",
      description = "Also measure the other agents that npm has installed in this directory.")
  Optional<Path> peersDirectory = Optional.empty();

  @Option(
      names = "--commands",
      paramLabel = "FILE",
      description = "Commands to decide, never run: JSON lines, each with a \"command\".")
  Optional<Path> commandsFile = Optional.empty();

  @Option(
      names = "--pytest",
      paramLabel = "DIR",
      description = "A checkout of pytest 9.2.0, installed in its own .venv, for the replay.")
  Optional<Path> pytestDirectory = Optional.empty();

  @Mixin final ProjectBenchmark projectBenchmark = new ProjectBenchmark();

  @Parameters(paramLabel = "GROUP", description = "Any of ${COMPLETION-CANDIDATES}; else all.")
  List<BenchmarkGroup> groups = List.of(BenchmarkGroup.values());

  static void main(String[] arguments) {
    System.exit(
        new CommandLine(new BenchmarkMain())
            .setCaseInsensitiveEnumValuesAllowed(true)
            .execute(arguments));
  }

  @Override
  public Integer call() throws Exception {
    BenchmarkReport.printHeader();
    try (var benchmarkEnvironment = new BenchmarkEnvironment(peersDirectory)) {
      var taskBenchmark = new TaskBenchmark(benchmarkEnvironment);
      for (BenchmarkGroup group : groups) {
        switch (group) {
          case REPLAY -> new ReplayBenchmark(benchmarkEnvironment).runBenchmark(pytestDirectory);
          case PROJECTS -> projectBenchmark.runBenchmark();
          case ACTIONS -> taskBenchmark.measureActions();
          case FEATURES -> new FeatureBenchmark(benchmarkEnvironment).runBenchmark();
          case START -> taskBenchmark.measureStartup();
          case LARGE -> taskBenchmark.measureLargeRepository();
          case SEARCH -> new FileSearchBenchmark(benchmarkEnvironment).runBenchmark();
          case REWIND -> new RewindBenchmark(benchmarkEnvironment).runBenchmark();
          case FILE -> new LargeFileBenchmark(benchmarkEnvironment).runBenchmark();
          case STAGED -> new StagedWritesBenchmark(benchmarkEnvironment).runBenchmark();
          case CACHE -> new PromptCacheBenchmark(benchmarkEnvironment).runBenchmark();
          case LONG -> taskBenchmark.measureLongRun();
          case HOOK -> new HookBenchmark(benchmarkEnvironment).runBenchmark();
          case ACP -> new AcpBenchmark(benchmarkEnvironment).runBenchmark();
          case WINDOW -> new WindowBenchmark(benchmarkEnvironment).runBenchmark();
          case HISTORY -> new SearchBenchmark(benchmarkEnvironment).runBenchmark();
          case DECISION -> DecisionBenchmark.runBenchmark(benchmarkEnvironment, commandsFile);
        }
      }
    }
    return 0;
  }
}
