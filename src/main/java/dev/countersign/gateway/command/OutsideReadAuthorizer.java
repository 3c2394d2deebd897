package dev.countersign.gateway.command;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.countersign.action.Effect.SandboxResourceEffect;
import dev.countersign.action.Effect.SandboxResourceType;
import dev.countersign.action.TaskHaltedException;
import dev.countersign.action.TaskOutcome;
import dev.countersign.analysis.FileEffectAnalyzer;
import dev.countersign.approval.AuthorizationRequest;
import dev.countersign.approval.Authorizer;
import dev.countersign.platform.HostEnvironment;
import dev.countersign.platform.ResolvedPath;
import dev.countersign.platform.ToolLocations;
import dev.countersign.platform.ToolchainPaths;
import dev.countersign.sandbox.GitConfigSanitizer;
import dev.countersign.sandbox.SandboxRequest.BindMount;
import dev.countersign.sandbox.ToolSettings;
import dev.countersign.secrets.SecretRedactor;
import dev.countersign.secrets.SettingsFiles;
import dev.countersign.workspace.Workspace;
import dev.countersign.workspace.file.FileTrees;
import dev.countersign.workspace.stage.CommandLayer;
import dev.countersign.workspace.stage.HiddenFileSubstitutes;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * Authorizes and mounts what commands read outside the workspace: {@code sandbox.read}, the files
 * of {@code sandbox.secrets} in the home directory, and the repository that encloses the workspace.
 */
final class OutsideReadAuthorizer {
  /**
   * The absolute paths that were granted, possibly through links.
   *
   * @param readablePaths are mounted with their secrets hidden
   * @param secretPaths are mounted as they are
   */
  record GrantedPaths(List<Path> readablePaths, List<Path> secretPaths) {
    static final GrantedPaths NONE = new GrantedPaths(List.of(), List.of());
  }

  /** What one process gets. */
  record OutsideView(List<BindMount> mounts, List<Path> hiddenPaths, List<Path> linkedPaths) {}

  private final Workspace workspace;
  private final FileEffectAnalyzer fileAnalyzer;
  private final Authorizer authorizer;
  private final SecretRedactor redactor;
  private final HostEnvironment host;
  private final HiddenPathResolver hiddenPathResolver;
  private final OutsideDirectoryScanner scanner;
  private final ToolchainPaths toolchains;
  private Optional<Boolean> repositoryGranted = Optional.empty();

  OutsideReadAuthorizer(
      FileEffectAnalyzer fileAnalyzer,
      Authorizer authorizer,
      SecretRedactor redactor,
      HostEnvironment host,
      HiddenPathResolver hiddenPathResolver) {
    this.workspace = fileAnalyzer.getView().getWorkspace();
    this.fileAnalyzer = fileAnalyzer;
    this.authorizer = authorizer;
    this.redactor = redactor;
    this.host = host;
    this.hiddenPathResolver = hiddenPathResolver;
    this.scanner = new OutsideDirectoryScanner(fileAnalyzer, redactor, host.data());
    this.toolchains = new ToolchainPaths(host, workspace.getRoot());
  }

  private boolean isConfined() {
    return hiddenPathResolver.sandbox().getCapabilities().isolatesFileSystem();
  }

  /** Authorizes the enclosing repository and the outside paths that {@code entries} name. */
  GrantedPaths authorizePaths(List<SandboxResourceEffect> entries, String command)
      throws IOException, InterruptedException {
    if (!isConfined()) {
      return GrantedPaths.NONE;
    }
    var granted =
        new GrantedPaths(new ArrayList<>(authorizeRepository(command)), new ArrayList<>());
    for (SandboxResourceEffect entry : entries) {
      if (entry.resourceType() == SandboxResourceType.READ) {
        Path path = fileAnalyzer.resolveToolPath(entry.name());
        Path realPath = findMountablePath(path).orElse(null);
        if (realPath != null && fileAnalyzer.isHidden(realPath)) {
          throw new TaskHaltedException(
              TaskOutcome.STOPPED,
              "sandbox.read names "
                  + entry.name()
                  + ", which is hidden as a secret. List it under sandbox.secrets instead.");
        }
        // The card and the grant name the real path, so that a link cannot redirect them.
        if (realPath != null && authorizeEntry(createReadEffect(realPath), command)) {
          granted.readablePaths().add(path);
        }
      } else if (entry.resourceType() == SandboxResourceType.SECRETS
          && entry.name().startsWith("~/")) {
        List<Path> files = listHomeFiles(entry.name());
        if (!files.isEmpty() && authorizeEntry(entry, command)) {
          granted.secretPaths().addAll(files);
        }
      }
    }
    return granted;
  }

  /**
   * Returns the directories of the enclosing repository if they are granted. The developer did not
   * configure this card, so a denial does not end the task.
   */
  synchronized List<Path> authorizeRepository(String command)
      throws IOException, InterruptedException {
    List<Path> directories = new ArrayList<>();
    for (Path directory : workspace.getRepository().listEnclosingDirectories()) {
      if (!isConfined() || findMountablePath(directory).isEmpty()) {
        return List.of();
      }
      directories.add(directory);
    }
    if (!directories.isEmpty() && repositoryGranted.isEmpty()) {
      var request =
          AuthorizationRequest.createInternal(
              "Let commands read the enclosing repository",
              directories.stream().map(OutsideReadAuthorizer::createReadEffect).toList(),
              command,
              "The workspace is part of the repository "
                  + directories.getFirst()
                  + ". Allow shows it read-only, with git and without its secret files. Deny lets the task go on without.");
      repositoryGranted = Optional.of(authorizer.authorizeOptional(request).isAllowed());
    }
    return repositoryGranted.orElse(false) ? directories : List.of();
  }

