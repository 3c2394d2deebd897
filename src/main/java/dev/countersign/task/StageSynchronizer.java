package dev.countersign.task;

import dev.countersign.action.HistoryWriter;
import dev.countersign.action.SessionEvent;
import dev.countersign.action.TaskHaltedException;
import dev.countersign.action.TaskOutcome;
import dev.countersign.action.TextSanitizer;
import dev.countersign.action.WorkspaceEvent;
import dev.countersign.approval.Authorizer;
import dev.countersign.approval.FileChangeFactory;
import dev.countersign.gateway.tool.TaskEventEmitter;
import dev.countersign.workspace.file.PathChange;
import dev.countersign.workspace.publish.Publisher;
import dev.countersign.workspace.stage.Checkpoint;
import dev.countersign.workspace.stage.Stage;
import dev.countersign.workspace.stage.StageRebaser;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BooleanSupplier;

/** Synchronizes a stage with concurrent changes to the real workspace. */
record StageSynchronizer(
    Stage stage,
    Authorizer authorizer,
    HistoryPatchFormatter patchFormatter,
    Publisher publisher,
    ConflictAttribution attribution,
    HistoryWriter historyWriter,
    TaskEventEmitter eventEmitter,
    BooleanSupplier stillTrusted) {
  /** Halts the task if trust was revoked, the branch changed or a staged file was modified. */
  void requireValidBase(TaskOutcome failureOutcome) throws IOException {
    requireValidCheckout(failureOutcome);
    haltOnConflicts(stage.detectConflicts(), failureOutcome);
  }

  /**
   * Like {@link #requireValidBase}, but tolerates a save that merges cleanly. It is merged after
   * the action, because the action's plan or process still works from the unmerged version.
   */
  void requireMergeableBase(TaskOutcome failureOutcome) throws IOException {
    requireValidCheckout(failureOutcome);
    List<String> conflicts = new ArrayList<>();
    for (PathChange change : listSavedChanges(stage.getSaveDetector().pollConflicts())) {
      if (StageRebaser.of(stage, change).computeCleanMerge().isEmpty()) {
        conflicts.add(change.path());
      }
    }
    haltOnConflicts(conflicts, failureOutcome);
  }

  private void requireValidCheckout(TaskOutcome failureOutcome) throws IOException {
    if (!Files.isDirectory(stage.getWorkspace().getRoot())) {
      throw new TaskHaltedException(failureOutcome, describeMissingWorkspace());
    }
    if (authorizer.getEvaluator().getContext().trusted() && !stillTrusted.getAsBoolean()) {
      throw new TaskHaltedException(TaskOutcome.STOPPED, "Trust in this workspace was withdrawn.");
    }
    recoverInterruptedPublish();
    Optional<String> originalBranch = stage.findAbandonedBranch();
    if (originalBranch.isPresent()) {
      throw new TaskHaltedException(
          failureOutcome,
          "The workspace went from "
              + originalBranch.get()
              + " to "
              + stage.getWorkspace().getRepository().getCheckoutState()
              + ". Go back to resume, or discard the stage.");
    }

    List<String> gitConflicts = stage.getGit().synchronize();
    if (!gitConflicts.isEmpty()) {
      throw new TaskHaltedException(
          failureOutcome,
          "You changed "
              + TextSanitizer.abbreviateList(gitConflicts, 8)
              + ", which the agent has changed too. Your repository is untouched, and nothing was published. Resume with a message to go on from it.");
    }
  }

  private void haltOnConflicts(List<String> conflicts, TaskOutcome failureOutcome)
      throws IOException {
    Map<String, List<String>> pathsByAuthor = new LinkedHashMap<>();
    for (String path : conflicts) {
      pathsByAuthor
          .computeIfAbsent(attribution.describeAuthor(path), _ -> new ArrayList<>())
          .add(path);
    }
    if (!conflicts.isEmpty()) {
      var message = new StringBuilder();
      pathsByAuthor.forEach((author, paths) ->
          message.append(
              author + " " + String.join(", ", paths) + ", which the agent has changed too. "));
      throw new TaskHaltedException(
          failureOutcome,
          message
              + (pathsByAuthor.containsKey(ConflictAttribution.USER) ? "Your" : "That")
              + " version is untouched, and nothing was published. Merge the two in the window, or resume with a message for the agent.");
    }
  }

  /** Rolls back a pending publish journal, so that its files are not reported as user edits. */
  private void recoverInterruptedPublish() throws IOException {
    Optional<List<String>> preservedPaths = publisher.recoverInterruptedPublish();
    if (preservedPaths.isPresent()) {
      historyWriter.recordDurably(
          new WorkspaceEvent.PublishRolledBack(
              "A publish was cut short and has been rolled back.", preservedPaths.get()));
    }
  }

  /** Returns the staged changes whose real file the developer has saved since. */
  private List<PathChange> listSavedChanges(List<String> paths) {
    return paths.isEmpty()
        ? List.of()
        : stage.getChanges().stream().filter(staged -> paths.contains(staged.path())).toList();
  }

  /** Merges the saves that do not conflict. Returns the agent's report, or an empty string. */
  String mergeSavedFiles() throws IOException {
    return rebaseOnSavedFiles(false);
  }

  /**
   * Rebases the stage onto files saved since the last run. Clean merges are checked and reviewed
   * like other changes.
   *
   * @param agentWillRun whether an agent can redo conflicting changes; otherwise they remain
   *     conflicts
   * @return the report for the agent, or an empty string
   */
  String rebaseOnSavedFiles(boolean agentWillRun) throws IOException {
    return rebaseOnSavedFiles(agentWillRun, /* scansAllFiles= */ true);
  }

  /**
   * Like {@link #mergeSavedFiles}, in a time that does not depend on the number of staged files.
   */
  String mergeReportedSaves() throws IOException {
    return rebaseOnSavedFiles(/* agentWillRun= */ false, /* scansAllFiles= */ false);
  }

  private String rebaseOnSavedFiles(boolean agentWillRun, boolean scansAllFiles)
      throws IOException {
    stage.getCheckpoints().recordStep(Checkpoint.Kind.DEVELOPER, "Change in the review");
    recoverInterruptedPublish();
    if (stage.findAbandonedBranch().isPresent()) {
      return "";
    }
    var report = new StringBuilder();
    if (agentWillRun) {
      List<String> previousTips =
          stage.getGit().getUpdates().stream()
              .flatMap(update -> update.listNewTips().stream())
              .toList();
      List<String> gitConflicts = stage.getGit().dropConflicts();
      if (!gitConflicts.isEmpty()) {
        String names = TextSanitizer.abbreviateList(gitConflicts, 8);
        eventEmitter.emitNotice(
            "Your version of " + names + " stands. The agent is asked to commit again.");
        report.append(
            "\n\nThe developer changed "
                + names
                + ", so HEAD, the branches and the index are theirs again. Your files are still in the work tree, and your commits ended at "
                + previousTips
                + ". Commit again.");
      }
    }
    for (PathChange change :
        listSavedChanges(
            scansAllFiles ? stage.detectConflicts() : stage.getSaveDetector().pollConflicts())) {
      String path = change.path();
      String title = attribution.findTaskTitle(path);
      String otherVersion = "The version of " + path + " from the task \"" + title + "\"";
      String cause =
          "\n\n" + (title.isEmpty() ? "The developer saved " : "Another task published ") + path;
      if (StageRebaser.of(stage, change).tryMerge()) {
        eventEmitter.emitNotice(
            (title.isEmpty() ? "Your save of " + path : otherVersion)
                + " was merged with the staged change.");
        report.append(cause + ", and your change was merged with theirs.");
      } else if (agentWillRun) {
        String patch = patchFormatter.formatPatch(new FileChangeFactory(stage).of(List.of(change)));
        historyWriter.recordDurably(
            new SessionEvent.ConflictDropped(patch, RecordedChanges.of(List.of(change))));
        stage.unstageChanges(List.of(change));
        eventEmitter.emitNotice(
            (title.isEmpty() ? "Your version of " + path : otherVersion)
                + " stands. The agent is asked to redo its change, which is kept in the history.");
        report.append(
            cause
                + ", so your change to it was taken off the stage. Read the file and redo it:\n"
                + patch);
      }
    }
    stage.getCheckpoints().recordStep(Checkpoint.Kind.MERGE, "Merge your saves");
    return report.toString();
  }

  String describeMissingWorkspace() {
    return "The workspace "
        + stage.getWorkspace().getRoot()
        + " was renamed, moved or deleted. Nothing was published, and the stage is kept. Trust the directory under its new path, and resume there.";
  }
}
