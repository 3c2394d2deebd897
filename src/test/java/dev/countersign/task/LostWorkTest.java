package dev.countersign.task;

import static dev.countersign.task.UserSimulator.runBeforeStep;
import static dev.countersign.testing.FakeModel.callRunCommand;
import static dev.countersign.testing.FakeModel.callWriteFile;
import static dev.countersign.testing.TaskRunRecorder.ALLOW_ALL;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.action.TaskEvent;
import dev.countersign.testing.FakeModel;
import dev.countersign.testing.TaskRunRecorder;
import dev.countersign.testing.TestEnvironment;
import dev.countersign.workspace.Workspace;
import dev.countersign.workspace.diff.ElisionDetector;
import dev.countersign.workspace.file.FileTrees;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** An edit is never dropped silently, and never drops other content silently. */
class LostWorkTest {
  private static final String LONG_TEXT =
      IntStream.range(0, 60)
          .mapToObj(index -> "line " + index + "\n")
          .collect(Collectors.joining());

  @AutoClose private final TestEnvironment environment = new TestEnvironment();

  LostWorkTest() throws IOException {}

  @ParameterizedTest
  @ValueSource(strings = {"sub", "lib", "repos/clone"})
  void nestedRepositoryFollowsItsOwnIgnoreRules(String directory) throws Exception {
    environment.initRepository(
        "profile: balanced",
        ".gitignore",
        "lib/\nrepos/\n",
        "fix.sh",
        "cd " + directory + "; echo two > lib/core.js; echo x > run.tmp");
    environment.writeFile(directory + "/lib/core.js", "one\n");
    environment.writeFile(directory + "/.gitignore", "*.tmp\n");
    environment.runGit("-C", directory, "init", "-q");
    environment.runGit("-C", directory, "add", "-A");
    assertThat(environment.runTask(ALLOW_ALL, callRunCommand("sh fix.sh")).getPublishCard().paths())
        .containsExactly(directory + "/lib/core.js");
  }

  @Test
  void outerRuleThatIgnoresEverythingMakesNoScratch() throws Exception {
    environment.writeFile("../.gitignore", "*\n");
    environment.runGit("-C", "..", "init", "-q");
    environment.writeFile("page.txt", "old\n");
    assertThat(
            new Workspace(environment.workspaceRoot, environment.homeDirectory)
                .isScratch("page.txt", false))
        .isFalse();
  }

  @Test
  void fileRenamedDuringACommandIsNotRecreated() throws Exception {
    environment.initRepository(
        "profile: balanced",
        "old",
        "one\n",
        "job.sh",
        "sed -i s/one/two/ old; echo edited; until test -e /tmp/renamed; do sleep 0.02; done");
    var run = new TaskRunRecorder(new FakeModel(callRunCommand("sh job.sh")), ALLOW_ALL);
    try (var executor = Executors.newSingleThreadExecutor()) {
      Future<?> developer =
          executor.submit(() -> {
            UserSimulator.waitUntil(() ->
                run.events.stream().anyMatch(TaskEvent.Output.class::isInstance)
                    && run.events.toString().contains("text=edited"));
            Files.move(
                environment.workspaceRoot.resolve("old"), environment.workspaceRoot.resolve("new"));
            Path store =
                FileTrees.listEntries(environment.dataDirectory.resolve("stages")).getFirst();
            return Files.createFile(FileTrees.listEntries(store).getFirst().resolve("tmp/renamed"));
          });
      UserSimulator.runTask(environment, run);
      developer.get();
    }
    assertThat(run.getToolResults().getLast()).contains("renamed or deleted old");
    assertThat(environment.readFile("old")).isNull();
  }

  @ParameterizedTest
  @CsvSource({
    "head -n 3 data, Drops 57 lines that the agent had not read",
    "cat data, Removes more than half of the file: 59 lines"
  })
  void reviewFlagsAWriteThatDropsLines(String command, String expectedNote) throws Exception {
    environment.initRepository("profile: balanced");
    TaskRunRecorder run =
        environment.runTask(
            ALLOW_ALL,
            runBeforeStep(() -> environment.writeFile("data", LONG_TEXT), callRunCommand(command)),
            callWriteFile("data", "other\n"));
    assertThat(run.getPublishCard().files().getFirst().notes()).first().isEqualTo(expectedNote);
  }

  @Test
  void placeholderIsRefusedInAToolAndFlaggedInACommand() throws Exception {
    environment.initRepository("profile: balanced", "data", LONG_TEXT);
    TaskRunRecorder run =
        environment.runTask(
            ALLOW_ALL,
            callWriteFile("data", "# ... rest of the file unchanged ...\n"),
            callRunCommand("sed -i '2,9c // ... existing code ...' data"));
    assertThat(run.getToolResults().getFirst()).contains("would replace real content");
    assertThat(run.getPublishCard().files().getFirst().notes())
        .containsExactly("A placeholder comment stands in for removed lines");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "'  /* remaining methods unchanged */'|true",
        "<!-- rest of the file stays the same -->|true",
        "[... other tests ...]|true",
        "  ...rest,|false",
        "  ...|false",
        "// Keeps the existing order.|false",
        "'# Loading...'|false",
        "(a, ...rest) => rest|false"
      })
  void placeholderIsDistinguishedFromCode(String line, boolean expected) {
    assertThat(ElisionDetector.findElision(new byte[0], line.getBytes(UTF_8)).isPresent())
        .isEqualTo(expected);
  }

  @Test
  void taskWithoutChangesNamesTheIgnoredFilesThatItWrote() throws Exception {
    environment.initRepository(
        "profile: balanced",
        ".gitignore",
        "target/\n*.local\n",
        "job.sh",
        "mkdir target; touch target/a settings.local");
    assertThat(environment.runTask(ALLOW_ALL, callRunCommand("sh job.sh")).endEvent.reason())
        .endsWith("not published: settings.local");
  }
}
