package dev.countersign.workspace;

import dev.countersign.workspace.file.FileStat;
import dev.countersign.workspace.file.FileTrees;
import dev.countersign.workspace.file.RelativePaths;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.NoSuchFileException;
import java.nio.file.NotDirectoryException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Scans the real workspace for hidden files, links and build output. A rescan lists only changed
 * directories. {@code .git} and installed packages are skipped.
 */
public final class WorkspaceScanner {

  /** A directory that changed within this interval may change again with the same timestamp. */
  private static final Duration RACY_INTERVAL = Duration.ofSeconds(2);

  /** All paths are workspace-relative. */
  public record ScanResult(List<String> hiddenPaths, List<String> links, List<String> buildOutput) {
    ScanResult() {
      this(new ArrayList<>(), new ArrayList<>(), new ArrayList<>());
    }

    private void addAll(ScanResult other) {
      hiddenPaths.addAll(other.hiddenPaths);
      links.addAll(other.links);
      buildOutput.addAll(other.buildOutput);
    }
  }

  /** A visible regular file, as of the listing of its directory. */
  public record ScannedFile(String path, long size, long modifiedNanos) {}

  /**
   * All entries of a directory: its visible regular files, and the absolute paths of the others.
   */
  public record CurrentListing(List<ScannedFile> files, List<Path> otherEntries) {}

  /** {@code stat} is null if the listing must not be reused. */
  private record DirectoryListing(
      String directory,
      @Nullable FileStat stat,
      List<String> subdirectories,
      List<ScannedFile> files,
      List<Path> otherEntries,
      List<String> dependencyDirectories,
      List<Path> undecodableEntries,
      ScanResult result) {
    DirectoryListing(String directory, @Nullable FileStat stat) {
      this(
          directory,
          stat,
          new ArrayList<>(),
          new ArrayList<>(),
          new ArrayList<>(),
          new ArrayList<>(),
          new ArrayList<>(),
          new ScanResult());
    }
  }

  private final Workspace workspace;
  private final InstantSource clock;
  private final Predicate<String> hiddenPathFilter;
  private final Map<String, List<String>> hiddenFilesByDependencyDirectory = new HashMap<>();
  private volatile Map<String, DirectoryListing> listings = Map.of();
  private int scanGeneration;
  private List<Path> undecodableEntries = List.of();
  private Optional<DirectoryWatcher> directoryWatcher = Optional.empty();

  /** The last result, if every directory was watched during that scan. */
  private @Nullable ScanResult cachedResult;

  /** No watch reports that the root itself was replaced, so its attributes are compared. */
  private @Nullable FileStat rootStat;

  /**
   * @param hiddenPathFilter must be thread-safe
   */
  public WorkspaceScanner(Workspace workspace, Predicate<String> hiddenPathFilter) {
    this(workspace, hiddenPathFilter, InstantSource.system());
  }

  /**
   * {@code clock} decides which directories have changed too recently for their listings to be
   * reused.
   */
  public WorkspaceScanner(
      Workspace workspace, Predicate<String> hiddenPathFilter, InstantSource clock) {
    this.clock = clock;
    this.workspace = workspace;
    this.hiddenPathFilter = hiddenPathFilter;
  }

  /**
   * Until the result is closed, scanning an unchanged workspace takes constant time.
   *
   * @param markerDirectory a directory outside the workspace that nothing else writes to
   */
  public synchronized Closeable startWatching(Path markerDirectory) {
    cachedResult = null;
    directoryWatcher =
        DirectoryWatcher.open(workspace.getRoot(), markerDirectory, /* reportsWrites= */ false);
    return directoryWatcher.isPresent() ? directoryWatcher.get() : () -> {};
  }

