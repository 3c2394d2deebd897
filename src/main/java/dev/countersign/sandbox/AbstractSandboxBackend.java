package dev.countersign.sandbox;

import dev.countersign.platform.HostEnvironment;
import dev.countersign.workspace.Workspace;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.Optional;
import java.util.regex.Pattern;

/** The process lifecycle that all backends share. A subclass supplies the command line. */
public abstract class AbstractSandboxBackend implements SandboxBackend {
  /** The entry of a cache directory that holds build output, which is derived from the stage. */
  public static final String BUILD_OUTPUTS = "outputs";

  /** The error of a directory rename on an overlay, as opposed to a failed hard link. */
  private static final Pattern RENAME_FAILURE =
      Pattern.compile(
          "(?im)^(?!.*(?:, link |hard ?link|\\bln: )).*(?:invalid cross-device link|\\bEXDEV\\b)");

  private final CacheDirectoryPool cacheDirectories;
  private final Path dataDirectory;
  private final SpareSandbox spareSandbox = new SpareSandbox();

  protected AbstractSandboxBackend(HostEnvironment host, Path workspaceRoot) {
    dataDirectory = host.data();
    cacheDirectories =
        new CacheDirectoryPool(
            host.getDataDirectory(), Workspace.computeId(workspaceRoot), this::mergeCaches);
  }

  /**
   * Prepares the files and the command line of one process.
   *
   * @param cacheDirectory is exclusive to this process until it ends
   * @param interactive if true, stdin stays open and stderr is not merged into stdout
   */
  protected abstract ProcessSpec createProcessSpec(
      SandboxRequest request, Path cacheDirectory, boolean interactive) throws IOException;

  /** Adds the build cache entries in the cache directory {@code source} to {@code target}. */
  protected void mergeCaches(Path source, Path target) throws IOException {}

  protected abstract ConnectionRoute openRoute(SandboxRequest request) throws IOException;

  /**
   * Lifts a cache restriction that {@code result} reports, and returns the explanation; empty if it
   * reports none.
   */
  protected Optional<String> liftCacheRestriction(ProcessResult result) throws IOException {
    return Optional.empty();
  }

  /** Makes later processes use a copy of the stage. Returns false if they already do. */
  protected boolean switchToCopy() throws IOException {
    return false;
  }

  /**
   * An overlay cannot rename a directory of a lower layer. A command that reports this, or a cache
   * restriction, is repeated without that restriction, unless it may have had an effect outside its
   * layer.
   */
  @Override
  public final ProcessResult run(SandboxRequest request, CommandWatchdog watchdog)
      throws IOException, InterruptedException {
    var writes = new RecentWrites(FileTime.from(Instant.now()));
    boolean repeatable = request.mounts().stream().noneMatch(SandboxRequest.BindMount::writable);
    ProcessResult result;
    try (CacheDirectoryPool.Lease lease = cacheDirectories.leaseDirectory();
        ConnectionRoute route = openRoute(request)) {
      var checkCaches = new CheckCaches(request.layer(), lease.directory());
      ProcessSpec spec = createProcessSpec(request, checkCaches.getCacheDirectory(), false);
      checkCaches.beginRun(spec);
      ResourceMonitor monitor = createMonitor(request, spec);
      SupervisedProcess process = spareSandbox.acquireProcess(spec);
      route.attachProcess(process.getProcess().toHandle());
      process.sendScript(spec.script());
      result = process.awaitResult(watchdog, monitor);
      monitor.finishRun(spec);
      result = monitor.annotateResult(result);
      if (!result.killed()) {
        checkCaches.finishRun(spec, route.hasConnections());
      }
      repeatable &= !route.hasConnections();
    }
    if (result.killed() || request.layer().isReadOnly()) {
      return result;
    }
    String explanation;
    if (RENAME_FAILURE.matcher(result.output()).find() && switchToCopy()) {
      explanation =
          "An overlay cannot rename directories, so commands now use a copy of the stage.";
    } else {
      explanation = liftCacheRestriction(result).orElse("");
    }
    if (explanation.isEmpty()) {
      return result;
    }
    if (!repeatable) {
      return result.appendNote(explanation + " Run the command again.");
    }
    writes.deleteEntries(request.layer().getUpperDirectory());
    return run(request, watchdog)
        .appendNote(
            explanation
                + " This is the second run; the workspace writes of the first were dropped.");
  }

  private ResourceMonitor createMonitor(SandboxRequest request, ProcessSpec spec) {
    return new ResourceMonitor(request.limits(), spec.storage(), dataDirectory);
  }

  @Override
  public final InteractiveProcess start(SandboxRequest request) throws IOException {
    CacheDirectoryPool.Lease lease =
        request.layer().isCopyRequired()
            ? cacheDirectories.leaseSecondaryDirectory(request.layer().sharesDownloads())
            : cacheDirectories.leaseDirectory();
    ConnectionRoute route = ConnectionRoute.NONE;
    try {
      route = openRoute(request);
      ProcessSpec spec = createProcessSpec(request, lease.directory(), true);
      Path workingDirectory =
          getCapabilities().preservesWorkspacePath()
              ? request.layer().getView().getWorkspace().getRoot()
              : spec.workingDirectory();
      return new InteractiveProcess(
          spec, workingDirectory, route, lease, createMonitor(request, spec));
    } catch (IOException | RuntimeException e) {
      try (lease;
          Closeable _ = route) {
        throw e;
      }
    }
  }

  @Override
  public void close() throws IOException {
    spareSandbox.close();
    cacheDirectories.close();
  }
}
