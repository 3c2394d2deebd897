package dev.countersign.app.workspace;

import dev.countersign.action.TaskUsage;
import dev.countersign.analysis.FileEffectAnalyzer;
import dev.countersign.app.error.UsageException;
import dev.countersign.policy.EvaluationContext;
import dev.countersign.policy.PolicyEvaluator;
import dev.countersign.workspace.Workspace;
import dev.countersign.workspace.WorkspaceSnapshot;
import dev.countersign.workspace.diff.DecodedText;
import dev.countersign.workspace.stage.WorkspaceView;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;

/** Read-only queries for the Work screen. No result is sent to a model. */
public record WorkspaceQueries(WorkspaceService workspaceService) {
  private static final int MAX_FILE_BYTES = 1_000_000;

  public TaskUsage sumUsage(List<String> taskIds) {
    return taskIds.stream()
        .map(workspaceService.getSpendLedger()::getTaskUsage)
        .reduce(TaskUsage.NONE, TaskUsage::addUsage);
  }

  /** Lists the relative paths of the workspace's files, except secret and ignored ones. */
  public List<String> listFiles() throws IOException {
    Workspace workspace = workspaceService.loadWorkspace();
    var evaluator =
        new PolicyEvaluator(
            workspaceService.loadPolicy().policy(), new EvaluationContext(true, true, ""));
    FileEffectAnalyzer analyzer =
        workspaceService.createEffectAnalyzer(
            WorkspaceView.ofRealFileSystem(workspace), evaluator, _ -> false);
    return WorkspaceSnapshot.of(
            workspace,
            analyzer.getScanner(),
            Set.copyOf(analyzer.listHiddenLinkTargets())::contains)
        .paths();
  }

  /** Reads a path from {@link #listFiles} for display. */
  public String readText(String path) throws IOException {
    Path file = workspaceService.getRoot().resolve(path);
    if (!Files.isRegularFile(file, LinkOption.NOFOLLOW_LINKS)
        || Files.size(file) > MAX_FILE_BYTES) {
      throw new UsageException(
          path + " is not a regular file of at most " + MAX_FILE_BYTES + " bytes.");
    }
    return DecodedText.decode(Files.readAllBytes(file)).text();
  }
}
