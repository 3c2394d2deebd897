package dev.countersign.workspace.stage;

import static dev.countersign.testing.FakeModel.callRunCommand;
import static dev.countersign.testing.TaskRunRecorder.ALLOW_ALL;
import static dev.countersign.testing.TaskRunRecorder.ONCE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.action.Card;
import dev.countersign.action.CardAnswer;
import dev.countersign.action.TaskOutcome;
import dev.countersign.task.UserSimulator;
import dev.countersign.testing.FakeModel.ResponseStep;
import dev.countersign.testing.TaskRunRecorder;
import dev.countersign.testing.TestEnvironment;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Runs random commands on a stage and on a reference directory. The agent's view, the check's view
 * and the published files must all match the reference.
 */
class StageModelTest {
  private static final List<String> PATHS =
      List.of("a", "a/x", "a/x/p", "a/y", "b", "b/x", "c", "c/z", "d", "d/x");
  private static final String LIST_FILES_COMMAND =
      "find a b c d ! -type d -printf '%p %y %m %l ' -exec sh -c 'test -L $0 || cat $0; echo' {} ';' 2>/dev/null | sort";

  @AutoClose private final TestEnvironment environment = new TestEnvironment();

  StageModelTest() throws IOException {}

  private static String runBash(Path directory, String script) throws Exception {
    Process shell =
        new ProcessBuilder("/bin/bash", "-c", script)
            .directory(directory.toFile())
            .redirectErrorStream(true)
            .start();
    String output = new String(shell.getInputStream().readAllBytes(), UTF_8);
    shell.waitFor();
    return output;
  }

  private static String generateCommand(Random random) {
    String one = PATHS.get(random.nextInt(PATHS.size()));
    String other = PATHS.get(random.nextInt(PATHS.size()));
    return switch (random.nextInt(6)) {
      case 0 -> "rm -rf " + one;
      case 1 -> "test -e %2$s || test -L %2$s || mv %1$s %2$s".formatted(one, other);
      case 2 -> "rm -rf %1$s; mkdir -p %1$s".formatted(one);
      case 3 -> "rm -rf %1$s; ln -s /nowhere %1$s".formatted(one);
      case 4 -> "rm -rf %1$s; printf %2$d > %1$s".formatted(one, random.nextInt(3));
      default -> "mkdir -p $(dirname %1$s); printf %2$d >> %1$s".formatted(one, random.nextInt(3));
    };
  }

  /** Set {@code -Dseeds=N} for a longer run. */
  static IntStream seeds() {
    return IntStream.range(0, Integer.getInteger("seeds", 8));
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void stageMatchesAReferenceDirectory(int seed) throws Exception {
    var random = new Random(seed);
    Path referenceDirectory = Files.createDirectory(environment.tempDirectory.resolve("plain"));
    for (Path directory : List.of(referenceDirectory, environment.workspaceRoot)) {
      runBash(directory, "mkdir -p a/x b; printf 0 | tee a/x/p a/y b/x c; ln -s b d");
    }
    String before = runBash(referenceDirectory, LIST_FILES_COMMAND);
    List<ResponseStep> steps = new ArrayList<>();
    for (int index = 0; index < 6; index++) {
      String script = generateCommand(random) + "\n" + generateCommand(random) + "\n";
      environment.writeFile("step" + index + ".sh", script);
      steps.add(callRunCommand("bash step" + index + ".sh"));
      runBash(referenceDirectory, script);
    }
    String after = runBash(referenceDirectory, LIST_FILES_COMMAND);
    environment.initRepository(
        "acceptance: {required_check: t}\nchecks: {t: bash files.sh | cmp - expected}",
        "files.sh",
        LIST_FILES_COMMAND,
        "expected",
        after);
    environment.runTask(
        card -> card.kind() == Card.Kind.PUBLISH ? CardAnswer.DENY : ONCE,
        steps.toArray(ResponseStep[]::new));
    assertThat(runBash(environment.workspaceRoot, LIST_FILES_COMMAND)).isEqualTo(before);
    TaskRunRecorder run =
        UserSimulator.resumeTask(
            environment, Optional.of("Go on."), ALLOW_ALL, callRunCommand("bash files.sh"));
    assertThat(run.getToolResults()).containsExactly(after + "[exit code 0]");
    assertThat(run.getOutcome()).as(run.endEvent.reason()).isEqualTo(TaskOutcome.PUBLISHED);
    assertThat(runBash(environment.workspaceRoot, LIST_FILES_COMMAND)).isEqualTo(after);
    environment
        .getWorkspaceService()
        .undoPublish(environment.getWorkspaceService().findLastPublish().orElseThrow());
    assertThat(runBash(environment.workspaceRoot, LIST_FILES_COMMAND)).isEqualTo(before);
  }
}
