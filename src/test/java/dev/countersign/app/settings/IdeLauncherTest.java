package dev.countersign.app.settings;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.countersign.app.error.UsageException;
import dev.countersign.testing.TestEnvironment;
import dev.countersign.workspace.file.FileTrees;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class IdeLauncherTest {
  @AutoClose private final TestEnvironment environment = new TestEnvironment();
  private final Path binDirectory =
      Files.createDirectory(environment.homeDirectory.resolve("my bin"));
  private final Path argumentsFile = environment.tempDirectory.resolve("arguments");
  private final IdeLauncher launcher;

  IdeLauncherTest() throws IOException {
    environment.variables.put("PATH", binDirectory.toString());
    launcher = environment.getApp().createIdeLauncher();
  }

  @Test
  void defaultCommandIsTheFirstInstalledIde() throws Exception {
    installProgram("gedit", 0);
    installProgram("code", 0);
    Path file = environment.writeFile("src/Visit.java", "");
    launcher.openFile(environment.workspaceRoot, "src/Visit.java", 44);
    assertThat(readArguments()).containsExactly("--goto", file + ":44");
  }

  @Test
  void fileNameStaysOneLiteralArgument() throws Exception {
    installProgram("editor", 0);
    String name = "-n a'b \"$(id)\" {line} \\1;.txt";
    Path file = environment.writeFile(name, "");
    launcher.saveCommand("'~/my bin/editor' +{line}");
    launcher.openFile(environment.workspaceRoot, name, 0);
    assertThat(readArguments()).containsExactly("+1", file.toString());
  }

  @ParameterizedTest
  @CsvSource({
    "missing {file}, was not found",
    "editor \"{file}, unclosed quote",
    "/bin/sh -c {file}, runs a shell",
    "code.cmd {file}, runs a shell"
  })
  void invalidCommandIsNotStored(String command, String expectedMessage) {
    assertThatThrownBy(() -> launcher.saveCommand(command))
        .isInstanceOf(UsageException.class)
        .hasMessageContaining(expectedMessage);
    assertThat(launcher.settings().getIdeCommand()).isEmpty();
  }

  @Test
  void missingIdeFailedCommandAndOutsideFileAreReported() throws Exception {
    environment.writeFile("a.txt", "");
    environment.writeFile("../outside.txt", "");
    assertThatThrownBy(() -> launcher.openFile(environment.workspaceRoot, "a.txt", 1))
        .hasMessageContaining("No IDE was found");
    installProgram("zed", 3);
    assertThatThrownBy(() -> launcher.openFile(environment.workspaceRoot, "../outside.txt", 1))
        .hasMessageContaining("is not a file in");
    assertThatThrownBy(() -> launcher.openFile(environment.workspaceRoot, "a.txt", 1))
        .hasMessageContaining("exited with code 3");
  }

  private void installProgram(String name, int exitCode) throws IOException {
    String script =
        "#!/bin/sh\nprintf '%%s\\n' \"$@\" > %s\nexit %d\n".formatted(argumentsFile, exitCode);
    FileTrees.setMode(Files.writeString(binDirectory.resolve(name), script), 0755);
  }

  private List<String> readArguments() throws IOException {
    return Files.readAllLines(argumentsFile);
  }
}
