package dev.countersign.workspace.stage;

import dev.countersign.workspace.Workspace;
import dev.countersign.workspace.file.BlobStore;
import dev.countersign.workspace.file.FileVersion;
import dev.countersign.workspace.file.PathChange;
import dev.countersign.workspace.git.GitRepository;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * One task's changes. The layer contains staged and scratch files. The manifest lists the staged
 * ones with their base versions, and only those are published.
 */
public final class Stage {
  private final Path directory;
  private final Workspace workspace;
  private final OverlayLayer layer;
  private final BlobStore blobs;
  private final CheckpointLog checkpoints;
  private final WorkspaceView view;
  private final UnreadLines unreadLines;
  private final StagedChanges changes;
  private final SaveDetector saveDetector;
  private final RenameDetector renameDetector;
  private final StagedGit git;

  Stage(Path directory, Workspace workspace, StageManifest manifest, List<Path> sharedPaths)
      throws IOException {
    this.directory = directory;
    this.workspace = workspace;
    this.saveDetector = new SaveDetector(this, workspace);
    this.unreadLines = new UnreadLines(directory.resolve("unread"));
    this.blobs = new BlobStore(directory.resolve("blobs"));
    this.checkpoints = new CheckpointLog(this, directory, blobs);
    this.layer =
        new OverlayLayer(
            Files.createDirectories(directory.resolve("layer")),
            workspace.getRoot(),
            checkpoints::prepareDeletion);
    this.view =
        new WorkspaceView(
            workspace, layer, Files.createDirectories(directory.resolve("tmp")), sharedPaths);
    this.renameDetector = new RenameDetector(blobs);
    this.changes = new StagedChanges(directory, manifest, this::handleEntryChange);
    this.git = new StagedGit(this);
    // The manifest is written first, so after a crash the layer may be out of date.
    manifest.changes().forEach(changes::putEntry);
    checkpoints.completePendingRewind();
    getLayerWriter().replayManifest();
  }

  public String getId() {
    return directory.getFileName().toString();
  }

  public Path getDirectory() {
    return directory;
  }

  /** Returns the user's request that created the stage. */
  public String getTaskDescription() {
    return changes.getTask();
  }

  public Workspace getWorkspace() {
    return workspace;
  }

  public WorkspaceView getView() {
    return view;
  }

  public CheckpointLog getCheckpoints() {
    return checkpoints;
  }

  String getCheckoutState() {
    return changes.getCheckoutState();
  }

  Map<String, PathChange> getManifestEntries() {
    return changes.getEntries();
  }

  /** Replaces the manifest's changes. The layer must already contain {@code netChanges}. */
  void replaceManifest(Map<String, PathChange> netChanges) throws IOException {
    for (Delta<PathChange> delta : Delta.compareMaps(changes.getEntries(), netChanges)) {
      changes.replaceEntry(delta.path(), delta.after());
    }
    saveManifest();
  }

  /** Stages all of {@code steps} or, after a crash, none. */
  void applySteps(List<PathChange> steps) throws IOException {
    List<PathChange> netChanges = toNetChanges(steps);
    recordChanges(netChanges);
    getLayerWriter().writeChanges(netChanges);
  }

  public SaveDetector getSaveDetector() {
    return saveDetector;
  }

  public UnreadLines getUnreadLines() {
    return unreadLines;
  }

  public StagedGit getGit() {
    return git;
  }

  /** Whether a publish would change a file, a directory's mode, a ref, an index or a stash. */
  public boolean hasChanges() {
    return !getChanges().isEmpty()
        || git.hasChanges()
        || new StagedDirectoryModes(this).hasChanges();
  }

  public BlobStore getBlobStore() {
    return blobs;
  }

  /** Returns the changes that a publish would write. */
  public List<PathChange> getChanges() {
    return changes.listChanges();
  }

  /** Returns the net change that the stage would have after {@code steps}, without staging them. */
  public NetChange computeNetChange(List<PathChange> steps) throws IOException {
    List<PathChange> combined = changes.listChangesWith(toNetChanges(steps));
    return new NetChange(combined, renameDetector.detectRenames(combined));
  }

  public boolean containsPath(String path) {
    return changes.findEntry(path) != null;
  }

  OverlayLayer getLayer() {
    return layer;
  }

  boolean containsDescendant(String path) {
    return !changes.getDescendants(path).isEmpty();
  }

  /** Returns the version of {@code path} that the agent sees, and stores its blob. */
  public FileVersion captureCurrentVersion(String path) throws IOException {
    PathChange staged = changes.findEntry(path);
    if (staged != null) {
      return staged.after();
    }
    Path realPath = workspace.getRoot().resolve(path);
    Optional<Path> backingPath = view.findBackingPath(realPath);
    return backingPath.isEmpty()
            || (backingPath.get().equals(realPath) && workspace.hasSymlinkAncestor(path))
        ? FileVersion.ABSENT
        : blobs.capture(backingPath.get());
  }

  /** Records the real version of {@code path} that the agent has read. */
  public void recordRead(String path) throws IOException {
    saveDetector.recordRead(path);
  }

  /** Whether the developer saved the file after the agent last read it. */
  public boolean isModifiedSinceRead(String path) throws IOException {
    return saveDetector.isModifiedSinceRead(path);
  }

  /** Stages {@code step}, whose {@code before} must be the stage's current version. */
  public void applyStep(PathChange step) throws IOException {
    putChange(toNetChange(step));
  }

