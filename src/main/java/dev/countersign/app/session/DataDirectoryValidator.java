package dev.countersign.app.session;

import dev.countersign.app.error.UsageException;
import dev.countersign.platform.DataDirectory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Pattern;

/** Rejects a data directory that cannot store a task reliably. */
public final class DataDirectoryValidator {
  /** SQLite's write-ahead log needs shared memory, which these do not provide between hosts. */
  private static final Pattern NETWORK_FILE_SYSTEMS =
      Pattern.compile(
          "nfs[34]?|cifs|smb(3|fs)|afs|afpfs|ceph|lustre|gpfs|beegfs|webdav|davfs|fuse\\.(sshfs|glusterfs|ceph-fuse|rclone|s3fs|gcsfuse)");

  private static final String REMEDY =
      " Set " + DataDirectory.VARIABLE + " to a writable directory on a local disk.";

  private DataDirectoryValidator() {}

  /** Throws if {@code directory} is on a network file system. */
  public static void requireLocal(Path directory) {
    try {
      requireLocalType(directory, Files.getFileStore(directory).type());
    } catch (IOException e) {
      // Not logged: the mount table is unavailable, as in a chroot, so the type is unknown.
    }
  }

  static void requireLocalType(Path directory, String fileSystemType) {
    if (NETWORK_FILE_SYSTEMS.matcher(fileSystemType).matches()) {
      throw new UsageException(
          "The data directory "
              + directory
              + " is on a network file system (type="
              + fileSystemType
              + "), where the history database can be corrupted."
              + REMEDY
              + " To keep your history, copy the directory there first.");
    }
  }

  /** Throws unless {@code directory}, or else its nearest existing ancestor, is writable. */
  public static void requireWritable(Path directory) {
    Path existing = directory;
    while (Files.notExists(existing) && existing.getParent() != null) {
      existing = existing.getParent();
    }
    if (!Files.isWritable(existing)) {
      throw new UsageException(
          "The data directory "
              + directory
              + " is read-only, so nothing can be staged or recorded."
              + REMEDY);
    }
  }
}
