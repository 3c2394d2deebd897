package dev.countersign.gateway.file;

import dev.countersign.action.Effect.FileEffect;
import dev.countersign.action.EffectFlag;
import dev.countersign.action.FileAccess;
import dev.countersign.action.Verdict;
import dev.countersign.approval.AuthorizationResult;
import dev.countersign.workspace.file.PathChange;
import dev.countersign.workspace.stage.NetChange;
import dev.countersign.workspace.stage.Stage;
import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Restores the source of a staged rename when its deletion is refused: the move was the first half
 * of that deletion. The target stays staged, so no edit is lost and the agent can remove it.
 */
public final class RenameRollback {
  private RenameRollback() {}

  /** Returns {@code refusal}, with the restored paths appended to its reason. */
  public static AuthorizationResult.Refused restoreRefusedSources(
      Stage stage, AuthorizationResult.Refused refusal) throws IOException {
    Set<String> refusedDeletions = new HashSet<>();
    for (var decision : refusal.decision().effectDecisions()) {
      if (decision.verdict() != Verdict.ALLOW
          && decision.effect() instanceof FileEffect file
          && file.access() == FileAccess.DELETE
          && !file.hasFlag(EffectFlag.RENAMED)) {
        refusedDeletions.add(file.path());
      }
    }
    NetChange netChange = stage.computeNetChange(List.of());
    List<PathChange> sources =
        netChange.changes().stream()
            .filter(change ->
                refusedDeletions.contains(change.path()) && netChange.isRenamed(change.path()))
            .toList();
    if (sources.isEmpty()) {
      return refusal;
    }
    stage.unstageChanges(sources);
    return new AuthorizationResult.Refused(
        refusal.decision(),
        refusal.reason()
            + " Restored the source of the earlier rename: "
            + String.join(", ", sources.stream().map(PathChange::path).toList())
            + ".");
  }
}
