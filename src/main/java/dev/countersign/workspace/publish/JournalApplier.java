package dev.countersign.workspace.publish;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.util.Objects.requireNonNull;

import dev.countersign.workspace.Workspace;
import dev.countersign.workspace.file.BlobStore;
import dev.countersign.workspace.file.DirectoryModeChange;
import dev.countersign.workspace.file.FileTrees;
import dev.countersign.workspace.file.FileVersion;
import dev.countersign.workspace.file.PathChange;
import dev.countersign.workspace.file.RelativePaths;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.lang3.SystemUtils;

/**
 * Applies a journal to the workspace. All new content is written to temporary files before any real
 * file changes, so a full disk needs no rollback.
 */
final class JournalApplier {
  private final Path root;
  private final PublishJournal journal;
  private final BlobStore blobs;
  private final PublishFileOperations fileOperations;
  private final NewPathAttributes attributes;
  private final Set<Path> modifiedDirectories = new LinkedHashSet<>();
  private final Map<PathChange, Path> temporaryFiles = new HashMap<>();

  JournalApplier(
      Path root,
      PublishJournal journal,
      BlobStore blobs,
      NewPathAttributes attributes,
      PublishFileOperations fileOperations) {
    this.attributes = attributes;
    this.root = root;
    this.journal = journal;
    this.blobs = blobs;
    this.fileOperations = fileOperations;
  }

  /** Throws {@link PublishConflictException} unless every file is at its old version. */
  void verifyOldVersions() throws IOException {
    Set<String> deleted =
        journal.changes().stream()
            .filter(change -> !change.after().exists())
            .map(PathChange::path)
            .collect(Collectors.toSet());
    List<String> conflicts = new ArrayList<>();
    for (PathChange change : journal.changes()) {
      boolean reachable =
          isReachable(change.path())
              || RelativePaths.getAncestors(change.path()).stream().anyMatch(deleted::contains);
      if (!reachable || !readCurrentVersion(change).equals(change.before())) {
        conflicts.add(change.path());
      }
    }
    if (!conflicts.isEmpty()) {
      throw new PublishConflictException(conflicts);
    }
  }

  /**
   * Replaces every file, or throws {@link PublishConflictException} at the first that matches
   * neither version.
   */
  void applyAll() throws IOException {
    applyChanges(true);
  }

  /**
   * Deletes the temporary files of an interrupted run, applies the changes that match, and returns
   * the other paths.
   */
  List<String> applyMatching() throws IOException {
    for (PathChange change :
        Stream.concat(journal.changes().stream(), journal.getGitPublication().objects().stream())
            .toList()) {
      for (Path directory : listExistingAncestors(change.path())) {
        modifiedDirectories.add(directory);
        if (Files.exists(getTemporaryPath(change, directory), NOFOLLOW_LINKS)) {
          fileOperations.delete(getTemporaryPath(change, directory));
        }
      }
    }
    return applyChanges(false);
  }

  private List<String> applyChanges(boolean strict) throws IOException {
    for (PathChange change : journal.changes()) {
      if (change.after().exists() && readCurrentVersion(change).equals(change.before())) {
        createParentDirectories(change.path());
        Path file = getTemporaryPath(change, listExistingAncestors(change.path()).getLast());
        temporaryFiles.put(change, file);
        modifiedDirectories.add(requireNonNull(file.getParent()));
        createFile(change, file);
      }
    }
    List<String> conflictingPaths = new ArrayList<>();
    for (boolean deleting : List.of(true, false)) {
      for (PathChange change : journal.changes()) {
        if (change.after().exists() != deleting && !applyChange(change)) {
          conflictingPaths.add(change.path());
          if (strict) {
            throw new PublishConflictException(conflictingPaths);
          }
        }
      }
      if (deleting) {
        removeEmptyDirectories();
      }
    }
    for (String directory : journal.getGitPublication().createdDirectories()) {
      createParentDirectories(directory + "/");
    }
    applyDirectoryModes();
    for (Path unused : temporaryFiles.values()) {
      fileOperations.delete(unused);
    }
    for (Path directory : modifiedDirectories) {
      if (FileTrees.isDirectory(directory)) {
        fileOperations.sync(directory);
      }
    }
    return conflictingPaths;
  }

