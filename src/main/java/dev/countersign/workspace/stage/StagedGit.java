package dev.countersign.workspace.stage;

import static java.util.Objects.requireNonNull;

import dev.countersign.workspace.Workspace;
import dev.countersign.workspace.file.BlobStore;
import dev.countersign.workspace.file.FileTrees;
import dev.countersign.workspace.file.FileVersion;
import dev.countersign.workspace.file.PathChange;
import dev.countersign.workspace.file.RelativePaths;
import dev.countersign.workspace.file.StoredJson;
import dev.countersign.workspace.git.FileSource;
import dev.countersign.workspace.git.RepositoryLocation;
import dev.countersign.workspace.git.RepositoryState;
import dev.countersign.workspace.git.RepositoryUpdate;
import dev.countersign.workspace.git.ShadowRepository;
import dev.countersign.workspace.git.Transition;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/**
 * The git state of a stage. {@code git/state.json} lists the changes to refs, index and stashes,
 * and only those are published. The layer's git directories are what commands see; they are rebuilt
 * from that list whenever the real repository changes.
 */
public final class StagedGit {
  private static final int FORMAT = 1;
  private static final String STATE_FILE = "git/state.json";

  /** Files that mean that a merge, rebase, cherry-pick or revert is in progress. */
  private static final String OPERATION_MARKERS =
      "MERGE_HEAD|CHERRY_PICK_HEAD|REVERT_HEAD|rebase-merge|rebase-apply|sequencer";

  private static final Predicate<String> OPERATION_NAMES =
      Pattern.compile(
              OPERATION_MARKERS
                  + "|MERGE_(MSG|MODE|RR|AUTOSTASH)|AUTO_MERGE|REBASE_HEAD|SQUASH_MSG")
          .asMatchPredicate();

  /**
   * A repository that a command has written to.
   *
   * @param fingerprint identifies the real metadata that the layer is based on
   * @param indexRebuilt whether the layer's index was derived from the real one since a command
   *     last wrote it
   */
  record StagedRepository(RepositoryUpdate update, String fingerprint, boolean indexRebuilt) {}

  private record StateFile(int format, List<StagedRepository> repositories) {}

  private final Stage stage;
  private final Workspace workspace;

  StagedGit(Stage stage) {
    this.stage = stage;
    this.workspace = stage.getWorkspace();
  }

  private static List<StagedRepository> readRepositories(Path stageDirectory) throws IOException {
    Path file = stageDirectory.resolve(STATE_FILE);
    return Files.exists(file)
        ? StoredJson.read(file, StateFile.class, FORMAT).repositories()
        : List.of();
  }

  List<StagedRepository> readRepositories() throws IOException {
    return readRepositories(stage.getDirectory());
  }

  void writeRepositories(List<StagedRepository> repositories) throws IOException {
    Path file = stage.getDirectory().resolve(STATE_FILE);
    Path temporaryFile =
        Files.write(
            Files.createDirectories(requireNonNull(file.getParent())).resolve("state.new"),
            StoredJson.serialize(new StateFile(FORMAT, repositories)));
    FileTrees.sync(temporaryFile);
    FileTrees.moveAtomically(temporaryFile, file);
  }

  /** An unreadable state counts as a change, so that its stage is never pruned. */
  static boolean hasChanges(Path stageDirectory) {
    try {
      return readRepositories(stageDirectory).stream()
          .anyMatch(repository -> repository.update().hasChanges());
    } catch (IOException unreadable) {
      return true;
    }
  }

  public boolean hasChanges() {
    return hasChanges(stage.getDirectory());
  }

  /** Returns the updates that a publish would apply. */
  public List<RepositoryUpdate> getUpdates() throws IOException {
    return readRepositories().stream()
        .map(StagedRepository::update)
        .filter(RepositoryUpdate::hasChanges)
        .toList();
  }

  boolean isIndexRebuilt() throws IOException {
    return readRepositories().stream()
        .anyMatch(repository ->
            repository.indexRebuilt() && repository.update().location().workTree().isEmpty());
  }

