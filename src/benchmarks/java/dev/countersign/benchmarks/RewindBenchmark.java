package dev.countersign.benchmarks;

import static dev.countersign.benchmarks.BenchmarkedAgent.COUNTERSIGN;

import dev.countersign.app.Countersign;
import dev.countersign.benchmarks.BenchmarkReport.Measurement;
import dev.countersign.workspace.Workspace;
import dev.countersign.workspace.file.FileTrees;
import dev.countersign.workspace.stage.CheckpointException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.commons.io.FileUtils;

/** Measures rewinds of a long task in the large repository, as the window performs them. */
record RewindBenchmark(BenchmarkEnvironment benchmarkEnvironment) {
  private static final int STEP_COUNT = 200;
  private static final int RUN_COUNT = 5;

  void runBenchmark() throws IOException, InterruptedException, CheckpointException {
    Path workspace = new SampleRepositories(benchmarkEnvironment).prepareLarge();
    List<ScriptedToolCall> steps = new ArrayList<>();
    long changedBytes = 0;
    for (int step = 0; step < STEP_COUNT; step++) {
      int fileIndex = step * (SampleRepositories.LARGE_FILE_COUNT / STEP_COUNT);
      String path = SampleRepositories.getFilePath(fileIndex);
      changedBytes += Files.size(workspace.resolve(path));
      steps.add(
          ScriptedToolCall.of(
              "edit_file",
              Map.of(
                  "path",
                  path,
                  "old",
                  SampleRepositories.getUniqueIdentifier(fileIndex),
                  "new",
                  "renamed"),
              "Wrote " + path));
    }
    new ScriptedTask(benchmarkEnvironment, COUNTERSIGN, workspace, steps);
    Measurement baseline =
        benchmarkEnvironment.timeCommand("git status", workspace, RUN_COUNT, "git status");
    Path stages =
        Path.of(
            benchmarkEnvironment.getVariables().get("COUNTERSIGN_HOME"),
            "stages",
            Workspace.computeId(workspace.toRealPath()));
    double stageBytes = FileUtils.sizeOfDirectory(FileTrees.listEntries(stages).getLast().toFile());
    try (var app = new Countersign(benchmarkEnvironment.getVariables())) {
      app.createSessionService(app.openWorkspace(workspace))
          .accessLatestSteps(stepService -> {
            int lastStep = stepService.listSteps().size() - 1;
            for (int distance : List.of(STEP_COUNT, 1)) {
              double[] millis = new double[RUN_COUNT];
              for (int run = 0; run < RUN_COUNT; run++) {
                long start = System.nanoTime();
                stepService.rewindToStep(lastStep - distance);
                millis[run] = (System.nanoTime() - start) / 1e6;
                stepService.rewindToStep(lastStep);
              }
              BenchmarkReport.printComparison(
                  Measurement.ofMedianMillis(
                      "100,000 files: rewind " + distance + " of 200 steps", millis),
                  baseline,
                  1);
            }
          });
    }
    BenchmarkReport.printComparison(
        new Measurement("The stage with its 200 checkpoints", stageBytes / 1024, "KiB"),
        new Measurement("the edited files", changedBytes / 1024.0, "KiB"));
  }
}
