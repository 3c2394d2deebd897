package dev.countersign.gateway.command;

import dev.countersign.action.Effect;
import dev.countersign.action.Effect.FileEffect;
import dev.countersign.action.FileChange;
import dev.countersign.action.HostAddresses;
import dev.countersign.action.PathLocation;
import dev.countersign.action.Permission;
import dev.countersign.action.Proposal;
import dev.countersign.action.TaskEvent;
import dev.countersign.analysis.EffectAnalysis;
import dev.countersign.analysis.FileEffectAnalyzer;
import dev.countersign.approval.AuthorizationResult;
import dev.countersign.gateway.file.ExternalFileAccess;
import dev.countersign.gateway.tool.ExecutionPlan;
import dev.countersign.gateway.tool.ToolResult;
import dev.countersign.policy.Policy;
import dev.countersign.sandbox.CommandWatchdog;
import dev.countersign.sandbox.ProcessResult;
import dev.countersign.sandbox.SandboxBackend;
import dev.countersign.workspace.stage.CommandLayer;
import dev.countersign.workspace.stage.Stage;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** Runs the agent's commands on the stage. */
public final class CommandExecutor {
  /** Prepares the mounts for the approved files outside the workspace. */
  public interface ExternalAccessFactory {
    ExternalFileAccess createAccess(List<FileEffect> approvedFiles) throws IOException;
  }

  private final Stage stage;
  private final FileEffectAnalyzer fileAnalyzer;
  private final Policy policy;
  private final SandboxBackend sandbox;
  private final SandboxRequestFactory requestFactory;
  private final SandboxResourceAuthorizer resourceAuthorizer;
  private final ExternalAccessFactory externalAccessFactory;
  private final CommandPathValidator pathValidator;
  private final SecretRetryHandler retryHandler;
  private final CommandWriteAuthorizer.Factory writeAuthorizerFactory;
  private final OutputSummarizer summarizer;

  public CommandExecutor(
      Stage stage,
      FileEffectAnalyzer fileAnalyzer,
      Policy policy,
      SandboxBackend sandbox,
      SandboxRequestFactory requestFactory,
      SandboxResourceAuthorizer resourceAuthorizer,
      ExternalAccessFactory externalAccessFactory,
      CommandPathValidator pathValidator,
      SecretRetryHandler retryHandler,
      CommandWriteAuthorizer.Factory writeAuthorizerFactory,
      OutputSummarizer summarizer) {
    this.stage = stage;
    this.fileAnalyzer = fileAnalyzer;
    this.policy = policy;
    this.sandbox = sandbox;
    this.requestFactory = requestFactory;
    this.resourceAuthorizer = resourceAuthorizer;
    this.externalAccessFactory = externalAccessFactory;
    this.pathValidator = pathValidator;
    this.retryHandler = retryHandler;
    this.writeAuthorizerFactory = writeAuthorizerFactory;
    this.summarizer = summarizer;
  }

  public ExecutionPlan createPlan(String command, String reason, EffectAnalysis analysis)
      throws IOException {
    ExternalFileAccess.validateWrites(stage, analysis.getEffects(FileEffect.class));
    pathValidator.validatePaths(command, analysis.getEffects(FileEffect.class));
    return new ExecutionPlan() {
      @Override
      public List<FileChange> previewChanges() throws IOException {
        return new DeletionPreviewer(stage, fileAnalyzer, policy).previewDeletions(analysis);
      }

      @Override
      public ToolResult execute(AuthorizationResult authorization, Consumer<String> outputListener)
          throws IOException, InterruptedException {
        return runCommandLine(command, reason, analysis, authorization, outputListener);
      }
    };
  }