  private static SandboxResourceEffect createReadEffect(Path realPath) {
    return new SandboxResourceEffect(SandboxResourceType.READ, realPath.toString());
  }

  private boolean authorizeEntry(SandboxResourceEffect entry, String command)
      throws InterruptedException {
    return authorizer.authorizeForTask(AuthorizationRequest.of(entry, command, "")).isAllowed();
  }

  /**
   * Returns the real path of {@code path}, unless it is missing or may not be mounted as a whole.
   */
  private Optional<Path> findMountablePath(Path path) throws IOException {
    Path realPath = ResolvedPath.of(path).map(ResolvedPath::realPath).orElse(null);
    boolean mountable =
        realPath != null
            && (Files.isDirectory(realPath) || Files.isRegularFile(realPath))
            && !realPath.startsWith(workspace.getRoot())
            && !realPath.startsWith(host.data())
            && !host.home().startsWith(realPath)
            && !realPath.toString().matches("/tmp|/run|/(proc|dev)(/.*)?")
            && !hiddenPathResolver.isReadDenied(realPath);
    return mountable ? Optional.ofNullable(realPath) : Optional.empty();
  }

  /** Returns the paths that {@code pattern} matches. Its last segment may contain {@code *}. */
  private List<Path> listHomeFiles(String pattern) throws IOException {
    Path path = fileAnalyzer.resolveToolPath(pattern).normalize();
    String nameRegex =
        Pattern.quote(String.valueOf(path.getFileName())).replaceAll("\\*+", "\\\\E.*\\\\Q");
    List<Path> matches = new ArrayList<>();
    for (Path entry : FileTrees.listEntriesOrEmpty(path.resolve("..").normalize())) {
      if (entry.getFileName().toString().matches(nameRegex)
          && findMountablePath(entry).isPresent()) {
        matches.add(entry);
      }
    }
    return matches;
  }

  /** {@code approvedPaths} are the real paths that the process's own authorization covers. */
  OutsideView buildView(GrantedPaths granted, CommandLayer layer, List<Path> approvedPaths)
      throws IOException {
    List<BindMount> mounts = new ArrayList<>();
    Set<Path> hiddenPaths = new LinkedHashSet<>();
    for (Path directory : isConfined() ? toolchains.listUserPaths() : List.<Path>of()) {
      hiddenPaths.addAll(scanner.listHiddenPaths(directory, 1));
    }
    for (Path path : granted.readablePaths()) {
      Path realPath = path.toRealPath();
      mounts.add(new BindMount(realPath, realPath, false));
      hiddenPaths.addAll(scanner.listHiddenPaths(realPath, Integer.MAX_VALUE));
    }
    List<Path> visiblePaths = new ArrayList<>(approvedPaths);
    for (Path path : granted.secretPaths()) {
      Path realPath = path.toRealPath();
      mounts.add(
          new BindMount(prepareSecret(path, realPath, layer, mounts.size()), realPath, false));
      visiblePaths.add(realPath);
    }
    mounts.sort(Comparator.comparing(BindMount::target));
    visiblePaths.forEach(hiddenPaths::remove);
    List<Path> linkedPaths = new ArrayList<>(granted.readablePaths());
    linkedPaths.addAll(granted.secretPaths());
    return new OutsideView(mounts, List.copyOf(hiddenPaths), linkedPaths);
  }

  /** Gives the process the settings in {@code hiddenPaths} without their credentials. */
  static void substituteSettings(CommandLayer layer, List<Path> hiddenPaths) throws IOException {
    var substitutes = new HiddenFileSubstitutes(layer);
    for (Path file : hiddenPaths) {
      if (Files.isRegularFile(file) && Files.isReadable(file)) {
        if (GitConfigSanitizer.isConfigFile(file)) {
          substitutes.writeSubstitute(
              file, GitConfigSanitizer.removeCredentials(Files.readAllBytes(file)));
        } else if (SettingsFiles.isToolSettings(file.toString())) {
          substitutes.writeSubstitute(
              file, SettingsFiles.removeCredentials(file.toString(), Files.readAllBytes(file)));
        }
      }
    }
  }

  /** Registers the secret's values for masking, and returns the file or directory to mount. */
  private Path prepareSecret(Path path, Path realPath, CommandLayer layer, int index)
      throws IOException {
    if (Files.isDirectory(realPath)) {
      FileTrees.listEntriesOrEmpty(realPath).stream()
          .filter(Files::isRegularFile)
          .forEach(redactor::registerFile);
      return realPath;
    }
    redactor.registerFile(realPath);
    return new ToolLocations(host).listSettingsFiles().contains(path)
        ? Files.writeString(
            layer.getSupportDirectory().resolve("settings-" + index),
            ToolSettings.removeProxies(path, Files.readString(realPath, ISO_8859_1)),
            ISO_8859_1)
        : realPath;
  }
}
