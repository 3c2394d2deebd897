package dev.countersign.workspace.git;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The publishable state of a repository, independent of its storage format.
 *
 * @param refs the object id of each ref; HEAD may instead be {@code ref: NAME}
 * @param index for each path, one line {@code MODE ID STAGE} per entry, or {@link #INTENT_TO_ADD}
 * @param stashes the subject of each stash commit, oldest first
 * @param skippedPaths the index entries that have the skip-worktree flag
 */
public record RepositoryState(
    Map<String, String> refs,
    Map<String, String> index,
    Map<String, String> stashes,
    Set<String> skippedPaths) {
  public static final RepositoryState EMPTY =
      new RepositoryState(Map.of(), Map.of(), Map.of(), Set.of());
  public static final String HEAD = "HEAD";
  public static final String SYMBOLIC_PREFIX = "ref: ";
  static final String INTENT_TO_ADD = "intent-to-add";

  /** Returns the commit of HEAD, or empty on an unborn branch. */
  public Optional<String> resolveHead() {
    return Optional.ofNullable(refs.get(HEAD))
        .map(head ->
            head.startsWith(SYMBOLIC_PREFIX)
                ? refs.get(head.substring(SYMBOLIC_PREFIX.length()))
                : head);
  }

  /** Lists the objects that the refs and stashes point to. */
  public List<String> listTips() {
    return Stream.concat(
            refs.values().stream().filter(value -> !value.startsWith(SYMBOLIC_PREFIX)),
            stashes.keySet().stream())
        .distinct()
        .toList();
  }
}
