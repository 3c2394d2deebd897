package dev.countersign.sandbox;

import dev.countersign.workspace.stage.OverlayEmulator;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/**
 * The launch parameters of a process.
 *
 * @param startupMarker the line that the sandbox prints after it has started, or empty
 * @param emulators the stage copies that the process uses
 * @param script the stdin of a sandbox that is not interactive
 * @param mountDependencies the host paths that the mounts resolve; empty unless the process may be
 *     started before its script is known
 */
public record ProcessSpec(
    IsolationMode kind,
    List<String> commandLine,
    Map<String, String> environment,
    Path workingDirectory,
    String startupMarker,
    List<OverlayEmulator> emulators,
    Storage storage,
    String script,
    List<Path> mountDependencies) {
  /**
   * Where a process's writes take space.
   *
   * @param writableDirectories host directories in the data directory
   * @param tmpfsDirectories mount points in the process's own file system
   */
  public record Storage(List<Path> writableDirectories, List<Path> tmpfsDirectories) {}

  /** Creates the parameters of a process that writes to its stage copies only. */
  public ProcessSpec(
      IsolationMode kind,
      List<String> commandLine,
      Map<String, String> environment,
      Path workingDirectory,
      String startupMarker,
      List<OverlayEmulator> emulators) {
    this(
        kind,
        commandLine,
        environment,
        workingDirectory,
        startupMarker,
        emulators,
        new Storage(emulators.stream().map(OverlayEmulator::getTreeDirectory).toList(), List.of()),
        "",
        List.of());
  }

  /** Determines how the process is terminated. */
  public enum IsolationMode {
    SANDBOXED,
    UNCONFINED,
    /** Unconfined, on Windows. */
    WINDOWS_JOB,
    HOST
  }

  /** Moves the writes from the stage copies into the layer. The process must have exited. */
  void collectWrites() throws IOException {
    for (OverlayEmulator emulator : emulators) {
      emulator.collectWrites();
    }
  }
}
