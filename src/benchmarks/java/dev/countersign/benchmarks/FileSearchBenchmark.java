package dev.countersign.benchmarks;

import static dev.countersign.benchmarks.BenchmarkedAgent.COUNTERSIGN;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** Measures the search tool in the large repository, for patterns that match one file. */
record FileSearchBenchmark(BenchmarkEnvironment benchmarkEnvironment) {
  private static final int RUN_COUNT = 3;

  /** Each matches the last file. In the last two, no literal rules a file out. */
  private static final List<String> PATTERNS =
      List.of(
          "ledger99999Entry",
          "long\\s+\\w+r99999E\\w*;",
          "(?i)LEDGER99999ENTRY",
          "\\b(ledger99999Entry|absent)\\b",
          "[a-z]{6}[9]{5}[A-Z]",
          "^\\s+\\w+ \\D+9{5}\\D+;$");

  void runBenchmark() throws IOException, InterruptedException {
    Path workspace = new SampleRepositories(benchmarkEnvironment).prepareLarge();
    String expectedPath = SampleRepositories.getFilePath(SampleRepositories.LARGE_FILE_COUNT - 1);
    for (String pattern : PATTERNS) {
      // Empty groups vary the pattern, because a task that repeats a call is stopped as a loop.
      List<ScriptedToolCall> steps =
          IntStream.range(0, RUN_COUNT)
              .mapToObj(run ->
                  ScriptedToolCall.of(
                      "search", Map.of("pattern", pattern + "(?:)".repeat(run)), expectedPath))
              .toList();
      BenchmarkReport.printComparison(
          new ScriptedTask(benchmarkEnvironment, COUNTERSIGN, workspace, steps)
              .getMedianStepTime("Search " + pattern),
          benchmarkEnvironment.timeCommand("rg", workspace, RUN_COUNT, "rg '" + pattern + "' ."),
          1.5);
    }
  }
}
