package dev.countersign.agent.proposal;

import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The versions of each file before and after every change made for one developer message. */
public final class AttemptedVersions {
  private final Map<String, Set<List<String>>> versionsByPath = new HashMap<>();

  void recordChange(FileDraft draft) {
    versionsByPath
        .computeIfAbsent(draft.getPath(), _ -> new HashSet<>())
        .addAll(List.of(draft.getOriginalLines(), draft.getLines()));
  }

  /**
   * Whether writing {@code lines} recreates an earlier state of the stage. Always false once
   * several files have changed, because reverting one of them may be the correct repair.
   */
  boolean repeatsEarlierState(String path, List<String> lines) {
    return versionsByPath.size() == 1
        && versionsByPath.getOrDefault(path, Set.of()).contains(lines);
  }
}
