package dev.countersign.benchmarks;

import static dev.countersign.benchmarks.BenchmarkedAgent.COUNTERSIGN;

import dev.countersign.benchmarks.BenchmarkReport.Measurement;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Measures a whole bug-fixing task, from launch to publish, against the same commands in bare
 * bubblewrap.
 */
record ReplayBenchmark(BenchmarkEnvironment benchmarkEnvironment) {
  private static final String NAME = "A whole task on pytest";
  private static final int RUN_COUNT = 5;

  /** Runs each argument in its own sandbox, without Java's process launch overhead. */
  private static final String BASELINE_SCRIPT =
      """
      for command; do
        bwrap --unshare-all --ro-bind / / --dev /dev --proc /proc --tmpfs /tmp \\
          --bind "$PWD" "$PWD" bash -c "$command" 2>&1
      done
      """;

  void runBenchmark(Optional<Path> pytestDirectory) throws IOException, InterruptedException {
    if (pytestDirectory.isEmpty()) {
      BenchmarkReport.printSkipped(NAME, "it needs --pytest DIR");
      return;
    }
    Path workspace = pytestDirectory.get().toRealPath();
    if (!benchmarkEnvironment.runCommand(workspace, "git", "status", "--porcelain").isEmpty()) {
      throw new IOException("The replay resets its checkout, which has changes: " + workspace);
    }
    benchmarkEnvironment.runCommand(workspace, BenchmarkEnvironment.LAUNCHER, "trust", "--yes");
    List<String> commands =
        List.of(
            Files.readString(
                    BenchmarkEnvironment.CHECKOUT.resolve("src/benchmarks/replay/pytest.txt"))
                .split("\n---\n"));
    List<String> baselineArguments = new ArrayList<>(List.of("sh", "-c", BASELINE_SCRIPT, "sh"));
    baselineArguments.addAll(commands);
    List<ScriptedToolCall> steps =
        commands.stream().map(command -> COUNTERSIGN.createCommandCall(command, "")).toList();
    double[] baselineTimes = new double[RUN_COUNT];
    double[] totalTimes = new double[RUN_COUNT];
    double[] commandTimes = new double[RUN_COUNT];
    for (int run = 0; run < RUN_COUNT; run++) {
      long startNanos = System.nanoTime();
      benchmarkEnvironment.runCommand(workspace, baselineArguments.toArray(String[]::new));
      baselineTimes[run] = (System.nanoTime() - startNanos) / 1e6;
      String expectedDiff = resetWorkspace(workspace);
      var task = new ScriptedTask(benchmarkEnvironment, COUNTERSIGN, workspace, steps, true);
      totalTimes[run] = task.getTotalMillis();
      commandTimes[run] = totalTimes[run] - task.getStartupMillis() - task.getCompletionMillis();
      if (!resetWorkspace(workspace).equals(expectedDiff)) {
        throw new IOException("The published change differs from the baseline's.");
      }
    }
    Measurement baseline = Measurement.ofMedianMillis("bare bubblewrap", baselineTimes);
    BenchmarkReport.printComparison(Measurement.ofMedianMillis(NAME, totalTimes), baseline, 1.2);
    BenchmarkReport.printComparison(
        Measurement.ofMedianMillis("Without its start and publish", commandTimes), baseline);
  }

  /** Reverts the replay's changes, and returns them as a diff. */
  private String resetWorkspace(Path workspace) throws IOException, InterruptedException {
    return benchmarkEnvironment.runCommand(
        workspace, "sh", "-c", "git add --all && git diff --cached && git reset --quiet --hard");
  }
}
