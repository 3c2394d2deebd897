package dev.countersign.app.publish;

import dev.countersign.action.GitChanges;
import dev.countersign.app.workspace.WorkspaceService;
import dev.countersign.workspace.publish.Publisher;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** The reversal of one publish, which the user confirms before it is applied. */
public record UndoPlan(WorkspaceService workspace, Publisher.PublishRecord publish) {
  /** A path that the undo restores if {@code existedBefore} is true, and removes otherwise. */
  public record AffectedPath(String path, boolean existedBefore) {}

  /** Returns empty if {@code workspace} has no publish to undo. */
  public static Optional<UndoPlan> of(WorkspaceService workspace) throws IOException {
    return workspace.findLastPublish().map(publish -> new UndoPlan(workspace, publish));
  }

  public List<AffectedPath> listAffectedPaths() {
    return Stream.concat(
            publish.journal().changes().stream()
                .map(change -> new AffectedPath(change.path(), change.before().exists())),
            publish.journal().directoryModes().stream()
                .map(change -> new AffectedPath(change.path() + "/", true)))
        .toList();
  }

  /** Describes each ref and stash that the undo moves back. */
  public List<String> describeRefMoves() {
    return publish.journal().getGitPublication().updates().stream()
        .flatMap(update ->
            Stream.concat(
                update.refs().stream()
                    .map(ref ->
                        new GitChanges.RefMove(
                            update.describeRef(ref.name()), ref.after(), ref.before(), false)),
                update.stashes().stream()
                    .map(stash ->
                        new GitChanges.RefMove(
                            update.describeRef("refs/stash"),
                            stash.after().isEmpty() ? "" : stash.name(),
                            stash.before().isEmpty() ? "" : stash.name(),
                            false))))
        .map(GitChanges.RefMove::describe)
        .toList();
  }

  public void applyUndo() throws IOException {
    workspace.undoPublish(publish);
  }
}