  /**
   * Stages a change whose {@code before} is the real file's version, replacing any previous one.
   */
  void putChange(PathChange netChanges) throws IOException {
    PathChange previous = changes.findEntry(netChanges.path());
    try {
      recordChanges(List.of(netChanges));
      getLayerWriter().writeChanges(List.of(netChanges));
    } catch (IOException e) {
      changes.replaceEntry(netChanges.path(), previous);
      saveManifest();
      throw e;
    }
  }

  /** Changes a file that is never published. */
  public void applyAsScratch(PathChange step) throws IOException {
    getLayerWriter().writeChanges(List.of(step));
  }

  /** Creates an empty layer above the stage for one command. */
  public CommandLayer createCommandLayer() throws IOException {
    git.synchronize();
    return new CommandLayer(this, List.of(layer));
  }

  /**
   * Merges a command's writes. The {@code installed} directories are also snapshotted for the
   * required check.
   */
  void mergeCommandLayer(OverlayLayer upper, List<PathChange> steps, List<String> installed)
      throws IOException {
    List<PathChange> netChanges = toNetChanges(steps);
    if (!netChanges.isEmpty()) {
      recordChanges(netChanges);
    }
    new InstallLayer(this).addWrites(upper, installed);
    layer.mergeLayer(upper);
  }

  void recordChanges(List<PathChange> netChanges) throws IOException {
    blobs.sync(netChanges);
    netChanges.forEach(changes::putEntry);
    saveManifest();
  }

  private void handleEntryChange(String path) {
    checkpoints.markManifestPath(path);
    PathChange change = changes.findEntry(path);
    saveDetector.invalidateVerification(path);
    if (change != null) {
      workspace
          .getIgnoreRules()
          .registerStagedChange(change, blobs, () -> change.equals(changes.findEntry(path)));
    }
  }

  /**
   * Returns the staged paths that the user has since modified. Changes that have become no-ops are
   * unstaged.
   */
  public List<String> detectConflicts() throws IOException {
    return saveDetector.detectConflicts();
  }

  /** Removes published or rejected changes, exposing the real files again. */
  public void unstageChanges(List<PathChange> released) throws IOException {
    if (released.isEmpty()) {
      return;
    }
    for (PathChange change : released) {
      changes.removeEntry(change.path());
      saveDetector.removePath(change.path());
      layer.removeEntry(change.path());
    }
    getLayerWriter().restoreExposedChanges();
    saveManifest();
  }

  /** Returns the stage's original branch, if the real workspace is no longer on it. */
  public Optional<String> findAbandonedBranch() throws IOException {
    GitRepository repository = workspace.getRepository();
    if (getCheckoutState().equals(repository.getCheckoutState())) {
      return Optional.empty();
    }
    if (!repository.isAtBranchTip(getCheckoutState())) {
      return Optional.of(getCheckoutState());
    }
    adoptCheckoutState();
    return Optional.empty();
  }

  /** Whether {@code step} reverts a staged file to its real version. */
  public boolean wouldRestore(PathChange step) {
    PathChange staged = changes.findEntry(step.path());
    return staged != null && staged.before().equals(step.after());
  }

  private List<PathChange> toNetChanges(List<PathChange> steps) throws IOException {
    List<PathChange> netChanges = new ArrayList<>();
    for (PathChange step : steps) {
      netChanges.add(toNetChange(step));
    }
    return netChanges;
  }

  private PathChange toNetChange(PathChange step) throws IOException {
    PathChange staged = changes.findEntry(step.path());
    if (staged != null) {
      return new PathChange(step.path(), staged.before(), step.after());
    }
    // The step's input is the base version, so a later save is detected as a conflict.
    boolean basedOnRealFile =
        layer.lookUpPath(step.path()) == OverlayLayer.LookupResult.INHERITED
            || !workspace.isScratch(step.path(), false);
    return new PathChange(
        step.path(),
        basedOnRealFile ? step.before() : blobs.capture(workspace.getRoot().resolve(step.path())),
        step.after());
  }

  private StageLayerWriter getLayerWriter() {
    return new StageLayerWriter(layer, changes, blobs);
  }

  void saveManifest() throws IOException {
    changes.save();
  }

  /** The files remain in the layer as scratch. */
  void removeFromManifest(List<PathChange> netChanges) throws IOException {
    netChanges.forEach(change -> changes.removeEntry(change.path()));
    saveManifest();
  }

  /** Records whether the last required check {@code failed}. */
  public void setQuarantined(boolean failed) throws IOException {
    if (failed) {
      Files.writeString(directory.resolve(StageStore.QUARANTINED), "");
    } else {
      Files.deleteIfExists(directory.resolve(StageStore.QUARANTINED));
    }
  }

  /** Hides installed dependencies from later checks, but not from commands. */
  public void clearInstallLayer() throws IOException {
    OverlayLayer installLayer = new InstallLayer(this).getLayer();
    installLayer.deleteEntry(installLayer.getDirectory());
  }

  /**
   * Adopts the real repository's branch after a host command. Unpublished git state is retained.
   */
  public void resetGitState() throws IOException {
    if (!git.hasChanges()) {
      git.clearState();
    }
    adoptCheckoutState();
  }

  void adoptCheckoutState() throws IOException {
    changes.setCheckoutState(workspace.getRepository().getCheckoutState());
    saveManifest();
  }
}
