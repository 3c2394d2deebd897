package dev.countersign.workspace.stage;

import static java.util.stream.Collectors.toSet;

import dev.countersign.workspace.Workspace;
import dev.countersign.workspace.file.DirectoryLock;
import dev.countersign.workspace.file.FileStat;
import dev.countersign.workspace.file.FileTrees;
import dev.countersign.workspace.file.FileVersion;
import dev.countersign.workspace.file.PathChange;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The upper layer that receives one process's writes. Closing it discards those that were not
 * merged. Several may be open on one stage.
 */
public final class CommandLayer implements AutoCloseable {
  /** The command wrote something that cannot be staged. The message is for the agent. */
  public static final class UnstageableWriteException extends Exception {
    private static final long serialVersionUID = 1L;

    public UnstageableWriteException(String message) {
      super(message);
    }
  }

  private final Stage stage;
  private final Workspace workspace;
  private final List<OverlayLayer> lower;
  private final DirectoryLock slotLock;
  private final Path directory;
  private final OverlayLayer upper;
  private final LayerChangeCollector changeCollector;
  private List<GitStep> gitSteps = List.of();

  private final List<PathChange> revertedChanges = new ArrayList<>();

  /**
   * The layer's creation time by the file system's clock, which lags the system clock; null until
   * it is created.
   */
  private @Nullable FileTime creationTime;

  private Predicate<String> initialFileFilter = _ -> false;
  private boolean readOnly;
  private boolean install;
  private boolean newVirtualEnvironment;
  private boolean copyRequired;
  private boolean sharesDownloads;
  private boolean closed;

  CommandLayer(Stage stage, List<OverlayLayer> lower) throws IOException {

    this.stage = stage;
    this.workspace = stage.getWorkspace();
    this.lower = lower;
    Path slots = stage.getDirectory().resolve("attempt");
    this.slotLock =
        DirectoryLock.acquireFirstAvailable(index -> slots.resolve(Integer.toString(index)));
    this.directory = slotLock.getDirectory().resolve("files");

    try {
      FileTrees.deleteRecursively(directory);
      Files.createDirectory(directory);
    } catch (IOException e) {
      slotLock.close();
      throw e;
    }
    this.upper = new OverlayLayer(directory.resolve("upper"), workspace.getRoot());
    this.changeCollector = new LayerChangeCollector(stage, workspace, upper);
  }

  /**
   * Makes the layer read-only, which avoids the file system sync of an overlay unmount. Has no
   * effect after a process has used the layer.
   */
  public void forbidWrites() {
    readOnly = creationTime == null;
  }

  /** Sets the test of whether a real file existed when the process started. */
  public void setInitialFileFilter(Predicate<String> filter) {
    initialFileFilter = filter;
  }

  /**
   * Declares that the process is an approved install, so the required check may use what it
   * fetches.
   */
  public void markAsInstall() {
    install = true;
  }

  public boolean isInstall() {
    return install;
  }

  /**
   * Returns the directory with the cache entries that the stage's installs and checks have fetched.
   */
  public Path getFetchedCacheDirectory() {
    return stage.getDirectory().resolve("fetched");
  }

  /**
   * Makes the process use a copy of the stage. A long-lived process needs one, because a change to
   * a lower layer of a mounted overlay has undefined results.
   */
  public void requireCopy() {
    copyRequired = true;
  }

  public boolean isCopyRequired() {
    return copyRequired;
  }

  /** Sets whether a long-lived process exchanges build cache entries with the task's commands. */
  public void setSharesDownloads(boolean sharesDownloads) {
    this.sharesDownloads = sharesDownloads;
  }

  public boolean sharesDownloads() {
    return sharesDownloads;
  }

  public boolean isReadOnly() {
    return readOnly;
  }

  private FileTime ensureCreated() throws IOException {
    if (creationTime == null) {
      Files.createDirectory(upper.getDirectory());
      creationTime = FileStat.of(Files.createDirectory(directory.resolve("work"))).changeTime();
    }
    return creationTime;
  }

