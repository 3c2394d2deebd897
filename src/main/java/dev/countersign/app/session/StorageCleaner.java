package dev.countersign.app.session;

import dev.countersign.agent.context.PastedImageStore;
import dev.countersign.platform.DataDirectory;
import dev.countersign.workspace.Workspace;
import dev.countersign.workspace.file.DirectoryLock;
import dev.countersign.workspace.file.FileTrees;
import dev.countersign.workspace.stage.StageStore;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;

/**
 * Deletes data that can be regenerated. Journals, backups and unreviewed changes are never deleted.
 */
record StorageCleaner(DataDirectory data) {
  private static final Duration CACHE_RETENTION = Duration.ofDays(30);

  /** Marks the caches of {@code workspace} as used, and deletes expired stages and caches. */
  void cleanUpStorage(Path workspace) throws IOException {
    for (Path stages : FileTrees.listEntries(data.getStagesDirectory())) {
      StageStore.pruneStages(stages);
    }
    new PastedImageStore(data).deleteExpiredImages();
    for (Path cache : FileTrees.listEntries(data.getCachesDirectory())) {

      if (data.isWorkspaceCache(cache, Workspace.computeId(workspace))) {
        Files.setLastModifiedTime(cache, FileTime.from(Instant.now()));
      } else if (data.isWorkspaceCache(cache)
          && Files.getLastModifiedTime(cache)
              .toInstant()
              .isBefore(Instant.now().minus(CACHE_RETENTION))) {
        try (DirectoryLock lock = DirectoryLock.tryAcquire(cache).orElse(null)) {
          if (lock != null) {
            lock.deleteDirectory();
          }
        }
      }
    }
  }
}