  /** Returns the layer above the repository of a linked work tree. */
  Path getExternalLayer() {
    return stage.getDirectory().resolve("git/upper");
  }

  public Path getObjectStore() {
    return stage.getDirectory().resolve("git/objects");
  }

  GitLayers getLayers() {
    return new GitLayers(workspace, List.of(stage.getLayer()), List.of(getExternalLayer()));
  }

  /** Opens a shadow of the real repository of {@code update}, with the stage's verified objects. */
  public ShadowRepository openRealShadow(RepositoryUpdate update) throws IOException {
    return new ShadowRepository(
        workspace.getGitProgram(),
        update.location(),
        update.storageFormat(),
        FileSource.REAL,
        getObjectStore());
  }

  /**
   * Rebases the staged state onto what the developer has done in the real repositories, and returns
   * the refs and index entries that both have changed. A repository with conflicts is left as it
   * is.
   */
  public List<String> synchronize() throws IOException {
    return synchronize(false);
  }

  /**
   * Like {@link #synchronize()}, but a repository with conflicts gets the developer's refs and
   * index. Its files, stashes and objects stay on the stage.
   */
  public List<String> dropConflicts() throws IOException {
    return synchronize(true);
  }

  private List<String> synchronize(boolean dropsConflicts) throws IOException {
    List<StagedRepository> repositories = new ArrayList<>(readRepositories());
    List<String> allConflicts = new ArrayList<>();
    for (int index = 0; index < repositories.size(); index++) {
      RepositoryUpdate update = repositories.get(index).update();
      String fingerprint = update.location().computeFingerprint(workspace.getRoot());
      if (fingerprint.equals(repositories.get(index).fingerprint())) {
        continue;
      }
      try (ShadowRepository shadow = openRealShadow(update)) {
        RepositoryState real = shadow.readState(!update.index().isEmpty());
        List<String> conflicts =
            shadow.hasHead() == update.createsRepository()
                ? List.of(update.location().gitDirectory())
                : update.listConflicts(real);
        allConflicts.addAll(conflicts);
        if (conflicts.isEmpty() || dropsConflicts) {
          update =
              (conflicts.isEmpty() ? update : retainIndependentRefs(update, real))
                  .removeApplied(real);
          if (update.hasChanges()) {
            shadow.applyUpdate(update, real, "countersign: stage");
          }
          replaceMetadata(update.location(), shadow.collectMetadataChanges(stage.getBlobStore()));
          repositories.set(index, new StagedRepository(update, fingerprint, true));
          writeRepositories(repositories);
        }
      }
    }
    return allConflicts;
  }

  private static RepositoryUpdate retainIndependentRefs(
      RepositoryUpdate update, RepositoryState real) {
    List<Transition> refs =
        update.refs().stream()
            .filter(ref -> ref.before().isEmpty() && !real.refs().containsKey(ref.name()))
            .toList();
    return new RepositoryUpdate(
        update.location(),
        update.storageFormat(),
        false,
        refs,
        List.of(),
        update.stashes(),
        List.of());
  }

  private void replaceMetadata(RepositoryLocation location, List<PathChange> changes)
      throws IOException {
    GitLayers layers = getLayers();
    for (Path directory : location.listDirectories(workspace.getRoot())) {
      for (GitLayers.LayerEntry entry : layers.listEntries(directory)) {
        for (Path child :
            entry.isPresent() && FileTrees.isDirectory(entry.getFile())
                ? FileTrees.listEntries(entry.getFile())
                : List.<Path>of()) {
          if (ShadowRepository.METADATA_NAMES.test(child.getFileName().toString())) {
            stage.getLayer().deleteEntry(child);
          }
        }
      }
    }
    for (PathChange change : changes) {
      for (GitLayers.LayerEntry entry :
          layers.listEntries(workspace.getRoot().resolve(change.path()).normalize())) {
        entry
            .layer()
            .applyChanges(
                List.of(new PathChange(entry.path(), change.before(), change.after())),
                stage.getBlobStore());
      }
    }
  }

