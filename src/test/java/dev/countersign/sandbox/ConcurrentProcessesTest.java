package dev.countersign.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.platform.HostEnvironment;
import dev.countersign.sandbox.bubblewrap.BubblewrapBackend;
import dev.countersign.sandbox.proxy.LoopbackWebServer;
import dev.countersign.sandbox.unconfined.UnconfinedBackend;
import dev.countersign.testing.TestEnvironment;
import dev.countersign.workspace.Workspace;
import dev.countersign.workspace.file.FileTrees;
import dev.countersign.workspace.file.PathChange;
import dev.countersign.workspace.stage.CommandLayer;
import dev.countersign.workspace.stage.Stage;
import dev.countersign.workspace.stage.StageStore;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Several processes of one task run at once. */
@EnabledOnOs(OS.LINUX)
@Timeout(60)
class ConcurrentProcessesTest {
  enum BackendType {
    OVERLAY,
    COPY,
    UNCONFINED
  }

  @AutoClose
  private final TestEnvironment environment =
      new TestEnvironment().initRepository("", "a.txt", "a\n");

  @AutoClose private final LoopbackWebServer server = new LoopbackWebServer();
  private final StageStore.LockedStage lockedStage =
      new StageStore(
              environment.getApp().getHost().getDataDirectory().getStagesDirectory(),
              new Workspace(environment.workspaceRoot, environment.homeDirectory),
              List.of())
          .createStage("");
  private final Stage stage = lockedStage.stage();

  ConcurrentProcessesTest() throws Exception {}

  @AfterEach
  void unlockStage() throws IOException {
    lockedStage.lock().close();
  }

  @ParameterizedTest
  @EnumSource
  void eachProcessWritesToItsOwnLayer(BackendType type) throws Exception {
    try (SandboxBackend backend = createBackend(type);
        CommandLayer backgroundLayer = stage.createCommandLayer();
        CommandLayer foregroundLayer = stage.createCommandLayer()) {
      String script =
          "echo 1 > background.txt; echo ready; read -r _; echo *.txt; rm a.txt; echo done";
      try (InteractiveProcess background =
          backend.start(createRequest(script, backgroundLayer, _ -> false, Set.of()))) {
        BufferedReader output = openOutput(background);
        assertThat(output.readLine()).isEqualTo("ready");
        assertThat(
                runCommand(
                    backend,
                    createRequest(
                        "echo 2 > foreground.txt; echo *.txt",
                        foregroundLayer,
                        _ -> false,
                        Set.of())))
            .isEqualTo("a.txt foreground.txt\n");
        sendNewline(background);
        assertThat(output.readLine()).isEqualTo("a.txt background.txt");
        assertThat(output.readLine()).isEqualTo("done");
      }
      assertThat(keepWrites(foregroundLayer)).containsExactly("foreground.txt");
      assertThat(keepWrites(backgroundLayer)).containsExactlyInAnyOrder("a.txt", "background.txt");
    }
    assertThat(stage.getChanges())
        .extracting(PathChange::path)
        .containsExactly("a.txt", "background.txt", "foreground.txt");
    assertThat(environment.readFile("a.txt")).isEqualTo("a\n");
  }

  @ParameterizedTest
  @EnumSource(names = {"OVERLAY", "COPY"})
  void eachProcessUsesItsOwnAuthorizer(BackendType type) throws Exception {
    List<String> decisions = new CopyOnWriteArrayList<>();
    // The first request uses the proxy, and the second uses the forwarded port.
    String script =
        "curl -s --noproxy '' %1$s/proxied; curl -s %1$s/forwarded;".formatted(server.getUrl(""));
    Set<Integer> ports = Set.of(server.getPort());
    try (SandboxBackend backend = createBackend(type);
        CommandLayer backgroundLayer = stage.createCommandLayer();
        CommandLayer foregroundLayer = stage.createCommandLayer();
        InteractiveProcess background =
            backend.start(
                createRequest(
                    "read -r _; " + script, backgroundLayer, _ -> decisions.add("allow"), ports))) {
      assertThat(
              runCommand(
                  backend,
                  createRequest(script, foregroundLayer, _ -> !decisions.add("deny"), ports)))
          .contains("did not allow")
          .doesNotContain("served");
      assertThat(server.requests).isEmpty();

      sendNewline(background);
      assertThat(openOutput(background).lines().limit(2)).containsExactly("served", "served");
    }
    assertThat(decisions).containsExactly("deny", "deny", "allow", "allow");
    assertThat(server.requests).containsExactly("/proxied", "/forwarded");
  }

