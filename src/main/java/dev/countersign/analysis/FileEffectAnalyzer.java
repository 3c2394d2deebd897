package dev.countersign.analysis;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.countersign.action.Effect.FileEffect;
import dev.countersign.action.EffectFlag;
import dev.countersign.action.FileAccess;
import dev.countersign.action.PathLocation;
import dev.countersign.action.Permission;
import dev.countersign.platform.HostEnvironment;
import dev.countersign.platform.PortablePaths;
import dev.countersign.platform.ToolchainPaths;
import dev.countersign.policy.PolicyEvaluator;
import dev.countersign.secrets.SettingsFiles;
import dev.countersign.workspace.Workspace;
import dev.countersign.workspace.WorkspaceScanner;
import dev.countersign.workspace.file.FileTrees;
import dev.countersign.workspace.file.PathChange;
import dev.countersign.workspace.file.RelativePaths;
import dev.countersign.workspace.stage.WorkspaceView;
import java.io.IOException;
import java.nio.file.FileSystemLoopException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Resolves paths through the stage and derives their file effects. */
public final class FileEffectAnalyzer {
  private static final int MAX_FILES = 5_000;

  private final WorkspaceView view;
  private final Workspace workspace;
  private final HostEnvironment hostEnvironment;
  private final PathEffectClassifier classifier;
  private final PolicyEvaluator evaluator;
  private final Predicate<String> isStaged;
  private final WorkspaceScanner scanner;
  private WorkspaceScanner.@Nullable ScanResult cachedScan;
  private List<String> settingsFiles = List.of();
  private int settingsGeneration;

  /**
   * Symlinks whose paths are hidden or in the system zone. Their targets get the same protection.
   */
  private List<FileEffect> protectedLinks = List.of();

  public FileEffectAnalyzer(
      WorkspaceView view,
      HostEnvironment hostEnvironment,
      ToolchainPaths toolchains,
      PolicyEvaluator evaluator,
      Predicate<String> isStaged) {
    this.view = view;
    this.workspace = view.getWorkspace();
    this.hostEnvironment = hostEnvironment;
    this.classifier = new PathEffectClassifier(view, workspace, hostEnvironment, toolchains);
    this.evaluator = evaluator;
    this.isStaged = isStaged;
    this.scanner = new WorkspaceScanner(workspace, this::hasHiddenName);
  }

  public WorkspaceView getView() {
    return view;
  }

  HostEnvironment getHostEnvironment() {
    return hostEnvironment;
  }

  PolicyEvaluator getEvaluator() {
    return evaluator;
  }

  public WorkspaceScanner getScanner() {
    return scanner;
  }

  /** Scans the real workspace and updates the cached result. */
  public WorkspaceScanner.ScanResult rescanWorkspace() throws IOException {
    WorkspaceScanner.ScanResult scanResult = scanner.scanWorkspace();
    if (cachedScan == null || !cachedScan.links().equals(scanResult.links())) {
      protectedLinks =
          scanResult.links().stream()
              .map(classifier::createReadEffect)
              .filter(link ->
                  evaluator.isHidden(link) || evaluator.getPolicy().getZones().isSystem(link))
              .toList();
    }
    cachedScan = scanResult;
    return scanResult;
  }

  /** Returns the visible settings files of the last scan, shallowest first. */
  public synchronized List<String> listSettingsFiles() {
    int generation = scanner.getScanGeneration();
    if (generation != settingsGeneration) {
      settingsFiles = scanner.streamScannedPaths().filter(SettingsFiles::isSettingsFile).toList();
      settingsGeneration = generation;
    }
    return settingsFiles;
  }

  private List<FileEffect> getProtectedLinks() throws IOException {
    getScanResult();
    return protectedLinks;
  }

  private WorkspaceScanner.ScanResult getScanResult() throws IOException {
    return cachedScan == null ? rescanWorkspace() : cachedScan;
  }

  /**
   * Returns whether {@code file} is hidden from commands and searches, without resolving symlinks.
   */
  public boolean isHidden(Path file) {
    return evaluator.isHidden(
        refineByContent(classifier.classifyByPath(FileAccess.READ, file, List.of())));
  }