  /** Runs a leading install on its own layer, so that the rest of the line cannot patch it. */
  private ToolResult runCommandLine(
      String command,
      String reason,
      EffectAnalysis analysis,
      AuthorizationResult authorization,
      Consumer<String> outputListener)
      throws IOException, InterruptedException {
    InstallIsolation.SplitLine line =
        InstallIsolation.splitAfterInstall(command, analysis, fileAnalyzer).orElse(null);
    if (line == null) {
      return runCommand(
          command, reason, analysis, authorization, outputListener, List.of(), analysis);
    }
    ToolResult install =
        runCommand(
            line.install(),
            reason,
            analysis,
            authorization,
            outputListener,
            List.of(),
            EffectAnalysis.of(new Proposal.RunCommand(line.install()), fileAnalyzer));
    boolean succeeded = install.status() == TaskEvent.Status.DONE;
    if (install.status() == TaskEvent.Status.REFUSED || (!succeeded && line.requiresSuccess())) {
      return install;
    }
    String remainder = line.formatRemainder(succeeded);
    ToolResult result =
        runCommand(
            remainder,
            reason,
            analysis,
            authorization,
            outputListener,
            List.of(),
            EffectAnalysis.of(new Proposal.RunCommand(remainder), fileAnalyzer));
    return new ToolResult(
        result.status(),
        install.text()
            + "\nThe rest of the line ran after the install was staged:\n"
            + result.text(),
        result.summary(),
        install.confidential() || result.confidential());
  }