  /** Returns the previous instance if nothing can have changed. */
  public synchronized ScanResult scanWorkspace() throws IOException {
    // The first scan delays the task's start and is often the only one, so it registers no watches.
    Optional<DirectoryWatcher> watcher = directoryWatcher.filter(_ -> !listings.isEmpty());
    if (watcher.isPresent()
        && watcher.get().pollUnchanged()
        && cachedResult != null
        && FileStat.of(workspace.getRoot()).equals(rootStat)) {
      return cachedResult;
    }
    cachedResult = null;
    rootStat = FileStat.of(workspace.getRoot());
    var combinedResult = new ScanResult();
    Map<String, DirectoryListing> newListings = new LinkedHashMap<>();
    ParallelTreeWalker.<String, DirectoryListing>walkTree(
        "",
        (directory, pendingDirectories) -> {
          if (watcher.isPresent()) {
            watcher.get().watchDirectory(workspace.getRoot().resolve(directory));
          }
          DirectoryListing listing = listDirectory(directory);
          pendingDirectories.addAll(listing.subdirectories());
          return listing;
        },
        listing -> {
          combinedResult.addAll(listing.result());
          newListings.put(listing.directory(), listing);
          return true;
        });
    listings = newListings;
    scanGeneration++;
    undecodableEntries =
        newListings.values().stream()
            .flatMap(listing -> listing.undecodableEntries().stream())
            .toList();
    cachedResult = watcher.isPresent() ? combinedResult : null;
    return combinedResult;
  }

  /** Returns the files of the last scan, grouped by directory in breadth-first order. */
  synchronized List<List<ScannedFile>> getScannedFiles() {
    return listings.values().stream().map(DirectoryListing::files).toList();
  }

  /**
   * Returns the last scan's listing of {@code directory}, unless an entry may have been added or
   * removed since.
   */
  public Optional<CurrentListing> findCurrentListing(String directory) {
    DirectoryListing listing = listings.get(directory);
    try {
      return listing != null
              && FileStat.of(workspace.getRoot().resolve(directory)).equals(listing.stat())
          ? Optional.of(new CurrentListing(listing.files(), listing.otherEntries()))
          : Optional.empty();
    } catch (IOException e) {
      // Not logged: the directory was just deleted or became unreadable.
      return Optional.empty();
    }
  }

  /** Returns a number that increases whenever a scan may have found other entries. */
  public synchronized int getScanGeneration() {
    return scanGeneration;
  }

  /** Streams the visible regular files of the last scan, shallowest first. */
  public Stream<String> streamScannedPaths() {
    return getScannedFiles().stream().flatMap(List::stream).map(ScannedFile::path);
  }

  /**
   * Lists the hidden dotfiles, such as {@code .env}, inside installed packages. Each package is
   * searched once. Other names are not hidden there, since packages need their own certificates and
   * test keys.
   */
  public synchronized List<String> listHiddenDependencyFiles() throws IOException {
    List<String> paths = new ArrayList<>();
    for (DirectoryListing listing : listings.values()) {
      for (String directory : listing.dependencyDirectories()) {
        List<String> hiddenFiles = hiddenFilesByDependencyDirectory.get(directory);
        if (hiddenFiles == null) {
          hiddenFiles =
              UnscannedFiles.findFiles(
                      workspace.getRoot().resolve(directory),
                      file -> file.getFileName().toString().startsWith(".") && isHidden(file))
                  .stream()
                  .map(file -> workspace.relativize(file).orElseThrow())
                  .toList();
          hiddenFilesByDependencyDirectory.put(directory, hiddenFiles);
        }
        paths.addAll(hiddenFiles);
      }
    }
    return paths;
  }

  /** Lists the hidden files whose paths are not valid UTF-8, and so have no string form. */
  public synchronized List<Path> listUndecodableHiddenFiles() throws IOException {
    List<Path> files = new ArrayList<>();
    for (Path entry : undecodableEntries) {
      files.addAll(
          FileTrees.isDirectory(entry)
              ? UnscannedFiles.findFiles(entry, this::isHidden)
              : Stream.of(entry).filter(this::isHidden).toList());
    }
    return files;
  }

  private boolean isHidden(Path file) {
    return hiddenPathFilter.test(workspace.relativize(file).orElseThrow());
  }

