package dev.countersign.workspace.stage;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.countersign.platform.PortablePaths;
import dev.countersign.workspace.file.BlobStore;
import dev.countersign.workspace.file.FileTrees;
import dev.countersign.workspace.file.FileVersion;
import dev.countersign.workspace.file.PathChange;
import dev.countersign.workspace.file.RelativePaths;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileTime;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * The entries of a stage's layers at the last checkpoint, by path relative to the stage directory.
 *
 * <p>Scratch files are never copied. The content of one is either at its path or, once it has been
 * replaced, in the object directory. It is not linked there earlier, because programs such as gzip
 * refuse a file that has a second link.
 */
final class LayerIndex {
  private static final String LAYER_PREFIX = "layer/";
  private static final List<String> LAYER_ROOTS = List.of("layer", "installs");

  /** Git state may be written in place, so it is scanned at each checkpoint and stored as blobs. */
  private static final List<String> GIT_ROOTS = List.of("git", "layer/.git");

  private static final String OVERLAY_WORK_DIRECTORY = "git/work";

  /** The type of an entry, and the meaning of its content. */
  enum Type {
    DIRECTORY,
    OPAQUE_DIRECTORY,
    WHITEOUT,
    /** The content is the link's target. */
    LINK,
    /** The content is a hash in the blob store. */
    BLOB,
    /** The content is a file name in the object directory. */
    OBJECT
  }

  /**
   * @param modifiedNanos zero for a staged file, which is restored with the current time
   */
  record LayerEntry(Type type, int mode, String content, long size, long modifiedNanos) {}

  private final Path stageDirectory;
  private final Path objectDirectory;
  private final BlobStore blobs;
  private final SortedMap<String, LayerEntry> entries = new TreeMap<>();
  private final Set<String> dirtyPaths = new TreeSet<>(LAYER_ROOTS);

  LayerIndex(Path stageDirectory, Path objectDirectory, BlobStore blobs) {
    this.stageDirectory = stageDirectory;
    this.objectDirectory = objectDirectory;
    this.blobs = blobs;
  }

  /** Marks the tree at {@code entry} as dirty, and retains its files before they are deleted. */
  void prepareDeletion(Path entry) throws IOException {
    String path = PortablePaths.of(stageDirectory.relativize(entry));
    dirtyPaths.add(path);
    for (var indexed : selectTree(path).entrySet()) {
      retainObject(indexed.getKey(), indexed.getValue());
    }
  }

  /** Marks the workspace-relative {@code path} as dirty. */
  void markStagedPath(String path) {
    dirtyPaths.add(LAYER_PREFIX + path);
  }

  /** Compares the dirty paths and the git state with the index. */
  List<Delta<LayerEntry>> scanChanges(Map<String, PathChange> manifest) throws IOException {
    Map<String, LayerEntry> before = new HashMap<>();
    Map<String, LayerEntry> after = new HashMap<>();
    Set<String> scannedTrees = new HashSet<>();
    dirtyPaths.addAll(GIT_ROOTS);
    for (String dirtyPath : dirtyPaths) {
      String root = dirtyPath;
      for (String ancestor : RelativePaths.getAncestors(dirtyPath)) {
        if (scannedTrees.contains(ancestor)
            || !FileTrees.isDirectory(stageDirectory.resolve(ancestor))) {
          root = ancestor;
          break;
        }
        if (!after.containsKey(ancestor)) {
          Optional.ofNullable(entries.get(ancestor)).ifPresent(old -> before.put(ancestor, old));
          after.put(ancestor, describeDirectory(stageDirectory.resolve(ancestor)));
        }
      }
      if (scannedTrees.add(root)) {
        before.putAll(selectTree(root));
        scanTree(root, manifest, after);
      }
    }
    List<Delta<LayerEntry>> deltas = Delta.compareMaps(before, after);
    for (Delta<LayerEntry> delta : deltas) {
      // A scratch file that was promoted to a staged file is still at its path.
      retainObject(delta.path(), delta.before());
    }
    return deltas;
  }

  /** Whether {@code delta} is more than the creation of a layer's own directory. */
  static boolean isVisibleChange(Delta<LayerEntry> delta) {
    return delta.path().contains("/") && !delta.path().equals("git/upper");
  }

  void updateEntries(List<Delta<LayerEntry>> deltas) {
    deltas.forEach(delta -> delta.applyTo(entries));
  }

  void clearDirtyPaths() {
    dirtyPaths.clear();
  }

  /** Returns a path whose content in {@code deltas} is no longer stored. */
  Optional<String> findMissingContent(List<Delta<LayerEntry>> deltas) {
    return deltas.stream().filter(delta -> isAtItsPath(delta.after())).map(Delta::path).findFirst();
  }

  /** Writes {@code deltas}, which are sorted by path. It can be repeated after a crash. */
  void restoreEntries(List<Delta<LayerEntry>> deltas) throws IOException {
    for (Delta<LayerEntry> delta : deltas) {
      retainObject(delta.path(), delta.before());
    }
    Set<String> deletedPaths = new HashSet<>();
    for (Delta<LayerEntry> delta : deltas) {
      Path file = stageDirectory.resolve(delta.path());
      LayerEntry entry = delta.after();
      // A former directory may now be a link, which must not be followed.
      if (isAtItsPath(entry)
          || RelativePaths.getAncestors(delta.path()).stream().anyMatch(deletedPaths::contains)) {
        deletedPaths.add(delta.path());
        continue;
      }
      if (!isDirectory(entry) || !FileTrees.isDirectory(file)) {
        FileTrees.deleteRecursively(file);
      }
      if (!isDirectory(entry)) {
        deletedPaths.add(delta.path());
      }
      if (entry != null) {
        createEntry(file, entry);
      }
    }
  }

