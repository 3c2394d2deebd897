package dev.countersign.sandbox.bubblewrap;

import dev.countersign.platform.ToolLocations;
import dev.countersign.sandbox.AbstractSandboxBackend;
import dev.countersign.sandbox.SandboxRequest;
import dev.countersign.workspace.file.FileTrees;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.PathMatcher;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;

/** Gives a process a private, writable version of each build cache: an overlay or a copy. */
final class CacheMounts {
  private static final Path MOUNT_POINT = Path.of("/run/caches");

  /** The size up to which a cache is copied although the command is not expected to write to it. */
  private static final long MAX_UNNEEDED_BYTES = 4L * 1024 * 1024;

  private static final Pattern INSTALL_COMMAND =
      Pattern.compile("\\b(install|ci|add|update|dlx|npx|bunx)\\b");
  private static final Pattern READ_ONLY_ERROR =
      Pattern.compile("(?i)read-only file ?system|\\bEROFS\\b");

  private static final int MARKER_SEARCH_DEPTH = 3;

  private final List<ToolLocations.Cache> caches;
  private final Path home;
  private final Path workspaceRoot;
  private final OverlaySupport overlaySupport;

  /** The copies that this task has already compared with the host's caches. */
  private final Set<Path> updatedCopies = ConcurrentHashMap.newKeySet();

  /** The caches that are mounted read-only until a process needs to write to them. */
  private final Set<ToolLocations.Cache> deferredCaches = new HashSet<>();

  private final Set<ToolLocations.Cache> writableCaches = new HashSet<>();

  CacheMounts(
      List<ToolLocations.Cache> caches,
      Path home,
      Path workspaceRoot,
      OverlaySupport overlaySupport) {
    this.caches = caches;
    this.home = home;
    this.workspaceRoot = workspaceRoot;
    this.overlaySupport = overlaySupport;
  }

  /** Mounts the caches that the host has, and returns the links that stand for the others. */
  Map<Path, Path> addMounts(MountArguments arguments, Path cacheDirectory, SandboxRequest request)
      throws IOException {
    boolean readOnly = request.layer().isReadOnly();
    Path emptyCaches = Files.createDirectories(cacheDirectory.resolve("fresh"));
    FileTrees.grantOwnerAccess(emptyCaches);
    Map<Path, Path> links = new LinkedHashMap<>();
    for (ToolLocations.Cache cache : caches) {
      String name = getLayerName(cache.path());
      Path layer = cacheDirectory.resolve(name);
      if (!Files.isDirectory(cache.path())) {
        Path emptyCache = emptyCaches.resolve(name);
        if (!readOnly && !FileTrees.isDirectory(emptyCache)) {
          FileTrees.deleteRecursively(emptyCache);
          Files.createDirectory(emptyCache);
        }
        if (!readOnly || !FileTrees.listEntriesOrEmpty(emptyCache).isEmpty()) {
          // A symlink is much cheaper than a mount.
          links.put(cache.path(), MOUNT_POINT.resolve(name));
        }
      } else {
        addLayer(arguments, cache.path(), layer, readOnly, defersCopy(cache, request));
      }
    }
    if (!links.isEmpty()) {
      arguments.addPrivateDirectory(emptyCaches, readOnly, MOUNT_POINT);
    }
    return links;
  }

  /**
   * Makes the next mount compare the copies below {@code cacheDirectory} with the host's caches
   * again.
   */
  void invalidateCopies(Path cacheDirectory) {
    updatedCopies.removeIf(layer -> layer.startsWith(cacheDirectory));
  }

  /** Returns the path at which a process can write to {@code cache}. */
  Path getWritablePath(Path cache) {
    return Files.isDirectory(cache) ? cache : MOUNT_POINT.resolve(getLayerName(cache));
  }

  private String getLayerName(Path cache) {
    return (cache.startsWith(home) ? home.relativize(cache) : cache).toString().replace('/', '_');
  }

  private void addLayer(
      MountArguments arguments, Path cache, Path layer, boolean readOnly, boolean defersCopy)
      throws IOException {
    if (overlaySupport.findCopyReason(cache).isEmpty()) {
      arguments.addOverlay(cache, layer, readOnly, cache);
    } else if (defersCopy || (readOnly && !updatedCopies.contains(layer))) {
      arguments.addReadOnly(cache, cache);
    } else {
      Path copy = layer.resolve("copy");
      if (updatedCopies.add(layer) || !Files.isDirectory(copy)) {
        CacheCopier.updateCopy(
            cache, copy, Files.createDirectories(copy).toFile().getUsableSpace() / 2);
      }
      arguments.addPrivateDirectory(copy, readOnly, cache);
    }
  }

