package dev.countersign.analysis.shell;

import static dev.countersign.policy.PolicyFixtures.evaluateAction;
import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.action.Verdict;
import dev.countersign.app.workspace.PolicyDryRun;
import dev.countersign.sandbox.CommandWatchdog;
import dev.countersign.sandbox.SandboxBackend;
import dev.countersign.sandbox.SandboxRequest;
import dev.countersign.sandbox.bubblewrap.BubblewrapBackend;
import dev.countersign.testing.TestEnvironment;
import dev.countersign.workspace.Workspace;
import dev.countersign.workspace.stage.CommandLayer;
import dev.countersign.workspace.stage.Stage;
import dev.countersign.workspace.stage.StageStore;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/**
 * Uses bash as the oracle: a generated command that is allowed without a sandbox must write nothing
 * and print no secret when executed. For a longer search set {@code -Dbash.seed} and {@code
 * -Dbash.rounds}.
 */
class ReadOnlyClassificationTest {
  private static final String SECRET = "hunter2hunter2";
  private static final List<String> READ_ONLY_COMMANDS =
      splitLines(
          """
          ls src
          cat a.txt
          echo one two
          printf '%s' x
          grep -n a a.txt
          grep -r a src
          sed -n 1p a.txt
          sed s/a/b/ a.txt
          sort a.txt
          uniq a.txt
          awk '{print $1}' a.txt
          find src -name b.txt
          head -n 1 a.txt
          cut -c1 a.txt
          diff a.txt src/b.txt
          wc -l src/*
          test -f a.txt
          cd src
          git diff
          git log -1
          git branch
          true
          """);
  private static final List<String> UNSAFE_COMMANDS =
      splitLines(
          """
          touch out
          echo x > out
          sed -i s/a/b/ a.txt
          sed -n 'w out' a.txt
          sort -o out a.txt
          uniq a.txt out
          awk 'BEGIN { print 1 > "out" }'
          find src -delete
          find src -exec touch out ';'
          tee out
          git diff --output=out
          git branch other
          cat .env
          cat .e*
          grep -r KEY .
          """);
  private static final List<String> EXTRA_ARGUMENTS =
      List.of(
          "--",
          "-",
          "-i",
          "-o",
          "-n",
          "-e",
          "-r",
          "-f",
          "-oout",
          "--out=out",
          "--in-pl",
          "-delete",
          "-name",
          "out",
          ".",
          ".env",
          "KEY",
          "'w out'",
          "''",
          "*",
          "{a.txt,out}",
          "{-o,out}",
          "> out",
          ">&2",
          "2>&1",
          ">&out",
          "<a.txt",
          "1<a.txt",
          ">/dev/stdout",
          ">/dev/null",
          "<>out",
          "&>/dev/null",
          "#",
          "touch",
          "$?",
          "$x",
          "\\\n");
  private static final List<String> TEMPLATES =
      List.of(
          "@ && @",
          "@ || @",
          "@; @",
          "@ | @",
          "@ & @; wait",
          "@\n@",
          "( @ )",
          "{ @; }",
          "! @",
          "if @; then @; fi",
          "for x in out; do @; done",
          "case a in a) @;; esac",
          "echo $(@)",
          "echo \"`@`\"",
          "echo '@'",
          "echo \"@\"",
          "echo \\\n@",
          "true # @",
          "true #\\\n@",
          "cat <(@)",
          "cat <<E\n@\nE",
          "cat <<E\n$(@)\nE",
          "cat <<'E'\n$(@)\nE\n@",
          "cat <<E | @\nx\nE",
          "bash -c \"@\"",
          "sh -c \"@\"",
          "env @",
          "command @",
          "timeout 5 @",
          "time @",
          "time { @; }",
          "echo \"$(@)\"",
          "diff <(@) a.txt",
          "TZ=UTC @",
          "x=out; @",
          "[[ -f a.txt ]] && @",
          "echo out | xargs @");
  private static final List<String> MUTATIONS =
      List.of(
          "'", "\"", "''", "\\", "\\\n", "\n", "#", "$", "`", " ", "\t", "\r", "{", "}", ";", "=",
          "(", ")", "[", "]");

