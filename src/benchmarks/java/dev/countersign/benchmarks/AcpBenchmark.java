package dev.countersign.benchmarks;

import dev.countersign.benchmarks.BenchmarkReport.Measurement;
import dev.countersign.workspace.file.FileTrees;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;

/**
 * Measures the latency that an ACP agent observes. The agent is a script that records the
 * timestamps.
 */
record AcpBenchmark(BenchmarkEnvironment benchmarkEnvironment) {
  private static final int RUN_COUNT = 5;

  /** Reports the time of the prompt and of each of 40 allowed requests, in microseconds. */
  private static final String AGENT_SCRIPT =
      """
      #!/bin/bash
      send() { printf '%s\\n' "${1//\\'/\\"}"; }
      update() { send "{'method':'session/update','params':{'update':$1}}"; }
      turn() {
        times=${EPOCHREALTIME/./}
        for call in {1..40}; do
          send "{'id':'p','method':'session/request_permission','params':{'options':[{'optionId':'once','kind':'allow_once'}],'toolCall':{'toolCallId':'$call','kind':'execute','rawInput':{'command':'factor $call'}}}}"
          read -r reply && [[ $reply == *selected* ]] || exit 1
          update "{'sessionUpdate':'tool_call_update','toolCallId':'$call','status':'completed'}"
          times+=,${EPOCHREALTIME/./}
        done
        update "{'sessionUpdate':'agent_message_chunk','content':{'text':'times=$times'}}"
      }
      while read -r line; do
        [[ $line =~ ^\\{\\"id\\":([0-9]+) ]] && id=${BASH_REMATCH[1]}
        [[ $line != *session/prompt* ]] || turn
        send "{'id':$id,'result':{'protocolVersion':1,'sessionId':'s','stopReason':'end_turn'}}"
      done
      """;

  private record RunTiming(double start, double request, double end) {}

  void runBenchmark() throws IOException, InterruptedException {
    Path agent =
        Files.writeString(benchmarkEnvironment.getDirectory().resolve("agent"), AGENT_SCRIPT);
    FileTrees.setMode(agent, 0755);
    Path smallRepository = new SampleRepositories(benchmarkEnvironment).prepareSmall();
    List<RunTiming> smallTimings = measureRuns(agent, smallRepository);
    List<RunTiming> largeTimings =
        measureRuns(agent, new SampleRepositories(benchmarkEnvironment).prepareLarge());
    Measurement start = computeMedian("ACP: start to the prompt", smallTimings, RunTiming::start);
    Measurement request =
        computeMedian(
            "ACP: a command's request, judged and recorded", smallTimings, RunTiming::request);
    BenchmarkReport.printComparison(
        start, new Measurement("a model's first request, at most", 400, "ms"));
    BenchmarkReport.printComparison(
        request,
        benchmarkEnvironment.timeCommand(
            "bare bubblewrap", smallRepository, 100, TaskBenchmark.BASELINE_COMMAND));
    BenchmarkReport.printComparison(
        computeMedian("ACP, 100,000 files: start to the prompt", largeTimings, RunTiming::start),
        computeMedian("in the small repository", smallTimings, RunTiming::start));
    BenchmarkReport.printComparison(
        computeMedian("ACP, 100,000 files: a request", largeTimings, RunTiming::request),
        computeMedian("in the small repository", smallTimings, RunTiming::request));
    BenchmarkReport.printComparison(
        computeMedian(
            "ACP, 100,000 files: from the turn's end to the exit", largeTimings, RunTiming::end),
        computeMedian("in the small repository", smallTimings, RunTiming::end));
  }

  private List<RunTiming> measureRuns(Path agent, Path workspace)
      throws IOException, InterruptedException {
    List<RunTiming> timings = new ArrayList<>();
    for (int run = 0; run < RUN_COUNT; run++) {
      long launched = System.currentTimeMillis();
      String events =
          benchmarkEnvironment.runCommand(
              workspace,
              BenchmarkEnvironment.LAUNCHER,
              "run",
              "--json",
              "--agent-command",
              agent.toString(),
              "Factor");
      long ended = System.currentTimeMillis();
      double[] times =
          Stream.of(StringUtils.substringBetween(events, "times=", "\"").split(","))
              .mapToDouble(micros -> Long.parseLong(micros) / 1000.0)
              .toArray();
      timings.add(
          new RunTiming(
              times[0] - launched,
              BenchmarkReport.computeMedian(
                  IntStream.range(1, times.length)
                      .mapToDouble(index -> times[index] - times[index - 1])
                      .toArray()),
              ended - times[times.length - 1]));
    }
    return timings;
  }

  private static Measurement computeMedian(
      String name, List<RunTiming> timings, ToDoubleFunction<RunTiming> metric) {
    return Measurement.ofMedianMillis(name, timings.stream().mapToDouble(metric).toArray());
  }
}
