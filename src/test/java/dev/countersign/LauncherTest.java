package dev.countersign;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.workspace.file.FileTrees;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Tests a copy of the launcher, with no build output and a fake JDK. */
class LauncherTest {
  @TempDir private Path checkout;

  @BeforeEach
  void copyLauncher() throws IOException {
    for (String name : List.of("countersign", ".mvn/jdk.sh", "src/main/sh/launch.sh")) {
      writeScript(name, Files.readString(Path.of(name)));
    }
    writeScript("mvnw", "#!/bin/sh\ntouch \"$0.ran\"; exit 1\n");
    writeScript("jdk/bin/javac", "");
    writeScript("jdk/release", "JAVA_VERSION=\"25\"\n");
  }

  private void writeScript(String name, String text) throws IOException {
    Files.createDirectories(checkout.resolve(name).getParent());
    FileTrees.setMode(Files.writeString(checkout.resolve(name), text), 0755);
  }

  private Process startHook() throws IOException {
    var builder = new ProcessBuilder(checkout + "/countersign", "hook", "codex");
    builder.environment().put("JAVA_HOME", checkout + "/jdk");
    builder.environment().put("COUNTERSIGN_HOME", checkout + "/data");
    return builder.start();
  }

  private void assertRefuses(String expectedMessage) throws Exception {
    Process hook = startHook();
    assertThat(hook.errorReader(UTF_8).readAllAsString()).contains(expectedMessage);
    assertThat(hook.waitFor()).isEqualTo(2);
    assertThat(checkout.resolve("mvnw.ran")).doesNotExist();
  }

  @Test
  void aHookWithNothingBuiltRefuses() throws Exception {
    assertRefuses("not built");
  }

  @Test
  void aHookWithNoJdkRefuses() throws Exception {
    writeScript(
        ".mvn/jdk.sh", Files.readString(Path.of(".mvn/jdk.sh")).replace("-ge 25", "-ge 999"));
    assertRefuses("needs JDK");
  }

  @ParameterizedTest
  @ValueSource(strings = {"#!/bin/sh\nexit 1", "#!/bin/sh\nkill -9 $$", "#!/nowhere"})
  void aHookWhoseJavaFailsRefuses(String java) throws Exception {
    writeScript("target/app/countersign.jar", "");
    writeScript("jdk/bin/java", java);
    assertRefuses("the call is refused");
  }

  @Test
  void aHookPassesItsInputAndItsReplyThrough() throws Exception {
    writeScript("target/app/countersign.jar", "");
    writeScript("jdk/bin/java", "#!/bin/sh\ncat");
    Process hook = startHook();
    try (OutputStream input = hook.getOutputStream()) {
      input.write("{}".getBytes(UTF_8));
    }
    assertThat(hook.inputReader(UTF_8).readAllAsString()).isEqualTo("{}");
    assertThat(hook.waitFor()).isZero();
  }
}
