package dev.countersign.sandbox.bubblewrap;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.countersign.platform.HostEnvironment;
import dev.countersign.platform.ResolvedPath;
import dev.countersign.platform.ToolLocations;
import dev.countersign.platform.ToolchainPaths;
import dev.countersign.sandbox.GitConfigSanitizer;
import dev.countersign.sandbox.SandboxGitConfig;
import dev.countersign.sandbox.SandboxRequest;
import dev.countersign.sandbox.ToolSettings;
import dev.countersign.sandbox.proxy.MirrorSignIn;
import dev.countersign.workspace.file.FileTrees;
import dev.countersign.workspace.stage.CommandLayer;
import dev.countersign.workspace.stage.HiddenFileSubstitutes;
import dev.countersign.workspace.stage.MaskLayer;
import dev.countersign.workspace.stage.OverlayEmulator;
import dev.countersign.workspace.stage.Stage;
import dev.countersign.workspace.stage.WorkspaceView;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.lang3.ArrayUtils;

/** Builds the bubblewrap arguments that define a command's file system, without launching it. */
final class BubblewrapArguments {
  private static final Path ETC_DIRECTORY = Path.of("/etc");

  /** Bubblewrap accepts 9000 arguments, and its time grows with the square of the mount count. */
  private static final int MAX_HIDING_MOUNTS = 200;

  private final HostEnvironment host;
  private final Stage stage;
  private final ToolchainPaths toolchains;
  private final BubblewrapInstallation bubblewrap;
  private final CacheMounts cacheMounts;
  private final MirrorSignIn mirrors;
  private final Path emptyFile;
  private final SandboxGitConfig gitConfig;
  private final List<Path> privateConfigPaths = new ArrayList<>();

  /** Maps the real path of each settings file to the copy that commands get. */
  private final Map<Path, Path> settingsCopies = new LinkedHashMap<>();

  private final Map<Path, Path> hostLinks;
  private final Map<String, String> variables = new HashMap<>();
  private final AtomicBoolean overlaysWorkspace;

  BubblewrapArguments(
      HostEnvironment host,
      Stage stage,
      ToolchainPaths toolchains,
      BubblewrapInstallation bubblewrap)
      throws IOException {
    this.bubblewrap = bubblewrap;
    this.host = host;
    this.stage = stage;
    this.toolchains = toolchains;
    Path root = stage.getWorkspace().getRoot();
    var overlaySupport = new OverlaySupport(bubblewrap, stage.getDirectory());
    this.overlaysWorkspace = new AtomicBoolean(overlaySupport.findCopyReason(root).isEmpty());
    this.cacheMounts = new CacheMounts(toolchains.getCaches(), host.home(), root, overlaySupport);
    this.gitConfig = new SandboxGitConfig(stage.getWorkspace(), host);

    this.emptyFile = Files.writeString(stage.getDirectory().resolve("empty"), "");
    this.mirrors = MirrorSignIn.load(host);
    this.hostLinks = new LinkedHashMap<>(toolchains.getLinks());
    findPrivateConfigPaths(ETC_DIRECTORY, 3);
    writeSettingsCopies();
    Stream.concat(
            Stream.of(stage.getWorkspace().getOpenedPath()),
            Stream.of("HOME", "PWD")
                .flatMap(
                    name -> host.expandPath(host.environment().getOrDefault(name, "")).stream()))
        .flatMap(path -> ResolvedPath.of(path).stream())
        .forEach(path -> hostLinks.putAll(path.links()));
  }

  private void writeSettingsCopies() throws IOException {
    Map<Path, byte[]> files = ToolSettings.readFiles(host);
    files.putAll(mirrors.getTrustStores());
    // pnpm abandons its default store when that is on another mount than the project. Up to version
    // 10 it reads the rc file, and later versions read the variable.
    var locations = new ToolLocations(host);
    Path store = cacheMounts.getWritablePath(locations.getPnpmStore());
    variables.put("pnpm_config_store_dir", store.toString());
    variables.put("UV_LINK_MODE", "copy");
    // The workspace is a mount of its own, also inside an enclosing repository.
    variables.put("GIT_DISCOVERY_ACROSS_FILESYSTEM", "1");
    if (Files.isDirectory(locations.getPnpmStore())) {
      files.merge(
          locations.resolvePath("$XDG_CONFIG_HOME/pnpm/rc").orElseThrow(),
          ("store-dir=" + store + "\n").getBytes(UTF_8),
          ArrayUtils::addAll);
    }
    Path directory = Files.createDirectories(stage.getDirectory().resolve("settings"));
    for (Map.Entry<Path, byte[]> file : files.entrySet()) {
      ResolvedPath path = ResolvedPath.of(file.getKey()).orElse(null);
      if (path != null
          && !path.realPath().startsWith(stage.getWorkspace().getRoot())
          && !settingsCopies.containsKey(path.realPath())) {
        Path copy = directory.resolve(Integer.toString(settingsCopies.size()));
        settingsCopies.put(path.realPath(), Files.write(copy, file.getValue()));
        hostLinks.putAll(path.links());
      }
    }
  }

