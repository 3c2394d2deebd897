package dev.countersign.task;

import static java.util.stream.Collectors.toSet;

import dev.countersign.action.FileChange;
import dev.countersign.action.GitChanges;
import dev.countersign.approval.DeferredCardStore;
import dev.countersign.approval.FileChangeFactory;
import dev.countersign.secrets.SecretRedactor;
import dev.countersign.workspace.file.PathChange;
import dev.countersign.workspace.git.CommitReader;
import dev.countersign.workspace.git.RepositoryState;
import dev.countersign.workspace.git.RepositoryUpdate;
import dev.countersign.workspace.git.ShadowRepository;
import dev.countersign.workspace.git.Transition;
import dev.countersign.workspace.stage.GitStep;
import dev.countersign.workspace.stage.Stage;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Compares the stage's git state with the real repositories, for the review. */
final class GitReview {
  private final Stage stage;
  private final SecretRedactor redactor;
  private List<Object> cacheKey = List.of();
  private List<GitStep> cachedSteps = List.of();
  private List<GitChanges.RefMove> cachedMoves = List.of();

  GitReview(Stage stage, SecretRedactor redactor) {
    this.stage = stage;
    this.redactor = redactor;
  }

  /** Returns the net change of each repository, as if one command had made it. */
  List<GitStep> getSteps() throws IOException {
    List<RepositoryUpdate> updates = stage.getGit().getUpdates();
    Set<String> stagedPaths = stage.getChanges().stream().map(PathChange::path).collect(toSet());
    List<Object> key = new ArrayList<>(List.of(updates, stagedPaths));
    for (RepositoryUpdate update : updates) {
      key.add(update.location().computeFingerprint(stage.getWorkspace().getRoot()));
    }
    if (!key.equals(cacheKey)) {
      List<GitStep> steps = new ArrayList<>();
      List<GitChanges.RefMove> moves = new ArrayList<>();
      for (RepositoryUpdate update : updates) {
        try (ShadowRepository shadow = stage.getGit().openRealShadow(update)) {
          RepositoryState real =
              shadow.readState(!update.stashes().isEmpty() || !update.index().isEmpty());
          shadow.applyUpdate(update.removeApplied(real), real, "review");
          RepositoryState staged = shadow.readState(false);
          var reader = new CommitReader(shadow, update.location().workTree(), stage.getBlobStore());
          Set<String> indexPaths =
              update.index().stream()
                  .map(entry -> update.toWorkspacePath(entry.name()))
                  .collect(toSet());
          steps.add(
              new GitStep(
                  update,
                  reader.listNewCommits(update.listNewTips(), real.listTips()),
                  reader.readIndexChanges(staged.resolveHead(), indexPaths),
                  reader.readChanges(real.resolveHead(), staged.resolveHead(), stagedPaths),
                  false,
                  false));
          moves.addAll(describeMoves(update, reader, staged));
        }
      }
      cachedSteps = steps;
      cachedMoves = moves;
      cacheKey = key;
    }
    return cachedSteps;
  }

  private static List<GitChanges.RefMove> describeMoves(
      RepositoryUpdate update, CommitReader reader, RepositoryState staged) throws IOException {
    List<GitChanges.RefMove> moves = new ArrayList<>();
    for (Transition ref : update.refs()) {
      moves.add(
          new GitChanges.RefMove(
              update.describeRef(ref.name()),
              formatValue(ref.before()),
              formatValue(ref.after()),
              ref.before().matches("\\w+")
                  && !reader.isReachable(ref.before(), staged.listTips())));
    }
    for (Transition stash : update.stashes()) {
      moves.add(
          new GitChanges.RefMove(
              update.describeRef("refs/stash"),
              stash.before().isEmpty() ? "" : stash.name(),
              stash.after().isEmpty() ? "" : stash.name(),
              stash.after().isEmpty()));
    }
    return moves;
  }

  private static String formatValue(String value) {
    return value.replace(RepositoryState.SYMBOLIC_PREFIX + "refs/heads/", "");
  }

  GitChanges describeChanges() throws IOException {
    List<GitChanges.NewCommit> commits = new ArrayList<>();
    List<FileChange> index = new ArrayList<>();
    for (GitStep step : getSteps()) {
      for (CommitReader.NewCommit commit : step.commits()) {
        commits.add(
            new GitChanges.NewCommit(
                commit.id(),
                redactor.redactText(commit.getSubject()),
                describeFiles(commit.changes())));
      }
      index.addAll(describeFiles(step.indexChanges()));
    }
    return new GitChanges(commits, cachedMoves, index);
  }

  private List<FileChange> describeFiles(List<PathChange> changes) throws IOException {
    List<FileChange> files = new ArrayList<>();
    for (PathChange change : changes) {
      files.add(FileChangeFactory.describeUnstaged(change, stage.getBlobStore()));
    }
    return files;
  }

  /**
   * Returns the agent's instructions if a commit or the index has a change whose deferred card was
   * not allowed, or if a merge or rebase on the stage is unfinished.
   */
  Optional<String> findObstacle() throws IOException {
    Set<String> unapprovedPaths =
        new DeferredCardStore(stage, redactor)
            .listEntries().stream().flatMap(entry -> entry.paths().stream()).collect(toSet());
    List<String> committedPaths =
        unapprovedPaths.isEmpty()
            ? List.of()
            : getSteps().stream()
                .flatMap(step ->
                    Stream.concat(
                        step.indexChanges().stream(),
                        step.commits().stream().flatMap(commit -> commit.changes().stream())))
                .map(PathChange::path)
                .filter(unapprovedPaths::contains)
                .distinct()
                .toList();
    if (!committedPaths.isEmpty()) {
      return Optional.of(
          "The developer did not allow the change to "
              + String.join(", ", committedPaths)
              + ", but a new commit or the index contains it. Rewrite them without it.");
    }
    return stage
        .getGit()
        .findUnfinishedOperation()
        .map(path ->
            "A git operation is unfinished ("
                + path
                + " exists), and cannot be published. Conclude it with --continue, or cancel it with --abort.");
  }

  /** Returns the rejected paths that a new commit changes, and that it would publish regardless. */
  List<String> listRejectedCommittedPaths(ReviewSelection selection) throws IOException {
    Set<String> committedPaths =
        getSteps().stream()
            .flatMap(step ->
                Stream.concat(
                    step.checkoutChanges().stream(),
                    step.commits().stream().flatMap(commit -> commit.changes().stream())))
            .map(PathChange::path)
            .collect(toSet());
    return selection.rejected().stream()
        .map(PathChange::path)
        .filter(committedPaths::contains)
        .toList();
  }

  /**
   * Returns the updates to publish. After a rejection, that file's index entry stays as it is, and
   * no stash is dropped, since it may be the only copy of the rejected content.
   */
  List<RepositoryUpdate> selectUpdates(ReviewSelection selection) throws IOException {
    Set<String> rejectedPaths =
        selection.rejected().stream().map(PathChange::path).collect(toSet());
    return stage.getGit().getUpdates().stream()
        .map(update ->
            update.withTransitions(
                update.refs(),
                update.index().stream()
                    .filter(entry -> !rejectedPaths.contains(update.toWorkspacePath(entry.name())))
                    .toList(),
                update.stashes().stream()
                    .filter(stash -> rejectedPaths.isEmpty() || !stash.after().isEmpty())
                    .toList()))
        .filter(RepositoryUpdate::hasChanges)
        .toList();
  }
}
