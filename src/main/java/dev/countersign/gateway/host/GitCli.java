package dev.countersign.gateway.host;

import dev.countersign.action.InvalidProposalException;
import dev.countersign.platform.HostEnvironment;
import dev.countersign.sandbox.CommandWatchdog;
import dev.countersign.sandbox.HostProcessRunner;
import dev.countersign.sandbox.ProcessResult;
import dev.countersign.workspace.Workspace;
import dev.countersign.workspace.file.FileTrees;
import dev.countersign.workspace.git.GitOptions;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.commons.text.StringEscapeUtils;

/**
 * Runs the installed git on the real repository. Hooks and the file system monitor are disabled
 * unless a method states otherwise.
 */
public record GitCli(
    Workspace workspace, HostEnvironment host, Path program, CommandWatchdog watchdog) {
  /** One line of {@code git status --short}. */
  public record StatusLine(String code, String path) {}

  /** Returns empty if git is not installed or {@code workspace} is not in a repository. */
  public static Optional<GitCli> of(
      Workspace workspace, HostEnvironment host, CommandWatchdog watchdog) throws IOException {
    return workspace.getRepository().getBranch().isEmpty()
        ? Optional.empty()
        : host.findProgram("git", workspace.getRoot())
            .map(program -> new GitCli(workspace, host, program, watchdog));
  }

  /** Lists the files that differ from HEAD, without running filters or writing the index. */
  public List<StatusLine> readStatus() throws IOException, InterruptedException {
    Map<String, String> settings =
        new LinkedHashMap<>(
            Map.of(
                "core.quotePath",
                "false",
                "color.status",
                "never",
                "status.relativePaths",
                "true"));
    for (String key :
        runWithoutHooks(List.of("config", "--name-only", "--get-regexp", "^filter\\."), Map.of())
            .output()
            .lines()
            .toList()) {
      settings.put(key, key.endsWith(".required") ? "false" : "");
    }
    Map<String, String> environment =
        new HashMap<>(
            Map.of(
                "GIT_OPTIONAL_LOCKS", "0", "GIT_CONFIG_COUNT", Integer.toString(settings.size())));
    int index = 0;
    for (Map.Entry<String, String> setting : settings.entrySet()) {
      environment.put("GIT_CONFIG_KEY_" + index, setting.getKey());
      environment.put("GIT_CONFIG_VALUE_" + index++, setting.getValue());
    }
    return runChecked(
            List.of(
                "status",
                "--short",
                "--no-branch",
                "--no-renames",
                "--untracked-files=all",
                "--ignore-submodules=all",
                "--",
                "."),
            environment)
        .lines()
        .filter(line -> line.matches("[ MTADU?]{2} .+"))
        .map(line ->
            new StatusLine(
                line.substring(0, 2),
                line.charAt(3) == '"'
                    ? StringEscapeUtils.unescapeJava(line.substring(4, line.length() - 1))
                    : line.substring(3)))
        .toList();
  }

  /** Lists the names of the repository's hooks that start with one of {@code prefixes}. */
  public List<String> listHooks(String... prefixes) throws IOException, InterruptedException {
    Path hooksDirectory =
        workspace
            .getRoot()
            .resolve(
                runVerbatim(List.of("rev-parse", "--git-path", "hooks"), Map.of())
                    .output()
                    .strip());
    return !Files.isDirectory(hooksDirectory)
        ? List.of()
        : FileTrees.listEntries(hooksDirectory).stream()
            .filter(hook -> Files.isRegularFile(hook) && Files.isExecutable(hook))
            .map(hook -> hook.getFileName().toString())
            .filter(name -> !name.contains(".") && Stream.of(prefixes).anyMatch(name::startsWith))
            .sorted()
            .toList();
  }

  /** Creates the branch at HEAD and checks it out, which changes no file. */
  public void createBranch(String name) throws IOException, InterruptedException {
    requireNoMerge();
    runChecked(List.of("checkout", "--quiet", "-b", name), Map.of());
  }

  /**
   * During a merge or rebase, a commit would complete it with the wrong files and a new branch
   * would discard its state.
   */
  void requireNoMerge() throws IOException {
    String repositoryState = workspace.getRepository().getCheckoutState();
    if (!repositoryState.equals(workspace.getRepository().getBranch())) {
      throw new InvalidProposalException(
          "Nothing was committed, because a merge or rebase is under way: "
              + repositoryState
              + ".");
    }
  }

  /**
   * Returns git's output.
   *
   * @throws InvalidProposalException if git fails
   */
  String runChecked(List<String> arguments, Map<String, String> environment)
      throws IOException, InterruptedException {
    ProcessResult result = runWithoutHooks(arguments, environment);
    if (!result.isSuccessful()) {
      throw new InvalidProposalException(
          "git " + arguments.getFirst() + " failed: " + result.formatReport());
    }
    return result.output();
  }

  private ProcessResult runWithoutHooks(List<String> arguments, Map<String, String> environment)
      throws IOException, InterruptedException {
    return runVerbatim(
        Stream.concat(GitOptions.DISABLE_HOOKS.stream(), arguments.stream()).toList(), environment);
  }

  /** Passes {@code arguments} unmodified, so hooks run unless they disable them. */
  ProcessResult runVerbatim(List<String> arguments, Map<String, String> environment)
      throws IOException, InterruptedException {
    return new HostProcessRunner(host, workspace.getRoot())
        .runProgram(program, arguments, environment, watchdog);
  }
}
