package dev.countersign.workspace.git;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Optional;
import java.util.function.Supplier;
import org.eclipse.jgit.dircache.DirCache;
import org.eclipse.jgit.dircache.DirCacheEntry;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.FileMode;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectLoader;
import org.eclipse.jgit.lib.Repository;
import org.eclipse.jgit.treewalk.TreeWalk;
import org.jspecify.annotations.Nullable;

/** Reads git objects by workspace-relative path. */
public final class GitObjects {
  private static final int MAX_TEXT_BYTES = 16 * 1024 * 1024;
  private static final int CHUNK_BYTES = 64 * 1024;

  private final @Nullable Repository repository;
  private final String prefix;
  private final Supplier<DirCache> index;

  GitObjects(@Nullable Repository repository, String prefix, Supplier<DirCache> index) {
    this.repository = repository;
    this.prefix = prefix;
    this.index = index;
  }

  /** Returns the content of {@code path} in HEAD. */
  public Optional<byte[]> readCommittedBytes(String path) throws IOException {
    Optional<ObjectLoader> object = openCommittedObject(path);
    return object.isEmpty()
        ? Optional.empty()
        : Optional.of(object.get().getCachedBytes(Integer.MAX_VALUE - 8));
  }

  /**
   * Whether {@code path} in HEAD has the content of {@code file}, allowing for CRLF normalization.
   */
  public boolean isCommitted(String path, Path file) throws IOException {
    ObjectLoader object = openCommittedObject(path).orElse(null);
    if (object == null || object.getSize() > Files.size(file)) {
      return false;
    }
    if (object.getSize() < Files.size(file)) {
      return Files.size(file) <= MAX_TEXT_BYTES
          && Arrays.equals(
              object.getCachedBytes(MAX_TEXT_BYTES),
              Files.readString(file, ISO_8859_1).replace("\r\n", "\n").getBytes(ISO_8859_1));
    }
    try (InputStream committed = object.openStream();
        InputStream actual = Files.newInputStream(file)) {
      byte[] chunk;
      do {
        chunk = actual.readNBytes(CHUNK_BYTES);
        if (!Arrays.equals(chunk, committed.readNBytes(CHUNK_BYTES))) {
          return false;
        }
      } while (chunk.length > 0);
      return true;
    }
  }

  private Optional<ObjectLoader> openCommittedObject(String path) throws IOException {
    return findCommittedEntry(path).map(StoredObject::object);
  }

  /** Returns the file or link at {@code path} in HEAD. */
  public GitFile readCommittedFile(String path) throws IOException {
    return toGitFile(findCommittedEntry(path));
  }

  /** Returns the file or link at {@code path} in the index, as of the last refresh. */
  public GitFile readIndexedFile(String path) throws IOException {
    DirCacheEntry entry = index.get().getEntry(prefix + path);
    return toGitFile(
        entry == null ? Optional.empty() : openBlob(entry.getObjectId(), entry.getFileMode()));
  }

  private record StoredObject(ObjectLoader object, int mode) {}

  private static GitFile toGitFile(Optional<StoredObject> stored) throws IOException {
    return stored.isEmpty()
        ? GitFile.NONE
        : new GitFile(
            stored.get().object().getCachedBytes(Integer.MAX_VALUE - 8), stored.get().mode());
  }

  private Optional<StoredObject> findCommittedEntry(String path) throws IOException {
    ObjectId tree =
        repository == null || path.isEmpty()
            ? null
            : repository.resolve(Constants.HEAD + "^{tree}");
    try (TreeWalk walk = tree == null ? null : TreeWalk.forPath(repository, prefix + path, tree)) {
      return walk == null ? Optional.empty() : openBlob(walk.getObjectId(0), walk.getFileMode(0));
    }
  }

  /** Returns empty for a tree, a submodule, and a blob that a partial clone has not fetched. */
  private Optional<StoredObject> openBlob(ObjectId id, FileMode mode) throws IOException {
    return repository == null
            || mode.getObjectType() != Constants.OBJ_BLOB
            || !repository.getObjectDatabase().has(id)
        ? Optional.empty()
        : Optional.of(new StoredObject(repository.open(id), mode.getBits()));
  }
}