  /** Returns the variables that make tools work with these mounts. */
  Map<String, String> getVariables() {
    return variables;
  }

  CacheMounts getCacheMounts() {
    return cacheMounts;
  }

  MirrorSignIn getMirrors() {
    return mirrors;
  }

  /** Returns false if the stage already is a copy. */
  boolean switchToCopy() {
    return overlaysWorkspace.getAndSet(false);
  }

  /**
   * Finds entries that this user can read but that are not world-readable, such as {@code
   * /etc/shadow} for root.
   */
  private void findPrivateConfigPaths(Path directory, int depth) throws IOException {
    for (Path entry : FileTrees.listEntries(directory)) {
      BasicFileAttributes attributes = FileTrees.stat(entry).orElse(null);
      if (attributes == null || attributes.isSymbolicLink() || attributes.size() == 0) {
        continue;
      }
      if ((FileTrees.getMode(entry) & 0004) == 0 || attributes.isOther()) {
        if (Files.isReadable(entry) || (attributes.isDirectory() && Files.isExecutable(entry))) {
          privateConfigPaths.add(entry);
        }
      } else if (attributes.isDirectory() && depth > 1 && Files.isExecutable(entry)) {
        findPrivateConfigPaths(entry, depth - 1);
      }
    }
  }

  /**
   * Without overlay support, the stage copies that replace the overlays are added to {@code
   * emulators}.
   */
  MountArguments buildArguments(
      SandboxRequest request, Path cacheDirectory, List<OverlayEmulator> emulators)
      throws IOException {
    Path root = stage.getWorkspace().getRoot();
    var arguments = new MountArguments();
    arguments.add("--unshare-user", "--cap-drop", "ALL", "--unshare-pid", "--as-pid-1");
    arguments.add("--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try");
    arguments.add("--new-session", "--die-with-parent");
    if (bubblewrap.canDisableUserNamespaces()) {
      arguments.add("--disable-userns");
    }
    addSystem(arguments, request);
    Map<Path, Path> links = new LinkedHashMap<>(hostLinks);
    if (request.layer().isCheck()) {
      cacheMounts.invalidateCopies(cacheDirectory);
    }
    links.putAll(cacheMounts.addMounts(arguments, cacheDirectory, request));
    settingsCopies.forEach((path, copy) -> {
      if (!privateConfigPaths.contains(path) && (Files.exists(path) || !arguments.isBacked(path))) {
        arguments.addReadOnly(copy, path);
      }
    });
    gitConfig.findGlobalHooksDirectory().ifPresent(hooks -> arguments.addReadOnly(hooks, hooks));
    for (SandboxRequest.BindMount bind : request.mounts()) {
      arguments.addMount(bind.target(), bind.writable() ? "--bind" : "--ro-bind", bind.source());
    }
    cacheMounts.addSharedOutputs(arguments, cacheDirectory, stage.getId(), request);
    WorkspaceView view = request.layer().getView();
    Map<Path, Path> sanitizedConfigs =
        GitConfigSanitizer.writeSanitizedCopies(view, request.layer().getSupportDirectory());
    List<Path> hiddenInWorkspace =
        request.hiddenPaths().stream().filter(path -> path.startsWith(root)).toList();
    boolean usesMaskLayer = hiddenInWorkspace.size() > MAX_HIDING_MOUNTS;
    addWorkspace(
        arguments,
        cacheDirectory.resolve("copies"),
        request.layer(),
        Stream.concat(request.hiddenPaths().stream(), sanitizedConfigs.keySet().stream()).toList(),
        usesMaskLayer ? hiddenInWorkspace : List.of(),
        emulators);
    request.linkedPaths().stream()
        .flatMap(path -> ResolvedPath.of(path).stream())
        .forEach(path -> links.putAll(path.links()));
    links.forEach(arguments::addLink);
    arguments.addReadOnly(
        gitConfig.writeFiles(request.layer().getSharedSupportDirectory(), request.hiddenPaths()),
        SandboxGitConfig.MOUNT_POINT);
    for (Path path : privateConfigPaths) {
      if (request.mounts().stream().noneMatch(bind -> bind.target().equals(path))) {
        hidePath(arguments, path, view);
      }
    }
    var substitutes = new HiddenFileSubstitutes(request.layer());
    for (Path path : request.hiddenPaths()) {
      if (!usesMaskLayer || !path.startsWith(root)) {
        arguments.add("--ro-bind", substitutes.prepareMountSource(path), path);
      }
    }
    sanitizedConfigs.forEach((path, copy) -> arguments.addReadOnly(copy, path));
    arguments.add("--remount-ro", "/", "--chdir", root);
    return arguments;
  }

