package dev.countersign.workspace.stage;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.countersign.workspace.Workspace;
import dev.countersign.workspace.file.FileTrees;
import dev.countersign.workspace.file.PathChange;
import dev.countersign.workspace.file.RelativePaths;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemLoopException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The agent's file system: the workspace overlaid by the stage, and a private {@code /tmp}. Paths
 * are absolute, and must be free of links unless they are being resolved.
 */
public final class WorkspaceView {
  public static final Path TMP = Path.of("/tmp").toAbsolutePath();
  private static final int MAX_LINKS = 40;

  private final Workspace workspace;
  private final @Nullable OverlayLayer layer;
  private final @Nullable Path privateTmp;
  private final List<Path> sharedPaths;

  WorkspaceView(
      Workspace workspace,
      @Nullable OverlayLayer layer,
      @Nullable Path privateTmp,
      List<Path> sharedPaths) {
    this.workspace = workspace;
    this.layer = layer;
    this.privateTmp = privateTmp;
    this.sharedPaths =
        Stream.concat(Stream.of(workspace.getRoot()), sharedPaths.stream())
            .filter(path -> path.startsWith(TMP) && path.getNameCount() > 1)
            .map(path -> TMP.resolve(path.getName(1)))
            .toList();
  }

  /** Returns the view of an unsandboxed process. */
  public static WorkspaceView ofRealFileSystem(Workspace workspace) {
    return new WorkspaceView(workspace, null, null, List.of());
  }

  /** Returns the view of a task that has no changes. */
  public static WorkspaceView ofEmptyStage(Workspace workspace, List<Path> sharedPaths) {
    return new WorkspaceView(workspace, null, Path.of("/dev/null"), sharedPaths);
  }

  WorkspaceView withLayer(OverlayLayer other) {
    return new WorkspaceView(workspace, other, privateTmp, sharedPaths);
  }

  public Workspace getWorkspace() {
    return workspace;
  }

  /**
   * Returns the directories in the real {@code /tmp} that contain the workspace, home or data
   * directory.
   */
  public List<Path> getSharedTmpDirectories() {
    return sharedPaths;
  }

  public boolean isPrivate(Path path) {
    return privateTmp != null
        && path.startsWith(TMP)
        && sharedPaths.stream().noneMatch(path::startsWith);
  }

  /**
   * Returns the location of {@code path} on disk, which need not exist, or empty if the stage hides
   * it.
   */
  public Optional<Path> findBackingPath(Path path) throws IOException {
    if (privateTmp != null && isPrivate(path)) {
      return Optional.of(privateTmp.resolve(TMP.relativize(path)));
    }
    String relative = workspace.relativize(path).orElse("");
    if (layer == null || relative.isEmpty()) {
      return Optional.of(path);
    }
    return switch (layer.lookUpPath(relative)) {
      case PRESENT -> Optional.of(layer.getDirectory().resolve(relative));
      case HIDDEN -> Optional.empty();
      case INHERITED -> Optional.of(path);
    };
  }

  public Optional<BasicFileAttributes> stat(Path path) throws IOException {
    Optional<Path> backingPath = findBackingPath(path);
    return backingPath.isEmpty() ? Optional.empty() : readAttributes(backingPath.get());
  }

  private static Optional<BasicFileAttributes> readAttributes(Path backingPath) throws IOException {
    try {
      return FileTrees.stat(backingPath);
    } catch (AccessDeniedException e) {
      return Optional.empty();
    }
  }

  public boolean isDirectory(Path path) throws IOException {
    return path.equals(TMP) || stat(path).filter(BasicFileAttributes::isDirectory).isPresent();
  }

  /** Returns the sorted entries of {@code directory}. */
  public List<Path> listDirectory(Path directory) throws IOException {
    SortedSet<Path> entries = new TreeSet<>();
    Optional<Path> backingPath = findBackingPath(directory);
    if (backingPath.isPresent() && FileTrees.isDirectory(backingPath.get())) {
      FileTrees.listEntries(backingPath.get())
          .forEach(entry -> entries.add(directory.resolve(entry.getFileName())));
      Optional<String> relative = workspace.relativize(directory);
      if (layer != null
          && relative.isPresent()
          && layer.lookUpPath(relative.get()) == OverlayLayer.LookupResult.PRESENT) {
        Path other = relative.get().isEmpty() ? layer.getDirectory() : directory;
        if (FileTrees.isDirectory(other)) {
          FileTrees.listEntries(other)
              .forEach(entry -> entries.add(directory.resolve(entry.getFileName())));
        }
        for (Path entry : List.copyOf(entries)) {
          if (findBackingPath(entry).isEmpty()) {
            entries.remove(entry);
          }
        }
      }
    }
    return List.copyOf(entries);
  }

  /**
   * Returns the files and links at or below {@code start}.
   *
   * @param directoryFilter selects the directories to descend into
   * @param limit the maximum result count
   */
  public List<Path> listFiles(Path start, Predicate<Path> directoryFilter, int limit)
      throws IOException {
    List<Path> files = new ArrayList<>();
    Deque<ViewEntry> pending = new ArrayDeque<>(findEntry(start).stream().toList());
    while (!pending.isEmpty() && files.size() < limit) {
      ViewEntry next = pending.pop();
      if (!next.attributes().isDirectory()) {
        files.add(next.path());
      } else if (directoryFilter.test(next.path())) {
        listChildren(next).reversed().forEach(pending::push);
      }
    }
    return files;
  }

