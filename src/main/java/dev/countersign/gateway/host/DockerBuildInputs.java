package dev.countersign.gateway.host;

import dev.countersign.action.ShellQuoting;
import dev.countersign.sandbox.ShimChannel;
import dev.countersign.workspace.DockerIgnoreRules;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The paths that a {@code docker build} copies from its context, according to the sandbox's files.
 */
record DockerBuildInputs(
    Path contextDirectory, List<String> sources, DockerIgnoreRules exclusions) {
  private static final Pattern COPY_INSTRUCTION =
      Pattern.compile("(?im)^[ \\t]*+(?:COPY|ADD)[ \\t](?!.*--from=)(.*)[ \\t]\\S+");

  /** Reads the Dockerfile and {@code .dockerignore} of the build that runs in {@code directory}. */
  static DockerBuildInputs readInputs(ShimChannel channel, List<String> arguments, Path directory)
      throws IOException {
    String lastArgument = arguments.getLast();
    boolean endsWithContext =
        !lastArgument.equals("build")
            && channel.captureOutput("test -d " + ShellQuoting.quoteWord(lastArgument)).isPresent();
    Path contextDirectory = directory.resolve(endsWithContext ? lastArgument : ".").normalize();
    Path dockerfile = contextDirectory.resolve("Dockerfile");
    for (int index = 1; index < arguments.size(); index++) {
      if (arguments.get(index - 1).matches("-f|--file")
          || arguments.get(index).startsWith("--file=")) {
        dockerfile = directory.resolve(arguments.get(index).replaceFirst("^--file=", ""));
      }
    }
    return new DockerBuildInputs(
        contextDirectory,
        COPY_INSTRUCTION
            .matcher(readFile(channel, dockerfile))
            .results()
            .flatMap(copy -> Stream.of(copy.group(1).split("[\\s\\[\\]\",]+")))
            .filter(source -> !source.isEmpty())
            .toList(),
        new DockerIgnoreRules(readFile(channel, contextDirectory.resolve(".dockerignore"))));
  }

  private static String readFile(ShimChannel channel, Path file) throws IOException {
    return channel
        .captureText("cat " + ShellQuoting.quoteWord(file.toString()) + " 2>/dev/null")
        .orElse("");
  }

  /**
   * Tests whether {@code directory} is below a source, and {@code .dockerignore} does not exclude
   * it.
   */
  boolean copiesDirectory(Path directory) {
    return directory.startsWith(contextDirectory)
        && sources.stream()
            .anyMatch(source -> directory.startsWith(contextDirectory.resolve(source).normalize()))
        && !exclusions.excludesDirectory(contextDirectory.relativize(directory).toString());
  }
}
