package dev.countersign.workspace.git;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.eclipse.jgit.dircache.DirCache;
import org.eclipse.jgit.dircache.DirCacheEntry;
import org.eclipse.jgit.dircache.DirCacheIterator;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.Repository;
import org.eclipse.jgit.treewalk.TreeWalk;
import org.eclipse.jgit.treewalk.filter.TreeFilter;
import org.jspecify.annotations.Nullable;

/** The git index and HEAD tree, for one multi-threaded pass over the workspace. */
public final class GitIndexSnapshot {
  private final DirCache index;
  private final String prefix;
  private final boolean hasCommit;

  /** The paths outside a sparse checkout, if {@code index} lacks their flags. */
  private final Set<String> skippedPaths;

  private final boolean[] visited;

  /**
   * The object id in HEAD of each path that differs from the index; zero if HEAD lacks the path.
   */
  private final Map<String, ObjectId> differences = new HashMap<>();

  /**
   * @param prefix the workspace's path relative to the work tree root
   */
  GitIndexSnapshot(
      @Nullable Repository repository, DirCache index, String prefix, Set<String> skippedPaths)
      throws IOException {
    this.index = index;
    this.prefix = prefix;
    this.skippedPaths = skippedPaths;
    visited = new boolean[index.getEntryCount()];
    ObjectId commit = repository == null ? null : repository.resolve(Constants.HEAD + "^{tree}");
    hasCommit = commit != null;
    // The index caches the tree id of each unmodified directory, so the walk skips those.
    if (commit != null && !commit.equals(index.getCacheTree(true).getObjectId())) {
      try (var walk = new TreeWalk(repository)) {
        walk.addTree(commit);
        walk.addTree(new DirCacheIterator(index));
        walk.setFilter(TreeFilter.ANY_DIFF);
        walk.setRecursive(true);
        while (walk.next()) {
          if (walk.getPathString().startsWith(prefix)) {
            differences.put(walk.getPathString().substring(prefix.length()), walk.getObjectId(0));
          }
        }
      }
    }
  }

  public boolean hasCommit() {
    return hasCommit;
  }

  public @Nullable DirCacheEntry findEntry(String path) {
    byte[] name = prefix.concat(path).getBytes(UTF_8);
    int entryIndex = index.findEntry(name, name.length);
    if (entryIndex < 0) {
      return null;
    }
    visited[entryIndex] = true;
    return index.getEntry(entryIndex);
  }

  /** Returns the object id in HEAD of {@code path}, whose index entry is {@code entry}. */
  public ObjectId getCommittedId(String path, @Nullable DirCacheEntry entry) {
    return differences.getOrDefault(path, entry == null ? ObjectId.zeroId() : entry.getObjectId());
  }

  /** Returns the paths in HEAD that were never looked up in the index. */
  public List<String> listUnvisitedCommittedPaths() {
    Stream<String> unvisited =
        IntStream.range(0, visited.length)
            .filter(
                entryIndex -> !visited[entryIndex] && !index.getEntry(entryIndex).isSkipWorkTree())
            .mapToObj(entryIndex -> index.getEntry(entryIndex).getPathString())
            .filter(path -> path.startsWith(prefix) && !skippedPaths.contains(path))
            .map(path -> path.substring(prefix.length()));
    return Stream.concat(unvisited, differences.keySet().stream())
        .filter(path -> !ObjectId.zeroId().equals(differences.get(path)))
        .toList();
  }
}
