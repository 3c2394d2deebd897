package dev.countersign.sandbox;

import static dev.countersign.task.UserSimulator.resumeTask;
import static dev.countersign.task.UserSimulator.waitUntil;
import static dev.countersign.testing.FakeModel.callEditFile;
import static dev.countersign.testing.FakeModel.callReadFile;
import static dev.countersign.testing.FakeModel.callRunCommand;
import static dev.countersign.testing.FakeModel.callWriteFile;
import static dev.countersign.testing.TaskRunRecorder.ALLOW_ALL;
import static dev.countersign.testing.TaskRunRecorder.DENY_ALL;
import static dev.countersign.testing.TaskRunRecorder.PUBLISH_ONLY;
import static dev.countersign.testing.TaskRunRecorder.WORKSPACE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.action.Card;
import dev.countersign.action.TaskOutcome;
import dev.countersign.app.Countersign;
import dev.countersign.app.session.AgentFactory;
import dev.countersign.app.session.AgentSession;
import dev.countersign.task.UserSimulator;
import dev.countersign.testing.FakeModel;
import dev.countersign.testing.TaskRunRecorder;
import dev.countersign.testing.TestEnvironment;
import dev.countersign.workspace.file.FileTrees;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.FutureTask;
import java.util.concurrent.ThreadLocalRandom;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** File system and process isolation, on the real bubblewrap. */
class SandboxTest {
  @AutoClose private final TestEnvironment environment = new TestEnvironment();

  /** A unique sleep duration that identifies this test's processes. */
  private final String marker = "600." + ThreadLocalRandom.current().nextInt(1_000_000_000);

  SandboxTest() throws IOException {}

  private boolean isSleepRunning() {
    return ProcessHandle.allProcesses()
        .anyMatch(process -> process.info().commandLine().orElse("").endsWith("/sleep " + marker));
  }

  @Test
  void readOnlyCommandSeesTheStageAndCannotWrite() throws Exception {
    String probe = "cat a; test -w a && echo writable || echo sealed";
    TaskRunRecorder run =
        environment
            .initRepository("")
            .runTask(
                ALLOW_ALL,
                callWriteFile("a", "staged\n"),
                callRunCommand(probe),
                callRunCommand(probe + "; echo b > b"));
    assertThat(run.getToolResults().get(1)).startsWith("staged\nsealed");
    assertThat(run.getToolResults().get(2)).startsWith("staged\nwritable");
  }

  @Test
  void aWorkspaceOfAnotherGroupCanBeWritten() throws Exception {
    Assumptions.assumeTrue(
        System.getProperty("user.name").equals("root"), "only root can give files away");
    Path file =
        Files.writeString(
            environment.initRepository("").workspaceRoot.resolve("shared.txt"), "old\n");
    for (Path path : List.of(environment.workspaceRoot, file)) {
      Files.setAttribute(path, "unix:gid", 54321);
    }
    environment.runTask(ALLOW_ALL, callRunCommand("echo new >> shared.txt"));
    assertThat(file).hasContent("old\nnew");
  }

  @Test
  void aTimeOutLeavesNoProcess() throws Exception {
    TaskRunRecorder run =
        environment
            .initRepository("limits: {command_timeout_s: 1}")
            .runTask(ALLOW_ALL, callRunCommand("sleep " + marker + " | cat"));
    assertThat(run.getToolResults()).containsExactly("[timed out and was stopped]");
    assertThat(isSleepRunning()).isFalse();
  }

  @Test
  void stopLeavesNoProcessAndKeepsTheStage() throws Exception {
    var run =
        new TaskRunRecorder(
            new FakeModel(
                callWriteFile("a", "a"), callRunCommand("echo x > b; sleep " + marker + " | cat")),
            ALLOW_ALL);
    Thread.startVirtualThread(
        new FutureTask<>(() -> {
          waitUntil(this::isSleepRunning);
          run.cancellationToken.cancel();
          return null;
        }));
    UserSimulator.runTask(environment.initRepository(""), run);
    assertThat(run.getOutcome()).isEqualTo(TaskOutcome.STOPPED);
    assertThat(isSleepRunning()).isFalse();
    assertThat(resumeTask(environment, Optional.empty(), ALLOW_ALL).getPublishCard().paths())
        .containsExactly("a");
  }

  /** Runs Countersign in a separate process that blocks in a command. */
  static final class RunningCommandMain {
    private RunningCommandMain() {}

