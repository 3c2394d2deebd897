package dev.countersign.workspace.stage;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.stream.Collectors.toSet;

import dev.countersign.workspace.file.FileStat;
import dev.countersign.workspace.file.FileVersion;
import dev.countersign.workspace.file.PathChange;
import dev.countersign.workspace.git.CommitReader;
import dev.countersign.workspace.git.FileSource;
import dev.countersign.workspace.git.GitProgram;
import dev.countersign.workspace.git.ObjectTransfer;
import dev.countersign.workspace.git.RepositoryFormat;
import dev.countersign.workspace.git.RepositoryLocation;
import dev.countersign.workspace.git.RepositoryState;
import dev.countersign.workspace.git.RepositoryUpdate;
import dev.countersign.workspace.git.ShadowRepository;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Derives a command's {@link GitStep}s by comparing the repositories below and above its layer.
 *
 * @param after the stage's layers with the command's on top
 * @param startTime when the command started, by the file system's clock
 */
record GitStepCollector(Stage stage, GitLayers after, FileTime startTime) {

  /**
   * Returns a step for each repository that the command wrote to.
   *
   * @param nestedWorkTrees the directories in which the command wrote to a {@code .git} directory
   * @param writtenPaths the files that the command changed
   */
  List<GitStep> collectSteps(Set<String> nestedWorkTrees, Set<String> writtenPaths)
      throws IOException, CommandLayer.UnstageableWriteException {
    Path root = stage.getWorkspace().getRoot();
    Set<RepositoryLocation> locations = new LinkedHashSet<>();
    for (String workTree : Stream.concat(Stream.of(""), nestedWorkTrees.stream()).toList()) {
      RepositoryLocation location =
          RepositoryLocation.find(root, workTree).orElse(RepositoryLocation.of(workTree));
      if (after.isModifiedByTopLayer(location.resolveCommonDirectory(root))) {
        locations.addAll(location.listWithDependents(root));
      }
    }
    List<GitStep> steps = new ArrayList<>();
    for (RepositoryLocation location : locations) {
      try {
        if (wroteAny(
            location,
            "HEAD",
            "refs",
            "packed-refs",
            "reftable",
            "index",
            "logs",
            "config",
            "hooks")) {
          collectStep(location, writtenPaths).ifPresent(steps::add);
        }
      } catch (GitProgram.GitFailedException e) {
        throw new CommandLayer.UnstageableWriteException(
            "in " + location.gitDirectory() + ", " + e.getMessage());
      }
    }
    return steps;
  }

  private boolean wroteAny(RepositoryLocation location, String... names) throws IOException {
    for (Path directory : location.listDirectories(stage.getWorkspace().getRoot())) {
      for (String name : names) {
        if (after.isModifiedByTopLayer(directory.resolve(name))) {
          return true;
        }
      }
    }
    return false;
  }

  private Optional<GitStep> collectStep(RepositoryLocation location, Set<String> writtenPaths)
      throws IOException, CommandLayer.UnstageableWriteException {
    StagedGit stagedGit = stage.getGit();
    GitProgram git = stage.getWorkspace().getGitProgram();
    Path commonDirectory = location.resolveCommonDirectory(git.workspaceRoot());
    Path gitDirectory = location.resolveGitDirectory(git.workspaceRoot());
    boolean isNew = Files.notExists(gitDirectory.resolve("HEAD"));
    RepositoryFormat format =
        RepositoryFormat.read(
            (isNew ? after : FileSource.REAL)
                .listFiles(commonDirectory, "config"::equals)
                .getOrDefault("config", commonDirectory.resolve("config")));
    boolean wroteIndex = after.isModifiedByTopLayer(gitDirectory.resolve("index"));
    Path objectStore = stagedGit.getObjectStore();
    // The layer of a stage that 0.3.0 stored can contain a stash that no state file lists.
    boolean isRecorded =
        stagedGit.readRepositories().stream()
            .anyMatch(repository ->
                repository
                    .update()
                    .location()
                    .commonDirectory()
                    .equals(location.commonDirectory()));
    try (var shadow = new ShadowRepository(git, location, format, after, objectStore);
        var previousShadow =
            new ShadowRepository(
                git,
                location,
                format,
                isRecorded ? stagedGit.getLayers() : FileSource.REAL,
                objectStore)) {
      if (!shadow.hasHead()) {
        if (isNew) {
          return Optional.empty();
        }
        throw new CommandLayer.UnstageableWriteException(
            "it removes the repository " + location.gitDirectory());
      }
      var transfer = new ObjectTransfer(shadow);
      transfer.linkObjects(after.listWrittenFiles(commonDirectory.resolve("objects"), _ -> true));
      RepositoryState previous = previousShadow.readState(wroteIndex);
      RepositoryState current = shadow.readState(wroteIndex);
      RepositoryUpdate update = RepositoryUpdate.of(location, format, isNew, previous, current);
      if (update.hasChanges()) {
        requireUndisturbed(location);
      }
      if (Stream.concat(update.refs().stream(), update.index().stream())
          .anyMatch(entry -> entry.name().contains("\uFFFD"))) {
        throw new CommandLayer.UnstageableWriteException(
            "the name of a ref or an index entry is not UTF-8");
      }
      transfer.importObjects(update, previous.listTips(), objectStore);
      var reader = new CommitReader(shadow, location.workTree(), stage.getBlobStore());
      Set<String> indexPaths =
          update.index().stream()
              .map(entry -> update.toWorkspacePath(entry.name()))
              .collect(toSet());
      Set<String> changedPaths =
          Stream.concat(writtenPaths.stream(), indexPaths.stream()).collect(toSet());
      List<PathChange> checkoutChanges =
          new ArrayList<>(
              reader.readChanges(previous.resolveHead(), current.resolveHead(), changedPaths));
      Path mergeHead = after.listFiles(gitDirectory, "MERGE_HEAD"::equals).get("MERGE_HEAD");
      if (mergeHead != null && current.resolveHead().isPresent()) {
        String mergedCommit = Files.readString(mergeHead, ISO_8859_1).strip();
        if (previous.listTips().contains(mergedCommit)) {
          checkoutChanges.addAll(
              reader.readMergedChanges(current.resolveHead().get(), mergedCommit, changedPaths));
        }
      }
      return Optional.of(
          new GitStep(
              update,
              reader.listNewCommits(update.listNewTips(), previous.listTips()),
              reader.readIndexChanges(current.resolveHead(), indexPaths),
              checkoutChanges,
              wroteIndex,
              !isNew && wroteConfiguration(commonDirectory)));
    }
  }

