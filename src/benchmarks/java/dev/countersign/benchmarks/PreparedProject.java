package dev.countersign.benchmarks;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import java.util.regex.Pattern;

/**
 * One entry of {@code projects.json}: a checkout whose dependencies are installed.
 *
 * @param workspace the directory to open, relative to that file
 * @param test the command that runs the project's tests
 * @param editedFile a source file, relative to the workspace, that each run appends a comment to
 * @param passedPattern matches once for each passed test, or has a group that captures a count
 */
@JsonIgnoreProperties({"repository", "commit", "install"})
record PreparedProject(
    String name, String workspace, String test, String editedFile, String passedPattern) {
  int countPassedTests(String output) {
    return Pattern.compile(passedPattern, Pattern.MULTILINE)
        .matcher(output.replaceAll("\\e\\[[\\d;]*m", ""))
        .results()
        .mapToInt(match -> match.groupCount() == 0 ? 1 : Integer.parseInt(match.group(1)))
        .sum();
  }

  /** Returns a comment line that no earlier run had, so that no build cache has its result. */
  String createCommentLine() {
    return (editedFile.endsWith(".py") ? "# " : "// ") + System.nanoTime() + "\n";
  }
}
