package dev.countersign.workspace;

import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.workspace.file.FileTrees;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.Random;
import java.util.function.Predicate;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class WorkspaceScannerTest {
  @TempDir Path temporaryDirectory;

  @Test
  void watchedScanDetectsEveryPrecedingChange() throws Exception {
    Path root = Files.createDirectory(temporaryDirectory.resolve("project"));
    var workspace = new Workspace(root, temporaryDirectory);
    Predicate<String> secret = path -> path.endsWith(".key");
    var scanner = new WorkspaceScanner(workspace, secret);
    var random = new Random(8);
    int hiddenPathCount = 0;
    try (var _ = scanner.startWatching(temporaryDirectory.resolve("watch"))) {
      for (int step = 0; step < 400; step++) {
        Path directory = root.resolve("a" + random.nextInt(3)).resolve("b" + random.nextInt(2));
        Path externalDirectory = temporaryDirectory.resolve("away");
        switch (random.nextInt(7)) {
          case 0 ->
              FileTrees.deleteRecursively(random.nextBoolean() ? directory : directory.getParent());
          case 1 -> {
            // Swaps the directory with one outside the workspace.
            Files.move(Files.createDirectories(directory), temporaryDirectory.resolve("aside"));
            Files.move(Files.createDirectories(externalDirectory), directory);
            Files.move(temporaryDirectory.resolve("aside"), externalDirectory);
          }
          case 2 -> {}
          default -> Files.createFile(Files.createDirectories(directory).resolve(step + ".key"));
        }
        WorkspaceScanner.ScanResult result = scanner.scanWorkspace();
        assertThat(result).isEqualTo(new WorkspaceScanner(workspace, secret).scanWorkspace());
        hiddenPathCount += result.hiddenPaths().size();
      }
    }
    assertThat(hiddenPathCount).isGreaterThan(400);
  }

  @Test
  void scanFindsAFileAfterTheModificationTimeIsReset() throws Exception {
    FileTime old = FileTime.from(Instant.EPOCH);
    Path root =
        Files.setLastModifiedTime(
            Files.createDirectory(temporaryDirectory.resolve("project")), old);
    var scanner =
        new WorkspaceScanner(
            new Workspace(root, temporaryDirectory), path -> path.endsWith(".key"));
    scanner.scanWorkspace();
    Files.createFile(root.resolve("a.key"));
    Files.setLastModifiedTime(root, old);
    assertThat(scanner.scanWorkspace().hiddenPaths()).containsExactly("a.key");
  }

  @Test
  void scanDetectsAReplacedRootDirectory() throws Exception {
    Path root = Files.createDirectories(temporaryDirectory.resolve("above/project"));
    var scanner =
        new WorkspaceScanner(
            new Workspace(root, temporaryDirectory), path -> path.endsWith(".key"));
    try (var _ = scanner.startWatching(temporaryDirectory.resolve("watch"))) {
      scanner.scanWorkspace();
      scanner.scanWorkspace();
      Files.move(root.getParent(), temporaryDirectory.resolve("before"));
      Files.createFile(Files.createDirectories(root).resolve("a.key"));
      assertThat(scanner.scanWorkspace().hiddenPaths()).containsExactly("a.key");
    }
  }
}