  private boolean wroteConfiguration(Path commonDirectory) throws IOException {
    for (var file :
        after
            .listEntries(commonDirectory)
            .getLast()
            .listFiles(name -> name.equals("config") || name.equals("hooks"))
            .entrySet()) {
      if (!FileVersion.of(file.getValue())
          .hash()
          .equals(FileVersion.of(commonDirectory.resolve(file.getKey())).hash())) {
        return true;
      }
    }
    return false;
  }

  /** The command's base value is unknown for a file that the developer's git replaced meanwhile. */
  private void requireUndisturbed(RepositoryLocation location)
      throws IOException, CommandLayer.UnstageableWriteException {
    for (Path directory : location.listDirectories(stage.getWorkspace().getRoot())) {
      for (var file :
          stage
              .getGit()
              .getLayers()
              .listFiles(directory, ShadowRepository.METADATA_NAMES)
              .entrySet()) {
        Path realFile = directory.resolve(file.getKey());
        // A fetch or push through a shim moves a real ref, and then gives the sandbox the same
        // value.
        boolean isTransferredRef = file.getKey().matches("(logs/)?refs/remotes/.*|logs/refs/.*");
        if (!isTransferredRef
            && file.getValue().equals(realFile)
            && after.isModifiedByTopLayer(realFile)
            && FileStat.of(realFile).changeTime().compareTo(startTime) > 0
            && !hasRealContent(directory, file.getKey())) {
          throw new CommandLayer.UnstageableWriteException(
              "the developer's git changed " + file.getKey() + " while it ran. Run it again");
        }
      }
    }
  }

  private boolean hasRealContent(Path directory, String name) throws IOException {
    Path realFile = directory.resolve(name);

    Path written = after.listFiles(directory, ShadowRepository.METADATA_NAMES).get(name);
    return written != null
        && Files.isRegularFile(realFile)
        && Files.mismatch(written, realFile) < 0;
  }

  private boolean hasRealChanges(RepositoryLocation location) throws IOException {
    for (Path directory : location.listDirectories(stage.getWorkspace().getRoot())) {
      // Git replaces HEAD, the index and packed refs by a rename in this directory.
      if (Files.exists(directory) && FileStat.of(directory).changeTime().compareTo(startTime) > 0) {
        return true;
      }
    }
    return false;
  }

  /** Adds {@code steps} to the stage's state, after their layer has been merged. */
  void recordSteps(List<GitStep> steps) throws IOException {
    StagedGit stagedGit = stage.getGit();
    Map<RepositoryLocation, StagedGit.StagedRepository> repositories = new LinkedHashMap<>();
    List<StagedGit.StagedRepository> previousRepositories = stagedGit.readRepositories();
    for (StagedGit.StagedRepository repository : previousRepositories) {
      RepositoryLocation location = repository.update().location();
      // A command may remove a repository that exists only on the stage.
      if (!repository.update().createsRepository()
          || stage
              .getView()
              .stat(location.resolveGitDirectory(stage.getWorkspace().getRoot()).resolve("HEAD"))
              .isPresent()) {
        repositories.put(location, repository);
      }
    }
    for (GitStep step : steps) {
      RepositoryLocation location = step.update().location();
      StagedGit.StagedRepository previous = repositories.get(location);
      repositories.put(
          location,
          previous == null
              ? new StagedGit.StagedRepository(
                  step.update(),
                  hasRealChanges(location)
                      ? ""
                      : location.computeFingerprint(stage.getWorkspace().getRoot()),
                  false)
              : new StagedGit.StagedRepository(
                  previous.update().compose(step.update()),
                  previous.fingerprint(),
                  previous.indexRebuilt() && !step.wroteIndex()));
    }
    if (!List.copyOf(repositories.values()).equals(previousRepositories)) {
      stagedGit.writeRepositories(List.copyOf(repositories.values()));
    }
  }
}
