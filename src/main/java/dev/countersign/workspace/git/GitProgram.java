package dev.countersign.workspace.git;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.countersign.platform.HostEnvironment;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.eclipse.jgit.lib.Config;

/**
 * Runs the installed git for Countersign's own purposes. The repository must be a {@link
 * ShadowRepository} or the developer's own, never one whose configuration an agent can write.
 */
public record GitProgram(HostEnvironment host, Path workspaceRoot) {
  private static final Duration TIMEOUT = Duration.ofMinutes(10);

  /** Git exited with a code other than 0. */
  public static final class GitFailedException extends IOException {
    private static final long serialVersionUID = 1L;

    GitFailedException(String message) {
      super(message);
    }
  }

  public boolean isInstalled() throws IOException {
    return host.findProgram("git", workspaceRoot).isPresent();
  }

  /** Returns the developer's environment, without the variables that select a repository. */
  public Map<String, String> getDeveloperEnvironment() {
    Map<String, String> environment = new HashMap<>(host.environment());
    environment
        .keySet()
        .removeIf(
            name -> name.matches("GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY)"));
    environment.put("HOME", host.home().toString());
    return environment;
  }

  /** Returns the standard output of git, which runs with exactly {@code environment}. */
  public byte[] runCommand(
      Path directory, Map<String, String> environment, byte[] input, List<String> arguments)
      throws IOException {
    Path output = Files.createTempFile("countersign-git", ".out");
    try {
      runCommand(directory, environment, input, arguments, output);
      return Files.readAllBytes(output);
    } finally {
      Files.delete(output);
    }
  }

  /** Writes the standard output of git to the file {@code output}. */
  void runCommand(
      Path directory,
      Map<String, String> environment,
      byte[] input,
      List<String> arguments,
      Path output)
      throws IOException {
    Path program =
        host.findProgram("git", workspaceRoot)
            .orElseThrow(() -> new GitFailedException("git is not installed"));
    List<String> commandLine = new ArrayList<>(List.of(program.toString()));
    commandLine.addAll(GitOptions.DISABLE_HOOKS);
    commandLine.addAll(arguments);
    Path errors = Files.createTempFile("countersign-git", ".err");
    try {
      var builder =
          new ProcessBuilder(commandLine)
              .directory(directory.toFile())
              .redirectOutput(output.toFile())
              .redirectError(errors.toFile());
      builder.environment().clear();
      builder.environment().putAll(environment);
      Process process = builder.start();
      // The input is written after the timeout is armed, because git may never read it.
      var exit =
          process
              .onExit()
              .completeOnTimeout(process, TIMEOUT.toSeconds(), TimeUnit.SECONDS)
              .thenAccept(Process::destroyForcibly);
      boolean inputWritten = writeInput(process, input);
      exit.join();
      if (process.onExit().join().exitValue() != 0 || !inputWritten) {
        throw new GitFailedException(
            "git "
                + arguments.getFirst()
                + " failed: exit code "
                + process.exitValue()
                + ", "
                + new String(Files.readAllBytes(errors), UTF_8).strip());
      }
    } finally {
      Files.delete(errors);
    }
  }

  private static boolean writeInput(Process process, byte[] input) {
    try (OutputStream stream = process.getOutputStream()) {
      stream.write(input);
      return true;
    } catch (IOException brokenPipe) {
      return input.length == 0;
    }
  }

  /** Returns the settings that the developer's git applies in {@code directory}, in order. */
  public List<Setting> readSettings(Path directory) throws IOException {
    List<Setting> settings = new ArrayList<>();
    if (isInstalled()) {
      String[] fields =
          new String(
                  runCommand(
                      directory,
                      getDeveloperEnvironment(),
                      new byte[0],
                      List.of("config", "--list", "--show-scope", "-z")),
                  UTF_8)
              .split("\0");
      for (int index = 0; index + 1 < fields.length; index += 2) {
        String[] pair = fields[index + 1].split("\n", 2);
        settings.add(new Setting(fields[index], pair[0], pair.length == 1 ? "true" : pair[1]));
      }
    }
    // The command scope has the options that disable hooks for this call.
    settings.removeIf(setting -> setting.scope().equals("command"));
    return settings;
  }

  /** One configuration value. The section and the name in {@code key} are in lower case. */
  public record Setting(String scope, String key, String value) {
    /** Returns the text of a configuration file with {@code settings}. */
    public static String formatConfig(List<Setting> settings) {
      var config = new Config();
      for (Setting setting : settings) {
        String key = setting.key;
        int firstDot = key.indexOf('.');
        int lastDot = key.lastIndexOf('.');
        config.setString(
            key.substring(0, firstDot),
            firstDot == lastDot ? null : key.substring(firstDot + 1, lastDot),
            key.substring(lastDot + 1),
            setting.value);
      }
      return config.toText();
    }

    /** Returns the effective value of {@code key}, which is the last. */
    public static Optional<String> findValue(List<Setting> settings, String key) {
      return settings.reversed().stream()
          .filter(setting -> setting.key.equals(key))
          .map(Setting::value)
          .findFirst();
    }
  }
}
