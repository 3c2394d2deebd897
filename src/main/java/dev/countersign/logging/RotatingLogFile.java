package dev.countersign.logging;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardCopyOption.REPLACE_EXISTING;
import static java.util.Objects.requireNonNull;

import dev.countersign.workspace.file.DirectoryLock;
import dev.countersign.workspace.file.FileTrees;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * An owner-only log file that several processes append to. It is opened for each record, so no
 * process keeps writing to a file that another has rotated.
 *
 * @param maxBytes the size from which {@code file} is renamed to {@code file.1}, replacing the
 *     previous one
 */
record RotatingLogFile(Path file, long maxBytes) {

  void appendRecord(String text) throws IOException {
    Path directory = requireNonNull(file.getParent());
    FileTrees.restrictToOwner(Files.createDirectories(directory));
    if (isFull()) {
      // If another process holds the lock, it is rotating the file.
      try (DirectoryLock lock = DirectoryLock.tryAcquire(directory).orElse(null)) {
        if (lock != null && isFull()) {
          Files.move(file, file.resolveSibling(file.getFileName() + ".1"), REPLACE_EXISTING);
        }
      }
    }
    // One write in append mode does not interleave with other processes. Unlike a channel, this
    // stream also works on an interrupted thread.
    try (var output = new FileOutputStream(file.toFile(), true)) {
      FileTrees.restrictToOwner(file);
      output.write(text.getBytes(UTF_8));
    }
  }

  private boolean isFull() {
    return file.toFile().length() >= maxBytes;
  }
}
