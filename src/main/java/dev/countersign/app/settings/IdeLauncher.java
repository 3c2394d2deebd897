package dev.countersign.app.settings;

import dev.countersign.app.error.UsageException;
import dev.countersign.platform.CommandLineSplitter;
import dev.countersign.platform.HostEnvironment;
import dev.countersign.platform.PortablePaths;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Opens a file at a line in the developer's IDE. The command is split into arguments before {@code
 * {file}} and {@code {line}} are substituted, and runs without a shell. Every method blocks.
 */
public record IdeLauncher(HostEnvironment host, SettingsStore settings) {
  private static final Pattern PLACEHOLDER = Pattern.compile("\\{(file|line)}");

  /** These would parse a substituted file name as code. Windows runs a batch file in cmd.exe. */
  private static final Pattern SHELL_PROGRAM =
      Pattern.compile(
          "(?i)(.*[/\\\\])?((ba|da|z|k|c|tc|fi)?sh|cmd|powershell|pwsh)(\\.exe)?|.*\\.(bat|cmd)");

  /** A launcher that is still running after this time is the IDE itself. */
  private static final Duration EXIT_TIMEOUT = Duration.ofSeconds(1);

  /** The commands of known IDEs, in order of preference. */
  private static final List<String> KNOWN_COMMANDS =
      Stream.of(
              createCommands(
                  "--line {line} {file}",
                  "idea idea64 idea.sh intellij-idea-ultimate intellij-idea-community"),
              createCommands("--goto {file}:{line}", "code cursor codium"),
              createCommands("{file}:{line}", "zed zeditor"),
              createCommands("--line {line} {file}", "pycharm webstorm goland clion rustrover"),
              createCommands("{file}:{line}", "subl"),
              createCommands("--line {line} {file}", "kate"),
              createCommands("+{line} {file}", "gedit"))
          .flatMap(commands -> commands)
          .toList();

  private static Stream<String> createCommands(String arguments, String programs) {
    return Stream.of(programs.split(" ")).map(program -> program + " " + arguments);
  }

  /** Returns the command of each known IDE on the PATH. The first is the default. */
  public List<String> detectCommands() throws IOException {
    List<String> commands = new ArrayList<>();
    for (String command : KNOWN_COMMANDS) {
      if (host.findProgram(command.split(" ")[0], host.data()).isPresent()) {
        commands.add(command);
      }
    }
    return commands;
  }

  /**
   * Validates and stores {@code command}. A blank one selects the detected IDE.
   *
   * @throws UsageException if {@code command} is invalid or its program is not installed
   */
  public void saveCommand(String command) throws IOException {
    if (!command.isBlank()) {
      resolveProgram(parseCommand(command).getFirst(), host.data());
    }
    settings.setIdeCommand(command.strip());
  }

  /**
   * Opens the real file, not its staged version.
   *
   * @param path the file's path relative to {@code workspace}
   * @param lineNumber counted from 1; a lower value opens the first line
   * @throws UsageException if the file or an IDE is missing, or the command fails
   */
  public void openFile(Path workspace, String path, int lineNumber)
      throws IOException, InterruptedException {
    // An absolute path cannot be parsed as an option.
    Path file = workspace.toAbsolutePath().resolve(path).normalize();
    if (!Files.isRegularFile(file) || !file.toRealPath().startsWith(workspace.toRealPath())) {
      throw new UsageException(path + " is not a file in " + workspace + ".");
    }
    String command = settings.getIdeCommand();
    if (command.isEmpty()) {
      command =
          detectCommands().stream()
              .findFirst()
              .orElseThrow(() ->
                  new UsageException(
                      "No IDE was found on the PATH. Enter its command in Settings."));
    }
    List<String> template = parseCommand(command);
    List<String> commandLine = new ArrayList<>();
    commandLine.add(resolveProgram(template.getFirst(), workspace.toRealPath()).toString());
    for (String argument : template.subList(1, template.size())) {
      commandLine.add(
          PLACEHOLDER
              .matcher(argument)
              .replaceAll(match ->
                  Matcher.quoteReplacement(
                      match.group(1).equals("file")
                          ? file.toString()
                          : Integer.toString(Math.max(1, lineNumber)))));
    }
    startProcess(commandLine);
  }

  private void startProcess(List<String> commandLine) throws IOException, InterruptedException {
    var builder =
        new ProcessBuilder(commandLine)
            .redirectOutput(ProcessBuilder.Redirect.DISCARD)
            .redirectError(ProcessBuilder.Redirect.DISCARD);
    builder.environment().clear();
    builder.environment().putAll(host.environment());
    Process process = builder.start();
    process.getOutputStream().close();
    if (process.waitFor(EXIT_TIMEOUT) && process.exitValue() != 0) {
      throw new UsageException(
          "%s exited with code %d. Check the IDE command in Settings."
              .formatted(commandLine.getFirst(), process.exitValue()));
    }
  }

  /** Appends {@code {file}} if {@code command} does not contain it. */
  private List<String> parseCommand(String command) {
    List<String> arguments =
        CommandLineSplitter.splitArguments(command, host.home())
            .orElseThrow(() ->
                new UsageException(
                    "The IDE command has an unclosed quote or a NUL character: " + command));
    if (SHELL_PROGRAM.matcher(arguments.getFirst()).matches()) {
      throw new UsageException(
          arguments.getFirst()
              + " runs a shell, which could execute a file name. Enter the IDE's own program.");
    }
    return command.contains("{file}")
        ? arguments
        : Stream.concat(arguments.stream(), Stream.of("{file}")).toList();
  }

  /** The PATH search skips {@code excludedDirectory}, which an agent may have modified. */
  private Path resolveProgram(String program, Path excludedDirectory) throws IOException {
    Optional<Path> absolutePath = PortablePaths.parseVariable(program).filter(Path::isAbsolute);
    Optional<Path> resolved =
        absolutePath.isPresent()
            ? absolutePath.filter(Files::isRegularFile).filter(Files::isExecutable)
            : host.findProgram(program, excludedDirectory);
    return resolved.orElseThrow(() ->
        new UsageException(
            "The IDE program " + program + " was not found on the PATH, or is not executable."));
  }
}
