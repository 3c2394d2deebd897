package dev.countersign.gateway.host;

import dev.countersign.platform.HostEnvironment;
import dev.countersign.sandbox.CommandWatchdog;
import dev.countersign.sandbox.ProcessResult;
import dev.countersign.workspace.stage.Stage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** A git command on the real repository, such as a push. Hooks are disabled. */
final class HostGitCommand {
  private final Stage stage;
  private final HostEnvironment host;
  private final Path program;

  /** The options before the subcommand. */
  private final List<String> globalOptions;

  private final List<String> command;

  HostGitCommand(Stage stage, HostEnvironment host, Path program, List<String> arguments) {
    this.stage = stage;
    this.host = host;
    this.program = program;
    int subcommandIndex =
        Math.min(HostGitArguments.findSubcommandIndex(arguments), arguments.size() - 1);
    this.globalOptions = arguments.subList(0, subcommandIndex);
    this.command = arguments.subList(subcommandIndex, arguments.size());
  }

  /** Returns the note for the card. */
  String formatCardNote() {
    return "Git hooks are off.";
  }

  ProcessResult runCommand(CommandWatchdog watchdog) throws IOException, InterruptedException {

    Path hooksDirectory = Files.createDirectories(stage.getDirectory().resolve("push-hooks"));
    Path commonDirectory =
        stage
            .getWorkspace()
            .getRoot()
            .resolve(
                createGitCli(watchdog)
                    .runVerbatim(
                        concatArguments(
                            globalOptions,
                            List.of("rev-parse", "--path-format=absolute", "--git-common-dir")),
                        Map.of())
                    .output()
                    .lines()
                    .findFirst()
                    .filter(line -> !line.startsWith("fatal:"))
                    .orElse(""));
    return createGitCli(watchdog)
        .runVerbatim(
            concatArguments(
                globalOptions,
                HostGitArguments.addHookOptions(command, commonDirectory, hooksDirectory)),
            Map.of());
  }

  private GitCli createGitCli(CommandWatchdog watchdog) {
    return new GitCli(stage.getWorkspace(), host, program, watchdog);
  }

  private static List<String> concatArguments(List<String> first, List<String> second) {
    return Stream.concat(first.stream(), second.stream()).toList();
  }
}