  /** A file, link or directory, with its location on disk. */
  public record ViewEntry(Path path, Path backingPath, BasicFileAttributes attributes) {}

  public Optional<ViewEntry> findEntry(Path path) throws IOException {
    Path backingPath = findBackingPath(path).orElse(null);
    return backingPath == null ? Optional.empty() : findEntry(path, backingPath);
  }

  /** Returns the entry {@code path}, which is known to be stored at {@code backingPath}. */
  public static Optional<ViewEntry> findEntry(Path path, Path backingPath) throws IOException {
    return readAttributes(backingPath)
        .map(attributes -> new ViewEntry(path, backingPath, attributes));
  }

  /** Descendants of a real directory that is absent from the layer need no layer lookup. */
  public boolean isUnmodified(ViewEntry directory) {
    Path path = directory.path();
    return directory.backingPath().equals(path)
        && path.startsWith(workspace.getRoot())
        && !path.equals(workspace.getRoot());
  }

  /** Returns the sorted children of {@code directory}, or none if it is unreadable. */
  public List<ViewEntry> listChildren(ViewEntry directory) throws IOException {
    Path path = directory.path();
    boolean unmodified = isUnmodified(directory);
    List<ViewEntry> entries = new ArrayList<>();
    for (Path child :
        unmodified
            ? FileTrees.listEntriesOrEmpty(path)
            : Files.isReadable(directory.backingPath()) ? listDirectory(path) : List.<Path>of()) {
      (unmodified ? findEntry(child, child) : findEntry(child)).ifPresent(entries::add);
    }
    return entries;
  }

  /**
   * Resolves links and {@code ..} segment by segment, like the kernel. {@code path} need not exist.
   *
   * @param followLast whether a link in the last segment is followed
   */
  public Path resolvePath(Path path, boolean followLast) throws IOException {
    // The workspace root is a real path, so it contains no link.
    Path resolved =
        path.startsWith(workspace.getRoot()) ? workspace.getRoot() : requireNonNull(path.getRoot());
    Deque<Path> remainingSegments = new ArrayDeque<>();
    for (int index = resolved.getNameCount(); index < path.getNameCount(); index++) {
      remainingSegments.add(path.getName(index));
    }
    ViewEntry currentEntry = null;
    for (int links = 0; !remainingSegments.isEmpty(); ) {
      Path segment = remainingSegments.pop();
      Path next = canonicalizeCase(resolved.resolve(segment).normalize());
      // Links in /proc resolve differently in this process and in the sandbox.
      boolean followsLink =
          (followLast || !remainingSegments.isEmpty())
              && !next.startsWith("/proc")
              && !next.startsWith("/dev");
      boolean unmodified =
          currentEntry != null
              && currentEntry.path().equals(next.getParent())
              && isUnmodified(currentEntry);
      currentEntry =
          followsLink ? (unmodified ? findEntry(next, next) : findEntry(next)).orElse(null) : null;
      if (currentEntry != null && currentEntry.attributes().isSymbolicLink()) {
        if (++links > MAX_LINKS) {
          throw new FileSystemLoopException(path.toString());
        }
        Path target = Files.readSymbolicLink(currentEntry.backingPath());
        List<Path> segments = new ArrayList<>();
        target.forEach(segments::add);
        segments.reversed().forEach(remainingSegments::push);
        resolved = requireNonNullElse(target.getRoot(), resolved);
      } else {
        resolved =
            currentEntry != null
                    && FileTrees.isJunction(currentEntry.backingPath(), currentEntry.attributes())
                ? currentEntry.backingPath().toRealPath()
                : next;
      }
    }
    return resolved;
  }

  /**
   * On a case-insensitive file system, returns {@code path} with its file name as stored on disk.
   * The real directory takes precedence even if the stage hides the entry, so that a file is never
   * staged under two names.
   */
  Path canonicalizeCase(Path path) throws IOException {
    if (!workspace.isCaseInsensitive() || path.getFileName() == null || path.equals(TMP)) {
      return path;
    }
    Optional<Path> existingPath =
        Stream.concat(
                Stream.of(path).filter(real -> !isPrivate(real)), findBackingPath(path).stream())
            .filter(file -> Files.exists(file, NOFOLLOW_LINKS))
            .findFirst();
    return existingPath.isEmpty()
        ? path
        : path.resolveSibling(existingPath.get().toRealPath(NOFOLLOW_LINKS).getFileName());
  }

  /** Returns the branch that git has checked out in this view, or the commit of a detached HEAD. */
  public String getBranch() throws IOException {
    Optional<String> stagedBranch =
        layer == null
            ? Optional.empty()
            : StagedGit.findBranch(requireNonNull(layer.getDirectory().getParent()));
    return stagedBranch.isPresent() ? stagedBranch.get() : workspace.getRepository().getBranch();
  }

  /** Returns the sorted directories above the deletions in {@code changes} that this view lacks. */
  public List<String> findRemovedDirectories(List<PathChange> changes) throws IOException {
    List<String> removed = new ArrayList<>();
    for (String ancestor :
        changes.stream()
            .filter(change -> !change.after().exists())
            .flatMap(change -> RelativePaths.getAncestors(change.path()).stream())
            .distinct()
            .sorted()
            .toList()) {
      if (!isDirectory(workspace.getRoot().resolve(ancestor))) {
        removed.add(ancestor);
      }
    }
    return removed;
  }
}