  private DirectoryListing listDirectory(String directory) throws IOException {
    Path realPath = workspace.getRoot().resolve(directory);
    try {
      FileStat stat = FileStat.of(realPath);
      DirectoryListing cached = listings.get(directory);
      if (cached != null && stat.equals(cached.stat())) {
        return cached;
      }

      var listing =
          new DirectoryListing(
              directory,
              stat.changeTime().toInstant().isBefore(clock.instant().minus(RACY_INTERVAL))
                  ? stat
                  : null);
      for (Path entry : FileTrees.listEntries(realPath)) {
        int fileCount = listing.files().size();
        classifyEntry(entry, listing);
        if (listing.files().size() == fileCount) {
          listing.otherEntries().add(entry);
        }
      }
      return listing;
    } catch (NoSuchFileException | NotDirectoryException e) {
      return new DirectoryListing(directory, null);
    } catch (AccessDeniedException e) {
      // Its files may be readable by name, and cannot be classified.
      var unreadable = new DirectoryListing(directory, null);
      unreadable.result().hiddenPaths().add(directory);
      return unreadable;
    }
  }

  /**
   * Tools store credentials at the top level of such a directory; deeper files are third-party
   * code.
   */
  private boolean isDependencyDirectory(String directory) {
    return OutputDirectories.isDependencyDirectory(RelativePaths.getFileName(directory))
        && workspace.isScratch(directory, true);
  }

  private void classifyEntry(Path entry, DirectoryListing listing) throws IOException {
    String name = entry.getFileName().toString();
    String path = RelativePaths.join(listing.directory(), name);
    BasicFileAttributes attributes = FileTrees.stat(entry).orElse(null);
    if (attributes == null) {
      return;
    }
    if (name.indexOf('\uFFFD') >= 0 && !entry.resolveSibling(name).equals(entry)) {
      listing.undecodableEntries().add(entry);
      return;
    }
    if (name.equals(".git")) {
      // A nested repository's remote URLs may contain a token, so commands get a substitute.
      if (attributes.isDirectory() && !listing.directory().isEmpty()) {
        listing.result().hiddenPaths().add(path + "/config");
      }
      return;
    }
    if (attributes.isSymbolicLink() || FileTrees.isJunction(entry, attributes)) {
      listing.result().links().add(path);
    } else if (!attributes.isDirectory()) {
      if (hiddenPathFilter.test(path)) {
        listing.result().hiddenPaths().add(path);
      } else if (attributes.isRegularFile()) {
        listing
            .files()
            .add(
                new ScannedFile(
                    path,
                    attributes.size(),
                    attributes.lastModifiedTime().to(TimeUnit.NANOSECONDS)));
      }
    } else if (isDependencyDirectory(listing.directory())) {
      listing.dependencyDirectories().add(path);
    } else {
      // If every file in a directory would be hidden, the directory is hidden instead.
      (hiddenPathFilter.test(path + "/*")
              ? listing.result().hiddenPaths()
              : listing.subdirectories())
          .add(path);
      if (OutputDirectories.isBuildDirectory(name) && workspace.isScratch(path, true)) {
        listing.result().buildOutput().add(path);
      }
    }
  }

  /** Returns the current metadata of the files that the required check can depend on. */
  public WorkspaceFingerprint computeFingerprint() throws IOException {
    return WorkspaceFingerprint.of(workspace);
  }

  /**
   * Returns a test of whether a path was a visible regular file in the last scan. Later scans do
   * not affect it.
   */
  public synchronized Predicate<String> createScannedFileFilter() {
    Map<String, DirectoryListing> snapshot = listings;
    Map<String, Set<String>> pathsByDirectory = new ConcurrentHashMap<>();
    return path ->
        pathsByDirectory
            .computeIfAbsent(
                RelativePaths.getParent(path),
                directory ->
                    snapshot
                        .getOrDefault(directory, new DirectoryListing(directory, null))
                        .files()
                        .stream()
                        .map(ScannedFile::path)
                        .collect(Collectors.toSet()))
            .contains(path);
  }
}
