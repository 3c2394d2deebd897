package dev.countersign.workspace;

import dev.countersign.workspace.file.FileTrees;
import dev.countersign.workspace.file.RelativePaths;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.NotDirectoryException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileTime;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The metadata of the real workspace's files at one time, which detects the developer's saves. */
public final class SavedFileDetector implements Closeable {
  private record FileMetadata(@Nullable Object fileKey, long size, FileTime modificationTime) {}

  private final Workspace workspace;
  private final Predicate<String> isHidden;
  private final Map<String, FileMetadata> initialFiles;
  private final Path markerDirectory;
  private final Optional<DirectoryWatcher> watcher;
  private List<String> lastChangedPaths = List.of();

  /**
   * Keeps the marker of its directory watch below {@code supportDirectory}, which is outside the
   * workspace.
   */
  public SavedFileDetector(Workspace workspace, Predicate<String> isHidden, Path supportDirectory)
      throws IOException {
    this.isHidden = isHidden;
    this.workspace = workspace;
    this.markerDirectory = Files.createTempDirectory(supportDirectory, "watch-");
    this.watcher =
        DirectoryWatcher.open(workspace.getRoot(), markerDirectory, /* reportsWrites= */ true);
    this.initialFiles = scanFiles();
  }

  /**
   * Returns the paths that were since written, created or deleted, except ignored ones that are not
   * secret. A running process would see a new secret file.
   */
  public List<String> listChangedPaths() throws IOException {
    if (watcher.isPresent() && watcher.get().pollUnchanged()) {
      return lastChangedPaths;
    }
    Map<String, FileMetadata> currentFiles = scanFiles();
    Set<String> paths = new TreeSet<>(initialFiles.keySet());
    paths.addAll(currentFiles.keySet());
    List<String> changedPaths = new ArrayList<>();
    for (String path : paths) {
      if (!Objects.equals(initialFiles.get(path), currentFiles.get(path))
          && (!workspace.isScratch(path, false) || isHidden.test(path))) {
        changedPaths.add(path);
      }
    }
    lastChangedPaths = List.copyOf(changedPaths);
    return lastChangedPaths;
  }

  private Map<String, FileMetadata> scanFiles() throws IOException {
    Map<String, FileMetadata> files = new HashMap<>();
    ParallelTreeWalker.<String, Map<String, FileMetadata>>walkTree(
        "",
        this::scanDirectory,
        directoryFiles -> {
          files.putAll(directoryFiles);
          return true;
        });
    return files;
  }

  private Map<String, FileMetadata> scanDirectory(String directory, List<String> subdirectories)
      throws IOException {
    Path realDirectory = workspace.getRoot().resolve(directory);
    if (watcher.isPresent()) {
      watcher.get().watchDirectory(realDirectory);
    }
    Map<String, FileMetadata> files = new HashMap<>();
    try {
      for (Path entry : FileTrees.listEntries(realDirectory)) {
        String path = RelativePaths.join(directory, entry.getFileName().toString());
        BasicFileAttributes attributes = FileTrees.stat(entry).orElse(null);
        if (attributes != null && !attributes.isDirectory()) {
          files.put(
              path,
              new FileMetadata(
                  attributes.fileKey(), attributes.size(), attributes.lastModifiedTime()));
        } else if (attributes != null
            && !entry.endsWith(".git")
            && !workspace.isScratch(path, true)) {
          subdirectories.add(path);
        }
      }
    } catch (AccessDeniedException | NoSuchFileException | NotDirectoryException _) {
      // The entries of a directory that is unreadable or was just deleted count as absent.
    }
    return files;
  }

  @Override
  public void close() throws IOException {
    if (watcher.isPresent()) {
      watcher.get().close();
    }
    FileTrees.deleteRecursively(markerDirectory);
  }
}
