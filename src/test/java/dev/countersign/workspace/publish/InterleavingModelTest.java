package dev.countersign.workspace.publish;

import static dev.countersign.task.UserSimulator.runBeforeStep;
import static dev.countersign.testing.FakeModel.callEditFile;
import static dev.countersign.testing.FakeModel.callRunCommand;
import static dev.countersign.testing.TaskRunRecorder.ALLOW_ALL;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.countersign.action.Card;
import dev.countersign.action.CardAnswer;
import dev.countersign.action.TaskOutcome;
import dev.countersign.app.session.AgentFactory;
import dev.countersign.app.session.AgentSession;
import dev.countersign.app.workspace.WorkspaceService;
import dev.countersign.testing.FakeModel;
import dev.countersign.testing.TaskRunRecorder;
import dev.countersign.testing.TestEnvironment;
import dev.countersign.workspace.file.BlobStore;
import dev.countersign.workspace.file.FileTrees;
import dev.countersign.workspace.file.FileVersion;
import dev.countersign.workspace.file.PathChange;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.SortedMap;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Interleaves agent edits, commands, the developer's saves and renames, a second task, publishes,
 * undos and crashes. The workspace must always equal a reference directory, and the required check
 * must hold for every publish.
 */
class InterleavingModelTest {
  private static final int ROUND_COUNT = 4;
  private static final String LAST_LINE = "end\n";
  private static final String INITIAL_CONTENT = "1\n2\n3\n4\n" + LAST_LINE;

  /** The required check passes while at least one of these files is on. */
  private static final List<String> SWITCHES = List.of("src/switch-a", "src/switch-b");

  @AutoClose private final TestEnvironment environment = new TestEnvironment();

  /** The expected content of each file in {@code src}. */
  private final SortedMap<String, String> reference = new TreeMap<>();

  /** The paths that were written outside a task, in order. */
  private final List<String> externalWrites = new ArrayList<>();

  /** The old and new content of each path in each publish that was not undone. */
  private final List<Map<String, List<String>>> publishes = new ArrayList<>();

  private Random random;
  private int tokenCount;

  InterleavingModelTest() throws IOException {}

  /** Set {@code -Dseeds=N} for a longer run. */
  static IntStream generateSeeds() {
    return IntStream.range(0, Integer.getInteger("seeds", 4));
  }

  @ParameterizedTest
  @MethodSource("generateSeeds")
  void workspaceMatchesTheReferenceDirectory(int seed) throws Exception {
    random = new Random(new SplittableRandom(seed).nextLong());
    for (int index = 0; index < 6; index++) {
      saveFile("src/file" + index, INITIAL_CONTENT);
    }
    resetSwitches();
    environment.initRepository(
        "acceptance: {required_check: t}\nchecks: {t: grep -q on src/switch-a src/switch-b}\n");
    for (int round = 0; round < ROUND_COUNT; round++) {
      runTask(0);
      switch (random.nextInt(3)) {
        case 0 -> undoLastPublish();
        case 1 -> crashDuringPublish();
        default -> runDeveloperAction();
      }
      assertThat(readWorkspace()).isEqualTo(reference);
      resetSwitches();
    }
    assertThat(runTask(2)).as("an undisturbed task").isEqualTo(TaskOutcome.PUBLISHED);
  }

  /**
   * A task at {@code depth} 1 runs during the review of another, and one at depth 2 is undisturbed.
   */
  private TaskOutcome runTask(int depth) throws Exception {
    int firstExternalWrite = externalWrites.size();
    Map<String, String> insertedLines = new HashMap<>();
    List<FakeModel.ResponseStep> steps = new ArrayList<>();
    for (int index = 0; index < 2; index++) {
      String path = selectFile();
      String token = "agent" + tokenCount++;
      insertedLines.merge(path, token + "\n", String::concat);
      FakeModel.ResponseStep step =
          random.nextBoolean()
              ? callEditFile(path, LAST_LINE, token + "\n" + LAST_LINE)
              : callRunCommand("sed -i '$i " + token + "' " + path);
      steps.add(
          depth == 0 && random.nextInt(4) == 0
              ? runBeforeStep(this::runDeveloperAction, step)
              : step);
    }
    String switchPath = random.nextBoolean() ? SWITCHES.get(depth % 2) : "";
    if (!switchPath.isEmpty()) {
      steps.add(callEditFile(switchPath, "on", "off"));
    }
    int disturbance = random.nextInt(5);
    var disturbed = new AtomicBoolean(depth > 0);
    TaskRunRecorder run =
        environment.runTask(
            card -> {
              if (card.kind() == Card.Kind.PUBLISH && !disturbed.getAndSet(true)) {
                switch (disturbance) {
                  case 0, 1 -> runTask(1);
                  case 2, 3 -> runDeveloperAction();
                  default -> undoLastPublish();
                }
                return disturbance == 3 ? CardAnswer.DENY : TaskRunRecorder.ONCE;
              }
              return TaskRunRecorder.ONCE;
            },
            steps.toArray(FakeModel.ResponseStep[]::new));
    if (run.getOutcome() == TaskOutcome.DENIED) {
      run = resumeOwnStage();
    }
    if (run.getOutcome() == TaskOutcome.PUBLISHED) {
      applyPublish(
          insertedLines,
          switchPath,
          externalWrites.subList(firstExternalWrite, externalWrites.size()));
    } else if (depth != 1) {
      assertThat(externalWrites)
          .as("an undisturbed task ended with %s", run.endEvent)
          .hasSizeGreaterThan(firstExternalWrite);
    }
    assertThat(readWorkspace()).as("after %s", run.endEvent).isEqualTo(reference);
    return run.getOutcome();
  }

