package dev.countersign.gateway.external;

import dev.countersign.action.Effect;
import dev.countersign.action.Effect.FileEffect;
import dev.countersign.action.FileChange;
import dev.countersign.action.HostAddresses;
import dev.countersign.action.PathLocation;
import dev.countersign.action.Proposal;
import dev.countersign.analysis.EffectAnalysis;
import dev.countersign.analysis.FileEffectAnalyzer;
import dev.countersign.approval.AuthorizationResult;
import dev.countersign.approval.FileChangeFactory;
import dev.countersign.approval.SecretLoader;
import dev.countersign.gateway.command.DeletionPreviewer;
import dev.countersign.policy.Policy;
import dev.countersign.sandbox.InteractiveProcess;
import dev.countersign.sandbox.SandboxCapabilities;
import dev.countersign.secrets.SecretRedactor;
import dev.countersign.workspace.SavedFileDetector;
import dev.countersign.workspace.file.PathChange;
import dev.countersign.workspace.stage.CommandLayer;
import dev.countersign.workspace.stage.Stage;
import dev.countersign.workspace.stage.WorkspaceView;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * An external agent's process on its own layer. It lasts for one turn, because a mounted layer
 * cannot be evaluated or merged.
 */
public final class AgentProcess implements Closeable {
  private final Stage stage;
  private final FileEffectAnalyzer fileAnalyzer;

  private final Policy policy;
  private final SecretRedactor redactor;
  private final SandboxCapabilities capabilities;
  private final List<Path> privateDirectories;
  private final AgentConnectionAuthorizer connections;
  private final AgentWriteAuthorizer writeAuthorizer;
  private final SavedFileDetector saveDetector;
  private final CommandLayer layer;
  private final InteractiveProcess process;
  private final List<String> unrequestedInstalls = new ArrayList<>();

  AgentProcess(
      Stage stage,
      FileEffectAnalyzer fileAnalyzer,
      Policy policy,
      SecretRedactor redactor,
      SandboxCapabilities capabilities,
      List<Path> privateDirectories,
      AgentConnectionAuthorizer connections,
      AgentWriteAuthorizer writeAuthorizer,
      SavedFileDetector saveDetector,
      CommandLayer layer,
      InteractiveProcess process) {
    this.stage = stage;
    this.fileAnalyzer = fileAnalyzer;

    this.policy = policy;
    this.redactor = redactor;
    this.capabilities = capabilities;
    this.privateDirectories = privateDirectories;
    this.connections = connections;
    this.writeAuthorizer = writeAuthorizer;
    this.saveDetector = saveDetector;
    this.layer = layer;
    this.process = process;
  }

  /** Records whether one of the agent's tools is running, and so may have opened a connection. */
  public void setToolRunning(boolean toolRunning) {
    connections.setToolRunning(toolRunning);
  }

  /**
   * Returns the real files that changed since the start, of which the process may see old versions.
   */
  public List<String> listSavedPaths() throws IOException {
    return saveDetector.listChangedPaths();
  }

  public InteractiveProcess getProcess() {
    return process;
  }

  /** Tests whether one of the agent's connections is blocked on a card. */
  public boolean hasPendingConnections() {
    return connections.hasPendingConnections();
  }

  /**
   * Returns the refusal messages, or throws {@code TaskHaltedException} if the user denied a
   * connection.
   */
  public List<String> getConnectionRefusals() {
    return connections.getRefusals();
  }

  /** Replaces the agent's working directory in {@code text} with the workspace root. */
  public String translatePaths(String text) {
    return text.replace(
        process.getWorkingDirectory().toString(), stage.getWorkspace().getRoot().toString());
  }

  /**
   * Returns the effects of {@code proposal}, except those on the agent's private directories and
   * the sandbox's loopback interface.
   */
  public EffectAnalysis analyzeProposal(Proposal proposal) throws IOException {
    EffectAnalysis analysis = EffectAnalysis.of(proposal, fileAnalyzer);
    return new EffectAnalysis(
        analysis.effects().stream()
            .filter(effect ->
                switch (effect) {
                  case FileEffect file ->
                      policy.getZones().isSecret(file)
                          || privateDirectories.stream()
                              .noneMatch(fileAnalyzer.getAbsolutePath(file)::startsWith);
                  case Effect.NetworkEffect connection ->
                      !capabilities.isolatesNetwork()
                          || !HostAddresses.isLocalHost(connection.host());
                  default -> true;
                })
            .toList(),
        analysis.directArguments());
  }

  /** Tests whether the action needs access that cannot be added to a running process. */
  public boolean requiresAdditionalAccess(EffectAnalysis analysis) {
    return analysis.needsPublish()
        || analysis.needsDirectExecution()
        || analysis.getEffects(FileEffect.class).stream()
            .anyMatch(file ->
                file.location() == PathLocation.OUTSIDE
                    || (!capabilities.hasPrivateTmp()
                        && file.location() == PathLocation.PRIVATE
                        && Path.of(file.path()).startsWith(WorkspaceView.TMP))
                    || fileAnalyzer.isHidden(fileAnalyzer.getAbsolutePath(file)));
  }

  /**
   * Returns the changes that {@code proposals} would make, or an empty list unless all are known.
   */
  public List<PathChange> predictEdits(List<Proposal> proposals) throws IOException {
    return writeAuthorizer.predictEdits(proposals);
  }

  /** Describes {@code edits} and the deletions in {@code analysis}, for a card. */
  public List<FileChange> previewChanges(EffectAnalysis analysis, List<PathChange> edits)
      throws IOException {
    return Stream.concat(
            new FileChangeFactory(stage).of(edits).stream(),
            new DeletionPreviewer(stage, fileAnalyzer, policy).previewDeletions(analysis).stream())
        .toList();
  }

  /** Registers an allowed action, so that its connections and writes raise no second card. */
  public void registerAllowedAction(
      EffectAnalysis analysis, AuthorizationResult result, List<PathChange> edits) {
    connections.getDelegate().approveEffects(analysis.effects());
    connections.approveConnections(analysis.getEffects(Effect.NetworkEffect.class));
    writeAuthorizer.registerAllowedAction(analysis, result, edits);
  }

  /**
   * Terminates the process and stages its authorized writes.
   *
   * @param mayAsk if false, writes that need a card are dropped
   * @param dropListener receives the reason for each dropped path
   */
  public void stopAndStageWrites(boolean mayAsk, Consumer<String> dropListener)
      throws IOException, InterruptedException {
    process.close();
    SecretLoader.rescanWorkspace(fileAnalyzer, redactor);
    writeAuthorizer.authorizeAndStage(
        layer, mayAsk, mayAsk && !unrequestedInstalls.isEmpty(), dropListener);
  }

  /**
   * Registers an install that the agent ran without a request, and that must be repeated for the
   * required check.
   */
  public void registerUnrequestedInstall(String command) {
    unrequestedInstalls.add(command);
  }

  public List<String> getUnrequestedInstalls() {
    return unrequestedInstalls;
  }

  @Override
  public void close() throws IOException {
    try (layer;
        saveDetector) {
      process.close();
    }
  }
}
