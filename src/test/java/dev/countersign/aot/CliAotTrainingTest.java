package dev.countersign.aot;

import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.workspace.file.FileTrees;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** The launcher ignores a failed training run, whose only symptom is a slow start. */
@EnabledOnOs(OS.LINUX)
class CliAotTrainingTest {
  @Test
  void theTrainingRunsSandboxedCommandsPublishesAndUndoes(@TempDir Path directory)
      throws IOException {
    Path root = AotTrainingMain.createWorkspace(directory.resolve("project"));

    assertThat(CliAotTraining.trainTerminal(root)).isEmpty();

    assertThat(root.resolve("notes.txt")).hasContent("one");
    assertThat(FileTrees.listEntries(directory.resolve("data/caches"))).isNotEmpty();
    assertThat(FileTrees.listEntries(directory.resolve("data/journals"))).isNotEmpty();
  }
}
