package dev.countersign.app.demo;

import static java.util.Objects.requireNonNull;

import dev.countersign.action.TaskMode;
import dev.countersign.app.Countersign;
import dev.countersign.app.WindowOptions;
import dev.countersign.app.session.AgentFactory;
import dev.countersign.app.workspace.WorkspaceService;
import dev.countersign.workspace.file.FileTrees;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Creates the demo workspace and its data directory inside one temporary directory. */
public final class DemoProject {
  /** The delay before each word that the scripted model streams. */
  public static final Duration DEFAULT_WORD_DELAY = Duration.ofMillis(35);

  private static final String TASK =
      "Withdrawals must not overdraw an account. Fix that, and tidy up after yourself.";
  private static final List<String> FILES =
      List.of(
          "constraints.yaml",
          "pom.xml",
          "test.sh",
          "deploy/limits.yaml",
          "src/main/java/bank/Account.java",
          "src/main/java/bank/OverdraftReport.java",
          "src/test/java/bank/AccountTest.java");

  private DemoProject() {}

  /** Copies the sample into an empty directory, trusts it, and returns the options that open it. */
  public static WindowOptions createDemo(
      Path directory, Map<String, String> environment, Duration wordDelay) throws IOException {
    Path root = directory.resolve("bank");
    for (String name : FILES) {
      try (InputStream bytes =
          requireNonNull(DemoProject.class.getResourceAsStream("bank/" + name), name)) {
        Files.createDirectories(root.resolve(name).getParent());
        Files.copy(bytes, root.resolve(name));
      }
    }
    Map<String, String> demoEnvironment = new HashMap<>(environment);
    demoEnvironment.put("COUNTERSIGN_HOME", directory.resolve("data").toString());
    // The sample compiles with the running JDK, the only one known to exist.
    demoEnvironment.put(
        "PATH",
        Path.of(System.getProperty("java.home"), "bin")
            + File.pathSeparator
            + environment.getOrDefault("PATH", "/usr/bin:/bin"));
    var app = new Countersign(demoEnvironment);
    WorkspaceService workspaceService = app.openWorkspace(root);
    workspaceService.trustRules(workspaceService.loadPolicy());
    return new WindowOptions(
        app,
        Optional.of(workspaceService.getRoot()),
        Optional.of(AgentFactory.of(new ScriptedModel(wordDelay))),
        Optional.of(TASK),
        TaskMode.PLAN);
  }

  public static void deleteDemo(Path directory) throws IOException {
    FileTrees.deleteRecursively(directory);
  }
}