  /** Mounts the system, the temporary directories, an empty home directory and the toolchains. */
  private void addSystem(MountArguments arguments, SandboxRequest request) {
    Path root = stage.getWorkspace().getRoot();
    arguments.addMount(Path.of("/proc"), "--proc");
    // For root, a writable /proc/sys would allow a sandbox escape.
    arguments.add("--remount-ro", "/proc");
    arguments.addMount(Path.of("/dev"), "--dev");
    arguments.addReadOnly(ETC_DIRECTORY, ETC_DIRECTORY);
    arguments.addTmpfs(Path.of("/var/tmp"));
    request
        .tmpDirectory()
        .ifPresentOrElse(
            tmp -> arguments.addPrivateDirectory(tmp, false, WorkspaceView.TMP),
            () -> arguments.addTmpfs(WorkspaceView.TMP));
    stage.getView().getSharedTmpDirectories().stream().distinct().forEach(arguments::addTmpfs);
    boolean hasSeparateHome = host.home().getNameCount() > 0 && !host.home().startsWith(root);
    Map<Boolean, List<Path>> programsByHome =
        toolchains.getReadOnlyPaths().stream()
            .collect(
                Collectors.partitioningBy(path -> hasSeparateHome && path.startsWith(host.home())));
    programsByHome
        .getOrDefault(false, List.of())
        .forEach(path -> arguments.addReadOnly(path, path));
    for (Path maskedPath : List.of(root.resolve("..").normalize(), host.data())) {
      if (maskedPath.startsWith("/usr")
          && Stream.concat(toolchains.getReadOnlyPaths().stream(), host.getSearchPath().stream())
              .noneMatch(required -> required.startsWith(maskedPath))) {
        arguments.addTmpfs(maskedPath);
      }
    }
    if (hasSeparateHome) {
      arguments.addTmpfs(host.home());
    }
    programsByHome.getOrDefault(true, List.of()).forEach(path -> arguments.addReadOnly(path, path));
  }

  /**
   * Mounts the stage and, for a linked work tree, its repository outside the workspace.
   *
   * @param maskedPaths the paths that are substituted in a copy
   * @param maskLayerPaths the paths that are substituted in an overlay
   */
  private void addWorkspace(
      MountArguments arguments,
      Path copiesDirectory,
      CommandLayer commandLayer,
      List<Path> maskedPaths,
      List<Path> maskLayerPaths,
      List<OverlayEmulator> emulators)
      throws IOException {
    Path root = stage.getWorkspace().getRoot();
    boolean readOnly = commandLayer.isReadOnly();
    Path commonDirectory =
        stage
            .getWorkspace()
            .getRepository()
            .getCommonDirectory()
            .filter(directory -> !directory.startsWith(root))
            .orElse(null);
    if (!overlaysWorkspace.get() || commandLayer.isCopyRequired()) {
      if (commonDirectory != null) {
        emulators.add(
            createEmulator(
                copiesDirectory.resolve("repository"),
                List.of(commonDirectory, commandLayer.getRepositoryLowerDirectory()),
                commandLayer.getRepositoryLayer().resolve("upper"),
                maskedPaths,
                commandLayer));
        arguments.addPrivateDirectory(
            emulators.getLast().getTreeDirectory(), readOnly, commonDirectory);
      }
      emulators.add(
          createEmulator(
              copiesDirectory.resolve(commandLayer.isCheck() ? "check" : "stage"),
              commandLayer.getLowerDirectories(),
              commandLayer.getUpperDirectory(),
              maskedPaths,
              commandLayer));
      arguments.addPrivateDirectory(emulators.getLast().getTreeDirectory(), readOnly, root);
      return;
    }
    if (commonDirectory != null) {
      List<Path> repositoryLayers =
          List.of(commonDirectory, commandLayer.getRepositoryLowerDirectory());
      if (readOnly) {
        arguments.addReadOnlyOverlay(repositoryLayers, commonDirectory);
      } else {
        arguments.addWritableOverlay(
            repositoryLayers,
            Files.createDirectories(commandLayer.getRepositoryLayer().resolve("upper")),
            Files.createDirectories(commandLayer.getRepositoryLayer().resolve("work")),
            commonDirectory);
      }
    }
    List<Path> layers = new ArrayList<>(commandLayer.getLowerDirectories());
    if (!maskLayerPaths.isEmpty()) {
      layers.add(MaskLayer.createLayer(commandLayer, maskLayerPaths));
    }
    if (readOnly) {
      arguments.addReadOnlyOverlay(layers, root);
    } else {
      arguments.addWritableOverlay(
          layers, commandLayer.getUpperDirectory(), commandLayer.getWorkDirectory(), root);
    }
  }

  private static OverlayEmulator createEmulator(
      Path directory,
      List<Path> lower,
      Path upper,
      List<Path> maskedPaths,
      CommandLayer commandLayer)
      throws IOException {
    Path hostDirectory = lower.getFirst();
    Map<Path, byte[]> replacements = new HashMap<>();
    for (Path path : maskedPaths) {
      if (path.startsWith(hostDirectory)) {
        replacements.put(
            hostDirectory.relativize(path),
            new HiddenFileSubstitutes(commandLayer).readSubstitute(path));
      }
    }
    return new OverlayEmulator(directory, lower, upper, replacements);
  }

  private void hidePath(MountArguments arguments, Path path, WorkspaceView view)
      throws IOException {
    if (view.isDirectory(path)) {
      arguments.add("--tmpfs", path, "--remount-ro", path);
    } else {
      arguments.add("--ro-bind", emptyFile, path);
    }
  }
}
