package dev.countersign.workspace.git;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.countersign.workspace.file.BlobStore;
import dev.countersign.workspace.file.FileTrees;
import dev.countersign.workspace.file.FileVersion;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;

/**
 * The content and mode of a file as git stores them.
 *
 * @param content a Latin-1 byte string; for a link, its target
 * @param mode the git file mode, or 0 for an absent file
 */
public record GitFile(String content, int mode) {
  public static final GitFile NONE = new GitFile("", 0);

  public GitFile(byte[] bytes, int mode) {
    this(new String(bytes, ISO_8859_1), mode);
  }

  public static GitFile of(FileVersion version, BlobStore blobs) throws IOException {
    return new GitFile(blobs.read(version), version.toGitMode());
  }

  /** Reads the current state of {@code path}. */
  public static GitFile of(Path path) throws IOException {
    BasicFileAttributes entry = FileTrees.stat(path).orElse(null);
    if (entry != null && entry.isSymbolicLink()) {
      return new GitFile(Files.readSymbolicLink(path).toString().getBytes(UTF_8), 0120000);
    }
    return entry == null || !entry.isRegularFile()
        ? NONE
        : new GitFile(
            Files.readAllBytes(path),
            new FileVersion(FileVersion.Kind.FILE, "", FileTrees.getMode(path)).toGitMode());
  }

  public byte[] getBytes() {
    return content.getBytes(ISO_8859_1);
  }

  public boolean exists() {
    return mode != 0;
  }

  public boolean isRegular() {
    return mode >> 12 == 010;
  }
}
