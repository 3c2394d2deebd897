package dev.countersign.analysis.shell;

import java.nio.file.Path;
import java.util.LinkedHashSet;
import java.util.Optional;
import java.util.Set;

/**
 * The possible working directories after a success and after a failure. An empty value means
 * unknown.
 */
record WorkingDirectoryState(Set<Optional<Path>> succeeded, Set<Optional<Path>> failed) {
  private static final int MAX_DIRECTORIES = 8;

  static WorkingDirectoryState of(Set<Optional<Path>> directories) {
    return new WorkingDirectoryState(directories, directories);
  }

  Set<Optional<Path>> getAllDirectories() {
    return union(succeeded, failed);
  }

  static Set<Optional<Path>> union(Set<Optional<Path>> first, Set<Optional<Path>> second) {
    Set<Optional<Path>> merged = new LinkedHashSet<>(first);
    merged.addAll(second);
    return merged.size() > MAX_DIRECTORIES ? Set.of(Optional.empty()) : merged;
  }
}
