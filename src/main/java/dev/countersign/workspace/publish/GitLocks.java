package dev.countersign.workspace.publish;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.countersign.workspace.file.FileTrees;
import dev.countersign.workspace.file.PathChange;
import dev.countersign.workspace.file.RelativePaths;
import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import java.util.List;

/** Holds git's own lock files for the refs and index that a journal replaces. */
record GitLocks(Path root, GitPublication publication) {
  /** Distinguishes a lock that a crashed publish left from one that git holds. */
  private static final byte[] OWNER = "countersign\n".getBytes(UTF_8);

  void acquireAll() throws IOException {
    for (Path lock : listLockFiles()) {
      try {
        if (FileTrees.isDirectory(requireNonNull(lock.getParent()))) {
          Files.write(lock, OWNER, StandardOpenOption.CREATE_NEW);
        }
      } catch (FileAlreadyExistsException e) {
        throw new IOException("another git process holds " + root.relativize(lock), e);
      }
    }
  }

  void releaseAll() throws IOException {
    for (Path lock : listLockFiles()) {
      if (Files.isRegularFile(lock)
          && Files.size(lock) == OWNER.length
          && Arrays.equals(Files.readAllBytes(lock), OWNER)) {
        Files.delete(lock);
      }
    }
  }

  private List<Path> listLockFiles() {
    return publication.metadata().stream()
        .map(PathChange::path)
        .filter(path ->
            path.matches(
                "(?!.*/logs/(refs/.*|HEAD)$).*/(refs/.+|HEAD|index|packed-refs|tables\\.list)"))
        .filter(path -> !publication.removedDirectories().contains(RelativePaths.getParent(path)))
        .map(path -> root.resolve(path + ".lock"))
        .toList();
  }
}