  private TaskRunRecorder resumeOwnStage() throws Exception {
    environment.restartApp();
    var model = new FakeModel();
    try (AgentSession session =
        environment
            .getSessionService()
            .resumeUnfinishedSession(AgentFactory.of(model), /* hasReply= */ false)
            .orElseThrow()) {
      return new TaskRunRecorder(model, ALLOW_ALL).runTask(session, Optional.empty());
    }
  }

  /**
   * An edit of a path in {@code contendedPaths} may have been refused, but must not replace
   * anything.
   */
  private void applyPublish(
      Map<String, String> insertedLines, String switchPath, List<String> contendedPaths)
      throws IOException {
    Map<String, String> actual = readWorkspace();
    Map<String, List<String>> versions = new HashMap<>();
    insertedLines.forEach((path, lines) -> {
      if (reference.containsKey(path)) {
        String landedLines =
            lines
                .lines()
                .map(line -> line + "\n")
                .filter(line ->
                    !contendedPaths.contains(path) || actual.getOrDefault(path, "").contains(line))
                .collect(Collectors.joining());
        versions.put(
            path,
            List.of(
                reference.get(path),
                reference.get(path).replace(LAST_LINE, landedLines + LAST_LINE)));
      }
    });
    if (!switchPath.isEmpty()) {
      versions.put(switchPath, List.of(reference.get(switchPath), "off\n"));
    }
    versions.values().removeIf(pair -> pair.getFirst().equals(pair.getLast()));
    versions.forEach((path, pair) -> reference.put(path, pair.getLast()));
    externalWrites.addAll(versions.keySet());
    publishes.add(versions);
    assertThat(SWITCHES)
        .as("the required check after a publish")
        .anyMatch(path -> actual.get(path).equals("on\n"));
  }

  private void undoLastPublish() throws Exception {
    if (publishes.isEmpty()) {
      return;
    }
    Map<String, List<String>> versions = publishes.getLast();
    WorkspaceService workspace = environment.getWorkspaceService();
    if (versions.keySet().stream()
        .allMatch(path -> versions.get(path).getLast().equals(reference.get(path)))) {
      workspace.undoPublish(workspace.findLastPublish().orElseThrow());
      publishes.removeLast().forEach((path, pair) -> reference.put(path, pair.getFirst()));
      externalWrites.addAll(versions.keySet());
    } else {
      assertThatThrownBy(() -> workspace.undoPublish(workspace.findLastPublish().orElseThrow()))
          .isInstanceOf(PublishConflictException.class);
    }
  }

  /** Every publish of this many files has more steps than the injected fault's index. */
  private void crashDuringPublish() throws Exception {
    var blobs = new BlobStore(environment.tempDirectory.resolve("blobs"));
    List<PathChange> changes = new ArrayList<>();
    for (String path : reference.keySet()) {
      FileVersion before = blobs.capture(environment.workspaceRoot.resolve(path));
      changes.add(
          new PathChange(
              path, before, blobs.put(("crashed " + path).getBytes(UTF_8), before.mode())));
    }
    var publisher =
        new Publisher(
            environment.dataDirectory.resolve("journals"),
            environment.workspaceRoot,
            new FaultInjectingFileOperations(
                24 + random.nextInt(10), FaultInjectingFileOperations.Fault.CRASH));
    assertThatThrownBy(
            () -> publisher.publish(changes, List.of(), blobs, PublishJournal.Purpose.REVIEWED))
        .isInstanceOf(FaultInjectingFileOperations.SimulatedCrash.class);
    saveFile(selectFile(), "saved" + tokenCount++ + "\n" + INITIAL_CONTENT);
    environment.restartApp();
    environment.getApp();
  }

  private void runDeveloperAction() throws IOException {
    String path = selectFile();
    switch (random.nextInt(4)) {
      case 0 -> {
        String target = "src/file-renamed" + tokenCount++;
        Files.move(
            environment.workspaceRoot.resolve(path), environment.workspaceRoot.resolve(target));
        reference.put(target, reference.remove(path));
        externalWrites.add(path);
      }
      case 1 -> saveFile(SWITCHES.getLast(), "off\n");
      default -> saveFile(path, "developer" + tokenCount++ + "\n" + reference.get(path));
    }
  }

  private void resetSwitches() throws IOException {
    for (String path : SWITCHES) {
      saveFile(path, "on\n");
    }
  }

  private void saveFile(String path, String content) throws IOException {
    environment.writeFile(path, content);
    reference.put(path, content);
    externalWrites.add(path);
  }

  private String selectFile() {
    List<String> paths =
        reference.keySet().stream().filter(path -> !SWITCHES.contains(path)).toList();
    return paths.get(random.nextInt(paths.size()));
  }

  private Map<String, String> readWorkspace() throws IOException {
    Map<String, String> contents = new TreeMap<>();
    for (Path file : FileTrees.listEntries(environment.workspaceRoot.resolve("src"))) {
      contents.put("src/" + file.getFileName(), Files.readString(file));
    }
    return contents;
  }
}