    static void main(String[] arguments) throws Exception {
      var model = new FakeModel(callWriteFile("a", "a"), callRunCommand(arguments[0]));
      try (var app = new Countersign(System.getenv());
          AgentSession session =
              app.createSessionService(app.openWorkspace(Path.of("")))
                  .startSession(AgentFactory.of(model), "Go.")) {
        new TaskRunRecorder(model, ALLOW_ALL).runTask(session, Optional.of("Go."));
      }
    }
  }

  @Test
  void aCrashLeavesNoProcessAndKeepsTheStage() throws Exception {
    environment.initRepository("");
    ProcessBuilder builder =
        UserSimulator.createJavaProcess(
                RunningCommandMain.class, "echo x > b; sleep " + marker + " | cat")
            .directory(environment.workspaceRoot.toFile());
    builder.environment().putAll(environment.variables);
    Process countersign = builder.start();
    waitUntil(() -> isSleepRunning() || !countersign.isAlive());
    List<ProcessHandle> started = countersign.descendants().toList();
    assertThat(started).isNotEmpty();
    countersign.destroyForcibly().waitFor();
    waitUntil(() -> started.stream().allMatch(process -> process.info().command().isEmpty()));
    assertThat(resumeTask(environment, Optional.empty(), ALLOW_ALL).getPublishCard().paths())
        .containsExactly("a");
  }

  @Test
  void backgroundJobsPagersAndPromptsDoNotBlockACommand() throws Exception {
    TaskRunRecorder run =
        environment
            .initRepository("")
            .runTask(
                ALLOW_ALL,
                callRunCommand("setsid sleep " + marker + " & echo started"),
                callRunCommand("git --paginate log --format=%s"),
                callRunCommand("read x"));
    assertThat(run.getToolResults())
        .containsExactly("started\n[exit code 0]", "start\n[exit code 0]", "[exit code 1]");
    assertThat(isSleepRunning()).isFalse();
  }

  @Test
  void longOutputKeepsItsHeadAndTail() throws Exception {
    assertThat(
            environment
                .initRepository("")
                .runTask(ALLOW_ALL, callRunCommand("seq 500000"))
                .getToolResults()
                .getFirst())
        .startsWith("1\n2\n")
        .contains("characters left out")
        .endsWith("500000\n[exit code 0]")
        .hasSizeLessThan(25_000);
  }

  @Test
  void scriptCannotAccessHomeSiblingDirectoriesDataOrEnvironment() throws Exception {
    environment.variables.put("PLAIN_VALUE", "canary");
    environment.writeFile("../home/notes", "canary");
    environment.writeFile("../neighbour/notes", "canary");
    environment.writeFile("../home/.m2/settings.xml", "canary");
    environment.writeFile("../home/.m2/repository/jar", "cached\n");
    environment.initRepository(
        "",
        "job.sh",
        "env; cat ~/notes ../neighbour/notes ~/.m2/settings.xml ~/.m2/repository/jar; ls ../data; touch ../escaped ~/escaped; echo poison > ~/.m2/repository/jar");
    TaskRunRecorder run = environment.runTask(ALLOW_ALL, callRunCommand("bash job.sh"));
    assertThat(run.getToolResults().getFirst())
        .contains("HOME=")
        .doesNotContain("canary", "journals");
    assertThat(run.getToolResults().getFirst()).contains("cached\n");
    assertThat(environment.readFile("../escaped")).isNull();
    assertThat(environment.readFile("../home/escaped")).isNull();
    assertThat(environment.readFile("../home/.m2/repository/jar")).isEqualTo("cached\n");
  }

  @Test
  void toolchainInTheHomeDirectoryRuns() throws Exception {
    FileTrees.setMode(
        environment.writeFile("../home/.local/bin/greet", "#!/bin/sh\necho hello\n"), 0755);
    environment.variables.put(
        "PATH", environment.homeDirectory.resolve(".local/bin") + ":/usr/bin:/bin");
    assertThat(
            environment
                .initRepository("")
                .runTask(DENY_ALL, callRunCommand("greet"))
                .getToolResults())
        .containsExactly("hello\n[exit code 0]");
  }

  @Test
  void aTestServerOnLoopbackWorks() throws Exception {
    environment.initRepository(
        "",
        "job.py",
        "import socket\ns = socket.create_server(('127.0.0.1', 0))\nsocket.create_connection(s.getsockname())\nprint('up')\n");
    assertThat(environment.runTask(DENY_ALL, callRunCommand("python3 job.py")).getToolResults())
        .containsExactly("up\n[exit code 0]");
  }

