package dev.countersign.app.workspace;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.countersign.action.ActionEvent;
import dev.countersign.action.ActionId;
import dev.countersign.action.Decision;
import dev.countersign.action.Grant;
import dev.countersign.action.HistoryWriter;
import dev.countersign.action.Verdict;
import dev.countersign.action.WriteEvent;
import dev.countersign.analysis.FileEffectAnalyzer;
import dev.countersign.analysis.RuleExampleValidator;
import dev.countersign.gateway.host.GitCli;
import dev.countersign.platform.HostEnvironment;
import dev.countersign.platform.ToolchainPaths;
import dev.countersign.policy.EvaluationContext;
import dev.countersign.policy.Policy;
import dev.countersign.policy.PolicyEvaluator;
import dev.countersign.policy.RuleFiles;
import dev.countersign.sandbox.CommandWatchdog;
import dev.countersign.store.Database;
import dev.countersign.store.history.HistoryStore;
import dev.countersign.store.spend.SpendLedger;
import dev.countersign.store.trust.GrantStore;
import dev.countersign.store.trust.WorkspaceTrustStore;
import dev.countersign.task.RecordedChanges;
import dev.countersign.workspace.Workspace;
import dev.countersign.workspace.diff.LineDiff;
import dev.countersign.workspace.git.GitProgram;
import dev.countersign.workspace.publish.PublishFileOperations;
import dev.countersign.workspace.publish.Publisher;
import dev.countersign.workspace.stage.StageStore;
import dev.countersign.workspace.stage.WorkspaceView;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** The rules, trust, grants and publishes of one workspace. Nothing is cached between calls. */
public final class WorkspaceService {
  /**
   * A stored grant and its current effect.
   *
   * @param overriddenBy the id of the rule that now asks or denies despite the grant
   */
  public record GrantStatus(GrantStore.StoredGrant stored, Optional<String> overriddenBy) {}

  private final HostEnvironment host;
  private final Database database;
  private final HistoryStore history;
  private final WorkspaceTrustStore trustStore;
  private final Path root;
  private final Path openedPath;

  WorkspaceService(
      Path root,
      Path openedPath,
      HostEnvironment host,
      Database database,
      HistoryStore history,
      WorkspaceTrustStore trustStore) {
    this.host = host;
    this.database = database;
    this.history = history;
    this.trustStore = trustStore;
    this.root = root;
    this.openedPath = openedPath;
  }

  public Path getRoot() {
    return root;
  }

  public String getName() {
    return String.valueOf(root.getFileName());
  }

  /**
   * Reads and validates the rule files.
   *
   * @throws PolicyException if a file is invalid; there is no fallback to defaults
   */
  public PolicySnapshot loadPolicy() throws IOException {
    return loadPolicy(readRuleFiles());
  }

  /** Reads the rule files without validating them. */
  public RuleFiles readRuleFiles() {
    return RuleFiles.read(root, getBaseRuleFile());
  }

  /** Returns the snapshot that {@code files} would produce. */
  public PolicySnapshot loadPolicy(RuleFiles files) throws IOException {
    Policy policy = validateRuleFiles(files);
    Workspace workspace = loadWorkspace();
    String commit = workspace.getRepository().resolveHead().orElse(PolicySnapshot.UNCOMMITTED);
    for (Map.Entry<String, String> file : files.workspace().entrySet()) {
      if (workspace
          .getRepository()
          .getObjects()
          .readCommittedBytes(file.getKey())
          .filter(bytes ->
              new String(bytes, UTF_8)
                  .replace("\r\n", "\n")
                  .replace("\uFEFF", "")
                  .equals(file.getValue()))
          .isEmpty()) {
        commit = PolicySnapshot.UNCOMMITTED;
      }
    }
    return new PolicySnapshot(files, policy, trustStore.getState(root, files), commit);
  }

  /**
   * Throws a {@link PolicyException} unless {@code files} are valid and match their own examples.
   */
  public Policy validateRuleFiles(RuleFiles files) throws IOException {
    Policy policy = files.parsePolicy();
    if (policy.getRules().stream()
        .anyMatch(rule -> !rule.examples().isEmpty() || !rule.notExamples().isEmpty())) {
      RuleExampleValidator.validateExamples(
          policy,
          createEffectAnalyzer(
              WorkspaceView.ofRealFileSystem(loadWorkspace()),
              new PolicyEvaluator(policy, new EvaluationContext(true, true, "")),
              _ -> false));
    }
    return policy;
  }

  /** Returns a patch from the last trusted rule files to those of {@code rules}. */
  public String diffAgainstTrustedRules(PolicySnapshot rules) throws IOException {
    Map<String, String> accepted = trustStore.readLastAcceptedFiles(root);
    var patch = new StringBuilder();
    for (String name :
        Stream.concat(accepted.keySet().stream(), rules.files().workspace().keySet().stream())
            .distinct()
            .sorted()
            .toList()) {
      String hunks =
          new LineDiff(
                  accepted.getOrDefault(name, "").getBytes(UTF_8),
                  rules.files().workspace().getOrDefault(name, "").getBytes(UTF_8))
              .formatPatch();
      patch.append(hunks.isEmpty() ? "" : name + "\n" + hunks);
    }
    return patch.toString();
  }

  /** Trusts exactly the rules that the user reviewed, even if the files have changed since. */
  public void trustRules(PolicySnapshot reviewedRules) {
    trustStore.acceptRules(root, reviewedRules.files(), reviewedRules.commit());
  }

