package dev.countersign.workspace;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.countersign.workspace.git.GitIndexSnapshot;
import dev.countersign.workspace.git.GitRepository;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import org.apache.commons.codec.digest.MurmurHash3;
import org.eclipse.jgit.dircache.DirCacheEntry;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectId;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The real workspace's regular non-scratch files, as of one scan.
 *
 * @param id depends only on paths and content; a large untracked file is represented by its size
 *     and modification time
 * @param uncommitted the paths added, modified or deleted since HEAD
 */
public record WorkspaceSnapshot(String id, List<String> paths, List<String> uncommitted) {
  private static final Logger LOGGER = LoggerFactory.getLogger(WorkspaceSnapshot.class);
  private static final long MAX_HASHED_UNTRACKED_BYTES = 1024 * 1024;

  /** One directory's contribution. The id is a sum, so directories can be processed in parallel. */
  private record PartialSnapshot(long sum, List<String> paths, List<String> uncommitted) {}

  /** Files whose size and modification time match the git index are not read. */
  public static WorkspaceSnapshot of(
      Workspace workspace, WorkspaceScanner scanner, Predicate<String> excluded)
      throws IOException {
    GitIndexSnapshot index = workspace.getRepository().createIndexSnapshot();
    long sum = 0;
    List<String> paths = new ArrayList<>();
    Set<String> uncommitted = new TreeSet<>();
    for (PartialSnapshot part :
        ParallelTreeWalker.mapInParallel(
            scanner.getScannedFiles(),
            files -> snapshotDirectory(workspace, index, files, excluded))) {
      sum += part.sum();
      paths.addAll(part.paths());
      uncommitted.addAll(part.uncommitted());
    }
    index.listUnvisitedCommittedPaths().stream()
        .filter(path ->
            !excluded.test(path)
                && Files.notExists(workspace.getRoot().resolve(path), NOFOLLOW_LINKS))
        .forEach(uncommitted::add);
    return new WorkspaceSnapshot(
        HexFormat.of().toHexDigits(sum),
        paths,
        index.hasCommit() ? List.copyOf(uncommitted) : List.of());
  }

  private static PartialSnapshot snapshotDirectory(
      Workspace workspace,
      GitIndexSnapshot index,
      List<WorkspaceScanner.ScannedFile> files,
      Predicate<String> excluded)
      throws IOException {
    long sum = 0;
    List<String> paths = new ArrayList<>();
    List<String> uncommitted = new ArrayList<>();
    for (WorkspaceScanner.ScannedFile file : files) {
      String path = file.path();
      DirCacheEntry entry = index.findEntry(path);
      if (excluded.test(path) || (entry == null && workspace.isScratch(path, false))) {
        continue;
      }
      if (entry == null && file.size() > MAX_HASHED_UNTRACKED_BYTES) {
        sum +=
            hashEntry(path + "\0" + file.size() + "\0" + file.modifiedNanos(), ObjectId.zeroId());
        paths.add(path);
        uncommitted.add(path);
        continue;
      }
      try {
        ObjectId currentId =
            entry != null && matchesIndexEntry(entry, file)
                ? entry.getObjectId()
                : GitRepository.computeBlobId(workspace.getRoot().resolve(path));
        sum += hashEntry(path, currentId);
        paths.add(path);
        if (!currentId.equals(index.getCommittedId(path, entry))) {
          uncommitted.add(path);
        }
      } catch (IOException e) {
        // The file is being replaced, locked or unreadable.
        LOGGER.debug("Reading a workspace file failed", e);
      }
    }
    return new PartialSnapshot(sum, paths, uncommitted);
  }

  private static boolean matchesIndexEntry(DirCacheEntry entry, WorkspaceScanner.ScannedFile file) {
    return !entry.isSmudged()
        && entry.getLength() == file.size()
        && entry.getLastModifiedInstant().equals(Instant.ofEpochSecond(0, file.modifiedNanos()));
  }

  private static long hashEntry(String path, ObjectId content) {
    byte[] name = path.getBytes(UTF_8);
    byte[] hashInput = Arrays.copyOf(name, name.length + Constants.OBJECT_ID_LENGTH);
    content.copyRawTo(hashInput, name.length);
    return MurmurHash3.hash128x64(hashInput)[0];
  }
}
