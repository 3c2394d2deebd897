package dev.countersign.workspace.file;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.util.Objects.requireNonNull;

import dev.countersign.platform.NtfsOperations;
import java.io.IOException;
import java.nio.channels.AsynchronousFileChannel;
import java.nio.file.AccessDeniedException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.NotDirectoryException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.PosixFileAttributeView;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import org.apache.commons.lang3.SystemUtils;

/** File operations that never follow symbolic links and tolerate any permission bits. */
public final class FileTrees {
  private static final int MAX_MOVE_ATTEMPTS = 40;
  private static final Duration MOVE_RETRY_INTERVAL = Duration.ofMillis(50);

  private FileTrees() {}

  /** Returns the attributes of {@code path} itself, or empty if it does not exist. */
  public static Optional<BasicFileAttributes> stat(Path path) throws IOException {
    try {
      return Optional.of(
          SystemUtils.IS_OS_WINDOWS
              ? NtfsOperations.readAttributes(path)
              : Files.readAttributes(path, BasicFileAttributes.class, NOFOLLOW_LINKS));
    } catch (AccessDeniedException e) {
      throw e;
    } catch (FileSystemException e) {
      // The path is missing, or an ancestor is not a directory.
      return Optional.empty();
    }
  }

  /** Returns false for a link to a directory, and if the attributes cannot be read. */
  public static boolean isDirectory(Path path) {
    try {
      return SystemUtils.IS_OS_WINDOWS
          ? NtfsOperations.readAttributes(path).isDirectory()
          : Files.isDirectory(path, NOFOLLOW_LINKS);
    } catch (IOException e) {
      return false;
    }
  }

  /** Detects a Windows junction, the only special entry that resolves to a directory. */
  public static boolean isJunction(Path path, BasicFileAttributes entry) {
    return entry.isOther() && Files.isDirectory(path);
  }

  /** On Windows, retries while another process such as a virus scanner has the file open. */
  public static void moveAtomically(Path source, Path target) throws IOException {
    for (int remainingAttempts = SystemUtils.IS_OS_WINDOWS ? MAX_MOVE_ATTEMPTS : 1;
        ;
        LockSupport.parkNanos(MOVE_RETRY_INTERVAL.toNanos())) {
      try {
        Files.move(source, target, ATOMIC_MOVE);
        return;
      } catch (FileSystemException e) {
        if (--remainingAttempts == 0 || e instanceof NoSuchFileException) {
          throw e;
        }
      }
    }
  }

  /** Returns the sorted entries of {@code directory}. */
  public static List<Path> listEntries(Path directory) throws IOException {
    List<Path> entries = new ArrayList<>();
    try (DirectoryStream<Path> stream = Files.newDirectoryStream(directory)) {
      stream.forEach(entries::add);
    } catch (DirectoryIteratorException e) {
      throw requireNonNull(e.getCause());
    }
    entries.sort(null);
    return entries;
  }

  /** Returns no entries if {@code directory} is missing or unreadable. */
  public static List<Path> listEntriesOrEmpty(Path directory) throws IOException {
    try {
      return listEntries(directory);
    } catch (NoSuchFileException | NotDirectoryException | AccessDeniedException e) {
      return List.of();
    }
  }

  /** Returns the permission bits, which are always the default on Windows. */
  public static int getMode(Path path) throws IOException {
    return SystemUtils.IS_OS_WINDOWS
        ? FileVersion.DEFAULT_MODE
        : (int) Files.getAttribute(path, "unix:mode", NOFOLLOW_LINKS) & 0777;
  }

  public static void setMode(Path path, int mode) throws IOException {
    if (!SystemUtils.IS_OS_WINDOWS) {
      Files.setAttribute(path, "unix:mode", mode);
    }
  }

  /** Creates an empty file with mode 0600. On Windows it inherits the directory's ACL. */
  public static Path createOwnerOnlyFile(Path file) throws IOException {
    return SystemUtils.IS_OS_WINDOWS
        ? Files.createFile(file)
        : Files.createFile(
            file,
            PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")));
  }

  /** Removes all access to {@code path} for other users. */
  public static Path restrictToOwner(Path path) throws IOException {
    if (SystemUtils.IS_OS_WINDOWS) {
      NtfsOperations.makePrivate(path);
    } else {
      setMode(path, Files.isDirectory(path) ? 0700 : 0600);
    }
    return path;
  }

  /** Flushes a file's content or a directory's entries to disk. */
  public static void sync(Path path) throws IOException {
    if (SystemUtils.IS_OS_WINDOWS) {
      NtfsOperations.flushFile(path);
      return;
    }
    // Unlike FileChannel, this channel is not closed when the thread is interrupted.
    try (var channel = AsynchronousFileChannel.open(path)) {
      channel.force(true);
    }
  }

  /** Adds mode 0700 to {@code directory}. */
  public static void grantOwnerAccess(Path directory) throws IOException {
    int mode = getMode(directory);
    if ((mode & 0700) != 0700) {
      setMode(directory, mode | 0700);
    }
  }

  /** Does nothing if {@code path} does not exist. */
  public static void deleteRecursively(Path path) throws IOException {
    if (isDirectory(path)) {
      grantOwnerAccess(path);
      for (Path child : listEntries(path)) {
        deleteRecursively(child);
      }
    }
    if (stat(path).isPresent()) {
      if (SystemUtils.IS_OS_WINDOWS) {
        // Git objects are read-only, and Windows does not delete read-only files.
        Files.setAttribute(path, "dos:readonly", false, NOFOLLOW_LINKS);
      }
      Files.delete(path);
    }
  }

  /**
   * Creates an empty file or directory with the access list and extended attributes of {@code
   * source}, and with its owner and group where this user may assign them. The owner can read and
   * write it.
   */
  public static void createEmptyCopy(Path source, Path target) throws IOException {
    Files.copy(source, target, StandardCopyOption.COPY_ATTRIBUTES, NOFOLLOW_LINKS);
    PosixFileAttributeView view =
        Files.getFileAttributeView(target, PosixFileAttributeView.class, NOFOLLOW_LINKS);
    if (view != null) {
      PosixFileAttributes expected =
          Files.readAttributes(source, PosixFileAttributes.class, NOFOLLOW_LINKS);
      if (!view.readAttributes().group().equals(expected.group())) {
        try {
          // The copy assigns the owner and group in one call, which fails as a whole for another
          // user's file.
          view.setGroup(expected.group());
        } catch (FileSystemException e) {
          // Not logged: this user is not a member of the group, which the review reports.
        }
      }
      setPermissionBits(target, getMode(source) | (isDirectory(target) ? 0700 : 0600));
    }
    if (!isDirectory(target)) {
      Files.write(target, new byte[0], StandardOpenOption.TRUNCATE_EXISTING, NOFOLLOW_LINKS);
    }
  }

  /** Like {@link #setMode}, but retains the set-group-ID and sticky bits of a directory. */
  public static void setPermissionBits(Path path, int mode) throws IOException {
    setMode(path, isDirectory(path) ? (FileStat.of(path).mode() & 07000) | mode : mode);
  }

  /** Whether {@code path} is a regular file without any write permission bit. */
  public static boolean isWriteProtected(Path path) throws IOException {
    return Files.isRegularFile(path, NOFOLLOW_LINKS) && (getMode(path) & 0222) == 0;
  }
}
