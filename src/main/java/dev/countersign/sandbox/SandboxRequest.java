package dev.countersign.sandbox;

import dev.countersign.workspace.stage.CommandLayer;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * One command and the access that was approved for it.
 *
 * @param tmpDirectory the directory to mount at {@code /tmp}; empty for a tmpfs
 * @param mounts paths outside the workspace, mounted in order
 * @param hiddenPaths files and directories whose content is substituted
 * @param connectionAuthorizer authorizes each connection; empty for no network access
 * @param hostPorts host ports to forward from the sandbox's loopback interface, subject to
 *     authorization
 * @param linkedPaths host paths whose symbolic links are recreated, so that they reach the mounts
 */
public record SandboxRequest(
    String command,
    CommandLayer layer,
    Optional<Path> tmpDirectory,
    List<BindMount> mounts,
    List<Path> hiddenPaths,
    Map<String, String> environment,
    Optional<ConnectionAuthorizer> connectionAuthorizer,
    Set<Integer> hostPorts,
    List<Path> linkedPaths,
    CommandLimits limits) {
  /** Creates a request with the default limits. */
  public SandboxRequest(
      String command,
      CommandLayer layer,
      Optional<Path> tmpDirectory,
      List<BindMount> mounts,
      List<Path> hiddenPaths,
      Map<String, String> environment,
      Optional<ConnectionAuthorizer> connectionAuthorizer,
      Set<Integer> hostPorts) {
    this(
        command,
        layer,
        tmpDirectory,
        mounts,
        hiddenPaths,
        environment,
        connectionAuthorizer,
        hostPorts,
        List.of(),
        CommandLimits.DEFAULT);
  }

  /** Creates a request for an internal command, with no extra mounts, variables or ports. */
  public static SandboxRequest createInternal(
      String command,
      CommandLayer layer,
      List<Path> hiddenPaths,
      Optional<ConnectionAuthorizer> connectionAuthorizer) {
    return new SandboxRequest(
        command,
        layer,
        Optional.empty(),
        List.of(),
        hiddenPaths,
        Map.of(),
        connectionAuthorizer,
        Set.of());
  }

  /** Mounts the host path {@code source} at {@code target}. */
  public record BindMount(Path source, Path target, boolean writable) {}
}