  private void createEntry(Path file, LayerEntry entry) throws IOException {
    switch (entry.type()) {
      case DIRECTORY, OPAQUE_DIRECTORY -> {
        FileTrees.setMode(Files.createDirectories(file), entry.mode());
        OverlayMarkers.setOpaque(file, entry.type() == Type.OPAQUE_DIRECTORY);
      }
      case WHITEOUT -> OverlayMarkers.createWhiteout(file, stageDirectory.resolve("whiteout"));
      case LINK -> Files.createSymbolicLink(file, Path.of(entry.content()));
      case OBJECT -> FileTrees.moveAtomically(getObjectFile(entry), file);
      case BLOB -> {
        blobs.restore(new FileVersion(FileVersion.Kind.FILE, entry.content(), entry.mode()), file);
        if (entry.modifiedNanos() != 0) {
          Files.setLastModifiedTime(file, FileTime.from(entry.modifiedNanos(), NANOSECONDS));
        }
      }
    }
  }

  private void scanTree(
      String path, Map<String, PathChange> manifest, Map<String, LayerEntry> scanned)
      throws IOException {
    Path file = stageDirectory.resolve(path);
    BasicFileAttributes attributes = FileTrees.stat(file).orElse(null);
    if (attributes == null || path.equals(OVERLAY_WORK_DIRECTORY)) {
      return;
    }
    if (attributes.isDirectory()) {
      scanned.put(path, describeDirectory(file));
      for (String name : listNames(file)) {
        scanTree(path + "/" + name, manifest, scanned);
      }
    } else if (attributes.isSymbolicLink()) {
      scanned.put(
          path, new LayerEntry(Type.LINK, 0, Files.readSymbolicLink(file).toString(), 0, 0));
    } else if (attributes.isOther()) {
      scanned.put(path, new LayerEntry(Type.WHITEOUT, 0, "", 0, 0));
    } else {
      scanned.put(path, describeFile(path, attributes, manifest));
    }
  }

  /** Omits the names that are not valid in the platform's encoding. */
  private static List<String> listNames(Path directory) throws IOException {
    List<String> names = new ArrayList<>();
    for (Path entry : FileTrees.listEntries(directory)) {
      try {
        names.add(Path.of(entry.getFileName().toString()).toString());
      } catch (InvalidPathException unmappable) {
        // The entry is still deleted with its directory.
      }
    }
    return names;
  }

  private static LayerEntry describeDirectory(Path directory) throws IOException {
    FileTrees.grantOwnerAccess(directory);
    return new LayerEntry(
        OverlayMarkers.isOpaque(directory) ? Type.OPAQUE_DIRECTORY : Type.DIRECTORY,
        FileTrees.getMode(directory),
        "",
        0,
        0);
  }

  private LayerEntry describeFile(
      String path, BasicFileAttributes attributes, Map<String, PathChange> manifest)
      throws IOException {
    PathChange staged =
        path.startsWith(LAYER_PREFIX) ? manifest.get(path.substring(LAYER_PREFIX.length())) : null;
    if (staged != null && staged.after().kind() == FileVersion.Kind.FILE) {
      return new LayerEntry(Type.BLOB, staged.after().mode(), staged.after().hash(), 0, 0);
    }
    Path file = stageDirectory.resolve(path);
    int mode = FileTrees.getMode(file);
    boolean isGitState = GIT_ROOTS.stream().anyMatch(root -> RelativePaths.isWithin(path, root));
    LayerEntry indexed = entries.get(path);
    if (indexed != null
        && indexed.mode() == mode
        && matchesAttributes(indexed, attributes)
        && (isGitState || isAtItsPath(indexed))) {
      return indexed;
    }
    return new LayerEntry(
        isGitState ? Type.BLOB : Type.OBJECT,
        mode,
        isGitState ? blobs.capture(file).hash() : UUID.randomUUID().toString(),
        attributes.size(),
        attributes.lastModifiedTime().to(NANOSECONDS));
  }

  private void retainObject(String path, @Nullable LayerEntry entry) throws IOException {
    Path file = stageDirectory.resolve(path);
    if (entry != null
        && isAtItsPath(entry)
        && FileTrees.stat(file).filter(actual -> matchesAttributes(entry, actual)).isPresent()) {
      Files.createDirectories(objectDirectory);
      Files.createLink(getObjectFile(entry), file);
    }
  }

  /** Whether {@code entry} is a scratch file that is not in the object directory. */
  private boolean isAtItsPath(@Nullable LayerEntry entry) {
    return entry != null && entry.type() == Type.OBJECT && !Files.exists(getObjectFile(entry));
  }

  private static boolean isDirectory(@Nullable LayerEntry entry) {
    return entry != null
        && (entry.type() == Type.DIRECTORY || entry.type() == Type.OPAQUE_DIRECTORY);
  }

  private static boolean matchesAttributes(LayerEntry entry, BasicFileAttributes attributes) {
    return attributes.isRegularFile()
        && entry.size() == attributes.size()
        && entry.modifiedNanos() == attributes.lastModifiedTime().to(NANOSECONDS);
  }

  private Path getObjectFile(LayerEntry entry) {
    return objectDirectory.resolve(entry.content());
  }

  private Map<String, LayerEntry> selectTree(String path) {
    Map<String, LayerEntry> tree = new HashMap<>(entries.subMap(path + "/", path + "0"));
    Optional.ofNullable(entries.get(path)).ifPresent(entry -> tree.put(path, entry));
    return tree;
  }
}
