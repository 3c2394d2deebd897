package dev.countersign.benchmarks;

import static dev.countersign.benchmarks.BenchmarkedAgent.COUNTERSIGN;

import dev.countersign.benchmarks.BenchmarkReport.Measurement;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** Measures whether the cost of a write depends on the number of staged files. */
record StagedWritesBenchmark(BenchmarkEnvironment benchmarkEnvironment) {
  private static final int WRITE_COUNT = 60;
  private static final int MEASURED_WRITE_COUNT = 40;
  private static final int TASK_COUNT = 3;

  void runBenchmark() throws IOException, InterruptedException {
    Path workspace = new SampleRepositories(benchmarkEnvironment).prepareSmall();
    double[] manyMillis = new double[TASK_COUNT];
    double[] fewMillis = new double[TASK_COUNT];
    for (int task = 0; task < TASK_COUNT; task++) {
      manyMillis[task] = timeWrite(workspace, 1000);
      fewMillis[task] = timeWrite(workspace, 100);
    }
    BenchmarkReport.printComparison(
        Measurement.ofMedianMillis("Write a file, with 1,000 staged", manyMillis),
        Measurement.ofMedianMillis("with 100 staged", fewMillis),
        1.2);
  }

  /** One command stages the other files, so that both conversations have the same length. */
  private double timeWrite(Path workspace, int stagedFileCount)
      throws IOException, InterruptedException {
    List<ScriptedToolCall> steps = new ArrayList<>();
    steps.add(
        COUNTERSIGN.createCommandCall(
            "mkdir notes && seq %d | split -l 1 -a 3 - notes/ && expr 7000000 + 1"
                .formatted(stagedFileCount - WRITE_COUNT),
            "7000001"));
    IntStream.range(0, WRITE_COUNT).mapToObj(TaskBenchmark::createWriteCall).forEach(steps::add);
    return new ScriptedTask(benchmarkEnvironment, COUNTERSIGN, workspace, steps)
        .getMedianStepTime("", steps.size() - MEASURED_WRITE_COUNT, steps.size())
        .value();
  }
}
