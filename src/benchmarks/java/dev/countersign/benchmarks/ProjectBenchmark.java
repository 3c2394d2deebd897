package dev.countersign.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.countersign.action.Json;
import dev.countersign.benchmarks.ProjectTaskRecorder.TestRun;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import picocli.CommandLine.Option;

/**
 * Runs the tests of real projects in a terminal and through a task, and prints a Markdown table.
 */
final class ProjectBenchmark {
  @Option(
      names = "--projects",
      paramLabel = "FILE",
      description = "The projects.json that lists prepared checkouts; see docs/machine.md.")
  Optional<Path> projectsFile = Optional.empty();

  @Option(
      names = "--old-bubblewrap",
      paramLabel = "DIR",
      description = "Also run the projects with this directory's bwrap, which has no overlays.")
  Optional<Path> oldBubblewrapDirectory = Optional.empty();

  private final List<String> differences = new ArrayList<>();

  /**
   * @throws IOException if an outcome differs from the terminal's
   */
  void runBenchmark() throws IOException, InterruptedException {
    if (projectsFile.isEmpty()) {
      BenchmarkReport.printSkipped("Real projects", "no --projects");
      return;
    }
    Path directory = projectsFile.get().toAbsolutePath().resolveSibling("");
    System.out.println(
        """

        | Project | Tests passed | Outcome | Cards | Terminal | Overlay | Copy | Memory | Written | Processes |
        |---|---|---|---|---|---|---|---|---|---|\
        """);
    for (PreparedProject project :
        Json.MAPPER.readValue(projectsFile.get().toFile(), PreparedProject[].class)) {
      Path workspace = directory.resolve(project.workspace());
      Path editedFile = workspace.resolve(project.editedFile());
      String originalText = Files.readString(editedFile);
      Path ruleFile = workspace.resolve("constraints.yaml");
      if (Files.exists(ruleFile)) {
        throw new IOException(ruleFile + " exists, and the benchmark would replace it");
      }
      try {
        measureProject(project, workspace, Files.createDirectories(directory.resolve("logs")));
      } finally {
        Files.writeString(editedFile, originalText);
        Files.deleteIfExists(ruleFile);
      }
    }
    if (!differences.isEmpty()) {
      throw new IOException(String.join("\n", differences));
    }
  }

  private void measureProject(PreparedProject project, Path workspace, Path logDirectory)
      throws IOException, InterruptedException {
    Path editedFile = workspace.resolve(project.editedFile());
    Files.writeString(editedFile, Files.readString(editedFile) + project.createCommentLine());
    Path terminalLog = logDirectory.resolve(project.name() + "-terminal.log");
    long startNanos = System.nanoTime();
    Process process =
        new ProcessBuilder("bash", "-c", project.test())
            .directory(workspace.toFile())
            .redirectErrorStream(true)
            .redirectOutput(terminalLog.toFile())
            .start();
    process.getOutputStream().close();
    ProcessTreeUsage usage = ProcessTreeUsage.sampleUntilExit(process);
    double seconds = (System.nanoTime() - startNanos) / 1e9;
    var expected =
        new TestRun(
            process.exitValue() == 0,
            project.countPassedTests(new String(Files.readAllBytes(terminalLog), UTF_8)),
            seconds);

    int differenceCount = differences.size();
    if (!expected.successful() || expected.passedCount() == 0) {
      differences.add(project.name() + " fails in the terminal: " + expected);
    }
    List<ProjectTaskRecorder> tasks = new ArrayList<>();
    tasks.add(
        runTask(
            project,
            workspace,
            "",
            logDirectory.resolve(project.name() + "-overlay.log"),
            expected));
    if (oldBubblewrapDirectory.isPresent()) {
      tasks.add(
          runTask(
              project,
              workspace,
              oldBubblewrapDirectory.get().toAbsolutePath() + ":",
              logDirectory.resolve(project.name() + "-copy.log"),
              expected));
    }
    System.out.printf(
        Locale.ROOT,
        "| %s | %d | %s | %d | %.1f | %s | %s | %d MB | %d MB | %d |%n",
        project.name(),
        expected.passedCount(),
        differences.size() == differenceCount ? "Same" : "DIFFERENT",
        tasks.stream().mapToInt(task -> task.cardTitles.size()).max().orElseThrow(),
        expected.seconds(),
        formatSeconds(tasks.getFirst()),
        tasks.size() > 1 ? formatSeconds(tasks.getLast()) : "not run",
        usage.memoryMegabytes(),
        usage.writtenMegabytes(),
        usage.processCount());
  }

  private static String formatSeconds(ProjectTaskRecorder task) {
    return task.testRuns.stream()
        .map(run -> String.format(Locale.ROOT, "%.1f", run.seconds()))
        .collect(joining(" / "));
  }

  /** Runs one task with the user's variables and an empty data directory. */
  private ProjectTaskRecorder runTask(
      PreparedProject project, Path workspace, String pathPrefix, Path logFile, TestRun expected)
      throws IOException, InterruptedException {
    var recorder = new ProjectTaskRecorder(project);
    Path editedFile = workspace.resolve(project.editedFile());
    String text = Files.readString(editedFile);
    String oldLine = project.createCommentLine();
    String newLine = project.createCommentLine();
    Files.writeString(editedFile, text + oldLine);
    Files.writeString(
        workspace.resolve("constraints.yaml"),
        "acceptance: {required_check: tests}\nchecks: {tests: "
            + Json.toTree(project.test())
            + "}\n");
    try (var environment = new BenchmarkEnvironment(Optional.empty())) {
      Map<String, String> variables = environment.getVariables();
      variables.keySet().retainAll(List.of("COUNTERSIGN_HOME"));
      System.getenv().forEach(variables::putIfAbsent);
      variables.put("PATH", pathPrefix + System.getenv("PATH"));
      environment.runCommand(workspace, BenchmarkEnvironment.LAUNCHER, "trust", "--yes");
      String initialStatus = environment.runCommand(workspace, "git", "status", "--porcelain");
      ScriptedToolCall testCall =
          BenchmarkedAgent.COUNTERSIGN.createCommandCall(project.test(), "");
      ScriptedToolCall editCall =
          ScriptedToolCall.of(
              "edit_file",
              Map.of("path", project.editedFile(), "old", oldLine, "new", newLine),
              "");
      // On the copy stage, a second command shows the cost after the first copy.
      List<ScriptedToolCall> steps =
          pathPrefix.isEmpty()
              ? List.of(testCall, editCall)
              : List.of(testCall, editCall, testCall);
      new ScriptedTask(
          environment, BenchmarkedAgent.COUNTERSIGN, workspace, steps, true, recorder::recordEvent);
      // Each step but the edit runs the tests, and so does the required check.
      boolean sameResults =
          recorder.testRuns.size() == steps.size()
              && recorder.testRuns.stream()
                  .allMatch(run -> run.successful() && run.passedCount() == expected.passedCount());
      boolean publishedOnlyEdit =
          Files.readString(editedFile).equals(text + newLine)
              && environment
                  .runCommand(workspace, "git", "status", "--porcelain")
                  .equals(initialStatus);
      if (!sameResults || !publishedOnlyEdit) {
        differences.add(
            "%s:  publishedOnlyEdit=%s, runs=%s, cards=%s"
                .formatted(logFile, publishedOnlyEdit, recorder.testRuns, recorder.cardTitles));
      }
    } catch (IOException e) {
      differences.add(logFile + ": " + e.getMessage());
    }
    Files.write(logFile, recorder.eventLines);
    return recorder;
  }
}
