package dev.countersign.workspace.publish;

import static java.util.Objects.requireNonNull;

import dev.countersign.workspace.Workspace;
import dev.countersign.workspace.WorkspaceOrigin;
import dev.countersign.workspace.file.BlobStore;
import dev.countersign.workspace.file.DamagedFileException;
import dev.countersign.workspace.file.DirectoryLock;
import dev.countersign.workspace.file.DirectoryModeChange;
import dev.countersign.workspace.file.FileTrees;
import dev.countersign.workspace.file.FileVersion;
import dev.countersign.workspace.file.PathChange;
import dev.countersign.workspace.file.RelativePaths;
import dev.countersign.workspace.file.StoredJson;
import dev.countersign.workspace.git.GitProgram;
import dev.countersign.workspace.publish.PublishJournal.Purpose;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Publishes changes to one workspace atomically. A journal is renamed from {@code draft} to {@code
 * pending} before the first write, and to its number after the last. A journal that is found
 * pending is rolled back.
 */
public final class Publisher {
  private static final Logger LOGGER = LoggerFactory.getLogger(Publisher.class);
  private final Path root;
  private final Path journalDirectory;
  private final Path pending;
  private final PublishFileOperations fileOperations;
  private volatile @Nullable Thread lockOwner;

  /** A publish that can be undone. */
  public record PublishRecord(int number, PublishJournal journal, BlobStore blobs) {}

  public Publisher(Path journalRoot, Path root, PublishFileOperations fileOperations) {
    this.root = root;
    this.journalDirectory = journalRoot.resolve(Workspace.computeId(root));
    this.pending = journalDirectory.resolve("pending");
    this.fileOperations = fileOperations;
  }

  /**
   * Excludes every other publish and undo in the workspace, across processes, until the result is
   * closed. Reentrant.
   */
  public Closeable acquireLock() throws IOException {
    if (Thread.currentThread().equals(lockOwner)) {
      return () -> {};
    }
    adoptMovedJournals();
    DirectoryLock lock = DirectoryLock.acquire(journalDirectory);
    lockOwner = Thread.currentThread();
    return () -> {
      lockOwner = null;
      lock.close();
    };
  }

  /**
   * Writes {@code changes}, or throws and leaves the workspace unchanged.
   *
   * @param removedDirectories removed if the deletions leave them empty
   * @throws PublishConflictException if any file is not at its {@code before} version
   */
  public void publish(
      List<PathChange> changes, List<String> removedDirectories, BlobStore blobs, Purpose purpose)
      throws IOException {
    publish(
        changes, removedDirectories, blobs, purpose, NewPathAttributes.NONE, GitPublication.NONE);
  }

  /**
   * Like {@link #publish(List, List, BlobStore, Purpose)}, gives new paths {@code attributes}, and
   * writes the files of {@code git} under the same journal.
   */
  public void publish(
      List<PathChange> changes,
      List<String> removedDirectories,
      BlobStore blobs,
      Purpose purpose,
      NewPathAttributes attributes,
      GitPublication git)
      throws IOException {
    publish(changes, removedDirectories, blobs, purpose, attributes, git, List.of());
  }

  /** Also applies {@code directoryModes} under the same journal. */
  public void publish(
      List<PathChange> changes,
      List<String> removedDirectories,
      BlobStore blobs,
      Purpose purpose,
      NewPathAttributes attributes,
      GitPublication git,
      List<DirectoryModeChange> directoryModes)
      throws IOException {
    try (var _ = acquireLock()) {
      rollBack();
      List<String> created =
          changes.stream()
              .filter(change -> change.after().exists())
              .flatMap(change -> RelativePaths.getAncestors(change.path()).stream())
              .distinct()
              .filter(ancestor -> !FileTrees.isDirectory(root.resolve(ancestor)))
              .toList();
      executeJournal(
          new PublishJournal(
                  PublishJournal.FORMAT,
                  root.toString(),
                  purpose,
                  0,
                  changes,
                  created,
                  removedDirectories,
                  null,
                  directoryModes)
              .withGit(git),
          blobs,
          attributes);
    }
  }

