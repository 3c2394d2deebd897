package dev.countersign.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.countersign.benchmarks.BenchmarkReport.Measurement;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.OptionalDouble;
import java.util.concurrent.TimeUnit;

/** Reports the measurements of {@link ConversationTimer}. */
record ConversationBenchmark(BenchmarkEnvironment benchmarkEnvironment) {
  private static final int TIMEOUT_MINUTES = 10;

  /** {@code command} starts {@link ConversationTimer}. */
  void runBenchmark(VirtualDisplay display, Path workspace, List<String> command)
      throws IOException {
    Process timer = display.startProcess(benchmarkEnvironment.buildProcess(workspace, command));
    var _ =
        timer
            .onExit()
            .orTimeout(TIMEOUT_MINUTES, TimeUnit.MINUTES)
            .whenComplete((_, _) -> timer.toHandle().destroy());
    List<String> lines = timer.inputReader(UTF_8).lines().toList();
    printSlowest(lines, "send", "Send to the first model request", 100);
    printSlowest(lines, "open", "Opening a conversation of 2,000 steps", 200);
    printSlowest(lines, "stream", "Streaming a reply in it: the slowest frame", 50);
    printSlowest(lines, "scroll", "Scrolling it: the slowest frame", 50);
  }

  private void printSlowest(List<String> lines, String measure, String title, double limitMillis)
      throws IOException {
    OptionalDouble millis =
        lines.stream()
            .filter(line -> line.startsWith(measure + " "))
            .mapToDouble(line -> Double.parseDouble(line.substring(measure.length())))
            .max();
    if (millis.isEmpty()) {
      throw new IOException(title + " was not measured: " + benchmarkEnvironment.readStderr());
    }
    BenchmarkReport.printWithLimit(new Measurement(title, millis.getAsDouble(), "ms"), limitMillis);
  }
}