  /**
   * Tests whether {@code cache} is too large to copy for a process that is not expected to write to
   * it.
   */
  private synchronized boolean defersCopy(ToolLocations.Cache cache, SandboxRequest request)
      throws IOException {
    if (request.layer().isReadOnly()
        || writableCaches.contains(cache)
        || overlaySupport.findCopyReason(cache.path()).isEmpty()) {
      return false;
    }
    // A long-lived process cannot be repeated after a failed write.
    boolean mayInstall =
        request.layer().isInstall()
            || request.layer().isCopyRequired()
            || INSTALL_COMMAND.matcher(request.command()).find();
    if (((mayInstall || !cache.installOnly()) && isUsedByWorkspace(cache))
        || (!deferredCaches.contains(cache)
            && !CacheCopier.exceedsSize(cache.path(), MAX_UNNEEDED_BYTES))) {
      deferredCaches.remove(cache);
      writableCaches.add(cache);
      return false;
    }
    deferredCaches.add(cache);
    return true;
  }

  /**
   * Makes later processes copy each deferred cache that {@code output} reports as read-only.
   * Returns false if there is none.
   */
  synchronized boolean copyCachesOnWriteError(String output) {
    List<ToolLocations.Cache> failedCaches =
        deferredCaches.stream()
            .filter(cache ->
                output.contains(cache.path().toString()) && READ_ONLY_ERROR.matcher(output).find())
            .toList();
    failedCaches.forEach(deferredCaches::remove);
    return writableCaches.addAll(failedCaches);
  }

  private boolean isUsedByWorkspace(ToolLocations.Cache cache) throws IOException {
    PathMatcher marker = workspaceRoot.getFileSystem().getPathMatcher("glob:" + cache.markerGlob());
    return containsMarker(workspaceRoot, marker, MARKER_SEARCH_DEPTH);
  }

  /**
   * Adds a private layer over each output directory that the workspace shares with the enclosing
   * repository of {@code request}. Call it after that is mounted.
   */
  void addSharedOutputs(
      MountArguments arguments, Path cacheDirectory, String stageId, SandboxRequest request)
      throws IOException {
    for (Path directory = workspaceRoot.getParent();
        directory != null && isMountedReadOnly(directory, request);
        directory = directory.getParent()) {
      for (Path output : ToolLocations.listSharedOutputs(directory)) {
        // In a private layer, a command could move a hidden file out from under the mount that
        // hides it.
        if (!workspaceRoot.startsWith(output)
            && request.hiddenPaths().stream()
                .noneMatch(hidden -> hidden.startsWith(output) || output.startsWith(hidden))) {
          addLayer(
              arguments,
              output,
              prepareOutputDirectory(cacheDirectory, request.layer().isCheck() ? "check" : stageId)
                  .resolve(getLayerName(output)),
              request.layer().isReadOnly(),
              false);
        }
      }
    }
  }

  /**
   * Returns the directory for the output layers of {@code owner}, and deletes those of other
   * stages. A build tool that compares modification times would take their output for that of the
   * real files.
   */
  private static Path prepareOutputDirectory(Path cacheDirectory, String owner) throws IOException {
    Path outputs = cacheDirectory.resolve(AbstractSandboxBackend.BUILD_OUTPUTS);
    for (Path entry : FileTrees.listEntriesOrEmpty(outputs)) {
      if (!entry.endsWith(owner)) {
        FileTrees.deleteRecursively(entry);
      }
    }
    return outputs.resolve(owner);
  }

  private static boolean isMountedReadOnly(Path directory, SandboxRequest request) {
    return request.mounts().stream()
        .anyMatch(mount ->
            !mount.writable()
                && directory.startsWith(mount.source())
                && mount.source().equals(mount.target()));
  }

  private static boolean containsMarker(Path directory, PathMatcher marker, int depth)
      throws IOException {
    List<Path> entries = FileTrees.listEntriesOrEmpty(directory);
    if (entries.stream().map(Path::getFileName).anyMatch(marker::matches)) {
      return true;
    }
    for (Path entry : depth > 1 ? entries : List.<Path>of()) {
      if (!entry.getFileName().toString().matches("\\..*|node_modules")
          && FileTrees.isDirectory(entry)
          && containsMarker(entry, marker, depth - 1)) {
        return true;
      }
    }
    return false;
  }
}
