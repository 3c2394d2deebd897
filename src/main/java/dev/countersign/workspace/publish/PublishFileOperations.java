package dev.countersign.workspace.publish;

import dev.countersign.workspace.file.BlobStore;
import dev.countersign.workspace.file.FileTrees;
import dev.countersign.workspace.file.FileVersion;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;

/** The disk writes of a publish. Tests override them to inject faults. */
public class PublishFileOperations {
  /** Creates {@code version} at {@code target}, which must not exist, and flushes it to disk. */
  public void createFile(BlobStore blobs, FileVersion version, Path target) throws IOException {
    blobs.restore(version, target);
    if (version.kind() == FileVersion.Kind.FILE) {
      FileTrees.sync(target);
    }
  }

  /**
   * Like {@link #createFile}, with the owner, group and access list of the file {@code template}.
   */
  public void createFileFromTemplate(
      BlobStore blobs, FileVersion version, Path template, Path target) throws IOException {
    FileTrees.createEmptyCopy(template, target);
    blobs.writeContent(version, target);
    FileTrees.sync(target);
  }

  /** Creates {@code directory} with the attributes of the directory {@code template}. */
  public void createDirectoryFromTemplate(Path template, Path directory) throws IOException {
    FileTrees.createEmptyCopy(template, directory);
  }

  /** Hard-links {@code blob} and flushes it. Returns false if the file system refuses the link. */
  public boolean tryLinkFile(Path blob, Path target) throws IOException {
    try {
      Files.createLink(target, blob);
    } catch (FileSystemException | UnsupportedOperationException e) {
      // Not logged: the caller copies the blob, which reports any lasting failure.
      return false;
    }
    FileTrees.sync(FileTrees.restrictToOwner(target));
    return true;
  }

  public void move(Path from, Path to) throws IOException {
    FileTrees.moveAtomically(from, to);
  }

  public void delete(Path path) throws IOException {
    Files.deleteIfExists(path);
  }

  public void createDirectory(Path directory) throws IOException {
    Files.createDirectory(directory);
  }

  /** Flushes the entries of {@code directory} to disk. */
  public void sync(Path directory) throws IOException {
    FileTrees.sync(directory);
  }
}
