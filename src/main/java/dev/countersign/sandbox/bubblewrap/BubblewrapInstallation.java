package dev.countersign.sandbox.bubblewrap;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.countersign.platform.HostEnvironment;
import dev.countersign.sandbox.SandboxUnavailableException;
import dev.countersign.workspace.file.FileStat;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.commons.lang3.SystemUtils;

/**
 * The installed programs of the sandbox and their features.
 *
 * @param supportsOverlays true from bubblewrap 0.11; if false, a process gets a copy of the stage
 * @param canDisableUserNamespaces true from bubblewrap 0.8
 */
public record BubblewrapInstallation(
    Path bubblewrap, Path nsenter, boolean supportsOverlays, boolean canDisableUserNamespaces) {
  /**
   * The executables that have started a sandbox. If one stops working, its command reports that.
   */
  private static final Set<Executable> WORKING_EXECUTABLES = ConcurrentHashMap.newKeySet();

  private static final Map<Executable, String> HELP_TEXTS = new ConcurrentHashMap<>();

  /** One version of a program's file. */
  private record Executable(Path path, FileStat stat) {
    static Executable of(Path path) throws IOException {
      return new Executable(path, FileStat.of(path.toRealPath()));
    }
  }

  /** Returns the reason why {@code host} cannot run the sandbox, and the fix; empty if it can. */
  public static Optional<String> findUnavailableReason(HostEnvironment host, Path workspaceRoot)
      throws IOException {
    if (!SystemUtils.IS_OS_LINUX) {
      return Optional.of(
          "The sandbox needs Linux"
              + (SystemUtils.IS_OS_WINDOWS ? ": to have one, run Countersign in WSL 2." : "."));
    }
    try {
      Path bubblewrap = requireProgram(host, workspaceRoot, "bwrap", "bubblewrap");
      requireProgram(host, workspaceRoot, "nsenter", "util-linux");
      Executable executable = Executable.of(bubblewrap);
      if (WORKING_EXECUTABLES.contains(executable)) {
        return Optional.empty();
      }
      Process probe =
          new ProcessBuilder(
                  bubblewrap.toString(),
                  "--unshare-user",
                  "--unshare-net",
                  "--unshare-pid",
                  "--ro-bind",
                  "/",
                  "/",
                  "--proc",
                  "/proc",
                  "--",
                  "/bin/sh",
                  "-c",
                  ":")
              .redirectErrorStream(true)
              .start();
      String output = readOutput(probe);
      if (probe.onExit().join().exitValue() != 0) {
        throw SandboxUnavailableException.fromStartupOutput(output);
      }
      WORKING_EXECUTABLES.add(executable);
      return Optional.empty();
    } catch (SandboxUnavailableException e) {
      return Optional.of(String.valueOf(e.getMessage()));
    }
  }

  public static BubblewrapInstallation detect(HostEnvironment host, Path workspaceRoot)
      throws IOException {
    Path bubblewrap = requireProgram(host, workspaceRoot, "bwrap", "bubblewrap");
    Path nsenter = requireProgram(host, workspaceRoot, "nsenter", "util-linux");
    Executable executable = Executable.of(bubblewrap);
    String helpText = HELP_TEXTS.get(executable);
    if (helpText == null) {
      helpText =
          readOutput(
              new ProcessBuilder(bubblewrap.toString(), "--help")
                  .redirectErrorStream(true)
                  .start());
      HELP_TEXTS.put(executable, helpText);
    }
    return new BubblewrapInstallation(
        bubblewrap,
        nsenter,
        helpText.contains("--overlay-src"),
        helpText.contains("--disable-userns"));
  }

  private static Path requireProgram(
      HostEnvironment host, Path workspaceRoot, String name, String debianPackage)
      throws IOException {
    return host.findProgram(name, workspaceRoot)
        .orElseThrow(() ->
            new SandboxUnavailableException(
                "The sandbox needs %s, which is not installed: sudo apt install %s"
                    .formatted(name, debianPackage)));
  }

  private static String readOutput(Process process) throws IOException {
    try (InputStream output = process.getInputStream()) {
      return new String(output.readAllBytes(), UTF_8);
    }
  }
}
