package dev.countersign.benchmarks;

import dev.countersign.action.Json;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import tools.jackson.databind.JsonNode;

/**
 * Records from the events of {@code run --json} the cards and each run of a project's test command.
 */
final class ProjectTaskRecorder {
  /** One run of the test command. */
  record TestRun(boolean successful, int passedCount, double seconds) {}

  private record RunningStep(long startNanos, StringBuilder output) {}

  private final PreparedProject project;

  private final Map<Integer, RunningStep> runningSteps = new HashMap<>();
  final List<TestRun> testRuns = new ArrayList<>();

  /** The titles of all cards except that of the publish. */
  final List<String> cardTitles = new ArrayList<>();

  final List<String> eventLines = new ArrayList<>();

  ProjectTaskRecorder(PreparedProject project) {
    this.project = project;
  }

  void recordEvent(String line) {
    eventLines.add(line);
    JsonNode event = Json.MAPPER.readTree(line);
    if (event.path("event").asString("").equals("card")
        && !event.path("kind").asString("").equals("publish")) {
      cardTitles.add(event.path("title").asString(""));
    }
    int stepNumber = event.path("step").asInt(-1);
    RunningStep step = runningSteps.get(stepNumber);
    if (event.path("subject").asString("").equals(project.test())) {
      runningSteps.put(stepNumber, new RunningStep(System.nanoTime(), new StringBuilder()));
    } else if (step != null && event.has("status")) {
      testRuns.add(
          new TestRun(
              event.path("status").asString("").equals("done"),
              project.countPassedTests(step.output().toString()),
              (System.nanoTime() - step.startNanos()) / 1e9));
    } else if (step != null) {
      step.output().append(event.path("text").asString(""));
    }
  }
}
