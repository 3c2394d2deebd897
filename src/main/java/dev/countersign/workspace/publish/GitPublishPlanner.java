package dev.countersign.workspace.publish;

import dev.countersign.platform.PortablePaths;
import dev.countersign.workspace.file.BlobStore;
import dev.countersign.workspace.file.FileTrees;
import dev.countersign.workspace.file.FileVersion;
import dev.countersign.workspace.file.PathChange;
import dev.countersign.workspace.file.RelativePaths;
import dev.countersign.workspace.git.CommitSigner;
import dev.countersign.workspace.git.FileSource;
import dev.countersign.workspace.git.GitProgram;
import dev.countersign.workspace.git.ObjectTransfer;
import dev.countersign.workspace.git.RepositoryState;
import dev.countersign.workspace.git.RepositoryUpdate;
import dev.countersign.workspace.git.ShadowRepository;
import dev.countersign.workspace.stage.Stage;
import dev.countersign.workspace.stage.StagedGit;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * Converts repository updates into file changes for the journal. Git applies each update to a
 * shadow of the real repository, so every ref and index format is written by git itself.
 *
 * @param objectStore the verified objects that the updates need
 * @param blobs receives both versions of each changed file
 */
public record GitPublishPlanner(GitProgram git, Path objectStore, BlobStore blobs) {

  /** Plans the publish of {@code updates}, which are those of {@code stage} or a part of them. */
  public static GitPublication planStage(Stage stage, List<RepositoryUpdate> updates)
      throws IOException {
    StagedGit stagedGit = stage.getGit();
    List<RepositoryUpdate> signedUpdates = new ArrayList<>();
    for (RepositoryUpdate update : updates) {
      signedUpdates.add(
          new CommitSigner(stage.getWorkspace().getGitProgram(), stagedGit.getObjectStore(), update)
              .signUpdate(stage.getBlobStore()));
    }
    return new GitPublishPlanner(
            stage.getWorkspace().getGitProgram(), stagedGit.getObjectStore(), stage.getBlobStore())
        .planPublish(
            signedUpdates,
            stagedGit.collectLargeFiles(updates),
            stagedGit.collectConcludedOperations(updates));
  }

  /**
   * Plans {@code updates} against the current real repositories.
   *
   * @param largeFiles new Git LFS objects
   * @throws PublishConflictException if a ref or index entry is not at its {@code before} value
   */
  public GitPublication planPublish(
      List<RepositoryUpdate> updates, List<PathChange> largeFiles, List<PathChange> operationFiles)
      throws IOException {
    List<PathChange> objects = new ArrayList<>(largeFiles);
    List<PathChange> metadata = new ArrayList<>();
    List<String> createdDirectories = new ArrayList<>();
    for (RepositoryUpdate update : updates) {
      try (ShadowRepository shadow = openShadow(update)) {
        if (shadow.hasHead() == update.createsRepository()) {
          throw new PublishConflictException(List.of(update.location().gitDirectory()));
        }
        RepositoryState current = applyUpdate(shadow, update, "countersign: publish");
        List<PathChange> pack =
            new ObjectTransfer(shadow).exportObjects(update, current.listTips(), blobs);
        if (update.createsRepository()) {
          metadata.addAll(pack);
          metadata.add(shadow.createConfigChange(blobs));
          Stream.of("", "/objects", "/refs")
              .forEach(name -> createdDirectories.add(update.location().gitDirectory() + name));
        } else {
          objects.addAll(pack);
        }
        metadata.addAll(shadow.collectMetadataChanges(blobs));
      }
    }
    return createPublication(
        updates,
        objects.stream()
            .distinct()
            .filter(object -> Files.notExists(git.workspaceRoot().resolve(object.path())))
            .toList(),
        metadata,
        operationFiles,
        createdDirectories,
        List.of());
  }

  /**
   * Plans the reversal of {@code published}. A repository that it created is removed, unless the
   * developer has added to it.
   */
  public GitPublication planUndo(GitPublication published) throws IOException {
    List<RepositoryUpdate> updates =
        published.updates().stream().map(RepositoryUpdate::reverse).toList();
    List<PathChange> metadata = new ArrayList<>();
    List<String> removedDirectories = new ArrayList<>();
    for (RepositoryUpdate update : updates) {
      try (ShadowRepository shadow = openShadow(update)) {
        applyUpdate(shadow, update, "countersign: undo");
        RepositoryState remaining = update.createsRepository() ? shadow.readState(true) : null;
        if (remaining != null && remaining.listTips().isEmpty() && remaining.index().isEmpty()) {
          String directory = update.location().gitDirectory();
          for (var file :
              FileSource.REAL
                  .listFiles(git.workspaceRoot().resolve(directory), _ -> true)
                  .entrySet()) {
            metadata.add(
                new PathChange(
                    directory + "/" + file.getKey(),
                    blobs.capture(file.getValue()),
                    FileVersion.ABSENT));
          }
          try (Stream<Path> entries = Files.walk(git.workspaceRoot().resolve(directory))) {
            entries
                .filter(FileTrees::isDirectory)
                .forEach(entry ->
                    removedDirectories.add(
                        PortablePaths.of(git.workspaceRoot().relativize(entry))));
          }
        } else {
          metadata.addAll(shadow.collectMetadataChanges(blobs));
        }
      }
    }
    return createPublication(
        updates,
        List.of(),
        metadata,
        published.reverse().operationFiles(),
        List.of(),
        removedDirectories);
  }

  private ShadowRepository openShadow(RepositoryUpdate update) throws IOException {
    return new ShadowRepository(
        git, update.location(), update.storageFormat(), FileSource.REAL, objectStore);
  }

  /** Returns the state of {@code shadow} before the update. */
  private static RepositoryState applyUpdate(
      ShadowRepository shadow, RepositoryUpdate update, String reflogMessage) throws IOException {
    RepositoryState current = shadow.readState(!update.index().isEmpty());
    List<String> conflicts = update.listConflicts(current);
    if (!conflicts.isEmpty()) {
      throw new PublishConflictException(conflicts);
    }
    shadow.applyUpdate(update.removeApplied(current), current, reflogMessage);
    return current;
  }

  private GitPublication createPublication(
      List<RepositoryUpdate> updates,
      List<PathChange> objects,
      List<PathChange> metadata,
      List<PathChange> operationFiles,
      List<String> createdDirectories,
      List<String> removedDirectories) {
    Set<String> emptiedDirectories = new TreeSet<>(removedDirectories);
    for (PathChange change : Stream.concat(metadata.stream(), operationFiles.stream()).toList()) {
      if (!change.after().exists()) {
        RelativePaths.getAncestors(change.path()).stream()
            .filter(directory ->
                directory.matches(".*/(refs/\\w+/.+|(rebase-merge|rebase-apply|sequencer)(/.+)?)"))
            .forEach(emptiedDirectories::add);
      } else if (FileTrees.isDirectory(git.workspaceRoot().resolve(change.path()))) {
        // Git leaves the directory of a packed or deleted ref behind.
        emptiedDirectories.add(change.path());
      }
    }
    return new GitPublication(
        updates,
        objects,
        metadata,
        operationFiles,
        createdDirectories,
        List.copyOf(emptiedDirectories));
  }
}
