package dev.countersign.sandbox;

import dev.countersign.platform.DataDirectory;
import dev.countersign.workspace.file.DirectoryLock;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;

/**
 * Leases one cache directory to each running process, because two overlay mounts must not share an
 * upper directory and two processes must not share a stage copy. The directories stay locked until
 * the task ends, so consecutive processes reuse the same one.
 */
final class CacheDirectoryPool implements Closeable {
  private static final int PRIMARY_INDEX = 0;

  private final DataDirectory dataDirectory;
  private final String workspaceId;
  private final List<DirectoryLock> locks = new ArrayList<>();
  private final BitSet leasedIndexes = new BitSet();
  private final CacheMerger merger;

  /** The directories whose downloads the primary directory has not received yet. */
  private final BitSet unmergedIndexes = new BitSet();

  /** Adds the cache entries of one directory to another. No process uses either. */
  interface CacheMerger {
    void mergeCaches(Path source, Path target) throws IOException;
  }

  record Lease(CacheDirectoryPool pool, int index, Path directory) implements Closeable {
    @Override
    public void close() {
      pool.releaseDirectory(index);
    }
  }

  CacheDirectoryPool(DataDirectory dataDirectory, String workspaceId, CacheMerger merger) {
    this.dataDirectory = dataDirectory;
    this.workspaceId = workspaceId;
    this.merger = merger;
  }

  /** Leases the primary directory, if it is free. */
  synchronized Lease leaseDirectory() throws IOException {
    updatePrimaryDirectory();
    return leaseIndex(leasedIndexes.nextClearBit(PRIMARY_INDEX));
  }

  /**
   * Leases a directory for a long-lived process, which leaves the primary one to commands.
   *
   * @param sharesDownloads if true, it starts with the primary directory's entries, and its own are
   *     added to those after the lease
   */
  synchronized Lease leaseSecondaryDirectory(boolean sharesDownloads) throws IOException {
    updatePrimaryDirectory();
    int index = leasedIndexes.nextClearBit(PRIMARY_INDEX + 1);
    if (sharesDownloads) {
      if (!leasedIndexes.get(PRIMARY_INDEX)) {
        merger.mergeCaches(getDirectory(PRIMARY_INDEX), getDirectory(index));
      }
      unmergedIndexes.set(index);
    }
    return leaseIndex(index);
  }

  private void updatePrimaryDirectory() throws IOException {
    for (int index : unmergedIndexes.stream().toArray()) {
      if (!leasedIndexes.get(index) && !leasedIndexes.get(PRIMARY_INDEX)) {
        merger.mergeCaches(getDirectory(index), getDirectory(PRIMARY_INDEX));
        unmergedIndexes.clear(index);
      }
    }
  }

  private Lease leaseIndex(int index) throws IOException {
    Path directory = getDirectory(index);
    leasedIndexes.set(index);
    return new Lease(this, index, directory);
  }

  private Path getDirectory(int index) throws IOException {
    while (locks.size() <= index) {
      locks.add(
          DirectoryLock.acquireFirstAvailable(
              slotIndex -> dataDirectory.getSandboxCacheDirectory(workspaceId, slotIndex)));
    }
    return locks.get(index).getDirectory();
  }

  private synchronized void releaseDirectory(int index) {
    leasedIndexes.clear(index);
  }

  @Override
  public synchronized void close() throws IOException {
    while (!locks.isEmpty()) {
      locks.removeLast().close();
    }
  }
}
