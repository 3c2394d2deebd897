package dev.countersign.workspace.stage;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.countersign.platform.PortablePaths;
import dev.countersign.workspace.file.BlobStore;
import dev.countersign.workspace.file.FileTrees;
import dev.countersign.workspace.file.PathChange;
import dev.countersign.workspace.file.RelativePaths;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * A directory in overlayfs format: whiteouts and opaque directories hide lower entries. It is
 * modified only while unmounted. Its files are replaced rather than rewritten, so hard links to
 * them are snapshots.
 */
final class OverlayLayer {

  /** Whether this layer contains a path, hides it, or inherits it from a lower layer. */
  enum LookupResult {
    PRESENT,
    HIDDEN,
    INHERITED
  }

  /** Is called before an entry is deleted, replaced or created. */
  interface DeletionListener {
    void prepareDeletion(Path entry) throws IOException;
  }

  private final DeletionListener deletionListener;
  private final Path directory;
  private final Path lowerDirectory;

  /**
   * For each directory looked up since the last deletion, the result for a missing child. It is
   * null for a layer that processes or other instances modify.
   */
  private volatile @Nullable Map<String, LookupResult> resultsByDirectory;

  /**
   * @param lowerDirectory the directory that the layer is mounted over
   */
  OverlayLayer(Path directory, Path lowerDirectory) {
    this.deletionListener = _ -> {};
    this.directory = directory;
    this.lowerDirectory = lowerDirectory;
  }

  /**
   * Creates the layer of a stage, which caches lookups: only this instance may remove its
   * directories.
   */
  OverlayLayer(Path directory, Path lowerDirectory, DeletionListener deletionListener) {
    this.deletionListener = deletionListener;
    this.resultsByDirectory = new ConcurrentHashMap<>();
    this.directory = directory;
    this.lowerDirectory = lowerDirectory;
  }

  Path getDirectory() {
    return directory;
  }

  /** Every deletion in this layer must pass through here, or checkpoints lose the content. */
  void deleteEntry(Path entry) throws IOException {
    deletionListener.prepareDeletion(entry);
    try {
      FileTrees.deleteRecursively(entry);
    } finally {
      invalidateLookups();
    }
  }

  /** Must be called after a directory of this layer was deleted, or its opaque marker changed. */
  void invalidateLookups() {
    if (resultsByDirectory != null) {
      resultsByDirectory = new ConcurrentHashMap<>();
    }
  }

  LookupResult lookUpPath(String path) throws IOException {
    // Git state is written in place.
    Map<String, LookupResult> cache = path.contains(".git/") ? null : resultsByDirectory;
    LookupResult parentResult = cache == null ? null : cache.get(RelativePaths.getParent(path));
    LookupResult missing = parentResult == null ? LookupResult.INHERITED : parentResult;
    for (int slash = parentResult == null ? path.indexOf('/') : -1;
        slash > 0;
        slash = path.indexOf('/', slash + 1)) {
      String ancestor = path.substring(0, slash);
      LookupResult cached = cache == null ? null : cache.get(ancestor);
      if (cached != null) {
        missing = cached;
        continue;
      }
      Path ancestorDirectory = directory.resolve(ancestor);
      BasicFileAttributes entry = FileTrees.stat(ancestorDirectory).orElse(null);
      if (entry == null) {
        return missing;
      }
      if (!entry.isDirectory()) {
        return LookupResult.HIDDEN;
      }
      FileTrees.grantOwnerAccess(ancestorDirectory);
      missing = OverlayMarkers.isOpaque(ancestorDirectory) ? LookupResult.HIDDEN : missing;
      if (cache != null) {
        cache.put(ancestor, missing);
      }
    }
    // Pipes and sockets count as whiteouts: they are never read or published.
    return FileTrees.stat(directory.resolve(path))
        .map(entry -> entry.isOther() ? LookupResult.HIDDEN : LookupResult.PRESENT)
        .orElse(missing);
  }

  /** Creates the parents of {@code path}, deletes any existing entry and returns its location. */
  Path prepareEntry(String path) throws IOException {
    Files.createDirectories(directory);
    for (String ancestor : RelativePaths.getAncestors(path)) {
      Path parent = directory.resolve(ancestor);
      if (!FileTrees.isDirectory(parent)) {
        deletionListener.prepareDeletion(parent);
        boolean replaced = Files.deleteIfExists(parent);
        Files.createDirectory(parent);
        if (replaced) {
          OverlayMarkers.setOpaque(parent, true);
        } else if (FileTrees.isDirectory(lowerDirectory.resolve(ancestor))) {
          // An overlay shows the mode of the topmost directory.
          FileTrees.setMode(parent, FileTrees.getMode(lowerDirectory.resolve(ancestor)));
        }
      }
      FileTrees.grantOwnerAccess(parent);
    }
    deleteEntry(directory.resolve(path));
    return directory.resolve(path);
  }

