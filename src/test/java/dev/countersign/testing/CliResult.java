package dev.countersign.testing;

import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;

import dev.countersign.action.Json;
import dev.countersign.cli.CliContext;
import dev.countersign.cli.MainCommand;
import java.io.BufferedReader;
import java.io.PrintWriter;
import java.io.StringReader;
import java.io.StringWriter;
import java.util.List;
import tools.jackson.databind.JsonNode;

/** The exit code and output of one command line, executed in this process. */
public record CliResult(int exitCode, String stdout, String stderr) {
  public static CliResult runCli(
      TestEnvironment testEnvironment, String stdin, String... arguments) {
    var stdout = new StringWriter();
    var stderr = new StringWriter();
    var context =
        new CliContext(
            new BufferedReader(new StringReader(stdin)),
            new PrintWriter(stdout, true),
            new PrintWriter(stderr, true),
            testEnvironment.variables,
            false,
            _ -> {});
    int exitCode = MainCommand.executeCommand(context, arguments);
    return new CliResult(exitCode, stdout.toString(), stderr.toString());
  }

  public List<JsonNode> parseJsonLines() {
    return stdout
        .lines()
        .map(line -> assertDoesNotThrow(() -> Json.MAPPER.readTree(line)))
        .toList();
  }

  /** Returns the value of {@code field} in each JSON line that has it. */
  public List<String> getFieldValues(String field) {
    return parseJsonLines().stream()
        .filter(line -> line.has(field))
        .map(line -> line.path(field).asString(""))
        .toList();
  }
}
