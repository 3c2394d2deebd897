package dev.countersign.task;

import dev.countersign.action.Card;
import dev.countersign.action.CardBuilder;
import dev.countersign.action.CheckStatus;
import dev.countersign.action.FileChange;
import dev.countersign.action.GitChanges;
import dev.countersign.action.TaskEvent;
import dev.countersign.action.TestValidation;
import dev.countersign.action.TextSanitizer;
import dev.countersign.analysis.FileEffectAnalyzer;
import dev.countersign.approval.Authorizer;
import dev.countersign.approval.FileChangeFactory;
import dev.countersign.approval.PlanStore;
import dev.countersign.secrets.SecretRedactor;
import dev.countersign.workspace.file.DirectoryModeChange;
import dev.countersign.workspace.stage.Stage;
import dev.countersign.workspace.stage.StagedDirectoryModes;
import java.io.IOException;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** Builds the publish card from the staged changes and the agent's summary. */
record PublishCardBuilder(
    Stage stage,
    FileEffectAnalyzer fileAnalyzer,
    Authorizer authorizer,
    SecretRedactor redactor,
    GitReview gitReview) {
  Card buildCard(
      TaskEvent.Staged staged,
      CheckStatus checkStatus,
      String summary,
      String checkDescription,
      TestValidation validation)
      throws IOException {
    List<FileChange> files = staged.files();
    GitChanges gitChanges = gitReview.describeChanges();
    List<String> paths = files.stream().map(FileChange::path).toList();
    Set<FileChange> renameSources =
        staged.renames().stream().map(FileChange.Rename::from).collect(Collectors.toSet());

    List<String> scratch = staged.scratch();
    String scratchNotice =
        scratch.isEmpty()
            ? ""
            : "\nScratch, not published: " + TextSanitizer.abbreviateList(scratch, 8);
    List<String> modeChanges =
        new StagedDirectoryModes(stage)
            .listChanges().stream().map(DirectoryModeChange::describe).toList();
    String modeNotice =
        modeChanges.isEmpty()
            ? ""
            : "\nDirectory modes, published only if you reject nothing: "
                + String.join(", ", modeChanges);
    List<String> unplannedPaths = new PlanStore(stage).listUnplannedPaths(paths);
    String validationNotice =
        validation.describeResults().stream()
            .map(sentence -> "\n" + sentence)
            .collect(Collectors.joining());
    return new CardBuilder(Card.Kind.PUBLISH, "Publish the change", "publish")
        .setPaths(paths)
        .setCredentials(
            paths.stream()
                .filter(path -> fileAnalyzer.isHidden(stage.getWorkspace().getRoot().resolve(path)))
                .toList())
        .setGitChanges(gitChanges)
        .setDestructive(
            gitChanges.refs().stream().anyMatch(GitChanges.RefMove::discardsCommits)
                || files.stream()
                    .anyMatch(file ->
                        !renameSources.contains(file)
                            && (file.status() == FileChange.Status.DELETED
                                || file.notes().contains(FileChangeFactory.DISCARDS_WORK))))
        .setVerification(checkStatus.formatLabel())
        .setScope(files.size() == 1 ? "one file" : files.size() + " files")
        .setChanges(FileChange.formatLineCounts(files))
        .setReason(redactor.redactText(summary.strip()))
        .setRule("review", checkDescription + validationNotice + modeNotice + scratchNotice)
        .setFiles(files)
        .setUnplannedPaths(unplannedPaths)
        .setTestValidation(validation)
        .setNeedsReason(checkStatus == CheckStatus.FAILED)
        .build(authorizer.allocateCardId());
  }
}
