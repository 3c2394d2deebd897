package dev.countersign.app;

import dev.countersign.action.Approver;
import dev.countersign.action.WorkspaceEvent;
import dev.countersign.app.history.FileHistoryService;
import dev.countersign.app.history.HistoryQueryService;
import dev.countersign.app.hook.HookInstaller;
import dev.countersign.app.hook.HookRequestRouter;
import dev.countersign.app.hook.HookServer;
import dev.countersign.app.rules.PolicyReports;
import dev.countersign.app.rules.RuleFileDraft;
import dev.countersign.app.session.AgentConfigService;
import dev.countersign.app.session.AgentSessionService;
import dev.countersign.app.session.DataDirectoryValidator;
import dev.countersign.app.session.ModelConfigService;
import dev.countersign.app.session.WindowStateStore;
import dev.countersign.app.settings.DiskUsageService;
import dev.countersign.app.settings.IdeLauncher;
import dev.countersign.app.settings.SettingsStore;
import dev.countersign.app.workspace.PolicySnapshot;
import dev.countersign.app.workspace.WorkspaceRegistry;
import dev.countersign.app.workspace.WorkspaceService;
import dev.countersign.platform.DataDirectory;
import dev.countersign.platform.HostEnvironment;
import dev.countersign.store.Database;
import dev.countersign.store.PreferenceStore;
import dev.countersign.store.history.HistoryStore;
import dev.countersign.store.trust.WorkspaceTrustStore;
import dev.countersign.workspace.file.DirectoryLock;
import dev.countersign.workspace.file.FileTrees;
import dev.countersign.workspace.publish.InterruptedPublishes;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/**
 * The composition root: opens the data directory and constructs the application services. Opening
 * it rolls back any publish that a crash interrupted.
 */
public final class Countersign implements AutoCloseable {
  private final HostEnvironment host;
  private final Database database;
  private final HistoryStore history;
  private final WorkspaceTrustStore trustStore;
  private final PreferenceStore preferences;
  private final WorkspaceRegistry workspaces;
  private final ModelConfigService modelConfigs;
  private final AgentConfigService agentConfigs;
  private final HistoryQueryService historyQueries;
  private final List<String> recoveryMessages = new ArrayList<>();

  /** Opens the data directory that {@code environment} selects, creating it if it is missing. */
  public Countersign(Map<String, String> environment) throws IOException {
    Path home =
        Path.of(environment.getOrDefault("HOME", System.getProperty("user.home"))).toAbsolutePath();
    Path dataDirectory = DataDirectory.of(environment).root();
    if (!Files.isDirectory(dataDirectory)) {
      DataDirectoryValidator.requireWritable(dataDirectory);
      FileTrees.restrictToOwner(Files.createDirectories(dataDirectory));
    }
    host =
        new HostEnvironment(
            Files.exists(home) ? home.toRealPath() : home, dataDirectory.toRealPath(), environment);
    DataDirectoryValidator.requireLocal(host.data());
    database = openDatabase(host.getDataDirectory());
    recoveryMessages.addAll(database.listQuarantineNotices());
    history = new HistoryStore(database);
    trustStore = new WorkspaceTrustStore(database, history);
    preferences = new PreferenceStore(database);
    workspaces = new WorkspaceRegistry(host, database, history, trustStore);
    modelConfigs = new ModelConfigService(host, preferences);
    agentConfigs = new AgentConfigService(host, preferences, modelConfigs);
    historyQueries =
        new HistoryQueryService(
            database, history, trustStore, host.getDataDirectory().getBasePolicyFile());
    for (Path root :
        InterruptedPublishes.findWorkspaces(
            host.getDataDirectory().getJournalsDirectory(), recoveryMessages::add)) {
      recoverPublish(root);
    }
  }

  /** In a read-only data directory, an existing history can still be read. */
  private static Database openDatabase(DataDirectory data) throws IOException {
    if (!Files.isWritable(data.root()) && Files.exists(data.getDatabaseFile())) {
      return new Database(data.getDatabaseFile(), true);
    }
    DataDirectoryValidator.requireWritable(data.root());
    try (var _ = DirectoryLock.acquire(data.root())) {
      // The data directory may already exist with any mode.
      for (Path directory : data.getPrivateDirectories()) {
        FileTrees.restrictToOwner(Files.createDirectories(directory));
      }
      return new Database(data.getDatabaseFile());
    }
  }

  private void recoverPublish(Path root) {
    try {
      workspaces
          .getWorkspace(root)
          .createPublisher()
          .recoverInterruptedPublish()
          .ifPresent(modifiedPaths -> {
            String report =
                "A publish in "
                    + root
                    + " was interrupted and has been rolled back."
                    + (modifiedPaths.isEmpty()
                        ? ""
                        : " You have changed these since, so they were left as they are: "
                            + String.join(", ", modifiedPaths));
            history
                .createWriter(root)
                .recordDurably(new WorkspaceEvent.PublishRolledBack(report, modifiedPaths));
            recoveryMessages.add(report);
          });
    } catch (IOException e) {
      recoveryMessages.add(
          "A publish in " + root + " was interrupted and cannot be rolled back yet: " + e);
    }
  }

  /** Returns a message for each recovery attempted at start-up. */
  public List<String> getRecoveryMessages() {
    return recoveryMessages;
  }

  public WorkspaceService openWorkspace(Path directory) throws IOException {
    return workspaces.openWorkspace(directory);
  }

  public WorkspaceRegistry getWorkspaces() {
    return workspaces;
  }

  public ModelConfigService getModelConfigs() {
    return modelConfigs;
  }

  public AgentConfigService getAgentConfigs() {
    return agentConfigs;
  }

  public HistoryQueryService getHistoryQueries() {
    return historyQueries;
  }

  public AgentSessionService createSessionService(WorkspaceService workspace) {
    return new AgentSessionService(workspace, host, history, preferences);
  }

  public SettingsStore getSettings() {
    return new SettingsStore(preferences);
  }

  public FileHistoryService createFileHistoryService() {
    return new FileHistoryService(historyQueries, workspaces);
  }

  public DiskUsageService createDiskUsageService() {
    return new DiskUsageService(host.getDataDirectory(), history);
  }

  public IdeLauncher createIdeLauncher() {
    return new IdeLauncher(host, getSettings());
  }

  public WindowStateStore createWindowStateStore() {
    return new WindowStateStore(host, preferences);
  }

  public PolicyReports createPolicyReports(WorkspaceService workspace, PolicySnapshot rules) {
    return new PolicyReports(history, workspace, rules);
  }

  public RuleFileDraft openRuleFile(WorkspaceService workspace, String name) throws IOException {
    return new RuleFileDraft(history, workspace, name);
  }

  public HookInstaller createHookInstaller() {
    return new HookInstaller(host, history);
  }

  /**
   * Creates the handler of hook requests.
   *
   * @param approvers maps a request origin to its approver; empty if no window is open
   */
  public HookRequestRouter createHookRouter(Optional<Function<String, Approver>> approvers) {
    return new HookRequestRouter(host, history, workspaces, approvers);
  }

  public HookServer openHookServer(Function<String, Approver> approvers) throws IOException {
    return HookServer.open(host, createHookRouter(Optional.of(approvers)));
  }

  public HistoryStore getHistoryStore() {
    return history;
  }

  public PreferenceStore getPreferences() {
    return preferences;
  }

  public HostEnvironment getHost() {
    return host;
  }

  public Database getDatabase() {
    return database;
  }

  @Override
  public void close() {
    database.close();
  }
}
