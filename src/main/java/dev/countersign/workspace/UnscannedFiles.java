package dev.countersign.workspace;

import dev.countersign.workspace.file.FileTrees;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/** Searches the trees that {@link WorkspaceScanner} does not enter. */
final class UnscannedFiles {
  /**
   * Most entries of a dependency directory have such a name, which saves reading their attributes.
   */
  private static final Pattern SOURCE_EXTENSION =
      Pattern.compile("[cm]?[jt]sx?|map|json|md|pyc?|pyi|php|rb|go|h|c|css|txt");

  private UnscannedFiles() {}

  /**
   * Returns the files below {@code directory} that pass {@code filter}, without following links.
   */
  static List<Path> findFiles(Path directory, Predicate<Path> filter) throws IOException {
    List<Path> matches = new ArrayList<>();
    ParallelTreeWalker.<Path, List<Path>>walkTree(
        directory,
        (parent, pendingDirectories) -> {
          List<Path> files = new ArrayList<>();
          for (Path entry : FileTrees.listEntriesOrEmpty(parent)) {
            String name = entry.getFileName().toString();
            int dotIndex = name.lastIndexOf('.');
            boolean isSource =
                dotIndex > 0
                    && SOURCE_EXTENSION.matcher(name).region(dotIndex + 1, name.length()).matches();
            if (!isSource && !name.equals(".git") && FileTrees.isDirectory(entry)) {
              pendingDirectories.add(entry);
            } else if (filter.test(entry)) {
              files.add(entry);
            }
          }
          return files;
        },
        files -> {
          matches.addAll(files);
          return true;
        });
    return matches;
  }
}
