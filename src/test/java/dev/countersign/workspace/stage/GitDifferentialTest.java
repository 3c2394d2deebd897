package dev.countersign.workspace.stage;

import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.testing.GitWorkspace;
import dev.countersign.testing.TaskRunRecorder;
import dev.countersign.testing.TestEnvironment;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Runs seeded sequences of edits and git commands on a plain copy and through a task. Set {@code
 * git.seeds} for more sequences, and {@code git.path} for the directory of another git.
 */
class GitDifferentialTest {
  /** F is a file, B a branch and N the number of the step. */
  private static final List<String> TEMPLATES =
      List.of(
          "echo N >> F",
          "echo N > F; git add F",
          "echo N >> F; git add -A && git commit -qm N",
          "echo N > F; git commit -qam N",
          "git commit -qm N",
          "git commit -q --amend -m N",
          "git add -N .",
          "git rm -q --cached F",
          "git rm -qf F",
          "git mv F movedN",
          "chmod +x F; git add F",
          "git switch -q B",
          "git switch -qc B",
          "git switch -q --detach",
          "git branch -D B",
          "git branch -m B",
          "git tag tN",
          "git tag -am N aN",
          "echo N >> F; git stash -q",
          "git stash -qu",
          "git stash pop -q",
          "git stash drop -q",
          "git reset -q HEAD~",
          "git reset -q --soft B",
          "git reset -q --hard B",
          "git merge -q --no-edit B || git commit -qam N",
          "git rebase -q B || git rebase --abort",
          "git cherry-pick B || git cherry-pick --abort",
          "git revert --no-edit HEAD || git revert --abort",
          "git pack-refs --all",
          "git notes add -fm N");

  @AutoClose private final TestEnvironment environment = new TestEnvironment();
  private final GitWorkspace git = new GitWorkspace(environment);

  GitDifferentialTest() throws IOException {}

  static IntStream listSeeds() {
    return IntStream.rangeClosed(1, Integer.getInteger("git.seeds", 2));
  }

  private static String chooseValue(Random random, String... values) {
    return values[random.nextInt(values.length)];
  }

  @ParameterizedTest
  @MethodSource("listSeeds")
  void aPublishEqualsPlainGitAndAnUndoReversesIt(int seed) throws Exception {
    var random = new Random(seed);
    if (System.getProperty("git.path") != null) {
      environment.variables.merge(
          "PATH", System.getProperty("git.path"), (path, directory) -> directory + ":" + path);
      environment.variables.put("GIT_DEFAULT_REF_FORMAT", seed % 3 == 0 ? "files" : "reftable");
    }
    environment.variables.put("GIT_DEFAULT_HASH", seed % 2 == 0 ? "sha256" : "sha1");
    environment.initRepository("", "a", "a\n", "b", "b\n", "d/c", "c\n");
    git.runScript(
        "git commit -q --allow-empty -m second; git switch -qc side; echo side > a; git commit -qam side; git switch -q main; git pack-refs --all; echo stashed >> b; git stash -q; echo added >> b; git add b; echo saved >> d/c; cp -a . ../plain");
    String initialState = git.runScript(GitWorkspace.DESCRIBE_SCRIPT);
    List<String> commands = new ArrayList<>();
    for (int step = 0; step < 24; step += 3) {
      var command =
          new StringBuilder(
              "export GIT_AUTHOR_DATE='1700000000 +0000' GIT_COMMITTER_DATE='1700000000 +0000'");
      for (int number = step; number < step + 3; number++) {
        command
            .append("; ")
            .append(
                TEMPLATES
                    .get(random.nextInt(TEMPLATES.size()))
                    .replaceAll("\\bF\\b", chooseValue(random, "a", "b", "d/c", "new"))
                    .replaceAll("\\bB\\b", chooseValue(random, "main", "side", "side/x", "topic"))
                    .replaceAll("(?<!-)N\\b", Integer.toString(number)));
      }
      commands.add(command.toString());
    }
    commands.add("echo last > last");
    git.runScript("cd ../plain; " + String.join("; ", commands));

    TaskRunRecorder run = git.publishCommands(commands.toArray(String[]::new));

    assertThat(git.runScript(GitWorkspace.DESCRIBE_SCRIPT))
        .as("%s gave %s", commands, run.getToolResults())
        .isEqualTo(git.runScript("cd ../plain; " + GitWorkspace.DESCRIBE_SCRIPT));
    git.undoLastPublish();
    assertThat(git.runScript(GitWorkspace.DESCRIBE_SCRIPT)).isEqualTo(initialState);
  }
}
