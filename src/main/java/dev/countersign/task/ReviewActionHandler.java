package dev.countersign.task;

import static java.util.stream.Collectors.joining;

import dev.countersign.action.Decision;
import dev.countersign.action.Effect;
import dev.countersign.action.FileChange;
import dev.countersign.action.HistoryWriter;
import dev.countersign.action.InvalidProposalException;
import dev.countersign.action.Permission;
import dev.countersign.action.Proposal;
import dev.countersign.action.ReviewAction;
import dev.countersign.action.SessionEvent;
import dev.countersign.action.Verdict;
import dev.countersign.analysis.FileEffectAnalyzer;
import dev.countersign.approval.Authorizer;
import dev.countersign.approval.FileChangeFactory;
import dev.countersign.gateway.Gateway;
import dev.countersign.gateway.file.WriteValidator;
import dev.countersign.gateway.tool.TaskEventEmitter;
import dev.countersign.policy.Policy;
import dev.countersign.policy.TaskLimits;
import dev.countersign.secrets.SecretRedactor;
import dev.countersign.workspace.diff.LineEdit;
import dev.countersign.workspace.file.PathChange;
import dev.countersign.workspace.stage.ScratchFiles;
import dev.countersign.workspace.stage.Stage;
import dev.countersign.workspace.stage.StageRebaser;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import org.apache.commons.lang3.StringUtils;

/** Applies and records the user's own changes to the stage, and collects them for the agent. */
final class ReviewActionHandler {
  private static final int MAX_REPORTED_PATCH_LENGTH = 20_000;

  private final Stage stage;
  private final FileEffectAnalyzer fileAnalyzer;
  private final Authorizer authorizer;
  private final Policy policy;
  private final SecretRedactor redactor;
  private final WriteValidator writeValidator;
  private final HistoryPatchFormatter patchFormatter;
  private final Supplier<Gateway> gateway;
  private final HistoryWriter historyWriter;
  private final TaskEventEmitter eventEmitter;
  private final List<String> unreportedActions = new ArrayList<>();

  ReviewActionHandler(
      Stage stage,
      FileEffectAnalyzer fileAnalyzer,
      Authorizer authorizer,
      Policy policy,
      SecretRedactor redactor,
      WriteValidator writeValidator,
      HistoryPatchFormatter patchFormatter,
      Supplier<Gateway> gateway,
      HistoryWriter historyWriter,
      TaskEventEmitter eventEmitter) {
    this.stage = stage;
    this.fileAnalyzer = fileAnalyzer;
    this.authorizer = authorizer;
    this.policy = policy;
    this.redactor = redactor;
    this.writeValidator = writeValidator;
    this.patchFormatter = patchFormatter;
    this.gateway = gateway;
    this.historyWriter = historyWriter;
    this.eventEmitter = eventEmitter;
  }

  /** Reports and skips an invalid action. Returns the actions that only select what is checked. */
  List<ReviewAction> applyActions(List<ReviewAction> reviewActions)
      throws IOException, InterruptedException {
    List<ReviewAction> selectionActions = new ArrayList<>();
    for (ReviewAction reviewAction : reviewActions) {
      try {
        switch (reviewAction) {
          case ReviewAction.EditStagedFile edit -> applyEdit(edit);
          case ReviewAction.EditPlan _ ->
              throw new InvalidProposalException("A plan is edited on its own card.");
          case ReviewAction.ResolveConflict resolve -> resolveConflict(resolve);
          case ReviewAction.PromoteScratch(String path) -> promoteScratch(path);
          case ReviewAction.RunStageCommand(String command) -> {
            recordAction("ran a command on the stage: " + command, List.of());
            gateway.get().submitProposal(new Proposal.RunCommand(command), "Your own command.");
          }
          case ReviewAction.RejectChange _,
              ReviewAction.RestartOpenedCommands _,
              ReviewAction.RunCheck _,
              ReviewAction.ValidateTests _,
              ReviewAction.FindFailingStep _ ->
              selectionActions.add(reviewAction);
        }
      } catch (InvalidProposalException e) {
        eventEmitter.emitNotice(e.getMessage());
      }
    }
    return selectionActions;
  }

  /** Records the rejected changes in the history before they are unstaged. */
  void recordRejections(ReviewSelection selection) throws IOException {
    if (!selection.rejected().isEmpty()) {
      recordAction(
          "rejected changes to "
              + selection.rejected().stream().map(PathChange::path).collect(joining(", ")),
          selection.rejected());
      // A file's name identifies a rejection only if the whole file is rejected.
      List<String> acceptedPaths = selection.accepted().stream().map(PathChange::path).toList();
      String hunks =
          patchFormatter.formatPatch(
              new FileChangeFactory(stage)
                  .of(
                      selection.rejected().stream()
                          .filter(change -> acceptedPaths.contains(change.path()))
                          .toList()));
      if (!hunks.isEmpty()) {
        unreportedActions.add(
            "rejected these hunks, which are no longer in the files. The other hunks remain:\n"
                + StringUtils.abbreviate(hunks, "\n[truncated]\n", MAX_REPORTED_PATCH_LENGTH)
                + "Do not reapply them unless asked");
      }
    }
  }

