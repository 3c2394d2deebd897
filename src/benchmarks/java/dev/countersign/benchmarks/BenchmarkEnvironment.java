package dev.countersign.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.countersign.action.Json;
import dev.countersign.benchmarks.BenchmarkReport.Measurement;
import dev.countersign.workspace.file.FileTrees;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** A temporary home and data directory. Processes started here inherit no environment variables. */
final class BenchmarkEnvironment implements AutoCloseable {
  static final Path CHECKOUT = Path.of(System.getProperty("checkout", ""));
  static final String LAUNCHER = CHECKOUT.resolve("countersign").toString();
  static final String JAVA = Path.of(System.getProperty("java.home"), "bin", "java").toString();

  private final Path directory = Files.createTempDirectory("countersign-benchmark-");
  private final Optional<Path> peersDirectory;
  private final Map<String, String> environment = new HashMap<>();

  BenchmarkEnvironment(Optional<Path> peersDirectory) throws IOException {
    this.peersDirectory = peersDirectory.map(Path::toAbsolutePath);
    environment.put("HOME", Files.createDirectory(directory.resolve("home")).toString());
    environment.put("COUNTERSIGN_HOME", directory.resolve("data").toString());
    environment.put("JAVA_HOME", System.getProperty("java.home"));
    environment.put("LC_ALL", "C.UTF-8");
    environment.put("PATH", "/usr/local/bin:/usr/bin:/bin");
  }

  Path getDirectory() {
    return directory;
  }

  Path getHomeDirectory() {
    return directory.resolve("home");
  }

  Map<String, String> getVariables() {
    return environment;
  }

  /** Returns the path of {@code program} if it is installed in the peers directory. */
  Optional<Path> findPeer(String program) {
    return peersDirectory
        .map(root -> root.resolve("node_modules/.bin/" + program))
        .filter(Files::exists);
  }

  /** Builds a process whose stderr is available from {@link #readStderr}. */
  ProcessBuilder buildProcess(Path workspace, List<String> arguments) {
    var builder =
        new ProcessBuilder(arguments)
            .directory(workspace.toFile())
            .redirectError(directory.resolve("errors").toFile());
    builder.environment().clear();
    builder.environment().putAll(environment);
    // A peer uses the Node.js installed in its own directory, if there is one.
    Path program = Path.of(arguments.getFirst());
    if (peersDirectory.filter(program::startsWith).isPresent()) {
      builder.environment().put("PATH", program.getParent() + ":" + environment.get("PATH"));
    }
    return builder;
  }

  /** Returns the stderr of the last process. */
  String readStderr() throws IOException {
    return Files.readString(directory.resolve("errors"));
  }

  /**
   * Runs a command and returns its stdout.
   *
   * @throws IOException if the exit code is not 0
   */
  String runCommand(Path workspace, String... arguments) throws IOException, InterruptedException {
    Process process = buildProcess(workspace, List.of(arguments)).start();
    process.getOutputStream().close();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    if (process.waitFor() != 0) {
      throw new IOException(String.join(" ", arguments) + " failed: " + output + readStderr());
    }
    return output;
  }

  /**
   * Times {@code commandLine} with hyperfine, so that the baseline excludes Java's process launch
   * overhead.
   */
  Measurement timeCommand(
      String name, Path workspace, int runs, String commandLine, String... options)
      throws IOException, InterruptedException {
    Path results = directory.resolve("results.json");
    List<String> arguments =
        new ArrayList<>(List.of("hyperfine", "-N", "-w2", "-r" + runs, commandLine));
    arguments.addAll(List.of("--export-json", results.toString()));
    arguments.addAll(List.of(options));
    runCommand(workspace, arguments.toArray(String[]::new));
    return Measurement.ofMedianMillis(
        name, Json.MAPPER.readTree(results.toFile()).at("/results/0/median").asDouble(0) * 1000);
  }

  /** Reads the resident set size of process {@code pid}. */
  static Measurement readResidentMemory(String name, long pid) throws IOException {
    String status = Files.readString(Path.of("/proc/" + pid + "/status"));
    double kibibytes = Double.parseDouble(status.replaceFirst("(?s).*VmRSS:\\s*(\\d+).*", "$1"));
    return new Measurement(name, kibibytes / 1024, "MiB");
  }

  @Override
  public void close() throws IOException {
    FileTrees.deleteRecursively(directory);
  }
}
