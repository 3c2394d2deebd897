package dev.countersign.aot;

import dev.countersign.Main;
import dev.countersign.app.rules.RuleFileTemplate;
import dev.countersign.policy.Profile;
import dev.countersign.policy.RuleFiles;
import dev.countersign.workspace.file.FileTrees;
import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Set;

/** Runs while the JVM records its ahead-of-time cache for the terminal, the window or a hook. */
final class AotTrainingMain {
  private AotTrainingMain() {}

  static void main(String[] arguments)
      throws IOException, InterruptedException, IllegalAccessException {
    Thread.ofPlatform().daemon().start(AotTrainingMain::exitAfterTimeout);
    Path directory = Files.createTempDirectory("countersign-");
    try {
      // Every production start loads Main.
      MethodHandles.lookup().ensureInitialized(Main.class);
      Path root = directory.resolve("project");
      switch (arguments[0]) {
        case "window" ->
            CliAotTraining.trainWindow(createWorkspace(root), WindowAotTraining::showWindow);
        case "hook" -> HookAotTraining.trainForwarding(directory);
        default -> {
          CliAotTraining.trainTerminal(createWorkspace(root));
          HookAotTraining.trainInProcessDecision(directory, root);
        }
      }
    } finally {
      // Exit even after a failure: JavaFX threads would keep the JVM alive and the launcher
      // waiting.
      try {
        FileTrees.deleteRecursively(directory);
      } finally {
        System.exit(0);
      }
    }
  }

  /** On a loaded machine the window may open after its close request. */
  private static void exitAfterTimeout() {
    try {
      Thread.sleep(Duration.ofMinutes(1));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    System.exit(0);
  }

  /** Creates a git repository, like most workspaces, or a plain directory if git is missing. */
  static Path createWorkspace(Path root) throws IOException {
    Files.writeString(Files.createDirectory(root).resolve("notes.txt"), "one\n");
    Files.writeString(root.resolve(".gitignore"), "target/\n");
    Files.writeString(
        root.resolve(RuleFiles.CONSTRAINTS),
        new RuleFileTemplate(Profile.BALANCED, "", "true").renderYaml());
    var git =
        new ProcessBuilder(
                "/bin/sh",
                "-c",
                "git init -q && git add . && git -c user.name=x -c user.email=x commit -qm x && git gc -q")
            .directory(root.toFile())
            .inheritIO();
    git.environment().keySet().retainAll(Set.of("PATH"));
    git.start().onExit().join();
    return root;
  }
}