  /** The newest reviewed publish that has not been undone. */
  public Optional<PublishRecord> findLastPublish() throws IOException {
    return listActivePublishes(1).stream().findFirst();
  }

  /** The reviewed publishes that have not been undone, newest first. */
  private List<PublishRecord> listActivePublishes(int limit) throws IOException {
    adoptMovedJournals();
    List<PublishRecord> records = new ArrayList<>();
    Set<Integer> undone = new HashSet<>();
    for (int number = findLastNumber(); number > 0 && records.size() < limit; number--) {
      PublishJournal journal;
      try {
        journal = PublishJournal.read(getNumberedDirectory(number));
      } catch (DamagedFileException | NoSuchFileException e) {
        // It may have undone or superseded any older publish.
        LOGGER.warn("The publish history ends at a damaged journal", e);
        break;
      }
      undone.add(journal.undoes());
      if (journal.purpose() == Purpose.REVIEWED && !undone.contains(number)) {
        records.add(
            new PublishRecord(number, journal, new BlobStore(getNumberedDirectory(number))));
      }
    }
    return records;
  }

  /**
   * Reverts {@code published}.
   *
   * @throws PublishConflictException if one of its files was edited afterwards
   */
  public void undoPublish(PublishRecord published, GitProgram git) throws IOException {
    try (var _ = acquireLock()) {
      rollBack();
      PublishJournal undoJournal = published.journal().createUndoJournal(published.number());
      if (undoJournal.git() != null) {
        undoJournal =
            undoJournal.withGit(
                new GitPublishPlanner(
                        git, journalDirectory.resolve("git/objects"), published.blobs())
                    .planUndo(published.journal().getGitPublication()));
      }
      executeJournal(
          undoJournal,
          published.blobs(),
          NewPathAttributes.ofUndo(undoJournal, published.blobs().directory()));
    }
  }

  /** Returns the reviewed publishes that have not been undone, grouped by path. */
  public Map<String, FilePublishHistory> getFileHistories() throws IOException {
    Map<String, List<FilePublishHistory.PublishedChange>> steps = new HashMap<>();
    for (PublishRecord published : listActivePublishes(Integer.MAX_VALUE)) {
      for (PathChange change : published.journal().changes()) {
        steps
            .computeIfAbsent(change.path(), _ -> new ArrayList<>())
            .add(new FilePublishHistory.PublishedChange(change, published.blobs()));
      }
    }
    Map<String, FilePublishHistory> histories = new TreeMap<>();
    steps.forEach((path, fileSteps) -> histories.put(path, new FilePublishHistory(fileSteps)));
    return histories;
  }

  /**
   * Rolls back an interrupted publish. Returns the files that the user has changed since, which are
   * preserved.
   */
  public Optional<List<String>> recoverInterruptedPublish() throws IOException {
    adoptMovedJournals();
    if (!Files.exists(pending)) {
      return Optional.empty();
    }
    try (var _ = acquireLock()) {
      return Files.exists(pending) && Files.isDirectory(root)
          ? Optional.of(rollBack())
          : Optional.empty();
    }
  }

  private void executeJournal(
      PublishJournal journal, BlobStore source, NewPathAttributes attributes) throws IOException {
    JournalApplier applier = createApplier(journal, attributes);
    applier.verifyOldVersions();
    Path finalDirectory = getNumberedDirectory(findLastNumber() + 1);
    try {
      writePendingJournal(journal, source);
      var gitLocks = new GitLocks(root, journal.getGitPublication());
      gitLocks.acquireAll();
      applier.applyAll();
      gitLocks.releaseAll();
      fileOperations.move(pending, finalDirectory);
    } catch (IOException failure) {
      try {
        rollBack();
      } catch (IOException rollbackFailure) {
        throw new IOException(
            failure.getMessage() + ". The rollback also failed, and is retried at the next start.",
            rollbackFailure);
      }
      throw failure;
    }
    try {
      fileOperations.sync(journalDirectory);
      if (journal.purpose() == Purpose.DIRECT) {
        new ReplacedVersionArchive(journalDirectory.resolve("replaced"))
            .archiveJournal(journal, finalDirectory);
      }
    } catch (IOException e) {
      // Every file is written. At worst, a power failure now causes a rollback at the next start.
      LOGGER.debug("Finalizing the publish journal failed", e);
    }
  }