  /**
   * Returns the state file of a merge or rebase that a command started or advanced, and did not
   * finish.
   */
  public Optional<String> findUnfinishedOperation() throws IOException {
    for (StagedRepository repository : readRepositories()) {
      RepositoryLocation location = repository.update().location();
      for (String path :
          getLayers()
              .listWrittenFiles(
                  location.resolveGitDirectory(workspace.getRoot()),
                  name -> name.matches(OPERATION_MARKERS))
              .keySet()) {
        return Optional.of(RelativePaths.join(location.gitDirectory(), path.split("/")[0]));
      }
    }
    return Optional.empty();
  }

  /**
   * Lists the new Git LFS objects of the repositories in {@code updates} whose content matches
   * their name.
   */
  public List<PathChange> collectLargeFiles(List<RepositoryUpdate> updates) throws IOException {
    BlobStore blobs = stage.getBlobStore();
    List<PathChange> largeFiles = new ArrayList<>();

    for (RepositoryUpdate update : updates) {
      RepositoryLocation location = update.location();
      for (var file :
          getLayers()
              .listWrittenFiles(
                  location.resolveCommonDirectory(workspace.getRoot()).resolve("lfs/objects"),
                  _ -> true)
              .entrySet()) {
        FileVersion content = blobs.capture(file.getValue()).withMode(FileVersion.DEFAULT_MODE);
        if (file.getKey().equals(content.hash().replaceFirst("(..)(..).*", "$1/$2/$0"))) {
          largeFiles.add(
              new PathChange(
                  location.commonDirectory() + "/lfs/objects/" + file.getKey(),
                  FileVersion.ABSENT,
                  content));
        }
      }
    }
    return largeFiles;
  }

  /** Lists the deletions of the state of each real merge or rebase that the stage concluded. */
  public List<PathChange> collectConcludedOperations(List<RepositoryUpdate> updates)
      throws IOException {
    BlobStore blobs = stage.getBlobStore();
    List<PathChange> operationFiles = new ArrayList<>();
    for (RepositoryUpdate update : updates) {
      RepositoryLocation location = update.location();
      Path gitDirectory = location.resolveGitDirectory(workspace.getRoot());
      Set<String> remainingFiles = getLayers().listFiles(gitDirectory, OPERATION_NAMES).keySet();
      for (var file : FileSource.REAL.listFiles(gitDirectory, OPERATION_NAMES).entrySet()) {
        if (!remainingFiles.contains(file.getKey())) {
          operationFiles.add(
              new PathChange(
                  location.gitDirectory() + "/" + file.getKey(),
                  blobs.capture(file.getValue()),
                  FileVersion.ABSENT));
        }
      }
    }
    return operationFiles;
  }

  /** Discards the stage's git state, so that commands see the real repositories again. */
  public void clearState() throws IOException {
    for (StagedRepository repository : readRepositories()) {
      Optional<String> directory =
          workspace.relativize(
              repository.update().location().resolveGitDirectory(workspace.getRoot()));
      if (directory.isPresent()
          && stage.getLayer().lookUpPath(directory.get()) == OverlayLayer.LookupResult.PRESENT) {
        stage.getLayer().deleteEntry(stage.getLayer().getDirectory().resolve(directory.get()));
      }
    }
    stage.getLayer().removeEntry(".git");
    FileTrees.deleteRecursively(stage.getDirectory().resolve("git"));
    stage.adoptCheckoutState();
  }

  /**
   * Returns the branch of the workspace's repository, if the stage in {@code stageDirectory} has
   * moved HEAD.
   */
  static Optional<String> findBranch(Path stageDirectory) throws IOException {
    return readRepositories(stageDirectory).stream()
        .map(StagedRepository::update)
        .filter(update -> update.location().workTree().isEmpty())
        .flatMap(update -> update.refs().stream())
        .filter(ref -> ref.name().equals(RepositoryState.HEAD))
        .map(ref -> ref.after().replace(RepositoryState.SYMBOLIC_PREFIX + "refs/heads/", ""))
        .findFirst();
  }
}
