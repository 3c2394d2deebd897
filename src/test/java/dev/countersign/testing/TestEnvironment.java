package dev.countersign.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.action.TaskOptions;
import dev.countersign.app.Countersign;
import dev.countersign.app.session.AgentFactory;
import dev.countersign.app.session.AgentSession;
import dev.countersign.app.session.AgentSessionService;
import dev.countersign.app.workspace.WorkspaceService;
import dev.countersign.workspace.file.FileTrees;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.commons.lang3.SystemUtils;

/** A temporary workspace, home and data directory, with the real application running on them. */
public final class TestEnvironment implements AutoCloseable {
  /**
   * Not under /tmp, which the sandbox replaces: outside files would be hidden for the wrong reason.
   */
  public final Path tempDirectory =
      Files.createTempDirectory(
              Path.of(
                  SystemUtils.IS_OS_WINDOWS ? System.getProperty("java.io.tmpdir") : "/var/tmp"),
              "countersign-test-")
          .toRealPath();

  public final Path workspaceRoot = Files.createDirectory(tempDirectory.resolve("shop"));
  public final Path homeDirectory = Files.createDirectory(tempDirectory.resolve("home"));
  public final Path dataDirectory = tempDirectory.resolve("data");

  /** Environment variables, read when the application is opened. */
  public final Map<String, String> variables =
      new HashMap<>(
          Map.of(
              "HOME",
              homeDirectory.toString(),
              "COUNTERSIGN_HOME",
              dataDirectory.toString(),
              "PATH",
              "/usr/bin:/bin",
              "LANG",
              "C.UTF-8"));

  private Countersign app;

  /**
   * If the system property {@code bubblewrap} is "old", simulates a bubblewrap version without
   * overlays.
   */
  public TestEnvironment() throws IOException {
    if (SystemUtils.IS_OS_WINDOWS) {
      List.of("PATH", "SystemRoot").forEach(name -> variables.put(name, System.getenv(name)));
    }
    if ("old".equals(System.getProperty("bubblewrap"))) {
      useOldBubblewrap();
    }
  }

  /** Selects the copy stage. Call it before the application is opened. */
  public void useOldBubblewrap() throws IOException {
    Path script = Files.createDirectories(tempDirectory.resolve("old")).resolve("bwrap");
    Files.writeString(
        script,
        """
        #!/bin/sh
        for word; do
          case $word in
            --help) /usr/bin/bwrap --help | grep -v overlay; exit ;;
            --*overlay*) echo "bwrap: Unknown option $word" >&2; exit 1 ;;
            --) break ;;
          esac
        done
        exec /usr/bin/bwrap "$@"
        """);
    FileTrees.setMode(script, 0755);
    variables.put("PATH", script.getParent() + ":/usr/bin:/bin");
  }

  /**
   * Commits {@code rules} and the files, and trusts the workspace.
   *
   * @param pathsAndTexts alternating paths and contents
   */
  public TestEnvironment initRepository(String rules, String... pathsAndTexts) throws Exception {
    writeFile(".gitignore", "target/\n.env*\n");
    writeFile("constraints.yaml", rules);
    for (int index = 0; index < pathsAndTexts.length; index += 2) {
      writeFile(pathsAndTexts[index], pathsAndTexts[index + 1]);
    }
    runGit("init", "-q", "-b", "main");
    runGit("config", "user.name", "Test");
    runGit("config", "user.email", "test@example.com");
    runGit("add", "-A");
    runGit("commit", "-qm", "start");
    trustWorkspace();
    return this;
  }

  public Path writeFile(String path, String text) throws IOException {
    Path file = workspaceRoot.resolve(path).normalize();
    Files.createDirectories(file.getParent());
    return Files.writeString(file, text);
  }

  /** Returns the content of the workspace file at {@code path}, or null if it does not exist. */
  public String readFile(String path) throws IOException {
    return Files.exists(workspaceRoot.resolve(path))
        ? Files.readString(workspaceRoot.resolve(path))
        : null;
  }

  public String runGit(String... arguments) throws Exception {
    var builder =
        new ProcessBuilder(
                Stream.concat(Stream.of("git", "-c", "gc.auto=0"), Arrays.stream(arguments))
                    .toList())
            .directory(workspaceRoot.toFile())
            .redirectErrorStream(true);
    builder.environment().clear();
    builder.environment().putAll(variables);
    Process process = builder.start();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    assertThat(process.waitFor()).as(output).isZero();
    return output;
  }

  public Countersign getApp() throws IOException {
    if (app == null) {
      app = new Countersign(variables);
    }
    return app;
  }

  /** Closes the application, which is reopened on next use. */
  public void restartApp() {
    if (app != null) {
      app.close();
      app = null;
    }
  }

  public WorkspaceService getWorkspaceService() throws IOException {
    return getApp().openWorkspace(workspaceRoot);
  }

  public AgentSessionService getSessionService() throws IOException {
    return getApp().createSessionService(getWorkspaceService());
  }

  public void trustWorkspace() throws IOException {
    getWorkspaceService().trustRules(getWorkspaceService().loadPolicy());
  }

  /** Runs one task to its end, on a new stage. */
  public TaskRunRecorder runTask(
      TaskRunRecorder.CardResponder responder, FakeModel.ResponseStep... steps) throws Exception {
    return runTask(TaskOptions.DEFAULT, responder, steps);
  }

  /** Runs one task with {@code options} to its end, on a new stage. */
  public TaskRunRecorder runTask(
      TaskOptions options, TaskRunRecorder.CardResponder responder, FakeModel.ResponseStep... steps)
      throws Exception {
    var model = new FakeModel(steps);
    try (AgentSession session =
        getSessionService().startSession(AgentFactory.of(model), "Make the change.")) {
      session.setOptions(options);
      return new TaskRunRecorder(model, responder)
          .runTask(session, Optional.of("Make the change."));
    }
  }

  /** Reviews the last unpublished stage in a new session. */
  public TaskRunRecorder resumeReview(TaskRunRecorder.CardResponder responder) throws Exception {
    var model = new FakeModel();
    try (AgentSession session =
        getSessionService()
            .resumeUnfinishedSession(AgentFactory.of(model), /* hasReply= */ false)
            .orElseThrow()) {
      return new TaskRunRecorder(model, responder).runTask(session, Optional.empty());
    }
  }

  @Override
  public void close() throws IOException {
    restartApp();
    FileTrees.deleteRecursively(tempDirectory);
  }
}
