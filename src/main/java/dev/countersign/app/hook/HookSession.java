package dev.countersign.app.hook;

import dev.countersign.action.HistoryWriter;
import dev.countersign.action.PolicyProvenance;
import dev.countersign.action.SessionEvent;
import dev.countersign.analysis.FileEffectAnalyzer;
import dev.countersign.app.workspace.PolicySnapshot;
import dev.countersign.app.workspace.WorkspaceService;
import dev.countersign.approval.SecretLoader;
import dev.countersign.hook.HookAgentType;
import dev.countersign.hook.HookAuthorizer;
import dev.countersign.hook.HookRequest;
import dev.countersign.platform.HostEnvironment;
import dev.countersign.policy.EvaluationContext;
import dev.countersign.policy.PolicyEvaluator;
import dev.countersign.policy.RuleFiles;
import dev.countersign.secrets.SecretRedactor;
import dev.countersign.store.history.HistoryStore;
import dev.countersign.workspace.Workspace;
import dev.countersign.workspace.file.FileTrees;
import dev.countersign.workspace.stage.WorkspaceView;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * State shared by the hook requests of one agent session in one workspace. Rule files and trust are
 * read for every request; only values derived from them are cached.
 */
final class HookSession implements HookAuthorizer.PolicyStateProvider, Closeable {
  private final HostEnvironment host;
  private final HistoryStore history;
  private final WorkspaceService workspaceService;
  private final HookAgentType agent;
  private final String taskId;
  private final SecretRedactor redactor;
  private final HistoryWriter historyWriter;
  private @Nullable CachedPolicy cachedPolicy;
  private boolean startRecorded;
  private Closeable watcher = () -> {};
  private boolean watchEnabled;

  private record CachedPolicy(
      PolicySnapshot rules,
      Optional<String> head,
      PolicyEvaluator evaluator,
      FileEffectAnalyzer analyzer) {}

  /**
   * @param watchEnabled if true, watches the file system, which is worthwhile only in a long-lived
   *     process
   */
  HookSession(
      HostEnvironment host,
      HistoryStore history,
      WorkspaceService workspaceService,
      HookAgentType agent,
      String taskId,
      boolean watchEnabled) {
    this.watchEnabled = watchEnabled;
    this.host = host;
    this.history = history;
    this.workspaceService = workspaceService;
    this.agent = agent;
    this.taskId = taskId;
    redactor = SecretLoader.createRedactor(host);
    historyWriter = history.createWriter(workspaceService.getRoot(), taskId, redactor::redactText);
  }

  /** Returns the history writer. The first call records the start of the session. */
  synchronized HistoryWriter getHistoryWriter() {
    if (!startRecorded && !history.containsTask(taskId)) {
      historyWriter.record(
          new SessionEvent.TaskStarted(
              agent.getTitle() + ", through its hook", agent.getKey(), ""));
    }
    startRecorded = true;
    return historyWriter;
  }

  @Override
  public synchronized HookAuthorizer.PolicyState loadState() throws IOException {
    RuleFiles ruleFiles = workspaceService.readRuleFiles();
    if (cachedPolicy == null || !isCurrent(cachedPolicy, ruleFiles)) {
      PolicySnapshot rules = workspaceService.loadPolicy(ruleFiles);
      history.storeRules(workspaceService.getRoot(), ruleFiles);
      Workspace workspace = workspaceService.loadWorkspace();
      var evaluator =
          new PolicyEvaluator(
              rules.policy(), new EvaluationContext(rules.isTrusted(), false, agent.getKey()));
      cachedPolicy =
          new CachedPolicy(
              rules,
              workspace.getRepository().resolveHead(),
              evaluator,
              workspaceService.createEffectAnalyzer(
                  WorkspaceView.ofRealFileSystem(workspace), evaluator, _ -> false));
      watcher.close();
      if (watchEnabled) {
        Path watchDirectory =
            HookRequestRouter.getScratchDirectory(host).resolve(UUID.randomUUID().toString());
        Closeable subscription = cachedPolicy.analyzer().getScanner().startWatching(watchDirectory);
        watcher =
            () -> {
              subscription.close();
              FileTrees.deleteRecursively(watchDirectory);
            };
      }
    }
    FileEffectAnalyzer analyzer = cachedPolicy.analyzer();
    SecretLoader.rescanWorkspace(analyzer, redactor);
    return new HookAuthorizer.PolicyState(
        analyzer,
        cachedPolicy.evaluator(),
        new HookRegistry(host).createGuard(analyzer.getView()),
        new PolicyProvenance(ruleFiles.computeHash(), cachedPolicy.rules().commit()));
  }

  /** Stops the file watcher. A request in progress continues without it. */
  @Override
  public synchronized void close() throws IOException {
    watchEnabled = false;
    watcher.close();
  }

  private boolean isCurrent(CachedPolicy cached, RuleFiles ruleFiles) throws IOException {
    return cached.rules().files().equals(ruleFiles)
        && cached.rules().state() == workspaceService.getTrustState(ruleFiles)
        && cached
            .head()
            .equals(cached.analyzer().getView().getWorkspace().getRepository().resolveHead());
  }

  void registerSecrets(HookRequest request) {
    redactor.registerCommandLine(request.input().path("command").asString(""));
  }
}
