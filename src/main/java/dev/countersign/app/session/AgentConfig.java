package dev.countersign.app.session;

import static java.util.stream.Collectors.joining;

import dev.countersign.agent.acp.AcpAgentPreset;
import dev.countersign.app.error.UsageException;
import dev.countersign.platform.CommandLineSplitter;
import dev.countersign.platform.HostEnvironment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/**
 * A selected external agent.
 *
 * @param name the name of a preset, or empty
 * @param command the command line of an agent that has no preset
 */
public record AgentConfig(String name, String command) {

  /**
   * The installation status of a preset.
   *
   * @param installHint installation instructions, or empty if it is installed
   * @param settings the variables and files that would be offered to the agent
   */
  public record DetectedAgent(
      String name, String title, String installHint, List<String> settings) {}

  /**
   * Splits the command without a shell. Quotes and {@code ~/} are supported, and relative paths
   * resolve against the working directory.
   */
  List<String> resolveCommand(HostEnvironment host) {
    if (!name.isEmpty()) {
      return AcpAgentPreset.findByName(name)
          .orElseThrow(() ->
              new UsageException(
                  "There is no agent called "
                      + name
                      + ". Choose "
                      + AcpAgentPreset.ALL.stream().map(AcpAgentPreset::name).collect(joining(", "))
                      + ", or start any other with --agent-command."))
          .command();
    }
    return CommandLineSplitter.splitArguments(command, host.home())
        .orElseThrow(() ->
            new UsageException(
                command.isBlank()
                    ? "Give the command that starts the agent."
                    : "The agent's command has a quote that is not closed, or a NUL character: "
                        + command))
        .stream()
        .map(word ->
            !word.isEmpty()
                    && Files.isRegularFile(Path.of(word))
                    && (word.contains("/") || word.contains("."))
                ? Path.of(word).toAbsolutePath().normalize().toString()
                : word)
        .toList();
  }
}