  /** The check must not depend on an install whose manifest is rejected. */
  void excludeRejectedInstalls(ReviewSelection selection) throws IOException {
    for (PathChange rejected : selection.rejected()) {
      if (fileAnalyzer.analyzeObservedChange(rejected).kinds().contains(Permission.DEPENDENCIES)) {
        stage.clearInstallLayer();
      }
    }
  }

  void unstageRejections(ReviewSelection selection) throws IOException {
    recordRejections(selection);
    excludeRejectedInstalls(selection);
    List<PathChange> fullyRejected = new ArrayList<>();
    for (PathChange rejected : selection.rejected()) {
      if (selection.accepted().stream()
          .anyMatch(retained -> retained.path().equals(rejected.path()))) {
        stage.applyStep(rejected.reverse());
      } else {
        fullyRejected.add(rejected);
      }
    }
    stage.unstageChanges(fullyRejected);
  }

  /** Returns the actions not yet reported to the agent, or an empty string. */
  String drainUserChangeReport() {
    String text =
        unreportedActions.stream()
            .map(line -> "\n\nThe developer " + line + ".")
            .collect(joining());
    unreportedActions.clear();
    return redactor.redactText(text);
  }

  private void applyEdit(ReviewAction.EditStagedFile edit) throws IOException {
    PathChange staged = findStagedChange(edit.file());
    byte[] bytes =
        LineEdit.applyEdit(
                stage.getBlobStore().read(staged.after()), edit.displayedText(), edit.editedText())
            .orElseThrow(() ->
                new InvalidProposalException(
                    "An edited line of "
                        + staged.path()
                        + " is not UTF-8 text, so the edit was not made."));
    var step =
        new PathChange(
            staged.path(), staged.after(), stage.getBlobStore().put(bytes, staged.after().mode()));
    writeValidator.validateChanges(List.of(step), true);
    recordAction("edited " + staged.path(), List.of(step));
    stage.applyStep(step);
  }

  private void resolveConflict(ReviewAction.ResolveConflict resolve) throws IOException {
    StageRebaser rebaser = StageRebaser.of(stage, findStagedChange(resolve.conflict().file()));
    if (!Objects.equals(
        resolve.conflict().saved(),
        FileChangeFactory.findBlobFile(rebaser.saved(), stage.getBlobStore()))) {
      throw new InvalidProposalException(
          "You saved " + rebaser.change().path() + " again, so it was not merged.");
    }
    recordAction(
        "merged the saved " + rebaser.change().path() + " with the staged change",
        List.of(rebaser.change()));
    rebaser.resolveConflicts(resolve.saved(), resolve.staged());
  }

  private void promoteScratch(String path) throws IOException {
    TaskLimits limits = policy.getLimits();
    List<PathChange> promoted =
        ScratchFiles.promoteFiles(
            stage,
            path,
            limits.maxFilesChanged() - stage.getChanges().size(),
            limits.maxFileBytes());
    if (promoted.isEmpty()) {
      throw new InvalidProposalException(
          path
              + " stays scratch: it is empty, or over limits.max_files_changed or limits.max_file_kb.");
    }
    boolean retained = false;
    try {
      // Scratch is exempt from the policy, so it can be evaluated only after promotion.
      List<Effect> effects = new ArrayList<>();
      for (PathChange change : promoted) {
        effects.add(fileAnalyzer.analyzeObservedChange(change));
      }
      Decision decision = authorizer.evaluateEffects(effects);
      if (decision.computeVerdict() == Verdict.DENY) {
        throw new InvalidProposalException(
            path
                + " stays scratch. Refused by "
                + decision.findRuleId()
                + ". "
                + decision.formatExplanation());
      }
      recordAction("staged the scratch in " + path, promoted);
      retained = true;
    } finally {
      if (!retained) {
        ScratchFiles.demoteFiles(stage, promoted);
      }
    }
  }

  private PathChange findStagedChange(FileChange displayedFile) {
    return stage.getChanges().stream()
        .filter(change ->
            change.path().equals(displayedFile.path())
                && FileChangeFactory.isUpToDate(displayedFile, change, stage.getBlobStore()))
        .findFirst()
        .orElseThrow(() ->
            new InvalidProposalException(
                displayedFile.path() + " has changed on the stage since you opened it."));
  }

  private void recordAction(String description, List<PathChange> changes) throws IOException {
    historyWriter.recordDurably(
        new SessionEvent.Revised(
            "You " + description,
            patchFormatter.formatPatch(new FileChangeFactory(stage).of(changes)),
            RecordedChanges.of(changes)));
    eventEmitter.emitNotice("You " + description + ".");
    unreportedActions.add(description);
  }
}