  /**
   * {@code visibleSecrets} is empty on the first run, and contains the approved secret files on a
   * retry. {@code analysis} is that of the approved line, and {@code partAnalysis} that of {@code
   * command}, which may be a part of it.
   */
  private ToolResult runCommand(
      String command,
      String reason,
      EffectAnalysis analysis,
      AuthorizationResult authorization,
      Consumer<String> outputListener,
      List<String> visibleSecrets,
      EffectAnalysis partAnalysis)
      throws IOException, InterruptedException {
    List<FileEffect> files = analysis.getEffects(FileEffect.class);
    for (FileEffect file : files) {
      if (!file.isModification()
          && file.isInWorkspace()
          && stage
              .getView()
              .stat(fileAnalyzer.getAbsolutePath(file))
              .filter(entry -> entry.size() <= policy.getLimits().maxFileBytes())
              .isPresent()) {
        stage.recordRead(file.path());
      }
    }
    boolean executesCode = executesCode(analysis);
    if (new UnconfinedGitAuthorizer(stage, writeAuthorizerFactory.authorizer())
            .authorizeHooks(command, reason, analysis)
        instanceof AuthorizationResult.Refused refusal) {
      return new ToolResult(TaskEvent.Status.REFUSED, refusal.reason(), refusal.reason(), false);
    }
    SandboxResourceAuthorizer.GrantedResources resources =
        executesCode
            ? resourceAuthorizer.authorizeResources(command)
            : resourceAuthorizer.authorizeReadOnlyResources(
                command, analysis.getEffects(Effect.CommandEffect.class));
    ExternalFileAccess externalAccess = externalAccessFactory.createAccess(files);
    var watchdog = new CommandWatchdog(policy.getLimits().commandTimeout(), outputListener);
    List<Effect.NetworkEffect> approved = analysis.getEffects(Effect.NetworkEffect.class);
    var connectionAuthorizer =
        resourceAuthorizer.createConnectionAuthorizer(command, reason, watchdog, approved);
    connectionAuthorizer.approveEffects(analysis.effects());
    List<Integer> ports =
        approved.stream()
            .filter(connection -> HostAddresses.isLocalHost(connection.host()))
            .map(Effect.NetworkEffect::port)
            .toList();
    List<String> retrySecrets;
    try (CommandLayer layer = stage.createCommandLayer()) {
      if (InstallIsolation.isIsolatedInstall(partAnalysis)) {
        layer.markAsInstall();
      }
      SandboxRequestFactory.Builder builder =
          requestFactory
              .createBuilder(command, layer, resources)
              .addApprovedFiles(files, externalAccess)
              .addVisibleSecrets(visibleSecrets);
      SandboxRequestFactory.PreparedRequest prepared =
          (executesCode
                  ? builder
                      .enableNetwork(connectionAuthorizer, ports)
                      .enableShims(connectionAuthorizer)
                  : builder)
              .buildRequest();
      List<String> hiddenPaths = prepared.hiddenPaths();
      // The Git LFS filter writes temporary files even for "git status".
      if (!executesCode
          && !(command.contains("git")
              && stage.getWorkspace().getRepository().usesLargeFileStorage())
          && files.stream()
              .noneMatch(
                  file -> file.isModification() && file.location() != PathLocation.PRIVATE)) {
        layer.forbidWrites();
      }
      ProcessResult processResult = sandbox.run(prepared.request(), watchdog);
      retryHandler.reloadSecrets();
      List<String> notes = new ArrayList<>(connectionAuthorizer.getRefusals());
      retrySecrets =
          executesCode && visibleSecrets.isEmpty() && !connectionAuthorizer.hasRunHostCommand()
              ? retryHandler.offerRetry(command, partAnalysis, processResult, hiddenPaths)
              : List.of();
      if (retrySecrets.isEmpty()) {
        AuthorizationResult writeResult =
            writeAuthorizerFactory
                .createAuthorizer(
                    command,
                    reason,
                    analysis.requiresPermission(Permission.DEPENDENCIES),
                    (_, file) -> authorization.coversEffect(file))
                .authorizeAndStage(
                    layer,
                    CommandWriteAuthorizer.getExplicitWritePaths(partAnalysis),
                    requestFactory.createRestorer(
                        prepared, writeAuthorizerFactory.gitAuthorizer().redactor()));
        if (writeResult.isAllowed()
            && !layer.isInstall()
            && (InstallIsolation.populatesDependencies(partAnalysis)
                || layer.hasNewVirtualEnvironment())) {
          notes.add(InstallIsolation.EXCLUSION_NOTE);
        }
        // A killed command may leave partial files, and files outside the workspace are not
        // reviewed.
        if (writeResult.isAllowed()
            && !processResult.killed()
            && sandbox.getCapabilities().isolatesFileSystem()) {
          externalAccess.writeBackChanges().ifPresent(notes::add);
        }

        if (writeResult.isAllowed() && layer.wroteGitConfiguration()) {
          notes.add(
              "Its changes to git's configuration or hooks apply on the stage only, and are never published.");
        }
        if (!visibleSecrets.isEmpty()) {
          notes.add(
              "It failed without "
                  + String.join(", ", visibleSecrets)
                  + ". This is a second run, for which the developer showed that.");
        }
        if (executesCode) {
          notes.addAll(resourceAuthorizer.listFailureNotes(processResult, prepared.request()));
        }
        if (!processResult.isSuccessful() && executesCode && !hiddenPaths.isEmpty()) {
          notes.add(retryHandler.formatHiddenFilesHint(hiddenPaths));
        }
        stage.getUnreadLines().recordSentText(processResult.output());
        return buildToolResult(
            summarizer.summarizeOutput(processResult, executesCode),
            writeResult,
            notes,
            !visibleSecrets.isEmpty());
      }
    }
    return runCommand(
        command, reason, analysis, authorization, _ -> {}, retrySecrets, partAnalysis);
  }

  /** Tests whether the command does more than read, and so gets the sandbox resources. */
  static boolean executesCode(EffectAnalysis analysis) {
    return analysis.requiresPermission(Permission.EXECUTE)
        || analysis.getEffects(Effect.CommandEffect.class).stream()
            .anyMatch(effect -> effect.requiredPermissions().size() > 1);
  }

  private static ToolResult buildToolResult(
      ProcessResult processResult,
      AuthorizationResult writeResult,
      List<String> notes,
      boolean confidential) {
    var text = new StringBuilder(processResult.formatReport());
    String summary = processResult.describeExit();
    if (writeResult instanceof AuthorizationResult.Refused refused) {
      summary = refused.reason();
      text.append("\nEverything this command wrote was dropped. ").append(summary);
    }
    notes.forEach(note -> text.append('\n').append(note));

    return new ToolResult(
        !writeResult.isAllowed()
            ? TaskEvent.Status.REFUSED
            : processResult.isSuccessful() ? TaskEvent.Status.DONE : TaskEvent.Status.FAILED,
        text.toString(),
        summary,
        confidential);
  }
}
