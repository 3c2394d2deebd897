package dev.countersign.sandbox.unconfined;

import dev.countersign.platform.HostEnvironment;
import dev.countersign.sandbox.AbstractSandboxBackend;
import dev.countersign.sandbox.CommandEnvironment;
import dev.countersign.sandbox.ConnectionRoute;
import dev.countersign.sandbox.GitConfigSanitizer;
import dev.countersign.sandbox.ProcessSpec;
import dev.countersign.sandbox.SandboxCapabilities;
import dev.countersign.sandbox.SandboxRequest;
import dev.countersign.sandbox.proxy.PortForward;
import dev.countersign.workspace.file.FileTrees;
import dev.countersign.workspace.stage.CommandLayer;
import dev.countersign.workspace.stage.HiddenFileSubstitutes;
import dev.countersign.workspace.stage.OverlayEmulator;
import java.io.IOException;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.commons.lang3.SystemUtils;

/**
 * Runs commands without isolation. They start in a copy of the stage that omits secret files, with
 * a filtered environment, but can access the whole host.
 */
public final class UnconfinedBackend extends AbstractSandboxBackend {
  /**
   * Runs the command in its own process group and kills the group afterwards. For a non-interactive
   * command, end of stdin, as after a crash of Countersign, also kills the group.
   */
  private static final String WRAPPER_SCRIPT =
      """
      exec 3<&0 4>&2 2>/dev/null
      set -m
      if [ "$2" = interactive ]; then "$0" -c "$1" <&3 2>&4 3<&- 4>&- & else "$0" -c "$1" </dev/null 2>&4 3<&- 4>&- & fi
      job=$!
      if [ "$2" != interactive ]; then (read -r <&3; kill -9 -- -$job) >/dev/null 4>&- & guard=$!; fi
      set +m
      wait $job
      status=$?
      kill -9 -- -$job $guard
      exit $status
      """;

  private final HostEnvironment host;
  private final Path workspaceRoot;

  public UnconfinedBackend(HostEnvironment host, Path workspaceRoot) {
    super(host, workspaceRoot);
    this.host = host;
    this.workspaceRoot = workspaceRoot;
  }

  @Override
  public SandboxCapabilities getCapabilities() {
    return SandboxCapabilities.NONE;
  }

  @Override
  protected ConnectionRoute openRoute(SandboxRequest request) {
    return ConnectionRoute.NONE;
  }

  @Override
  protected ProcessSpec createProcessSpec(
      SandboxRequest request, Path cacheDirectory, boolean interactive) throws IOException {
    CommandLayer layer = request.layer();
    Map<Path, byte[]> replacements = new HashMap<>();
    for (Path path : request.hiddenPaths()) {
      if (path.startsWith(workspaceRoot)) {
        replacements.put(
            workspaceRoot.relativize(path), new HiddenFileSubstitutes(layer).readSubstitute(path));
      }
    }
    for (Map.Entry<Path, Path> sanitizedConfig :
        GitConfigSanitizer.writeSanitizedCopies(layer.getView(), layer.getSupportDirectory())
            .entrySet()) {
      replacements.put(
          workspaceRoot.relativize(sanitizedConfig.getKey()),
          Files.readAllBytes(sanitizedConfig.getValue()));
    }
    if (!FileTrees.isDirectory(workspaceRoot.resolve(".git"))) {
      // A linked work tree's .git would lead git from the copy to the real repository.
      replacements.put(Path.of(".git"), new byte[0]);
    }
    var emulator =
        new OverlayEmulator(
            cacheDirectory.resolve("copies").resolve(layer.isCheck() ? "check" : "stage"),
            layer.getLowerDirectories(),
            layer.getUpperDirectory(),
            replacements);
    Map<String, String> variables = CommandEnvironment.of(host, request, Map.of());
    variables.remove("GIT_CONFIG_SYSTEM");
    variables.put("GIT_CEILING_DIRECTORIES", cacheDirectory.toString());
    variables.put(
        "GIT_CONFIG_VALUE_0",
        Files.writeString(
                layer.getSupportDirectory().resolve("attributes"),
                GitConfigSanitizer.buildHidingAttributes(workspaceRoot, request.hiddenPaths()))
            .toString());
    String tmpDirectory =
        Files.createDirectories(request.tmpDirectory().orElse(layer.getWorkDirectory())).toString();
    variables.put("TMPDIR", tmpDirectory);
    if (SystemUtils.IS_OS_WINDOWS) {
      GitBash bash = GitBash.findInstallation(host, workspaceRoot);
      variables.putAll(
          Map.of(
              "TEMP",
              tmpDirectory,
              "TMP",
              tmpDirectory,
              "PATH",
              bash.buildSearchPath(variables.getOrDefault("PATH", ""))));
      return new ProcessSpec(
          ProcessSpec.IsolationMode.WINDOWS_JOB,
          bash.buildCommandLine(
              request.command(), layer.getSupportDirectory().resolve("command.sh")),
          variables,
          emulator.getTreeDirectory(),
          "",
          List.of(emulator));
    }
    return new ProcessSpec(
        ProcessSpec.IsolationMode.UNCONFINED,
        List.of(
            "/bin/bash",
            "-c",
            WRAPPER_SCRIPT,
            "/bin/bash",
            request.command(),
            interactive ? "interactive" : "batch"),
        variables,
        emulator.getTreeDirectory(),
        "",
        List.of(emulator));
  }

  @Override
  public SocketChannel connectToPort(int port) throws IOException {
    return PortForward.connectToHost(port);
  }
}
