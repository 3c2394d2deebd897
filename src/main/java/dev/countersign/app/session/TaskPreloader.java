package dev.countersign.app.session;

import dev.countersign.analysis.FileEffectAnalyzer;
import dev.countersign.app.workspace.PolicySnapshot;
import dev.countersign.app.workspace.WorkspaceService;
import dev.countersign.approval.SecretLoader;
import dev.countersign.model.ModelException;
import dev.countersign.platform.HostEnvironment;
import dev.countersign.policy.EvaluationContext;
import dev.countersign.policy.PolicyEvaluator;
import dev.countersign.sandbox.bubblewrap.BubblewrapInstallation;
import dev.countersign.workspace.Workspace;
import dev.countersign.workspace.WorkspaceSnapshot;
import dev.countersign.workspace.stage.WorkspaceView;
import java.io.IOException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs the reads of a task's start in advance, so that their code is compiled and the file system's
 * caches are filled. The results are discarded, so none can become stale.
 */
public record TaskPreloader(WorkspaceService workspaceService, HostEnvironment host) {
  private static final Logger LOGGER = LoggerFactory.getLogger(TaskPreloader.class);

  /** Blocks. Does nothing in an untrusted workspace. */
  public void preloadTask(AgentFactory agentFactory) throws InterruptedException {
    try {
      PolicySnapshot rules = workspaceService.loadPolicy();
      if (!rules.isTrusted()) {
        return;
      }
      Workspace workspace = workspaceService.loadWorkspace();
      FileEffectAnalyzer analyzer =
          workspaceService.createEffectAnalyzer(
              WorkspaceView.ofRealFileSystem(workspace),
              new PolicyEvaluator(
                  rules.policy(), new EvaluationContext(true, true, agentFactory.name())),
              _ -> false);
      SecretLoader.rescanWorkspace(analyzer, SecretLoader.createRedactor(host));
      WorkspaceSnapshot.of(workspace, analyzer.getScanner(), _ -> false);
      if (BubblewrapInstallation.findUnavailableReason(host, workspace.getRoot()).isEmpty()) {
        BubblewrapInstallation.detect(host, workspace.getRoot());
      }
      if (agentFactory.model().isPresent()) {
        agentFactory.model().get().prepareConnection();
      }
    } catch (IOException | ModelException | RuntimeException e) {
      // The task repeats each step, and reports the failure.
      LOGGER.debug("Preloading a task failed", e);
    }
  }
}