  /** Returns whether the workspace-relative {@code path} is hidden from commands and searches. */
  public boolean isHidden(String path) {
    return evaluator.isHidden(refineByContent(classifier.createReadEffect(path)));
  }

  /**
   * Returns whether the workspace-relative {@code path} would be hidden if it contained a
   * credential.
   */
  public boolean hasHiddenName(String path) {
    return evaluator.isHidden(classifier.createReadEffect(path));
  }

  /**
   * A tool's settings file, such as {@code .npmrc}, is secret only while it contains a credential.
   */
  private FileEffect refineByContent(FileEffect file) {
    if (!file.kinds().contains(Permission.SECRETS)
        || !file.isInWorkspace()
        || !file.aliases().isEmpty()
        || !ToolSettingsInspector.isFreeOfCredentials(view, file.path())) {
      return file;
    }
    Set<Permission> kinds = new HashSet<>(file.kinds());
    kinds.remove(Permission.SECRETS);
    return new FileEffect(
        file.access(), file.path(), file.aliases(), file.location(), kinds, file.flags());
  }

  public boolean isInStateZone(String path) {
    return evaluator
        .getPolicy()
        .getZones()
        .isState(
            new FileEffect(
                FileAccess.WRITE, path, List.of(), PathLocation.WORKSPACE, Set.of(), Set.of()));
  }

  /**
   * Returns the hidden files and directories of the real workspace, including targets of hidden
   * symlinks.
   */
  public List<String> listHiddenPaths() throws IOException {
    return Stream.concat(
            getScanResult().hiddenPaths().stream()
                .filter(path -> !SettingsFiles.isToolSettings(path) || isHidden(path)),
            listHiddenLinkTargets().stream())
        .toList();
  }

  /** Returns the workspace files and directories that are targets of hidden symlinks. */
  public List<String> listHiddenLinkTargets() throws IOException {
    List<String> paths = new ArrayList<>();
    for (FileEffect link : getProtectedLinks()) {
      if (evaluator.isHidden(link)) {
        resolveLinkTarget(link.path())
            .flatMap(workspace::relativize)
            .filter(path -> !path.isEmpty())
            .ifPresent(paths::add);
      }
    }
    return paths;
  }

  List<String> listLinks() throws IOException {
    return getScanResult().links();
  }

  /** Returns the absolute path for a file tool's {@code path} argument. */
  public Path resolveToolPath(String path) {
    return path.equals("~") || path.startsWith("~/")
        ? hostEnvironment.home().resolve("." + path.substring(1))
        : PortablePaths.resolvePath(workspace.getRoot(), path);
  }

  public Path getAbsolutePath(FileEffect file) {
    return workspace.getRoot().resolve(file.path());
  }

  /**
   * Returns the effect of {@code access} on a path. Only a deletion does not follow a final
   * symlink.
   */
  public FileEffect analyzeAccess(FileAccess access, Path unresolvedPath) throws IOException {
    return analyzeAccess(access, unresolvedPath, access != FileAccess.DELETE);
  }

  /**
   * Returns the effect of a change that a command made. Only the last component of its path may be
   * a symlink.
   */
  public FileEffect analyzeObservedChange(PathChange change) throws IOException {
    return classifyAccess(
        change.after().exists() ? FileAccess.WRITE : FileAccess.DELETE,
        workspace.getRoot().resolve(change.path()),
        List.of());
  }

  FileEffect analyzeAccess(FileAccess access, Path unresolvedPath, boolean followLast)
      throws IOException {
    Path realPath = view.resolvePath(unresolvedPath, followLast);
    FileEffect file =
        classifyAccess(
            access,
            realPath,
            unresolvedPath.normalize().equals(realPath)
                ? List.of()
                : classifier.listPathNames(unresolvedPath.normalize()));
    return (access == FileAccess.READ || file.location() == PathLocation.OUTSIDE)
            && view.isDirectory(realPath)
        ? withFlag(file, EffectFlag.DIRECTORY)
        : file;
  }

