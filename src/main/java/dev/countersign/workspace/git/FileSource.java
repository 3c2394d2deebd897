package dev.countersign.workspace.git;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.countersign.platform.PortablePaths;
import dev.countersign.workspace.file.FileTrees;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Predicate;

/** A view of git directories: the real one, or one with a stage's layers above it. */
@FunctionalInterface
public interface FileSource {
  FileSource REAL = FileSource::listRealFiles;

  /**
   * Maps the relative path of each regular file below {@code directory} to its location on disk.
   *
   * @param nameFilter selects the direct children of {@code directory} to include
   */
  SortedMap<String, Path> listFiles(Path directory, Predicate<String> nameFilter)
      throws IOException;

  private static SortedMap<String, Path> listRealFiles(Path directory, Predicate<String> nameFilter)
      throws IOException {
    SortedMap<String, Path> files = new TreeMap<>();
    Deque<Path> pending = new ArrayDeque<>(FileTrees.listEntriesOrEmpty(directory));
    pending.removeIf(entry -> !nameFilter.test(entry.getFileName().toString()));
    while (!pending.isEmpty()) {
      Path entry = pending.pop();
      if (FileTrees.isDirectory(entry)) {
        pending.addAll(FileTrees.listEntriesOrEmpty(entry));
      } else if (Files.isRegularFile(entry, NOFOLLOW_LINKS)) {
        files.put(PortablePaths.of(directory.relativize(entry)), entry);
      }
    }
    return files;
  }
}