  /**
   * Creates a whiteout only if a lower entry exists, because a dangling one appears in listings.
   */
  void hidePath(String path) throws IOException {
    if (lookUpPath(path) == LookupResult.PRESENT) {
      deleteEntry(directory.resolve(path));
    }
    if (lookUpPath(path) == LookupResult.INHERITED
        && Files.exists(lowerDirectory.resolve(path), NOFOLLOW_LINKS)) {
      createWhiteout(path);
    }
  }

  /** Hides {@code path} in every lower layer, as a command layer requires. */
  void createWhiteout(String path) throws IOException {
    OverlayMarkers.createWhiteout(prepareEntry(path), directory.resolveSibling("whiteout"));
  }

  /** Moves the file or directory {@code entry} to {@code path}, replacing it in all layers. */
  void moveEntry(Path path, Path entry) throws IOException {
    Path target = prepareEntry(PortablePaths.of(path)).resolveSibling(path.getFileName());
    FileTrees.moveAtomically(entry, target);
    if (FileTrees.isDirectory(target)) {
      OverlayMarkers.setOpaque(target, true);
      invalidateLookups();
    }
  }

  /** Writes the new version of each change. */
  void applyChanges(List<PathChange> changes, BlobStore blobs) throws IOException {
    // Deletions come first, because a deleted file may be the parent path of a new file.
    for (PathChange change : changes) {
      if (!change.after().exists()) {
        hidePath(change.path());
      }
    }
    for (PathChange change : changes) {
      if (change.after().exists()) {
        blobs.restore(change.after(), prepareEntry(change.path()));
      }
    }
  }

  /** Exposes the lower entry at {@code path} again, which may also expose its hidden siblings. */
  void removeEntry(String path) throws IOException {
    for (String ancestor : RelativePaths.getAncestors(path)) {
      Path parent = directory.resolve(ancestor);
      if (!FileTrees.isDirectory(parent)) {
        deleteEntry(parent);
        return;
      }
      FileTrees.grantOwnerAccess(parent);
      OverlayMarkers.setOpaque(parent, false);
    }
    deleteEntry(directory.resolve(path));
  }

  /** Moves the contents of {@code upper} into this layer. */
  void mergeLayer(OverlayLayer upper) throws IOException {
    mergeLayer(upper.directory, directory);
  }

  private void mergeLayer(Path from, Path destination) throws IOException {
    FileTrees.grantOwnerAccess(from);
    FileTrees.grantOwnerAccess(destination);
    for (Path entry : FileTrees.listEntries(from)) {
      Path target = destination.resolve(entry.getFileName());
      boolean isDirectory = FileTrees.isDirectory(entry);
      if (isDirectory) {
        FileTrees.grantOwnerAccess(entry);
      }
      if (FileTrees.stat(entry).orElseThrow().isOther()) {
        hidePath(PortablePaths.of(directory.relativize(target)));
      } else if (isDirectory && FileTrees.isDirectory(target) && !OverlayMarkers.isOpaque(entry)) {
        FileTrees.setMode(target, FileTrees.getMode(entry));
        mergeLayer(entry, target);
      } else {
        if (isDirectory && Files.exists(target, NOFOLLOW_LINKS)) {
          OverlayMarkers.setOpaque(entry, true);
        }
        deleteEntry(target);
        FileTrees.moveAtomically(entry, target);
      }
    }
  }

  /** Hard-links this layer's entries at {@code path} into {@code destination}. */
  void snapshotPath(String path, OverlayLayer destination) throws IOException {
    linkSnapshot(directory.resolve(path), destination.prepareEntry(path));
  }

  private static void linkSnapshot(Path from, Path to) throws IOException {
    if (!FileTrees.isDirectory(from)) {
      Files.createLink(to, from);
      return;
    }
    FileTrees.grantOwnerAccess(from);
    Files.createDirectory(to);
    if (OverlayMarkers.isOpaque(from)) {
      OverlayMarkers.setOpaque(to, true);
    }
    for (Path entry : FileTrees.listEntries(from)) {
      linkSnapshot(entry, to.resolve(entry.getFileName()));
    }
  }
}
