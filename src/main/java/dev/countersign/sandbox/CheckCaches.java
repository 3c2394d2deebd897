package dev.countersign.sandbox;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.countersign.workspace.file.FileStat;
import dev.countersign.workspace.file.FileTrees;
import dev.countersign.workspace.stage.CommandLayer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.function.Predicate;

/**
 * Isolates the required check from the build caches that commands write to. Each run of the check
 * starts with the developer's own caches and the entries that this stage has fetched.
 */
final class CheckCaches {
  private static final String STAGE_COPIES = "copies";

  /** Maven writes this file beside artifacts that were built locally and not downloaded. */
  private static final String LOCAL_INSTALL_MARKER = "maven-metadata-local.xml";

  private final CommandLayer layer;
  private final Path cacheDirectory;

  /** Its change time is the start of the last run, by the file system's clock. */
  private final Path startMarker;

  /**
   * Selects the process's caches below {@code leasedDirectory}. For a check, deletes what the
   * previous one wrote.
   */
  CheckCaches(CommandLayer layer, Path leasedDirectory) throws IOException {
    this.layer = layer;
    cacheDirectory =
        layer.isCheck()
            ? Files.createDirectories(leasedDirectory.resolve("check"))
            : leasedDirectory;
    startMarker = cacheDirectory.resolve("started");
    if (layer.isCheck() && Files.exists(startMarker)) {
      RecentWrites previousWrites = getWritesSinceStart();
      for (Path entry : FileTrees.listEntries(cacheDirectory)) {
        if (FileTrees.isDirectory(entry) && !entry.endsWith(STAGE_COPIES)) {
          previousWrites.deleteEntries(entry);
        }
      }
      Files.delete(startMarker);
    }
  }

  Path getCacheDirectory() {
    return cacheDirectory;
  }

  /**
   * Call it after the caches of {@code spec} were filled from the developer's, and before the
   * process starts.
   */
  void beginRun(ProcessSpec spec) throws IOException {
    if (layer.isCheck() || layer.isInstall()) {
      Files.deleteIfExists(startMarker);
      Files.createFile(startMarker);
    }
    if (layer.isCheck()) {
      for (Path cache : listCaches(spec)) {
        copyEntries(getFetchedEntries(cache), cache, _ -> true);
      }
    }
  }

  /**
   * Stores for later checks what an approved install wrote, or a check that {@code connected} to a
   * host.
   */
  void finishRun(ProcessSpec spec, boolean connected) throws IOException {
    if (layer.isInstall() || (layer.isCheck() && connected)) {
      RecentWrites writes = getWritesSinceStart();
      for (Path cache : listCaches(spec)) {
        copyEntries(cache, Files.createDirectories(getFetchedEntries(cache)), writes::isRecent);
      }
    }
  }

  private RecentWrites getWritesSinceStart() throws IOException {
    return new RecentWrites(FileStat.of(startMarker).changeTime());
  }

  private List<Path> listCaches(ProcessSpec spec) {
    return spec.storage().writableDirectories().stream()
        .filter(directory ->
            directory.startsWith(cacheDirectory)
                && !directory.startsWith(cacheDirectory.resolve(STAGE_COPIES))
                && !directory.startsWith(
                    cacheDirectory.resolve(AbstractSandboxBackend.BUILD_OUTPUTS)))
        .toList();
  }

  private Path getFetchedEntries(Path cache) {
    return layer.getFetchedCacheDirectory().resolve(cacheDirectory.relativize(cache));
  }

  /**
   * Copies the files and links that match {@code filter}. Commands wrote both trees, so no link is
   * followed.
   */
  private static void copyEntries(Path source, Path target, Predicate<Path> filter)
      throws IOException {
    if (Files.exists(source.resolve(LOCAL_INSTALL_MARKER), NOFOLLOW_LINKS)
        && filter.test(source.resolve(LOCAL_INSTALL_MARKER))) {
      return;
    }
    for (Path entry : FileTrees.listEntriesOrEmpty(source)) {
      Path copy = target.resolve(entry.getFileName());
      if (FileTrees.isDirectory(entry)) {
        boolean created = !FileTrees.isDirectory(copy);
        if (created) {
          FileTrees.deleteRecursively(copy);
          Files.createDirectory(copy);
        }
        FileTrees.grantOwnerAccess(copy);
        copyEntries(entry, copy, filter);
        if (created && FileTrees.listEntries(copy).isEmpty()) {
          Files.delete(copy);
        }
      } else if (filter.test(entry)
          && (Files.isSymbolicLink(entry)
              || (Files.isRegularFile(entry) && Files.isReadable(entry)))) {
        FileTrees.deleteRecursively(copy);
        Files.copy(entry, copy, StandardCopyOption.COPY_ATTRIBUTES, NOFOLLOW_LINKS);
      }
    }
  }
}