  private void writePendingJournal(PublishJournal journal, BlobStore source) throws IOException {
    var draft = new BlobStore(journalDirectory.resolve("draft"));
    FileTrees.deleteRecursively(draft.directory());
    fileOperations.createDirectory(draft.directory());
    for (PathChange change : journal.includeGitFiles().changes()) {
      for (FileVersion version : List.of(change.before(), change.after())) {
        if (version.exists()
            && !Files.exists(draft.getBlobPath(version))
            && !tryStoreBlob(source, version, draft)) {
          throw new IOException("the stored copy of " + change.path() + " is damaged");
        }
      }
    }
    WorkspaceOrigin.of(root).write(journalDirectory);
    AttributeTemplates.of(draft.directory()).storeTemplates(root, journal);
    FileVersion journalBlob = draft.put(StoredJson.serialize(journal), 0600);
    fileOperations.createFile(
        draft, journalBlob, draft.directory().resolve(PublishJournal.FILE_NAME));
    fileOperations.delete(draft.getBlobPath(journalBlob));
    fileOperations.sync(draft.directory());
    fileOperations.move(draft.directory(), pending);
    fileOperations.sync(journalDirectory);
    fileOperations.sync(requireNonNull(journalDirectory.getParent()));
  }

  /** Links or copies a blob into {@code draft}, and returns whether its content is intact. */
  private boolean tryStoreBlob(BlobStore source, FileVersion version, BlobStore draft)
      throws IOException {
    if (source.isLarge(version)
        && source.isIntact(version)
        && fileOperations.tryLinkFile(source.getBlobPath(version), draft.getBlobPath(version))) {
      return true;
    }
    fileOperations.createFile(
        source,
        new FileVersion(FileVersion.Kind.FILE, version.hash(), 0600),
        draft.getBlobPath(version));
    return draft.isIntact(version);
  }

  private List<String> rollBack() throws IOException {
    if (!Files.exists(pending)) {
      return List.of();
    }
    PublishJournal journal = PublishJournal.read(pending);
    new GitLocks(root, journal.getGitPublication()).releaseAll();
    PublishJournal undoJournal = journal.createUndoJournal(0);
    List<String> userModifiedPaths =
        createApplier(undoJournal, NewPathAttributes.ofUndo(undoJournal, pending)).applyMatching();
    // The journal contains the only backup of the versions that the user's edits are based on.
    Path archiveDirectory =
        journalDirectory.resolve(
            userModifiedPaths.isEmpty() ? "draft" : "rolled-back-" + System.currentTimeMillis());
    FileTrees.deleteRecursively(archiveDirectory);
    fileOperations.move(pending, archiveDirectory);
    fileOperations.sync(journalDirectory);
    return userModifiedPaths;
  }

  private JournalApplier createApplier(PublishJournal journal, NewPathAttributes attributes) {
    return new JournalApplier(
        root, journal.includeGitFiles(), new BlobStore(pending), attributes, fileOperations);
  }

  private void adoptMovedJournals() throws IOException {
    if (!Files.isDirectory(journalDirectory) && Files.isDirectory(root)) {
      WorkspaceOrigin.of(root).adoptJournals(journalDirectory);
    }
  }

  private Path getNumberedDirectory(int number) {
    return journalDirectory.resolve(Integer.toString(number));
  }

  private int findLastNumber() throws IOException {
    return !Files.isDirectory(journalDirectory)
        ? 0
        : FileTrees.listEntries(journalDirectory).stream()
            .map(entry -> entry.getFileName().toString())
            .filter(name -> name.matches("[0-9]+"))
            .mapToInt(Integer::parseInt)
            .max()
            .orElse(0);
  }
}
