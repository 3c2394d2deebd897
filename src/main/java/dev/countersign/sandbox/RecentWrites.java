package dev.countersign.sandbox;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.countersign.workspace.file.FileTrees;
import java.io.IOException;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileTime;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.commons.lang3.SystemUtils;

/** The entries of a directory that were written since {@code startTime}. */
record RecentWrites(FileTime startTime) {
  /** Tolerates concurrent modification of {@code directory}. */
  long countBytes(Path directory) throws IOException {
    var byteCount = new AtomicLong();
    Files.walkFileTree(
        directory,
        new SimpleFileVisitor<>() {
          @Override
          public FileVisitResult visitFile(Path file, BasicFileAttributes attributes) {
            byteCount.addAndGet(isRecent(file) ? attributes.size() : 0);
            return FileVisitResult.CONTINUE;
          }

          @Override
          public FileVisitResult visitFileFailed(Path file, IOException failure) {
            return FileVisitResult.CONTINUE;
          }
        });
    return byteCount.get();
  }

  /** No process may be writing to {@code directory}. */
  void deleteEntries(Path directory) throws IOException {
    FileTrees.grantOwnerAccess(directory);
    for (Path entry : FileTrees.listEntries(directory)) {
      boolean recent = isRecent(entry);
      boolean isDirectory = FileTrees.isDirectory(entry);
      if (isDirectory) {
        deleteEntries(entry);
      }
      if (recent && (!isDirectory || FileTrees.listEntries(entry).isEmpty())) {
        FileTrees.deleteRecursively(entry);
      }
    }
  }

  /** Uses the change time where there is one, because a process can set the modification time. */
  boolean isRecent(Path entry) {
    try {
      String attribute = SystemUtils.IS_OS_WINDOWS ? "lastModifiedTime" : "unix:ctime";
      return ((FileTime) Files.getAttribute(entry, attribute, NOFOLLOW_LINKS)).compareTo(startTime)
          >= 0;
    } catch (IOException _) {
      // The entry was deleted concurrently.
      return false;
    }
  }
}
