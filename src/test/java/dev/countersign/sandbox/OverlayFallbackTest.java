package dev.countersign.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.countersign.Main;
import dev.countersign.sandbox.bubblewrap.BubblewrapInstallation;
import dev.countersign.task.UserSimulator;
import dev.countersign.testing.TestEnvironment;
import java.nio.file.Files;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Runs Countersign in a mount namespace whose mounts prevent an overlay. */
class OverlayFallbackTest {
  @AutoClose private final TestEnvironment environment = new TestEnvironment();

  OverlayFallbackTest() throws Exception {
    environment.initRepository(
        "acceptance: {required_check: t}\nchecks: {t: mkdir -p target && touch target/built}\n");
    assumeTrue(
        BubblewrapInstallation.detect(environment.getApp().getHost(), environment.workspaceRoot)
            .supportsOverlays());
    environment.restartApp();
  }

  private String runDoctor(String... mountArguments) throws Exception {
    ProcessBuilder builder =
        UserSimulator.createJavaProcess(Main.class, "doctor", "-C", environment.workspaceRoot);

    List<String> namespace =
        List.of(
            "bwrap", "--unshare-user", "--unshare-net", "--cap-add", "ALL", "--dev-bind", "/", "/");
    builder.command(
        Stream.of(namespace, List.of(mountArguments), builder.command())
            .flatMap(List::stream)
            .toList());
    builder.environment().clear();
    builder.environment().putAll(environment.variables);
    return new String(
        builder.redirectErrorStream(true).start().getInputStream().readAllBytes(), UTF_8);
  }

  @Test
  void aMountInsideTheWorkspaceSelectsTheCopy() throws Exception {
    String mountPoint =
        Files.createDirectory(environment.workspaceRoot.resolve("target")).toString();
    assertThat(runDoctor("--tmpfs", mountPoint))
        .contains(mountPoint + " is a mount point", "passed in the sandbox");
  }

  @Test
  void aDataDirectoryThatCannotHoldAnUpperLayerSelectsTheCopy() throws Exception {
    String dataDirectory = environment.dataDirectory.toString();
    assertThat(runDoctor("--overlay-src", dataDirectory, "--tmp-overlay", dataDirectory))
        .contains("with the data directory on overlay", "passed in the sandbox");
  }
}
