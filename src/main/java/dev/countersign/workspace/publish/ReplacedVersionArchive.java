package dev.countersign.workspace.publish;

import dev.countersign.workspace.Workspace;
import dev.countersign.workspace.file.BlobStore;
import dev.countersign.workspace.file.FileTrees;
import dev.countersign.workspace.file.PathChange;
import dev.countersign.workspace.file.StoredJson;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.LinkedHashSet;
import java.util.List;

/**
 * The versions that direct writes replaced, in one directory for each path. A direct write cannot
 * be undone, so its journal is only a backup once it is complete. A version that the user wrote is
 * retained permanently; of those that a direct write produced, only the newest few are.
 */
record ReplacedVersionArchive(Path directory) {
  private static final int MAX_AGENT_VERSION_COUNT = 5;
  private static final int FORMAT = 1;
  private static final String INDEX_FILE_NAME = "versions.json";

  /**
   * The hashes of one path's versions, oldest first.
   *
   * @param lastWritten the result of the last direct write, which is in the workspace
   */
  record VersionIndex(
      int format,
      String path,
      String lastWritten,
      List<String> userVersions,
      List<String> agentVersions) {}

  /**
   * Retains the old versions of the completed {@code journal}, and deletes {@code
   * journalDirectory}.
   */
  void archiveJournal(PublishJournal journal, Path journalDirectory) throws IOException {
    for (PathChange change : journal.changes()) {
      archiveChange(change, new BlobStore(journalDirectory));
    }
    // A numbered directory without its journal would end the publish history.
    Path garbage = journalDirectory.resolveSibling("draft");
    FileTrees.moveAtomically(journalDirectory, garbage);
    FileTrees.deleteRecursively(garbage);
  }

  private void archiveChange(PathChange change, BlobStore journalBlobs) throws IOException {
    Path pathDirectory =
        Files.createDirectories(directory.resolve(Workspace.computeId(Path.of(change.path()))));
    Path indexFile = pathDirectory.resolve(INDEX_FILE_NAME);
    VersionIndex index =
        Files.exists(indexFile)
            ? StoredJson.read(indexFile, VersionIndex.class, FORMAT)
            : new VersionIndex(FORMAT, change.path(), "", List.of(), List.of());
    var userVersions = new LinkedHashSet<>(index.userVersions());
    var agentVersions = new LinkedHashSet<>(index.agentVersions());
    String hash = change.before().hash();
    if (!hash.isEmpty()) {
      (hash.equals(index.lastWritten()) ? agentVersions : userVersions).addLast(hash);
      if (Files.notExists(pathDirectory.resolve(hash))) {
        Path copy =
            Files.copy(
                journalBlobs.getBlobPath(change.before()),
                pathDirectory.resolve("incoming"),
                StandardCopyOption.REPLACE_EXISTING);
        FileTrees.sync(copy);
        FileTrees.moveAtomically(copy, pathDirectory.resolve(hash));
      }
    }
    while (agentVersions.size() > MAX_AGENT_VERSION_COUNT) {
      String expired = agentVersions.removeFirst();
      if (!userVersions.contains(expired)) {
        Files.deleteIfExists(pathDirectory.resolve(expired));
      }
    }
    StoredJson.writeAtomically(
        indexFile,
        new VersionIndex(
            FORMAT,
            change.path(),
            change.after().hash(),
            List.copyOf(userVersions),
            List.copyOf(agentVersions)));
    if (!hash.isEmpty()) {
      FileTrees.sync(pathDirectory);
      FileTrees.sync(directory);
    }
  }
}
