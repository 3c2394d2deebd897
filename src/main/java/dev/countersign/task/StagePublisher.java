package dev.countersign.task;

import static java.util.stream.Collectors.joining;

import dev.countersign.action.ActionEvent;
import dev.countersign.action.ActionId;
import dev.countersign.action.CheckStatus;
import dev.countersign.action.Effect;
import dev.countersign.action.Effect.FileEffect;
import dev.countersign.action.HistoryWriter;
import dev.countersign.action.TaskHaltedException;
import dev.countersign.action.TaskOutcome;
import dev.countersign.action.Verdict;
import dev.countersign.action.WriteEvent;
import dev.countersign.analysis.FileEffectAnalyzer;
import dev.countersign.analysis.GitStepAnalyzer;
import dev.countersign.analysis.NetChangeAnalyzer;
import dev.countersign.approval.AuthorizationRequest;
import dev.countersign.approval.Authorizer;
import dev.countersign.approval.FileChangeFactory;
import dev.countersign.policy.Policy;
import dev.countersign.workspace.file.DirectoryModeChange;
import dev.countersign.workspace.file.FileVersion;
import dev.countersign.workspace.file.PathChange;
import dev.countersign.workspace.git.RepositoryUpdate;
import dev.countersign.workspace.publish.GitPublishPlanner;
import dev.countersign.workspace.publish.NewPathAttributes;
import dev.countersign.workspace.publish.PublishJournal;
import dev.countersign.workspace.publish.Publisher;
import dev.countersign.workspace.stage.Stage;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Writes to the real workspace: reviewed changes, and files in the state zone. */
final class StagePublisher {

  private final Stage stage;
  private final GitReview gitReview;
  private final FileEffectAnalyzer fileAnalyzer;
  private final Authorizer authorizer;
  private final Policy policy;
  private final HistoryPatchFormatter patchFormatter;
  private final Publisher publisher;
  private final HistoryWriter historyWriter;
  private final CancellationToken cancellationToken;

  StagePublisher(
      Stage stage,
      GitReview gitReview,
      FileEffectAnalyzer fileAnalyzer,
      Authorizer authorizer,
      Policy policy,
      HistoryPatchFormatter patchFormatter,
      Publisher publisher,
      HistoryWriter historyWriter,
      CancellationToken cancellationToken) {
    this.stage = stage;
    this.gitReview = gitReview;
    this.fileAnalyzer = fileAnalyzer;
    this.authorizer = authorizer;
    this.policy = policy;
    this.patchFormatter = patchFormatter;
    this.publisher = publisher;
    this.historyWriter = historyWriter;
    this.cancellationToken = cancellationToken;
  }

  /**
   * The policy may have changed since {@code changes} were staged. Halts the task if it denies
   * them.
   */
  void requireStillAllowed(List<PathChange> changes) throws IOException, InterruptedException {
    var gitAnalyzer = new GitStepAnalyzer(stage, fileAnalyzer, gitReview.getSteps());
    List<Effect> effects =
        new ArrayList<>(
            new NetChangeAnalyzer(stage, fileAnalyzer)
                .analyzePublish(gitAnalyzer.removeCheckoutChanges(changes)));
    effects.addAll(gitAnalyzer.analyzeRecordedChanges().values());
    effects.addAll(gitAnalyzer.analyzeRefs());
    if (authorizer.evaluateEffects(effects).computeVerdict() == Verdict.DENY) {
      authorizer
          .authorizeRequest(new AuthorizationRequest(effects, null, "", List.of(), ""))
          .requireAllowed(TaskOutcome.FAILED);
    }
  }

  /** Publishes the untracked regular files in the state zone that need no other permission. */
  void publishStateFiles() throws IOException {
    List<PathChange> stateChanges = new ArrayList<>();
    for (PathChange change : stage.getChanges()) {
      if (fileAnalyzer.isInStateZone(change.path())
          && change.after().kind() == FileVersion.Kind.FILE
          && !change.after().isExecutable()
          && !stage.getWorkspace().getRepository().isTracked(change.path())) {
        FileEffect file = fileAnalyzer.analyzeObservedChange(change);
        if (file.kinds().isEmpty()
            && !policy.getZones().isSecret(file)
            && authorizer.evaluateEffects(List.of(file)).computeVerdict() == Verdict.ALLOW) {
          stateChanges.add(change);
        }
      }
    }
    writeChanges(
        stateChanges,
        List.of(),
        List.of(),
        PublishJournal.Purpose.DIRECT,
        "state",
        new WriteEvent.StateWrite(RecordedChanges.of(stateChanges)));
  }

  /** Blocks until no other task or undo can write to the workspace. */
  Closeable acquirePublishLock() throws IOException {
    return publisher.acquireLock();
  }

  /** Publishes exactly the {@code reviewed} changes. */
  void publishReviewed(
      List<PathChange> reviewed,
      List<RepositoryUpdate> updates,
      List<DirectoryModeChange> directoryModes,
      CheckStatus checkStatus,
      String note)
      throws IOException {

    writeChanges(
        reviewed,
        updates,
        directoryModes,
        PublishJournal.Purpose.REVIEWED,
        "publish",
        new WriteEvent.Publish(
            checkStatus.formatLabel(),
            checkStatus == CheckStatus.PASSED,
            note,
            patchFormatter.formatPatch(new FileChangeFactory(stage).of(reviewed)),
            RecordedChanges.of(reviewed)));
  }

  private void writeChanges(
      List<PathChange> changes,
      List<RepositoryUpdate> updates,
      List<DirectoryModeChange> directoryModes,
      PublishJournal.Purpose purpose,
      String kind,
      WriteEvent event)
      throws IOException {
    if (changes.isEmpty() && updates.isEmpty() && directoryModes.isEmpty()) {
      return;
    }
    String paths =
        Stream.concat(
                Stream.concat(
                    changes.stream().map(PathChange::path),
                    directoryModes.stream().map(DirectoryModeChange::describe)),
                updates.isEmpty()
                    ? Stream.empty()
                    : gitReview.describeChanges().formatLines().stream())
            .collect(joining(", "));
    cancellationToken.runUninterruptibly(() -> {
      try (var _ = ActionId.create().openScope()) {
        historyWriter.recordDurably(event);
        try {
          publisher.publish(
              changes,
              stage.getView().findRemovedDirectories(changes),
              stage.getBlobStore(),
              purpose,
              NewPathAttributes.of(stage, changes),
              GitPublishPlanner.planStage(stage, updates),
              directoryModes);
        } catch (IOException e) {
          historyWriter.record(ActionEvent.Completed.ofFailure(kind, e));
          throw new TaskHaltedException(
              TaskOutcome.FAILED,
              "Not published: "
                  + (e instanceof FileSystemException ? e : e.getMessage())
                  + ". The stage is kept.");
        }
        stage.unstageChanges(changes);
        if (purpose == PublishJournal.Purpose.REVIEWED && stage.getGit().hasChanges()) {
          stage.getGit().clearState();
        }
        historyWriter.record(
            ActionEvent.Completed.of(kind, ActionEvent.Status.DONE, "wrote " + paths));
      }
    });
  }
}
