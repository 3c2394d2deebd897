package dev.countersign;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs the installer with a {@code PATH} that has a fake package manager and no bubblewrap. */
class PrerequisitesTest {
  @TempDir private Path binDirectory;

  private record InstallerResult(int exitCode, String output) {}

  @BeforeEach
  void createPrograms() throws IOException {
    for (String program : List.of("sh", "awk", "uname")) {
      createScript(program, "exec /usr/bin/" + program + " \"$@\"");
    }
    createScript("id", "echo 1000");
    createScript("sudo", "echo sudo; exec \"$@\"");
    createScript("git", "");
    createScript("dnf", "echo \"executed dnf $*\"");
  }

  private void createScript(String name, String body) throws IOException {
    Files.setPosixFilePermissions(
        Files.writeString(binDirectory.resolve(name), "#!/bin/sh\n" + body + "\n"),
        PosixFilePermissions.fromString("rwxr-xr-x"));
  }

  private InstallerResult runInstaller(String names, String ciValue) throws Exception {
    var builder =
        new ProcessBuilder(
                "/bin/sh", "-euc", ". .mvn/prerequisites.sh; install_prerequisites " + names)
            .redirectErrorStream(true);
    builder.environment().clear();
    builder.environment().putAll(Map.of("PATH", binDirectory.toString(), "CI", ciValue));
    Process installer = builder.start();
    String output = installer.inputReader(UTF_8).readAllAsString();
    return new InstallerResult(installer.waitFor(), output);
  }

  @Test
  void inCiOnlyTheMissingPackagesAreInstalled() throws Exception {
    InstallerResult result = runInstaller("bwrap git setfacl", "true");
    assertThat(result.output()).endsWith("sudo\nexecuted dnf install -y bubblewrap acl\n");
    assertThat(result.exitCode()).isZero();
  }

  @Test
  void withoutATerminalTheCommandIsPrintedAndNotRun() throws Exception {
    InstallerResult result = runInstaller("bwrap", "");
    assertThat(result.output()).contains("dnf install -y bubblewrap").doesNotContain("executed");
    assertThat(result.exitCode()).isOne();
  }

  @Test
  void nothingIsPrintedWhenNothingIsMissing() throws Exception {
    assertThat(runInstaller("git", "true")).isEqualTo(new InstallerResult(0, ""));
  }
}