  @ParameterizedTest
  @EnumSource(names = {"OVERLAY", "COPY"})
  void processesShareTheLoopbackInterface(BackendType type) throws Exception {
    String serverScript =
        """
        perl -MIO::Socket::INET -e '$| = 1;
          $listener = IO::Socket::INET->new(LocalAddr => "127.0.0.1", Listen => 1);
          print $listener->sockport, "\\n"; $listener->accept->print("from the background")'
        """;
    try (SandboxBackend backend = createBackend(type);
        CommandLayer serverLayer = stage.createCommandLayer();
        CommandLayer clientLayer = stage.createCommandLayer();
        InteractiveProcess background =
            backend.start(createRequest(serverScript, serverLayer, _ -> false, Set.of()))) {
      String command =
          "cat < /dev/tcp/127.0.0.1/" + Integer.parseInt(openOutput(background).readLine());
      assertThat(runCommand(backend, createRequest(command, clientLayer, _ -> false, Set.of())))
          .isEqualTo("from the background");
    }
  }

  @Test
  void closingALayerTwiceKeepsTheFilesOfItsSuccessor() throws Exception {
    CommandLayer first = stage.createCommandLayer();
    first.close();
    try (CommandLayer second = stage.createCommandLayer()) {
      Path file = Files.writeString(second.getUpperDirectory().resolve("b.txt"), "b");
      first.close();
      assertThat(file).hasContent("b");
    }
  }

  private SandboxBackend createBackend(BackendType type) throws IOException {
    HostEnvironment host = environment.getApp().getHost();
    if (type == BackendType.UNCONFINED) {
      return new UnconfinedBackend(host, environment.workspaceRoot);
    }
    Path programDirectory =
        Files.createDirectory(environment.homeDirectory.resolveSibling("programs"));
    if (type == BackendType.COPY) {
      String script =
          """
          #!/bin/sh
          [ "$1" = --help ] && { /usr/bin/bwrap --help | grep -v overlay; exit; }
          exec /usr/bin/bwrap "$@"
          """;
      FileTrees.setMode(Files.writeString(programDirectory.resolve("bwrap"), script), 0755);
    }
    return new BubblewrapBackend(
        new HostEnvironment(
            host.home(), host.data(), Map.of("PATH", programDirectory + ":/usr/bin:/bin")),
        stage);
  }

  private static SandboxRequest createRequest(
      String command, CommandLayer layer, ConnectionAuthorizer authorizer, Set<Integer> ports) {
    return new SandboxRequest(
        command,
        layer,
        Optional.empty(),
        List.of(),
        List.of(),
        Map.of(),
        Optional.of(authorizer),
        ports);
  }

  private static String runCommand(SandboxBackend backend, SandboxRequest request)
      throws Exception {
    return backend.run(request, new CommandWatchdog(Duration.ofSeconds(30), _ -> {})).output();
  }

  private static BufferedReader openOutput(InteractiveProcess process) {
    return new BufferedReader(new InputStreamReader(process.getStdout(), UTF_8));
  }

  private static void sendNewline(InteractiveProcess process) throws IOException {
    process.getStdin().write('\n');
    process.getStdin().flush();
  }

  private static List<String> keepWrites(CommandLayer layer) throws Exception {
    List<PathChange> changes = layer.collectChanges(Set.of(), 1024, 10);
    layer.mergeIntoStage(changes);
    return changes.stream().map(PathChange::path).toList();
  }
}
