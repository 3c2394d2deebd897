package dev.countersign.benchmarks;

import static dev.countersign.benchmarks.BenchmarkedAgent.COUNTERSIGN;

import dev.countersign.benchmarks.BenchmarkReport.Measurement;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** Measures what a 200 MB file adds to a task that publishes or deletes it, with a smaller heap. */
record LargeFileBenchmark(BenchmarkEnvironment benchmarkEnvironment) {
  private static final int FILE_BYTES = 200_000_000;
  private static final int RUN_COUNT = 3;
  private static final String JVM_OPTIONS_VARIABLE = "JAVA_TOOL_OPTIONS";

  void runBenchmark() throws IOException, InterruptedException {
    Path workspace =
        Files.createDirectories(benchmarkEnvironment.getDirectory().resolve("large-file"));
    Files.writeString(workspace.resolve("constraints.yaml"), "limits: {max_file_kb: 300000}\n");
    Files.writeString(workspace.resolve(".gitignore"), "target/\n");
    benchmarkEnvironment.runCommand(
        workspace,
        "sh",
        "-c",
        "git init -q && mkdir target && echo >target/small && head -c %d /dev/urandom >target/large"
            .formatted(FILE_BYTES));
    benchmarkEnvironment.runCommand(workspace, BenchmarkEnvironment.LAUNCHER, "trust", "--yes");
    double[] publishMillis = new double[RUN_COUNT];
    double[] deleteMillis = new double[RUN_COUNT];
    benchmarkEnvironment.getVariables().put(JVM_OPTIONS_VARIABLE, "-Xmx160m");
    try {
      for (int run = 0; run < RUN_COUNT; run++) {
        // Both tasks run the same two copies, and differ in which one is published.
        publishMillis[run] = -timeCopies(workspace, "small", "large");
        deleteMillis[run] = -timeDeletion(workspace);
        publishMillis[run] += timeCopies(workspace, "large", "small");
        deleteMillis[run] += timeDeletion(workspace);
      }
    } finally {
      benchmarkEnvironment.getVariables().remove(JVM_OPTIONS_VARIABLE);
    }
    Measurement baseline =
        benchmarkEnvironment.timeCommand(
            "cp and sha256sum",
            workspace,
            RUN_COUNT,
            "sh -c 'cp target/large target/copy && sha256sum target/copy && rm target/copy'");
    BenchmarkReport.printComparison(
        Measurement.ofMedianMillis("Stage and publish 200 MB, in a 160 MB heap", publishMillis),
        baseline,
        2);
    BenchmarkReport.printComparison(
        Measurement.ofMedianMillis("Delete 200 MB, in a 160 MB heap", deleteMillis), baseline, 2);
  }

  private double timeCopies(Path workspace, String publishedName, String scratchName)
      throws IOException, InterruptedException {
    return timeTask(
        workspace,
        COUNTERSIGN.createCommandCall(
            "cp target/%s dump.bin && cp target/%s target/copy && expr 7000000 + 1"
                .formatted(publishedName, scratchName),
            "7000001"));
  }

  private double timeDeletion(Path workspace) throws IOException, InterruptedException {
    return timeTask(
        workspace,
        ScriptedToolCall.of("delete_file", Map.of("path", "dump.bin"), "Deleted dump.bin"));
  }

  private double timeTask(Path workspace, ScriptedToolCall call)
      throws IOException, InterruptedException {
    return new ScriptedTask(
            benchmarkEnvironment, COUNTERSIGN, workspace, List.of(call), /* publishes= */ true)
        .getTotalMillis();
  }
}
