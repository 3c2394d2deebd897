package dev.countersign.workspace.git;

import dev.countersign.workspace.file.FileTrees;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.eclipse.jgit.dircache.DirCache;
import org.eclipse.jgit.dircache.DirCacheBuilder;
import org.eclipse.jgit.dircache.DirCacheEntry;
import org.eclipse.jgit.lib.FileMode;

/** Reads a real repository through the git program, for the formats that JGit lacks. */
final class RepositoryStateCache {
  private final GitProgram git;
  private final RepositoryLocation location;
  private final RepositoryFormat format;
  private String fingerprint = "";
  private RepositoryState state = RepositoryState.EMPTY;

  RepositoryStateCache(GitProgram git, RepositoryLocation location, RepositoryFormat format) {
    this.git = git;
    this.location = location;
    this.format = format;
  }

  synchronized RepositoryState getState() throws IOException {
    String currentFingerprint = location.computeFingerprint(git.workspaceRoot());
    if (!currentFingerprint.equals(fingerprint) && git.isInstalled()) {
      Path directory = Files.createTempDirectory("countersign-git");
      try (var shadow =
          new ShadowRepository(
              git, location, format, FileSource.REAL, directory.resolve("objects"))) {
        state = shadow.readState(true);
        fingerprint = currentFingerprint;
      } finally {
        FileTrees.deleteRecursively(directory);
      }
    }
    return state;
  }

  /** Returns an index with the tracked paths, and no object ids. */
  DirCache buildPathIndex() throws IOException {
    DirCache index = DirCache.newInCore();
    DirCacheBuilder builder = index.builder();
    for (String path : getState().index().keySet()) {
      var entry = new DirCacheEntry(path);
      entry.setFileMode(FileMode.REGULAR_FILE);
      builder.add(entry);
    }
    builder.finish();
    return index;
  }
}
