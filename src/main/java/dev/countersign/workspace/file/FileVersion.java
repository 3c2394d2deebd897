package dev.countersign.workspace.file;

import com.fasterxml.jackson.annotation.JsonIgnore;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.Optional;
import org.apache.commons.codec.digest.DigestUtils;

/**
 * The content and mode of a path. Only files and links are versioned; a directory is absent.
 *
 * @param hash SHA-256 of a file's content or of a link's target
 */
public record FileVersion(Kind kind, String hash, int mode) {
  public static final FileVersion ABSENT = new FileVersion(Kind.ABSENT, "", 0);
  public static final int DEFAULT_MODE = 0644;

  /** {@code SPECIAL} is a socket, pipe or device, which is never staged or replaced. */
  public enum Kind {
    ABSENT,
    FILE,
    LINK,
    SPECIAL
  }

  public static FileVersion of(Path path) throws IOException {
    BasicFileAttributes entry = FileTrees.stat(path).orElse(null);
    if (entry == null || entry.isDirectory()) {
      return ABSENT;
    }
    if (entry.isSymbolicLink()) {
      return new FileVersion(
          Kind.LINK, DigestUtils.sha256Hex(Files.readSymbolicLink(path).toString()), 0);
    }
    if (entry.isOther()) {
      return new FileVersion(Kind.SPECIAL, "", 0);
    }
    Optional<String> cachedHash = FileHashCache.findHash(path);
    return new FileVersion(
        Kind.FILE,
        cachedHash.isPresent()
            ? cachedHash.get()
            : FileHashCache.computeAndCache(
                path,
                entry.size(),
                () -> FileHashCache.hashFile(path, entry.size(), OutputStream.nullOutputStream())),
        FileTrees.getMode(path));
  }

  public boolean exists() {
    return kind != Kind.ABSENT;
  }

  @JsonIgnore
  public boolean isExecutable() {
    return (mode & 0111) != 0;
  }

  public FileVersion withMode(int newMode) {
    return new FileVersion(kind, hash, newMode);
  }

  /** Returns the git file mode, or 0 for a kind that git cannot store. */
  public int toGitMode() {
    return kind == Kind.LINK
        ? 0120000
        : kind != Kind.FILE ? 0 : (mode & 0100) != 0 ? 0100755 : 0100644;
  }
}