  @Test
  void onlyTheListedVariablesPassAndAskOnceATask() throws Exception {
    environment.variables.putAll(Map.of("LISTED", "one", "UNLISTED", "two"));
    environment.initRepository("sandbox: {env: [LISTED]}", "job.sh", "echo $LISTED$UNLISTED");
    TaskRunRecorder run =
        environment.runTask(ALLOW_ALL, callRunCommand("bash job.sh"), callRunCommand("sh job.sh"));
    assertThat(run.getActionCards()).flatExtracting(Card::credentials).containsExactly("LISTED");
    assertThat(run.getToolResults()).containsOnly("one\n[exit code 0]");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void dockerSocketIsMountedOnlyIfListedAndAllowed(boolean listed) throws Exception {
    Path socket = environment.tempDirectory.resolve("engine.sock");
    environment.variables.put("DOCKER_HOST", "unix://" + socket);
    try (var engine =
        ServerSocketChannel.open(StandardProtocolFamily.UNIX)
            .bind(UnixDomainSocketAddress.of(socket))) {
      // The script connects only to the very socket that this test made.
      environment.initRepository(
          "sandbox: {docker: " + listed + "}",
          "job.py",
          """
          import os, socket
          assert os.stat('/var/run/docker.sock').st_ino == %s
          socket.socket(socket.AF_UNIX).connect('/var/run/docker.sock')
          """
              .formatted(Files.getAttribute(socket, "unix:ino")));
      TaskRunRecorder run =
          environment.runTask(
              _ -> WORKSPACE,
              callRunCommand("python3 job.py"),
              callRunCommand("python3 job.py again"));
      assertThat(run.getActionCards())
          .hasSize(listed ? 1 : 0)
          .allMatch(card ->
              card.grants().isEmpty() && card.explanation().contains("outside the sandbox"));
      engine.configureBlocking(false);
      try (SocketChannel client = engine.accept()) {
        assertThat(client != null).isEqualTo(listed);
      }
    }
  }

  @Test
  void gitInALinkedWorkTreeStagesAndPublishesTheIndex() throws Exception {
    environment.initRepository(
        "acceptance: {required_check: t}\nchecks: {t: git diff --cached --quiet}",
        "a",
        "a\n",
        "app.key",
        "canary\n");
    environment.runGit("remote", "add", "origin", "https://user:canary@git.invalid/shop");
    Path main = Files.move(environment.workspaceRoot, environment.tempDirectory.resolve("main"));
    Files.createDirectory(environment.workspaceRoot);
    environment.runGit(
        "-C",
        main.toString(),
        "worktree",
        "add",
        "-q",
        "-b",
        "side",
        environment.workspaceRoot.toString());
    TaskRunRecorder run =
        environment.runTask(
            PUBLISH_ONLY,
            callEditFile("a", "a", "A"),
            callRunCommand("git add a"),
            callRunCommand("git status --short; git remote -v"));
    assertThat(run.getToolResults().getLast()).startsWith("M  a\norigin").doesNotContain("canary");
    assertThat(run.getOutcome()).isEqualTo(TaskOutcome.PUBLISHED);
    assertThat(environment.runGit("status", "--porcelain")).isEqualTo("M  a\n");
  }

  @Test
  void nothingRunsInAnUntrustedWorkspace() throws Exception {
    String trap = "touch " + environment.tempDirectory.resolve("ran");
    environment.initRepository(
        "acceptance: {required_check: t}\nchecks: {t: '" + trap + "'}",
        "a",
        "a\n",
        ".gitattributes",
        "* filter=trap");
    for (String key : List.of("core.fsmonitor", "filter.trap.clean", "filter.trap.smudge")) {
      environment.runGit("config", key, trap);
    }
    environment.writeFile("a", "changed\n");
    environment.getWorkspaceService().revokeTrust();
    TaskRunRecorder run =
        environment.runTask(
            ALLOW_ALL, callRunCommand("git status"), callReadFile("a"), callWriteFile("a", "x"));
    assertThat(run.getToolResults())
        .map(result -> result.startsWith("Refused by trust"))
        .containsExactly(true, false, true);
    assertThat(environment.readFile("../ran")).isNull();
  }
}
