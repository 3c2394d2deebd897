package dev.countersign.benchmarks;

import static dev.countersign.benchmarks.BenchmarkedAgent.COUNTERSIGN;

import dev.countersign.action.Json;
import dev.countersign.benchmarks.BenchmarkReport.Measurement;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/**
 * Measures the share of a task's input that repeats the start of the previous request, in bytes.
 */
record PromptCacheBenchmark(BenchmarkEnvironment benchmarkEnvironment) {
  private static final int STEP_COUNT = 40;

  void runBenchmark() throws IOException, InterruptedException {
    Path workspace = new SampleRepositories(benchmarkEnvironment).prepareSmall();
    List<ScriptedToolCall> steps =
        IntStream.range(0, STEP_COUNT)
            .mapToObj(step ->
                switch (step % 4) {
                  case 0 -> TaskBenchmark.createWriteCall(step);
                  case 1 ->
                      COUNTERSIGN.createCommandCall(
                          "cat " + SampleRepositories.getFilePath(step),
                          SampleRepositories.getUniqueIdentifier(step));
                  default -> COUNTERSIGN.createReadCall(workspace, step);
                })
            .toList();
    long totalBytes = 0;
    long cacheableBytes = 0;
    List<String> previous = List.of();
    for (String request :
        new ScriptedTask(benchmarkEnvironment, COUNTERSIGN, workspace, steps).getRequests()) {
      JsonNode body = Json.MAPPER.readTree(request);
      // A provider caches a prefix of the tool definitions followed by the messages.
      List<String> blocks =
          Stream.concat(Stream.of(body.path("tools")), body.path("messages").valueStream())
              .map(JsonNode::toString)
              .toList();
      for (int index = 0;
          index < Math.min(blocks.size(), previous.size())
              && blocks.get(index).equals(previous.get(index));
          index++) {
        cacheableBytes += blocks.get(index).length();
      }
      totalBytes += blocks.stream().mapToInt(String::length).sum();
      previous = blocks;
    }
    BenchmarkReport.printWithLimit(
        new Measurement(
            "Input that cannot be cached, in 40 steps",
            100 - 100.0 * cacheableBytes / totalBytes,
            "%"),
        10);
  }
}
