package dev.countersign.gateway.host;

import dev.countersign.workspace.file.FileTrees;
import dev.countersign.workspace.git.GitOptions;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/**
 * Builds the arguments of git on the host. A push must upload its LFS content. Git LFS does that in
 * a pre-push hook, and the repository's hooks are disabled on the host, so the push gets a hooks
 * directory that has only that hook.
 */
final class HostGitArguments {
  private HostGitArguments() {}

  /**
   * Returns the index of the subcommand in git's {@code arguments}, or at least their size if there
   * is none.
   */
  static int findSubcommandIndex(List<String> arguments) {
    int index = 0;
    while (index < arguments.size() && arguments.get(index).startsWith("-")) {
      index +=
          arguments.get(index).matches("-[Cc]|--(git-dir|work-tree|namespace|config-env)") ? 2 : 1;
    }
    return index;
  }

  /**
   * Returns {@code command}, which starts with the subcommand, after the options that select its
   * hooks.
   *
   * @param commonDirectory the repository's common directory
   * @param hooksDirectory an empty directory
   */
  static List<String> addHookOptions(
      List<String> command, Path commonDirectory, Path hooksDirectory) throws IOException {
    if (!command.getFirst().equals("push")
        || !Files.isDirectory(commonDirectory.resolve("lfs/objects"))) {
      return Stream.concat(GitOptions.DISABLE_HOOKS.stream(), command.stream()).toList();
    }
    FileTrees.setMode(
        Files.writeString(
            hooksDirectory.resolve("pre-push"),
            "#!/bin/sh\nexec git -c core.hooksPath=/dev/null lfs pre-push \"$@\"\n"),
        0755);
    return Stream.concat(
            Stream.of("-c", "core.fsmonitor=false", "-c", "core.hooksPath=" + hooksDirectory),
            command.stream().filter(argument -> !argument.matches("--no-veri(fy?)?")))
        .toList();
  }
}
