package dev.countersign.analysis.shell;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** The installed bash, as the oracle of differential tests. */
final class BashProcess {
  private BashProcess() {}

  /** Reports whether {@code bash -n}, which executes nothing, accepts {@code script}. */
  static boolean acceptsSyntax(String script) throws IOException, InterruptedException {
    Process process = createBuilder("-n", "-c", "--", script).redirectErrorStream(true).start();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    // After an error in [[ ]], bash prints a message and exits with status 0.
    return process.waitFor() == 0
        && output.lines().noneMatch(line -> line.startsWith("bash: -c: line "));
  }

  /** Runs {@code script} in {@code directory} and returns its standard output. */
  static String runScript(String script, Path directory) throws IOException, InterruptedException {
    Process process =
        createBuilder("-c", "--", script)
            .directory(directory.toFile())
            .redirectError(ProcessBuilder.Redirect.DISCARD)
            .start();
    process.getOutputStream().close();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    process.waitFor();
    return output;
  }

  /** The timeout ends a loop that a mutation made infinite. */
  private static ProcessBuilder createBuilder(String... arguments) {
    List<String> command =
        Stream.concat(Stream.of("timeout", "2", "bash", "--norc"), Stream.of(arguments)).toList();
    var builder = new ProcessBuilder(command);
    builder.environment().clear();
    builder.environment().put("PATH", "/usr/bin:/bin");
    return builder;
  }
}
