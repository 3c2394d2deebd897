package dev.countersign.app.session;

import dev.countersign.app.workspace.PolicySnapshot;
import dev.countersign.app.workspace.WorkspaceService;
import dev.countersign.policy.RuleFiles;
import dev.countersign.workspace.file.BlobStore;
import dev.countersign.workspace.file.PathChange;
import java.io.IOException;
import java.util.List;

/**
 * Trusts published overrides without another prompt: the user has approved each on its card and in
 * the review.
 */
final class OverrideTrustUpdater {
  private final WorkspaceService workspaceService;
  private final BlobStore blobs;

  OverrideTrustUpdater(WorkspaceService workspaceService, BlobStore blobs) {
    this.workspaceService = workspaceService;
    this.blobs = blobs;
  }

  void acceptPublishedOverrides(PolicySnapshot rules, List<PathChange> publishedChanges)
      throws IOException {
    RuleFiles files = rules.files();
    for (PathChange change : publishedChanges) {
      if (RuleFiles.isOverride(change.path())
          && change.after().exists()
          && change.before().exists() == files.workspace().containsKey(change.path())) {
        files =
            files.withFile(
                change.path(),
                RuleFiles.readText(blobs.getBlobPath(change.after()), change.path()).orElseThrow());
      }
    }
    if (!files.equals(rules.files())) {
      workspaceService.trustRules(workspaceService.loadPolicy(files));
    }
  }
}