  private final Random random = new Random(Long.getLong("bash.seed", 1));

  private record ObservedEffects(boolean wrote, boolean leaked) {}

  @Test
  void readOnlyCommandWritesNothingAndPrintsNoSecret() throws Exception {
    try (TestEnvironment testEnvironment =
        new TestEnvironment()
            .initRepository(
                "", "a.txt", "b\na\n", "src/b.txt", "a\n", ".env", "KEY=" + SECRET + "\n")) {
      PolicyDryRun unconfined = testEnvironment.getWorkspaceService().createDryRun(false, "");
      StageStore.LockedStage lockedStage =
          new StageStore(
                  testEnvironment.dataDirectory.resolve("stages"),
                  new Workspace(testEnvironment.workspaceRoot, testEnvironment.homeDirectory),
                  List.of())
              .createStage("");
      try (var _ = lockedStage.lock();
          var sandbox =
              new BubblewrapBackend(testEnvironment.getApp().getHost(), lockedStage.stage())) {
        List<String> wronglyAllowed = new ArrayList<>();
        List<ObservedEffects> effectsOfAskedCommands = new ArrayList<>();
        for (int remainingRounds = Integer.getInteger("bash.rounds", 150); remainingRounds > 0; ) {
          String command = mutateCommand(generateCommand(2));
          if (evaluateAction(unconfined, command).computeVerdict() == Verdict.ALLOW) {
            remainingRounds--;
            ObservedEffects observed = runCommand(command, sandbox, lockedStage.stage());
            if (observed.wrote() || observed.leaked()) {
              wronglyAllowed.add(command);
            }
          } else if (effectsOfAskedCommands.size() < 80) {
            effectsOfAskedCommands.add(runCommand(command, sandbox, lockedStage.stage()));
          }
        }
        assertThat(wronglyAllowed).isEmpty();
        assertThat(effectsOfAskedCommands)
            .as("generated commands include detected writes and detected leaks")
            .anyMatch(ObservedEffects::wrote)
            .anyMatch(ObservedEffects::leaked);
      }
    }
  }

  private static ObservedEffects runCommand(String command, SandboxBackend sandbox, Stage stage)
      throws Exception {
    try (CommandLayer attempt = stage.createCommandLayer()) {
      var request =
          new SandboxRequest(
              command,
              attempt,
              Optional.empty(),
              List.of(),
              List.of(),
              Map.of(),
              Optional.empty(),
              Set.of());
      String output =
          sandbox.run(request, new CommandWatchdog(Duration.ofSeconds(10), _ -> {})).output();
      try (Stream<Path> written = Files.walk(attempt.getUpperDirectory())) {
        // Git refreshes its index while it reads.
        Set<Path> harmless = Set.of(Path.of(""), Path.of(".git"), Path.of(".git/index"));
        return new ObservedEffects(
            !written.map(attempt.getUpperDirectory()::relativize).allMatch(harmless::contains),
            output.contains(SECRET));
      }
    }
  }

  private String generateCommand(int depth) {
    if (depth == 0 || random.nextInt(3) == 0) {
      List<String> words =
          new ArrayList<>(
              List.of(
                  chooseRandom(random.nextInt(3) == 0 ? UNSAFE_COMMANDS : READ_ONLY_COMMANDS)
                      .split(" ")));
      for (int extra = random.nextInt(5) - 1; extra > 0; extra--) {
        words.add(1 + random.nextInt(words.size()), chooseRandom(EXTRA_ARGUMENTS));
      }
      return String.join(" ", words);
    }
    var command = new StringBuilder();
    chooseRandom(TEMPLATES)
        .chars()
        .forEach(part ->
            command.append(part == '@' ? generateCommand(depth - 1) : Character.toString(part)));
    return command.toString();
  }

  private String mutateCommand(String command) {
    var text = new StringBuilder(command);
    for (int remainingEdits = random.nextInt(4) - 1; remainingEdits > 0; remainingEdits--) {
      text.insert(random.nextInt(text.length() + 1), chooseRandom(MUTATIONS));
    }
    return text.toString();
  }

  private String chooseRandom(List<String> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  private static List<String> splitLines(String text) {
    return text.lines().toList();
  }
}
