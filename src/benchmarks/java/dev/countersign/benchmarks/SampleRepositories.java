package dev.countersign.benchmarks;

import dev.countersign.workspace.file.FileTrees;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;

/** Creates the trusted git repositories for the benchmarks and caches them between runs. */
record SampleRepositories(BenchmarkEnvironment benchmarkEnvironment) {
  static final int LARGE_FILE_COUNT = 100_000;

  /** The number of generated files in the small repository. */
  static final int SMALL_FILE_COUNT = 100;

  private static final int FILES_PER_DIRECTORY = 20;
  private static final int DIRECTORIES_PER_MODULE = 50;

  /** Git rehashes a file whose modification time is as recent as the index ("racy git"). */
  private static final Duration RACY_GIT_DELAY = Duration.ofSeconds(3);

  static String getFilePath(int fileIndex) {
    int directoryIndex = fileIndex / FILES_PER_DIRECTORY;
    return "module%d/src/package%d/Service%d.java"
        .formatted(
            directoryIndex / DIRECTORIES_PER_MODULE,
            directoryIndex % DIRECTORIES_PER_MODULE,
            fileIndex);
  }

  /** Returns an identifier that occurs only in the file with index {@code fileIndex}. */
  static String getUniqueIdentifier(int fileIndex) {
    return "ledger" + fileIndex + "Entry";
  }

  /** Returns a clone of this repository with the generated files added. */
  Path prepareSmall() throws IOException, InterruptedException {
    return prepareRepository("small", SMALL_FILE_COUNT);
  }

  Path prepareLarge() throws IOException, InterruptedException {
    return prepareRepository("large", LARGE_FILE_COUNT);
  }

  private Path prepareRepository(String name, int fileCount)
      throws IOException, InterruptedException {
    Path root = BenchmarkEnvironment.CHECKOUT.resolve("target/benchmarks/samples/" + name);
    Path completionMarker = root.resolve(".git/complete");
    if (Files.notExists(completionMarker)) {
      FileTrees.deleteRecursively(root);
      benchmarkEnvironment.runCommand(
          BenchmarkEnvironment.CHECKOUT, "git", "clone", "-q", ".", root.toString());
      Files.writeString(
          root.resolve("constraints.yaml"),
          "version: 1\nlimits: {max_steps: 100000, max_files_changed: 10000}\n");
      for (int fileIndex = 0; fileIndex < fileCount; fileIndex++) {
        Path source = root.resolve(getFilePath(fileIndex));
        Files.createDirectories(source.getParent());
        Files.writeString(
            source,
            "class Service%d {\n  long %s;\n%s}\n"
                .formatted(
                    fileIndex,
                    getUniqueIdentifier(fileIndex),
                    "  long total(List<Long> amounts) { return sum(amounts); }\n".repeat(30)));
      }
      Thread.sleep(RACY_GIT_DELAY);
      benchmarkEnvironment.runCommand(root, "git", "add", "--all");
      benchmarkEnvironment.runCommand(root, "git", "config", "user.name", "Benchmark");
      benchmarkEnvironment.runCommand(
          root, "git", "config", "user.email", "benchmark@example.invalid");
      benchmarkEnvironment.runCommand(
          root, "git", "-c", "gc.autoDetach=false", "commit", "-qm", "Add the services");
      Files.createFile(completionMarker);
    }
    benchmarkEnvironment.runCommand(root, BenchmarkEnvironment.LAUNCHER, "trust", "--yes");
    return root;
  }
}