  /** Returns whether the file is at its new version afterwards. */
  private boolean applyChange(PathChange change) throws IOException {
    Path target = root.resolve(change.path());
    modifiedDirectories.add(requireNonNull(target.getParent()));
    FileVersion currentVersion =
        isReachable(change.path())
            ? blobs.readVerifiedVersion(target, change.before())
            : FileVersion.ABSENT;
    if (!currentVersion.equals(change.before())) {
      return currentVersion.equals(change.after());
    }
    if (!change.after().exists()) {
      fileOperations.delete(target);
      return true;
    }
    if (!temporaryFiles.containsKey(change)
        || !isReachable(change.path())
        || FileTrees.isDirectory(target)) {
      return false;
    }
    createParentDirectories(change.path());
    fileOperations.move(requireNonNull(temporaryFiles.remove(change)), target);
    return true;
  }

  private FileVersion readCurrentVersion(PathChange change) throws IOException {
    return isReachable(change.path())
        ? FileVersion.of(root.resolve(change.path()))
        : FileVersion.ABSENT;
  }

  /** Creates the missing ancestors of {@code path}, up to the first that is a file. */
  private void createParentDirectories(String path) throws IOException {
    for (String ancestor : RelativePaths.getAncestors(path)) {
      if (!Files.exists(root.resolve(ancestor), NOFOLLOW_LINKS)) {
        createDirectory(ancestor);
        modifiedDirectories.add(root.resolve(RelativePaths.getParent(ancestor)));
      } else if (!FileTrees.isDirectory(root.resolve(ancestor))) {
        return;
      }
    }
  }

  /** On Windows a new file inherits its directory's access list, and has no template. */
  private void createFile(PathChange change, Path file) throws IOException {
    Optional<Path> template =
        change.before().kind() == FileVersion.Kind.FILE
            ? Optional.of(root.resolve(change.path()))
            : attributes.findTemplate(
                change.path(), source -> Files.isRegularFile(source, NOFOLLOW_LINKS));
    if (template.isPresent()
        && change.after().kind() == FileVersion.Kind.FILE
        && !SystemUtils.IS_OS_WINDOWS) {
      fileOperations.createFileFromTemplate(blobs, change.after(), template.get(), file);
    } else {
      fileOperations.createFile(blobs, change.after(), file);
    }
  }

  private void createDirectory(String path) throws IOException {
    Optional<Path> template = attributes.findTemplate(path, FileTrees::isDirectory);
    if (template.isPresent()) {
      fileOperations.createDirectoryFromTemplate(template.get(), root.resolve(path));
    } else {
      fileOperations.createDirectory(root.resolve(path));
    }
    Integer mode = attributes.directoryModes().get(path);
    if (mode != null) {
      FileTrees.setPermissionBits(root.resolve(path), mode);
    }
  }

  /** Skips a directory whose mode the developer has changed. */
  private void applyDirectoryModes() throws IOException {
    for (DirectoryModeChange change : journal.directoryModes()) {
      Path directory = root.resolve(change.path());
      if (isReachable(change.path())
          && FileTrees.isDirectory(directory)
          && FileTrees.getMode(directory) == change.before()) {
        FileTrees.setPermissionBits(directory, change.after());
        modifiedDirectories.add(directory);
      }
    }
  }

  private void removeEmptyDirectories() throws IOException {
    for (String path :
        journal.removedDirectories().stream().sorted(Comparator.reverseOrder()).toList()) {
      Path candidate = root.resolve(path);
      if (isReachable(path)
          && FileTrees.isDirectory(candidate)
          && FileTrees.listEntries(candidate).isEmpty()) {
        fileOperations.delete(candidate);
        modifiedDirectories.add(root.resolve(RelativePaths.getParent(path)));
      }
    }
  }

  /**
   * Whether every existing ancestor of {@code path} is a directory, so that no link redirects a
   * write.
   */
  private boolean isReachable(String path) {
    return RelativePaths.getAncestors(path).stream()
        .map(root::resolve)
        .filter(ancestor -> !FileTrees.isDirectory(ancestor))
        .findFirst()
        .map(ancestor -> !Files.exists(ancestor, NOFOLLOW_LINKS))
        .orElse(true);
  }

  /** Returns the existing ancestor directories of {@code path}, starting at the root. */
  private List<Path> listExistingAncestors(String path) {
    return Stream.concat(
            Stream.of(root),
            RelativePaths.getAncestors(path).stream()
                .map(root::resolve)
                .takeWhile(ancestor -> FileTrees.isDirectory(ancestor)))
        .toList();
  }

  private static Path getTemporaryPath(PathChange change, Path directory) {
    return directory.resolve(
        ".countersign-" + Workspace.computeId(Path.of(change.path())) + ".tmp");
  }
}
