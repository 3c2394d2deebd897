package dev.countersign.analysis.shell;

import dev.countersign.analysis.shell.ParsedScript.AccessMode;
import dev.countersign.analysis.shell.ParsedScript.PathAccess;
import dev.countersign.platform.PortablePaths;
import dev.countersign.workspace.stage.WorkspaceView;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/** Tracks the working directory through {@code cd}, {@code pushd} and {@code popd}. */
record WorkingDirectoryTracker(Path home, WorkspaceView view, ParsedScriptBuilder scriptBuilder) {
  private static final Pattern PREFIX = Pattern.compile("builtin|command|time|!|--|-p+");

  WorkingDirectoryState applyCommand(List<ShellWord> command, Optional<Path> currentDirectory)
      throws IOException {
    List<ShellWord> unprefixedWords =
        command.stream().dropWhile(word -> PREFIX.matcher(word.text()).matches()).toList();
    if (unprefixedWords.isEmpty()
        || !Set.of("cd", "pushd", "popd").contains(unprefixedWords.getFirst().text())) {
      return WorkingDirectoryState.of(Set.of(currentDirectory));
    }
    List<ShellWord> operands =
        unprefixedWords.stream().skip(1).filter(word -> !word.text().equals("--")).toList();
    ShellWord target =
        operands.isEmpty() && unprefixedWords.getFirst().text().equals("cd")
            ? ShellWord.of(home.toString())
            : operands.size() == 1 ? operands.getFirst() : ShellWord.COMPUTED;
    if (!target.hasText()
        || target.text().matches("[-+].*")
        || (currentDirectory.isEmpty() && !target.text().startsWith("/"))) {
      scriptBuilder.markUncertain();
      return new WorkingDirectoryState(Set.of(Optional.empty()), Set.of(currentDirectory));
    }
    // Unlike other paths, the target of cd has ".." removed before symlinks are resolved.
    Path targetDirectory =
        PortablePaths.resolvePath(currentDirectory.orElse(home), target.text()).normalize();
    scriptBuilder.pathAccesses.add(
        new PathAccess(
            AccessMode.ENTER, target.withText(targetDirectory.toString()), targetDirectory));
    Path realPath = view.resolvePath(targetDirectory, true);
    boolean alwaysSucceeds =
        view.isDirectory(realPath)
            && view.findBackingPath(realPath).filter(Files::isExecutable).isPresent();
    if (!alwaysSucceeds && target.text().contains("..")) {
      scriptBuilder.markUncertain();
    }
    return new WorkingDirectoryState(
        Set.of(Optional.of(targetDirectory)), alwaysSucceeds ? Set.of() : Set.of(currentDirectory));
  }
}
