package dev.countersign.workspace.file;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.commons.codec.digest.DigestUtils;

/** A content-addressed store, which guarantees that the reviewed bytes are the published bytes. */
public record BlobStore(Path directory) {

  /** Returns the blob of {@code version}. The blob of a symbolic link contains its target. */
  public Path getBlobPath(FileVersion version) {
    return directory.resolve(version.hash());
  }

  public byte[] read(FileVersion version) throws IOException {
    return version.hash().isEmpty() ? new byte[0] : Files.readAllBytes(getBlobPath(version));
  }

  public FileVersion put(byte[] bytes, int mode) throws IOException {
    var version = new FileVersion(FileVersion.Kind.FILE, DigestUtils.sha256Hex(bytes), mode);
    if (!isStored(version.hash(), bytes.length)) {
      FileTrees.moveAtomically(
          Files.write(Files.createDirectories(directory).resolve("incoming"), bytes),
          getBlobPath(version));
    }
    return version;
  }

  /** Stores the current content of {@code path} and returns its version. */
  public FileVersion capture(Path path) throws IOException {
    if (Files.isRegularFile(path, NOFOLLOW_LINKS)) {
      return new FileVersion(FileVersion.Kind.FILE, captureContent(path), FileTrees.getMode(path));
    }
    if (Files.isSymbolicLink(path)) {
      return new FileVersion(
          FileVersion.Kind.LINK,
          put(Files.readSymbolicLink(path).toString().getBytes(UTF_8), 0).hash(),
          0);
    }
    return FileVersion.of(path);
  }

  private String captureContent(Path file) throws IOException {
    long size = Files.size(file);
    Optional<String> cachedHash = FileHashCache.findHash(file);
    if (cachedHash.isPresent() && isStored(cachedHash.get(), size)) {
      return cachedHash.get();
    }
    Path copy = Files.createDirectories(directory).resolve("incoming");
    String hash;
    try (OutputStream output = Files.newOutputStream(copy)) {
      hash =
          FileHashCache.computeAndCache(
              file, size, () -> FileHashCache.hashFile(file, size, output));
    }
    if (isStored(hash, Files.size(copy))) {
      Files.delete(copy);
    } else {
      FileTrees.moveAtomically(copy, directory.resolve(hash));
      FileHashCache.registerBlob(directory.resolve(hash), size, hash);
    }
    return hash;
  }

  /** Also compares {@code size}, because a power failure can truncate an unsynced blob. */
  private boolean isStored(String hash, long size) throws IOException {
    return FileTrees.stat(directory.resolve(hash)).filter(blob -> blob.size() == size).isPresent();
  }

  /** Whether the blob of {@code version} is large enough that a link is cheaper than a copy. */
  public boolean isLarge(FileVersion version) throws IOException {
    return Files.size(getBlobPath(version)) >= FileHashCache.MIN_CACHED_BYTES;
  }

  /** Whether the blob of {@code version} has the hash that it is named for. */
  public boolean isIntact(FileVersion version) throws IOException {
    return FileVersion.of(getBlobPath(version)).hash().equals(version.hash());
  }

  /**
   * Like {@link FileVersion#of}, but never relies on the attributes of {@code file} to conclude
   * that it is at {@code expected}: a cached hash is confirmed by comparing the bytes with the
   * blob.
   */
  public FileVersion readVerifiedVersion(Path file, FileVersion expected) throws IOException {
    if (Files.isRegularFile(file, NOFOLLOW_LINKS)
        && FileHashCache.findHash(file).isPresent()
        && (!Files.isRegularFile(getBlobPath(expected))
            || Files.mismatch(file, getBlobPath(expected)) >= 0)) {
      FileHashCache.invalidateHash(file);
    }
    return FileVersion.of(file);
  }

  /** Flushes both versions of each change to disk. */
  public void sync(List<PathChange> changes) throws IOException {
    List<Path> files =
        changes.stream()
            .flatMap(change -> Stream.of(change.before(), change.after()))
            .filter(version -> !version.hash().isEmpty())
            .map(this::getBlobPath)
            .distinct()
            .toList();
    for (Path file : files) {
      FileTrees.sync(file);
    }
    if (!files.isEmpty()) {
      FileTrees.sync(directory);
    }
  }

  /** Creates {@code version} at {@code target}, which must not exist. */
  public void restore(FileVersion version, Path target) throws IOException {
    if (version.kind() == FileVersion.Kind.LINK) {
      Files.createSymbolicLink(target, Path.of(Files.readString(getBlobPath(version))));
    } else {
      writeContent(version, FileTrees.createOwnerOnlyFile(target));
    }
  }

  /** Gives the empty file {@code target} the content and mode of {@code version}. */
  public void writeContent(FileVersion version, Path target) throws IOException {
    try (OutputStream bytes =
        Files.newOutputStream(target, StandardOpenOption.WRITE, NOFOLLOW_LINKS)) {
      Files.copy(getBlobPath(version), bytes);
    }
    FileTrees.setMode(target, version.mode());
  }

  /** Returns the mode of a new directory under this process's umask, which Java cannot query. */
  public int getDefaultDirectoryMode() throws IOException {
    Path probe = Files.createDirectories(directory.resolve("umask"));
    int mode = FileTrees.getMode(probe);
    Files.deleteIfExists(probe);
    return mode;
  }

  /**
   * Returns the mode of {@code previous} if it is a file, and otherwise that of a new file under
   * the umask.
   */
  public int selectFileMode(FileVersion previous) throws IOException {
    return previous.kind() == FileVersion.Kind.FILE
        ? previous.mode()
        : getDefaultDirectoryMode() & 0666;
  }
}
