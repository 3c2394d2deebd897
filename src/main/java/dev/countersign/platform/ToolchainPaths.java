package dev.countersign.platform;

import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The real paths outside the workspace that builds need: those of {@link ToolLocations}, each PATH
 * entry, and the installations that its links lead to. They are derived on first use.
 */
public final class ToolchainPaths {
  private static final Pattern CREDENTIAL_DIRECTORY =
      Pattern.compile(".*/\\.(ssh|aws|gnupg|azure|kube|password-store)(/.*)?");

  private final HostEnvironment host;
  private final Path workspace;
  private final List<Path> systemPaths = new ArrayList<>();
  private final List<Path> readOnlyPaths = new ArrayList<>();
  private final Set<Path> userPaths = new LinkedHashSet<>();
  private final List<ToolLocations.Cache> caches = new ArrayList<>();
  private final Map<Path, Path> links = new LinkedHashMap<>();
  private final Set<Path> scannedDirectories = new HashSet<>();

  /** Directories in which many programs keep their data, credentials included. */
  private final List<Path> sharedDirectories = new ArrayList<>();

  private boolean derived;

  public ToolchainPaths(HostEnvironment host, Path workspace) {
    this.host = host;
    this.workspace = workspace;
  }

  private synchronized void derivePaths() {
    if (derived) {
      return;
    }
    derived = true;
    var locations = new ToolLocations(host);
    sharedDirectories.addAll(List.of(workspace, host.home(), host.data()));
    Stream.of("$XDG_CACHE_HOME", "$XDG_DATA_HOME", "$XDG_CONFIG_HOME", "/tmp", "/run", "/etc")
        .flatMap(template -> locations.resolvePath(template).stream())
        .flatMap(path -> ResolvedPath.of(path).stream())
        .forEach(directory -> sharedDirectories.add(directory.realPath()));
    locations.listSystemPaths().forEach(path -> addPath(path).ifPresent(systemPaths::add));
    locations.listToolchainPaths().forEach(this::addPath);
    addPath(getRuntimeJdk());
    host.getSearchPath().forEach(this::addProgramDirectory);
    for (ToolLocations.Cache cache : locations.listCaches()) {
      resolveExposablePath(cache.path())
          .filter(path -> caches.stream().noneMatch(other -> path.startsWith(other.path())))
          .ifPresent(path ->
              caches.add(new ToolLocations.Cache(path, cache.markerGlob(), cache.installOnly())));
    }
  }

  /** Records the links to {@code path} and returns its real path, unless it must stay hidden. */
  private Optional<Path> resolveExposablePath(Path path) {
    Optional<ResolvedPath> resolved =
        ResolvedPath.of(path)
            .filter(candidate -> isExposable(candidate.realPath()))
            // An agent may have written a link that is in the workspace.
            .filter(candidate ->
                candidate.links().keySet().stream().noneMatch(link -> link.startsWith(workspace)));
    resolved.ifPresent(exposable -> links.putAll(exposable.links()));
    return resolved.map(ResolvedPath::realPath);
  }

  private boolean isExposable(Path realPath) {
    return realPath.equals(Path.of("/usr"))
        || (!realPath.startsWith(workspace)
            && !realPath.startsWith(host.data())
            && !realPath.startsWith("/proc")
            && !realPath.startsWith("/dev")
            && !CREDENTIAL_DIRECTORY.matcher(PortablePaths.of(realPath)).matches()
            && sharedDirectories.stream().noneMatch(shared -> shared.startsWith(realPath)));
  }

  private Optional<Path> addPath(Path path) {
    Optional<Path> realPath = Files.exists(path) ? resolveExposablePath(path) : Optional.empty();
    realPath.ifPresent(exposed -> {
      if (readOnlyPaths.stream().noneMatch(exposed::startsWith)) {
        readOnlyPaths.removeIf(inner -> inner.startsWith(exposed));
        readOnlyPaths.add(exposed);
      }
      userPaths.add(exposed);
    });
    return realPath;
  }

  private void addProgramDirectory(Path directory) {
    Path realDirectory = addPath(directory).orElse(null);
    if (realDirectory == null || !scannedDirectories.add(realDirectory)) {
      return;
    }
    findInstallationRoot(realDirectory).ifPresent(this::addPath);
    // A distribution's own links stay inside the system paths, and there are thousands.
    if ((isSystemPath(realDirectory) && !realDirectory.startsWith("/usr/local"))
        || realDirectory.startsWith("/mnt/c")
        || !Files.isDirectory(realDirectory)
        || !Files.isReadable(realDirectory)) {
      return;
    }
    try (Stream<Path> entries = Files.list(realDirectory)) {
      entries
          .filter(entry -> Files.isSymbolicLink(entry) && Files.isRegularFile(entry))
          .filter(Files::isExecutable)
          .sorted()
          .forEach(this::addLinkedProgram);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Adds the target of {@code link}, and its installation if it is recognizably one. */
  private void addLinkedProgram(Path link) {
    Path program = resolveExposablePath(link).orElse(null);
    if (program == null || isSystemPath(program)) {
      return;
    }
    Path directory = requireNonNullElse(program.getParent(), program);
    int packagesIndex = PortablePaths.of(program).indexOf("/node_modules/");
    if (packagesIndex >= 0) {
      addPath(Path.of(program.toString().substring(0, packagesIndex), "node_modules"));
    } else if (findInstallationRoot(directory).isPresent()) {
      addProgramDirectory(directory);
    }
    if (readOnlyPaths.stream().noneMatch(program::startsWith)) {
      addPath(program);
    }
  }

  /** Returns the parent of {@code directory} if it is the installation of one program. */
  private Optional<Path> findInstallationRoot(Path directory) {
    return Optional.ofNullable(directory.getParent())
        .filter(_ -> Stream.of("bin", "shims", "condabin").anyMatch(directory::endsWith))
        .filter(parent -> isExposable(parent) && !Files.exists(parent.resolve(".git")))
        .filter(parent ->
            Stream.of("lib", "libexec", "versions", "pyvenv.cfg")
                .anyMatch(name -> Files.exists(parent.resolve(name))));
  }

  private boolean isSystemPath(Path path) {
    return systemPaths.stream().anyMatch(path::startsWith);
  }

  /** Returns the JDK that runs Countersign, which is the fallback for commands. */
  public static Path getRuntimeJdk() {
    return Path.of(System.getProperty("java.home"));
  }

  /** Returns the paths to mount read-only. None contains another. */
  public List<Path> getReadOnlyPaths() {
    derivePaths();
    return readOnlyPaths;
  }

  /** Returns the exposed paths that the user maintains, whose entries may include a secret file. */
  public List<Path> listUserPaths() {
    derivePaths();
    return userPaths.stream().filter(path -> !isSystemPath(path)).toList();
  }

  /**
   * Returns the build caches, which need not exist. Commands write to a private layer over each.
   */
  public List<ToolLocations.Cache> getCaches() {
    derivePaths();
    return caches;
  }

  /** Returns the symbolic links that lead to the read-only paths and the caches. */
  public Map<Path, Path> getLinks() {
    derivePaths();
    return links;
  }

  /** Tests whether a command may read the real path {@code path} without a card. */
  public boolean containsPath(Path path) {
    return getReadOnlyPaths().stream().anyMatch(path::startsWith)
        || caches.stream().anyMatch(cache -> path.startsWith(cache.path()));
  }
}
