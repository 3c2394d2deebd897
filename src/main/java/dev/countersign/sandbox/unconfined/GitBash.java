package dev.countersign.sandbox.unconfined;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.countersign.platform.HostEnvironment;
import dev.countersign.platform.PortablePaths;
import dev.countersign.sandbox.CommandWatchdog;
import dev.countersign.sandbox.HostProcessRunner;
import dev.countersign.sandbox.SandboxUnavailableException;
import java.io.File;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The bash of Git for Windows. The bash on the PATH may belong to WSL. */
record GitBash(Path installation, Path gitPrograms) {
  private static final String BASH_PATH = "usr/bin/bash.exe";

  /**
   * Blocks until stdin is closed, which happens after the process is assigned to its job object.
   */
  private static final String WAIT_FOR_STDIN = "read -r _; ";

  /** Uses {@code git --exec-path}, because the PATH may contain only a package manager's shim. */
  static GitBash findInstallation(HostEnvironment host, Path workspace) throws IOException {
    Optional<Path> git = host.findProgram("git", workspace);
    Optional<Path> execPath;
    try {
      execPath =
          git.isEmpty()
              ? Optional.empty()
              : PortablePaths.parseVariable(
                      new HostProcessRunner(host, host.data())
                          .runProgram(
                              git.get(),
                              List.of("--exec-path"),
                              Map.of(),
                              new CommandWatchdog(Duration.ofSeconds(30), _ -> {}))
                          .output()
                          .strip())
                  .filter(Path::isAbsolute);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("interrupted while locating bash");
    }
    return execPath
        .map(directory ->
            new GitBash(
                directory.resolve("../../..").normalize(),
                directory.resolve("../../bin").normalize()))
        .filter(bash -> Files.isRegularFile(bash.installation().resolve(BASH_PATH)))
        .orElseThrow(() ->
            new SandboxUnavailableException(
                "Commands need the bash of Git for Windows. Install that, and put its git on the PATH."));
  }

  /** Writes {@code command} to {@code script}, because Windows would requote it as an argument. */
  List<String> buildCommandLine(String command, Path script) throws IOException {
    return List.of(
        installation.resolve(BASH_PATH).toString(),
        PortablePaths.of(Files.write(script, (WAIT_FOR_STDIN + command).getBytes(UTF_8))));
  }

  /** Prepends Git's directories, because Windows has incompatible find and sort programs. */
  String buildSearchPath(String remainingPath) {
    return String.join(
        File.pathSeparator,
        gitPrograms.toString(),
        installation.resolve("usr/bin").toString(),
        remainingPath);
  }
}
