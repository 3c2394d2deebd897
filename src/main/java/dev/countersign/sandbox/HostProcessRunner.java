package dev.countersign.sandbox;

import dev.countersign.platform.HostEnvironment;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Runs installed programs in the real workspace, with the user's environment. */
public record HostProcessRunner(HostEnvironment host, Path workspace) {
  static {
    // Otherwise Java does not escape quotes in an argument, and a Windows program splits it there.
    System.setProperty("jdk.lang.Process.allowAmbiguousCommands", "false");
  }

  public ProcessResult runProgram(
      Path program,
      List<String> arguments,
      Map<String, String> extraVariables,
      CommandWatchdog watchdog)
      throws IOException, InterruptedException {
    Map<String, String> variables = new HashMap<>(host.environment());
    variables.keySet().removeAll(List.of("OPENAI_API_KEY", "ANTHROPIC_API_KEY"));
    variables.putAll(CommandEnvironment.NON_INTERACTIVE_VARIABLES);
    variables.putAll(extraVariables);
    List<String> commandLine =
        Stream.concat(Stream.of(program.toString()), arguments.stream()).toList();
    return new SupervisedProcess(
            new ProcessSpec(
                ProcessSpec.IsolationMode.HOST, commandLine, variables, workspace, "", List.of()),
            false)
        .awaitResult(watchdog);
  }
}