  /** Returns the lower directories, lowest first. */
  public List<Path> getLowerDirectories() {
    return Stream.of(
            Stream.of(workspace.getRoot()),
            lower.stream().map(OverlayLayer::getDirectory),
            Stream.of(directory.resolve("masks")).filter(Files::exists))
        .flatMap(directories -> directories)
        .toList();
  }

  /** Substitutes the real {@code file}. Unlike a mount, this works for a path that is not UTF-8. */
  public void maskFile(Path file) throws IOException {
    Path mask = directory.resolve("masks").resolve(workspace.getRoot().relativize(file));
    Files.createDirectories(mask.getParent());
    Files.write(mask, new HiddenFileSubstitutes(this).readSubstitute(file));
  }

  public Path getUpperDirectory() throws IOException {
    ensureCreated();
    return upper.getDirectory();
  }

  /** Returns a directory for files that the sandbox generates for this layer's process. */
  public Path getSupportDirectory() {
    return directory;
  }

  /** Returns a directory for generated files that are the same for every process of the stage. */
  public Path getSharedSupportDirectory() {
    return stage.getDirectory().resolve("settings");
  }

  public Path getWorkDirectory() throws IOException {
    return getUpperDirectory().resolveSibling("work");
  }

  /**
   * Tests whether the layer belongs to the required check, which does not see the stage's scratch
   * files.
   */
  public boolean isCheck() {
    return !lower.contains(stage.getLayer());
  }

  /** Returns the directory of the layer over a linked work tree's repository. */
  public Path getRepositoryLayer() {
    return directory.resolve("git");
  }

  /**
   * Returns the stage's layer over a linked work tree's repository, which the check does not see.
   */
  public Path getRepositoryLowerDirectory() throws IOException {
    return Files.createDirectories(
        isCheck() ? directory.resolve("git-empty") : stage.getGit().getExternalLayer());
  }

  /** Returns the file system as the process sees it at startup. */
  public WorkspaceView getView() {
    return stage.getView().withLayer(lower.getLast());
  }

  /** Hides the real scratch file {@code path}, unless the agent has replaced it. */
  public void hideScratch(String path) throws IOException {
    if (lower.getLast().lookUpPath(path) == OverlayLayer.LookupResult.INHERITED) {
      lower.getLast().hidePath(path);
    }
  }

  /** Tests whether no command has replaced git's index. */
  public boolean usesRealIndex() throws IOException {
    Path index = workspace.getRepository().getIndexFile();
    return (!isCheck() && stage.getGit().isIndexRebuilt())
        || (index.startsWith(workspace.getRoot())
            ? getView().findBackingPath(index).equals(Optional.of(index))
            : isCheck() || !stage.getGit().getLayers().isModifiedByTopLayer(index));
  }

  /**
   * Returns the changes relative to the stage, excluding scratch.
   *
   * @param explicitPaths the paths that the command explicitly writes, which are never scratch
   */
  public List<PathChange> collectChanges(Set<String> explicitPaths, long maxFileBytes, int maxFiles)
      throws IOException, UnstageableWriteException {
    List<PathChange> steps = collectStageableChanges(explicitPaths, maxFileBytes, maxFiles);
    if (!getUnstageablePaths().isEmpty()) {
      throw new UnstageableWriteException(getUnstageablePaths().values().iterator().next());
    }
    return steps;
  }

  /** Skips individual paths that cannot be staged instead of throwing. */
  public List<PathChange> collectStageableChanges(
      Set<String> explicitPaths, long maxFileBytes, int maxFiles)
      throws IOException, UnstageableWriteException {
    return creationTime == null
        ? new ArrayList<>()
        : changeCollector.collectChanges(
            explicitPaths, maxFileBytes, maxFiles, creationTime, initialFileFilter);
  }

  /** Returns what the process did to each repository. Call it after collecting {@code steps}. */
  public List<GitStep> collectGitSteps(List<PathChange> steps)
      throws IOException, UnstageableWriteException {
    if (creationTime != null) {
      gitSteps =
          createGitStepCollector()
              .collectSteps(
                  changeCollector.getNestedWorkTrees(),
                  steps.stream().map(PathChange::path).collect(toSet()));
    }
    return gitSteps;
  }

