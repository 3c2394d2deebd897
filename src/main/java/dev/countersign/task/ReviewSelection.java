package dev.countersign.task;

import dev.countersign.action.FileChange;
import dev.countersign.action.ReviewAction;
import dev.countersign.approval.FileChangeFactory;
import dev.countersign.workspace.diff.LineDiff;
import dev.countersign.workspace.file.FileVersion;
import dev.countersign.workspace.file.PathChange;
import dev.countersign.workspace.file.RelativePaths;
import dev.countersign.workspace.stage.Stage;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The staged changes, partitioned by the user's rejections.
 *
 * @param accepted the changes to check and publish
 * @param rejected the changes from each accepted version to the staged version
 * @param obstacles the reasons for rejecting new files that the user did not reject
 */
public record ReviewSelection(
    List<PathChange> accepted, List<PathChange> rejected, List<String> obstacles) {
  static ReviewSelection of(Stage stage, List<ReviewAction> reviewActions) throws IOException {
    Map<String, ReviewAction.RejectChange> rejections = new HashMap<>();
    for (ReviewAction reviewAction : reviewActions) {
      if (reviewAction instanceof ReviewAction.RejectChange reject) {
        rejections.put(reject.file().path(), reject);
      }
    }
    List<PathChange> accepted = new ArrayList<>();
    List<PathChange> rejected = new ArrayList<>();
    List<String> obstacles = new ArrayList<>();
    List<String> retainedPaths =
        stage.getChanges().stream()
            .filter(change -> !change.after().exists() && rejections.containsKey(change.path()))
            .map(PathChange::path)
            .toList();
    for (PathChange change : stage.getChanges()) {
      ReviewAction.RejectChange reject = rejections.get(change.path());
      FileVersion acceptedVersion =
          reject == null ? change.after() : computeAcceptedVersion(stage, change, reject);
      // A file replaced a directory, or the reverse.
      for (String retainedPath : retainedPaths) {
        if (acceptedVersion.exists()
            && !change.before().exists()
            && (RelativePaths.isWithin(change.path(), retainedPath)
                || RelativePaths.isWithin(retainedPath, change.path()))) {
          obstacles.add(change.path() + " cannot be published while " + retainedPath + " stays.");
          acceptedVersion = FileVersion.ABSENT;
        }
      }
      accepted.add(new PathChange(change.path(), change.before(), acceptedVersion));
      rejected.add(new PathChange(change.path(), acceptedVersion, change.after()));
    }
    accepted.removeIf(PathChange::isNoOp);
    rejected.removeIf(PathChange::isNoOp);
    return new ReviewSelection(accepted, rejected, obstacles);
  }

  /** Hunk indexes are invalid if the content has changed, so the whole file is rejected. */
  private static FileVersion computeAcceptedVersion(
      Stage stage, PathChange change, ReviewAction.RejectChange reject) throws IOException {
    FileChange displayedFile = reject.file();
    return reject.coversWholeFile()
            || !FileChangeFactory.isUpToDate(displayedFile, change, stage.getBlobStore())
        ? change.before()
        : stage
            .getBlobStore()
            .put(
                LineDiff.of(displayedFile.before(), displayedFile.after())
                    .revertHunks(reject.hunks()),
                change.after().mode());
  }
}
