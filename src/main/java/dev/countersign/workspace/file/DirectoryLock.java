package dev.countersign.workspace.file;

import java.io.Closeable;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.IntFunction;
import org.apache.commons.lang3.SystemUtils;

/** An exclusive lock on a data directory, across threads and processes. A crash releases it. */
public final class DirectoryLock implements Closeable {
  /**
   * Closing any channel to a file releases the process's lock on it, so each is opened only once.
   */
  private static final Set<Path> LOCKED_DIRECTORIES = ConcurrentHashMap.newKeySet();

  private static final String LOCK_FILE_NAME = "lock";
  private static final Duration RETRY_INTERVAL = Duration.ofMillis(20);

  private final Path directory;
  private final FileChannel channel;

  private DirectoryLock(Path directory, FileChannel channel) {
    this.directory = directory;
    this.channel = channel;
  }

  public static Optional<DirectoryLock> tryAcquire(Path directory) throws IOException {
    Files.createDirectories(directory);
    if (!LOCKED_DIRECTORIES.add(directory)) {
      return Optional.empty();
    }
    boolean acquired = false;
    try {
      FileChannel channel =
          FileChannel.open(
              directory.resolve(LOCK_FILE_NAME),
              StandardOpenOption.CREATE,
              StandardOpenOption.WRITE);
      acquired = channel.tryLock() != null;
      if (!acquired) {
        channel.close();
      }
      return acquired ? Optional.of(new DirectoryLock(directory, channel)) : Optional.empty();
    } finally {
      if (!acquired) {
        LOCKED_DIRECTORIES.remove(directory);
      }
    }
  }

  /** Blocks until the lock on {@code directory} is acquired. */
  public static DirectoryLock acquire(Path directory) throws IOException {
    while (true) {
      Optional<DirectoryLock> lock = tryAcquire(directory);
      if (lock.isPresent()) {
        return lock.get();
      }
      try {
        Thread.sleep(RETRY_INTERVAL);
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        throw new InterruptedIOException("interrupted while waiting for the lock on " + directory);
      }
    }
  }

  /** Locks the first unlocked directory of {@code directoryAtIndex}, counting from index 0. */
  public static DirectoryLock acquireFirstAvailable(IntFunction<Path> directoryAtIndex)
      throws IOException {
    for (int index = 0; ; index++) {
      Optional<DirectoryLock> lock = tryAcquire(directoryAtIndex.apply(index));
      if (lock.isPresent()) {
        return lock.get();
      }
    }
  }

  public Path getDirectory() {
    return directory;
  }

  /** Deletes the directory recursively and releases the lock. */
  public void deleteDirectory() throws IOException {
    for (Path entry : FileTrees.listEntries(directory)) {
      if (!entry.endsWith(LOCK_FILE_NAME)) {
        FileTrees.deleteRecursively(entry);
      }
    }
    if (SystemUtils.IS_OS_WINDOWS) {
      // Windows cannot delete a directory that contains an open file.
      close();
    }
    FileTrees.deleteRecursively(directory);
    close();
  }

  @Override
  public void close() throws IOException {
    if (channel.isOpen()) {
      try {
        channel.close();
      } finally {
        LOCKED_DIRECTORIES.remove(directory);
      }
    }
  }
}