  private FileEffect classifyAccess(FileAccess access, Path realPath, List<String> aliases)
      throws IOException {
    FileEffect file = refineByContent(classifier.classifyByPath(access, realPath, aliases));
    if (!file.isInWorkspace()) {
      return access == FileAccess.READ && file.location() == PathLocation.OUTSIDE
          ? classifier.findWorkTreeRoot(realPath).map(file::withRepository).orElse(file)
          : file;
    }
    Set<Permission> kinds = new HashSet<>(file.kinds());
    Set<EffectFlag> flags = new HashSet<>(file.flags());
    for (FileEffect linkEffect : getProtectedLinks()) {
      boolean secret = evaluator.getPolicy().getZones().isSecret(linkEffect);
      boolean system = evaluator.getPolicy().getZones().isSystem(linkEffect);
      if ((secret || system)
          && resolveLinkTarget(linkEffect.path()).filter(realPath::startsWith).isPresent()) {
        kinds.addAll(secret ? Set.of(Permission.SECRETS) : Set.of());
        flags.addAll(system ? Set.of(EffectFlag.LINKED_FROM_RULES) : Set.of());
      }
    }
    boolean confined = evaluator.getContext().confined();
    if (access == FileAccess.DELETE
        && (Files.notExists(realPath, NOFOLLOW_LINKS)
            || (workspace.isScratch(file.path(), false)
                && !RelativePaths.isWithin(file.path(), ".git")))) {
      flags.add(EffectFlag.DISPOSABLE);
    }
    if (access == FileAccess.WRITE
        && !isStaged.test(file.path())
        && FileTrees.isWriteProtected(realPath)
        && !workspace.isScratch(file.path(), false)) {
      flags.add(EffectFlag.WRITE_PROTECTED);
    }
    boolean scratch =
        file.isModification()
            && confined
            && !isStaged.test(file.path())
            && workspace.getIgnoreRules().isInOutputDirectory(file.path())
            && workspace.isScratch(file.path(), false);
    return new FileEffect(
        access,
        file.path(),
        file.aliases(),
        scratch ? PathLocation.SCRATCH : PathLocation.WORKSPACE,
        kinds,
        flags);
  }

  private Optional<Path> resolveLinkTarget(String link) throws IOException {
    try {
      return Optional.of(
          WorkspaceView.ofRealFileSystem(workspace)
              .resolvePath(workspace.getRoot().resolve(link), true));
    } catch (FileSystemLoopException e) {
      return Optional.empty();
    }
  }

  /**
   * Expands a directory deletion into its files. An ignored or outside directory is a single
   * effect.
   */
  List<FileEffect> analyzeDeletion(Path unresolvedPath) throws IOException {
    FileEffect rootEffect = analyzeAccess(FileAccess.DELETE, unresolvedPath);
    Path realPath = getAbsolutePath(rootEffect);
    if (!rootEffect.isInWorkspace() && workspace.getRoot().startsWith(realPath)) {
      return Stream.concat(Stream.of(rootEffect), analyzeDeletion(workspace.getRoot()).stream())
          .toList();
    }
    if (!rootEffect.isInWorkspace() || !view.isDirectory(realPath)) {
      return List.of(rootEffect);
    }
    List<FileEffect> files = new ArrayList<>(List.of(withFlag(rootEffect, EffectFlag.DISPOSABLE)));
    for (Path file : listFilesBelow(realPath)) {
      files.add(classifyAccess(FileAccess.DELETE, file, List.of()));
    }
    if (rootEffect.path().isEmpty()) {
      files.add(classifyAccess(FileAccess.DELETE, realPath.resolve(".git"), List.of()));
    }
    return List.copyOf(files);
  }

  /**
   * Returns up to {@code MAX_FILES} non-scratch files at or below {@code realPath}. Further files
   * are evaluated after they are written.
   */
  List<Path> listFilesBelow(Path realPath) throws IOException {
    return view.listFiles(
        realPath,
        directory ->
            workspace
                .relativize(directory)
                .filter(path -> !workspace.isScratch(path, true))
                .isPresent(),
        MAX_FILES);
  }

  public static FileEffect withFlag(FileEffect file, EffectFlag flag) {
    Set<EffectFlag> flags = EnumSet.of(flag);
    flags.addAll(file.flags());
    return new FileEffect(
        file.access(),
        file.path(),
        file.aliases(),
        file.location(),
        file.kinds(),
        flags,
        file.repository());
  }
}