  public void revokeTrust() {
    trustStore.revokeTrust(root);
  }

  public GrantStore getGrantStore() {
    return new GrantStore(database, history, root);
  }

  public List<GrantStatus> listGrants(Optional<PolicySnapshot> rules) {
    Set<Grant> allGrants = getGrantStore().readGrants();
    return getGrantStore().listStoredGrants().stream()
        .map(stored ->
            new GrantStatus(
                stored,
                rules
                    .map(snapshot ->
                        new PolicyEvaluator(
                                snapshot.policy(), new EvaluationContext(true, true, ""))
                            .decide(List.of(stored.origin()), allGrants))
                    .filter(decision ->
                        decision.computeVerdict() != Verdict.ALLOW
                            && decision.listOfferedGrants().isEmpty())
                    .map(Decision::findRuleId)))
        .toList();
  }

  public void revokeGrant(GrantStore.StoredGrant grant) {
    getGrantStore().revokeGrant(grant);
  }

  /** Returns the spend of the current day in euros, for this workspace or for all. */
  public double getSpendToday(boolean allWorkspaces) {
    return getSpendLedger().getSpendToday(allWorkspaces);
  }

  public SpendLedger getSpendLedger() {
    return new SpendLedger(database, root);
  }

  /**
   * Returns an evaluator that decides proposals like a task with an empty stage, without running
   * them.
   */
  public PolicyDryRun createDryRun(boolean confined, String agent) throws IOException {
    return createDryRun(loadPolicy(), confined, agent);
  }

  public PolicyDryRun createDryRun(PolicySnapshot rules, boolean confined, String agent)
      throws IOException {
    var evaluator =
        new PolicyEvaluator(
            rules.policy(), new EvaluationContext(rules.isTrusted(), confined, agent));
    Workspace workspace = loadWorkspace();
    return new PolicyDryRun(
        createEffectAnalyzer(
            confined
                ? WorkspaceView.ofEmptyStage(workspace, getProtectedDirectories())
                : WorkspaceView.ofRealFileSystem(workspace),
            evaluator,
            _ -> false),
        evaluator,
        getGrantStore().readGrants());
  }

  public WorkspaceTrustStore.State getTrustState(RuleFiles files) {
    return trustStore.getState(root, files);
  }

  /** Returns the path of the user-level rule file, which applies to every workspace. */
  public Path getBaseRuleFile() {
    return host.getDataDirectory().getBasePolicyFile();
  }

  public Optional<Publisher.PublishRecord> findLastPublish() throws IOException {
    return createPublisher().findLastPublish();
  }

  /** Returns a writer for the task that made the publish. */
  public HistoryWriter createHistoryWriter(Publisher.PublishRecord publishRecord) {
    return history.createWriter(root, findPublishingTask(publishRecord), UnaryOperator.identity());
  }

  /** Returns the id of the task that made the publish, or an empty string. */
  public String findPublishingTask(Publisher.PublishRecord publishRecord) {
    return history.findPublishingTask(root, RecordedChanges.of(publishRecord.journal().changes()));
  }

  public HistoryStore getHistoryStore() {
    return history;
  }

  public void undoPublish(Publisher.PublishRecord publishRecord) throws IOException {
    HistoryWriter recorder = createHistoryWriter(publishRecord);
    try (var _ = ActionId.create().openScope()) {
      recorder.recordDurably(
          new WriteEvent.Undo(RecordedChanges.of(publishRecord.journal().changes())));
      try {
        createPublisher().undoPublish(publishRecord, new GitProgram(host, root));
      } catch (IOException e) {
        recorder.record(ActionEvent.Completed.ofFailure("undo", e));
        throw e;
      }
      recorder.record(ActionEvent.Completed.of("undo", ActionEvent.Status.DONE));
    }
  }

  /** Returns a writer for user actions outside any task. */
  public HistoryWriter createHistoryWriter() {
    return history.createWriter(root);
  }

  public Publisher createPublisher() {
    return createPublisher(root);
  }

  /** Creates a publisher for {@code directory}, which may be outside the workspace. */
  public Publisher createPublisher(Path directory) {
    return new Publisher(
        host.getDataDirectory().getJournalsDirectory(), directory, new PublishFileOperations());
  }

  /** Returns the installed git if the workspace is trusted and in a repository. */
  public Optional<GitCli> findGitCli() throws IOException {
    PolicySnapshot rules = loadPolicy();
    return rules.isTrusted()
        ? GitCli.of(
            loadWorkspace(),
            host,
            new CommandWatchdog(rules.policy().getLimits().commandTimeout(), _ -> {}))
        : Optional.empty();
  }

  /** Returns a per-workspace directory that is safe to delete. */
  public Path getCacheDirectory(String name) {
    return host.getDataDirectory().getWorkspaceCacheDirectory(Workspace.computeId(root), name);
  }

  public Workspace loadWorkspace() throws IOException {
    return new Workspace(root, openedPath, host);
  }

  public StageStore createStageStore(Workspace workspace) {
    return new StageStore(
        host.getDataDirectory().getStagesDirectory(), workspace, getProtectedDirectories());
  }

  public FileEffectAnalyzer createEffectAnalyzer(
      WorkspaceView view, PolicyEvaluator evaluator, Predicate<String> isStaged) {
    return new FileEffectAnalyzer(view, host, new ToolchainPaths(host, root), evaluator, isStaged);
  }

  private List<Path> getProtectedDirectories() {
    return List.of(host.home(), host.data());
  }
}
