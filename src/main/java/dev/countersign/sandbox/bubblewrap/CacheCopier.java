package dev.countersign.sandbox.bubblewrap;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardCopyOption.COPY_ATTRIBUTES;
import static java.nio.file.StandardCopyOption.REPLACE_EXISTING;

import dev.countersign.workspace.file.FileTrees;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.List;

/**
 * Adds what a host cache has gained to its private copy. The JDK copies with {@code
 * copy_file_range}, which makes reflinks where the file system has them.
 */
final class CacheCopier {
  private static final long BLOCK_BYTES = 4096;

  private final Path hostCache;
  private final Path copy;

  /** Relative paths, each directory before its entries. */
  private final List<Path> outdatedPaths = new ArrayList<>();

  private long availableBytes;

  private CacheCopier(Path hostCache, Path copy, long maxBytes) {
    this.hostCache = hostCache;
    this.copy = copy;
    this.availableBytes = maxBytes;
  }

  /**
   * Updates {@code copy}, which no process may be using. Copies nothing if more than {@code
   * maxBytes} are missing, because tools take a partly copied package for a complete one.
   */
  static void updateCopy(Path hostCache, Path copy, long maxBytes) throws IOException {
    var copier = new CacheCopier(hostCache, copy, maxBytes);
    if (copier.findOutdatedPaths(Path.of(""), true)) {
      copier.copyOutdatedPaths();
    }
  }

  /** Tests whether a first copy of {@code hostCache} would take more than {@code maxBytes}. */
  static boolean exceedsSize(Path hostCache, long maxBytes) throws IOException {
    return !new CacheCopier(hostCache, hostCache, maxBytes).findOutdatedPaths(Path.of(""), false);
  }

  /** Commands write to the copy, so its links are never followed. Returns false over the budget. */
  private boolean findOutdatedPaths(Path directory, boolean existsInCopy) throws IOException {
    if (existsInCopy) {
      FileTrees.grantOwnerAccess(copy.resolve(directory));
    }
    for (Path entry : FileTrees.listEntriesOrEmpty(hostCache.resolve(directory))) {
      Path path = directory.resolve(entry.getFileName());
      BasicFileAttributes source = FileTrees.stat(entry).orElse(null);
      if (source == null || source.isOther()) {
        continue;
      }
      BasicFileAttributes target =
          existsInCopy ? FileTrees.stat(copy.resolve(path)).orElse(null) : null;
      boolean current =
          target != null
              && source.isDirectory() == target.isDirectory()
              && (source.isDirectory()
                  || source.lastModifiedTime().toMillis() <= target.lastModifiedTime().toMillis());
      if (!current) {
        outdatedPaths.add(path);
        availableBytes -= source.size() + BLOCK_BYTES;
      }
      if (availableBytes < 0 || (source.isDirectory() && !findOutdatedPaths(path, current))) {
        return false;
      }
    }
    return true;
  }

  private void copyOutdatedPaths() throws IOException {
    Path partialFile = copy.resolveSibling("partial");
    for (Path path : outdatedPaths) {
      if (Thread.currentThread().isInterrupted()) {
        throw new InterruptedIOException();
      }
      Path target = copy.resolve(path);
      FileTrees.deleteRecursively(target);
      try {
        if (FileTrees.isDirectory(hostCache.resolve(path))) {
          Files.createDirectory(target);
        } else {
          Files.copy(
              hostCache.resolve(path),
              partialFile,
              COPY_ATTRIBUTES,
              REPLACE_EXISTING,
              NOFOLLOW_LINKS);
          FileTrees.moveAtomically(partialFile, target);
        }
      } catch (NoSuchFileException | AccessDeniedException _) {
        // The source was deleted concurrently or is unreadable, so the tool downloads it again.
      }
    }
  }
}
