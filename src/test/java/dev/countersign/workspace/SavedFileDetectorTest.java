package dev.countersign.workspace;

import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.testing.TestEnvironment;
import java.nio.file.Files;
import org.junit.jupiter.api.Test;

class SavedFileDetectorTest {
  @Test
  void reportsEachKindOfSaveUntilItIsClosed() throws Exception {
    try (var environment =
            new TestEnvironment()
                .initRepository("", ".gitignore", "*.log\n", "src/a.txt", "a\n", "b.txt", "b\n");
        var detector =
            new SavedFileDetector(
                new Workspace(environment.workspaceRoot, environment.homeDirectory),
                _ -> false,
                environment.homeDirectory)) {
      environment.writeFile("build.log", "ignored");
      assertThat(detector.listChangedPaths()).isEmpty();

      Files.writeString(environment.workspaceRoot.resolve("src/a.txt"), "saved in place\n");
      assertThat(detector.listChangedPaths()).containsExactly("src/a.txt");
      assertThat(detector.listChangedPaths()).containsExactly("src/a.txt");

      Files.createDirectory(environment.workspaceRoot.resolve("new"));
      assertThat(detector.listChangedPaths()).containsExactly("src/a.txt");
      environment.writeFile("new/c.txt", "c\n");
      Files.delete(environment.workspaceRoot.resolve("b.txt"));
      assertThat(detector.listChangedPaths()).containsExactly("b.txt", "new/c.txt", "src/a.txt");
    }
  }
}