  /** Tests whether the process wrote git configuration or hooks, which are never published. */
  public boolean wroteGitConfiguration() {
    return gitSteps.stream().anyMatch(GitStep::wroteConfiguration);
  }

  /** Reverts all writes to git directories. */
  public void revertGitWrites() throws IOException {
    gitSteps = List.of();
    for (String workTree : changeCollector.getNestedWorkTrees()) {
      FileTrees.deleteRecursively(getUpperDirectory().resolve(workTree).resolve(".git"));
    }
    FileTrees.deleteRecursively(getUpperDirectory().resolve(".git"));
    FileTrees.deleteRecursively(getRepositoryLayer());
  }

  private GitStepCollector createGitStepCollector() throws IOException {
    return new GitStepCollector(
        stage,
        new GitLayers(
            workspace,
            List.of(stage.getLayer(), upper),
            List.of(stage.getGit().getExternalLayer(), getRepositoryLayer().resolve("upper"))),
        ensureCreated());
  }

  /** Maps each skipped path to the reason. The caller must revert these paths. */
  public Map<String, String> getUnstageablePaths() {
    return changeCollector.getUnstageableReasons();
  }

  /** Returns the real directories whose mode the process changed. */
  public List<String> getDirectoryModeChanges() {
    return changeCollector.getDirectoryModeChanges();
  }

  /** Replaces the file that {@code step} wrote with {@code version}, and returns the new step. */
  public PathChange replaceContent(PathChange step, FileVersion version) throws IOException {
    var replacedStep = new PathChange(step.path(), step.before(), version);
    upper.applyChanges(List.of(replacedStep), stage.getBlobStore());
    return replacedStep;
  }

  /** Reverts the writes to {@code paths}. */
  public void revertPaths(Collection<String> paths) throws IOException {
    List<PathChange> reverts = new ArrayList<>();
    for (String path : paths) {
      FileVersion before = stage.captureCurrentVersion(path);
      if (before.exists() && before.kind() != FileVersion.Kind.SPECIAL) {
        reverts.add(new PathChange(path, before, before));
      } else if (upper.lookUpPath(path) == OverlayLayer.LookupResult.PRESENT) {
        FileTrees.deleteRecursively(getUpperDirectory().resolve(path));
      }
    }
    upper.applyChanges(reverts, stage.getBlobStore());
    reverts.stream()
        .filter(change -> !stage.containsPath(change.path()))
        .forEach(revertedChanges::add);
  }

  /**
   * Merges the writes into the stage.
   *
   * @param steps the collected changes
   */
  public void mergeIntoStage(List<PathChange> steps) throws IOException {
    if (creationTime != null) {
      new StagedDirectoryModes(stage).recordBaseModes(getDirectoryModeChanges());
      List<String> directories = changeCollector.getInstalledDirectories();
      if (!install) {
        newVirtualEnvironment = new InstallLayer(stage).addEmptyEnvironments(upper, directories);
      }
      stage.mergeCommandLayer(upper, steps, install ? directories : List.of());

      Optional<Path> commonDirectory = workspace.getRepository().getCommonDirectory();
      Path externalUpper = getRepositoryLayer().resolve("upper");
      if (commonDirectory.isPresent() && Files.isDirectory(externalUpper)) {
        new OverlayLayer(getRepositoryLowerDirectory(), commonDirectory.get())
            .mergeLayer(new OverlayLayer(externalUpper, commonDirectory.get()));
      }
      createGitStepCollector().recordSteps(gitSteps);
    }
    // A copy of the real file would hide the developer's later saves.
    stage.unstageChanges(revertedChanges);
  }

  /** Tests whether the merged writes created a virtual environment outside an approved install. */
  public boolean hasNewVirtualEnvironment() {
    return newVirtualEnvironment;
  }

  /** Discards the writes to dependency directories. Call it after collecting the changes. */
  public void revertDependencyWrites() throws IOException {
    for (String path : changeCollector.getInstalledDirectories()) {
      FileTrees.deleteRecursively(upper.getDirectory().resolve(path));
    }
  }

  @Override
  public void close() throws IOException {
    if (!closed) {
      closed = true;
      try (slotLock) {
        FileTrees.deleteRecursively(directory);
      }
    }
  }
}
